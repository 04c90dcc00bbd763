package session

import (
	"context"
	"errors"
	"os"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/doctor"
	"pvefleet/proxmox"
	"pvefleet/tfrunner"
	"pvefleet/tfrunner/host"
)

func (s *Session) doctor() doctor.Doctor {
	d := doctor.Doctor{Machine: machine{s}}
	d.Root, d.RootErr = s.LoadRoot()
	d.Connection = s.Connection()
	if !s.Offline {
		d.Connect = func(connection model.Connection) (doctor.Cluster, error) {
			// Use the session's client, so that the doctor and the live views share the per-node request limits.
			if connection.Insecure == d.Connection.Insecure && connection.CAFile == d.Connection.CAFile {
				client, err := s.Cluster()
				return sharedClient{client}, err
			}
			return proxmox.New(connection)
		}
	}
	return d
}

// Examine checks the current setup.
func (s *Session) Examine(ctx context.Context) (doctor.Report, error) {
	report, err := s.doctor().Examine(ctx)
	s.maskFindings(report)
	return report, err
}

// ExamineGuest finds out why a guest is not up.
func (s *Session) ExamineGuest(ctx context.Context, member model.Member) (doctor.GuestReport, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return doctor.GuestReport{}, err
	}
	report, err := doctor.GuestDoctor{Cluster: cluster, Redactor: s.Redactor}.Examine(ctx, member)
	s.maskFindings(report.Report)
	return report, err
}

// BugReport checks the setup, and returns only what is safe to publish.
func (s *Session) BugReport(ctx context.Context) (doctor.BugReport, error) {
	d := s.doctor()
	if cluster, err := s.Cluster(); err == nil {
		return d.BugReport(ctx, cluster)
	}
	return d.BugReport(ctx, nil)
}

// RecordCalls starts recording reads of the cluster. The returned function summarizes them.
func (s *Session) RecordCalls() func() []model.Call {
	if cluster, err := s.Cluster(); err == nil {
		return cluster.RecordCalls()
	}
	return func() []model.Call { return nil }
}

// maskFindings masks secrets in findings, because the clipboard bypasses the screen's masking.
func (s *Session) maskFindings(report doctor.Report) {
	for _, check := range report.Checks {
		for i, finding := range check.Findings {
			check.Findings[i].Message, check.Findings[i].Fix = s.Redactor.Own(finding.Message), s.Redactor.Own(finding.Fix)
		}
	}
}

// sharedClient ignores Close, because the session still uses the client.
type sharedClient struct{ *proxmox.Client }

func (sharedClient) Close() {}

// machine implements doctor.Machine for this computer.
type machine struct{ session *Session }

func (m machine) CLI(ctx context.Context, root *config.Root) (doctor.CLI, error) {
	runner := m.session.Runner(root)
	version, err := runner.Version(ctx)
	if err != nil {
		return doctor.CLI{}, err
	}
	workspace, err := runner.Workspace()
	return doctor.CLI{Path: version.Path, Version: version.Number, Workspace: workspace}, err
}

func (m machine) State(ctx context.Context, root *config.Root) (*model.State, error) {
	state, err := m.session.Runner(root).State(ctx)
	if errors.Is(err, tfrunner.ErrNotInitialized) {
		return nil, nil
	}
	return state, err
}

func (m machine) Repository(ctx context.Context) (model.Repository, error) {
	return host.Repository(ctx, m.session.Dir)
}

func (machine) AgentKeys(ctx context.Context) (int, error) { return host.AgentKeys(ctx) }

func (machine) Getenv(name string) string { return os.Getenv(name) }
