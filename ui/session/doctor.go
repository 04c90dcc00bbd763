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

// Examine checks the set-up as it is now.
func (s *Session) Examine(ctx context.Context) (doctor.Report, error) {
	d := doctor.Doctor{Machine: machine{s}}
	d.Root, d.RootErr = s.LoadRoot()
	d.Connection = s.Connection()
	if !s.Offline {
		d.Connect = func(connection model.Connection) (doctor.Cluster, error) {
			// The session's own client keeps the doctor within the limits on each node, together with the live views.
			if connection.Insecure == d.Connection.Insecure && connection.CAFile == d.Connection.CAFile {
				client, err := s.Cluster()
				return sharedClient{client}, err
			}
			return proxmox.New(connection)
		}
	}
	report, err := d.Examine(ctx)
	// The findings can go to the clipboard, which the screen's redaction does not cover.
	for _, check := range report.Checks {
		for i, finding := range check.Findings {
			check.Findings[i].Message, check.Findings[i].Fix = s.Redactor.Own(finding.Message), s.Redactor.Own(finding.Fix)
		}
	}
	return report, err
}

// sharedClient outlives whoever borrows it.
type sharedClient struct{ *proxmox.Client }

func (sharedClient) Close() {}

// machine answers the doctor's questions about this computer.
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
