// Package doctor checks a setup before the first apply: the CLI and provider, the connection, the privileges,
// the state and what git tracks. It also finds out why one guest is not up. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/diagnose"
)

// Cluster is the part of the Proxmox API that the doctor reads.
type Cluster interface {
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
	Version(ctx context.Context) (string, error)
	ClusterStatus(ctx context.Context) (model.ClusterStatus, error)
	Close()
}

// CLI is the Terraform or OpenTofu that a root would be run with.
type CLI struct{ Path, Version, Workspace string }

// Machine is the user's computer.
type Machine interface {
	CLI(ctx context.Context, root *config.Root) (CLI, error)
	// State is nil, with no error, while a remote backend is not initialized.
	State(ctx context.Context, root *config.Root) (*model.State, error)
	Repository(ctx context.Context) (model.Repository, error)
	AgentKeys(ctx context.Context) (int, error)
	Getenv(name string) string
}

// Doctor examines one set-up.
type Doctor struct {
	// Root is nil if RootErr is set.
	Root       *config.Root
	RootErr    error
	Connection model.Connection
	// Connect is nil with --offline.
	Connect func(model.Connection) (Cluster, error)
	Machine Machine
}

// examination is the data that the checks work on.
type examination struct {
	Doctor
	cli                     CLI
	state                   *model.State
	repository              model.Repository
	agentKeys               int
	cliErr, stateErr        error
	repositoryErr, agentErr error
	clusterProbe
}

// Examine runs every check. It fails only when ctx ends.
func (d Doctor) Examine(ctx context.Context) (Report, error) {
	_, report, err := d.examine(ctx)
	return report, err
}

func (d Doctor) examine(ctx context.Context) (*examination, Report, error) {
	e := &examination{Doctor: d}
	var asking sync.WaitGroup
	if d.Root != nil {
		asking.Go(func() { e.cli, e.cliErr = d.Machine.CLI(ctx, d.Root) })
		asking.Go(func() { e.repository, e.repositoryErr = d.Machine.Repository(ctx) })
		if ssh := d.Connection.SSH; ssh != nil && ssh.Agent {
			asking.Go(func() { e.agentKeys, e.agentErr = d.Machine.AgentKeys(ctx) })
		}
		e.state, e.stateErr = d.Machine.State(ctx, d.Root)
	}
	e.clusterProbe = e.probeCluster(ctx)
	asking.Wait()
	if err := ctx.Err(); err != nil {
		return nil, Report{}, err
	}

	var report Report
	for _, step := range []struct {
		name  string
		needs []func() string
		run   func(*Check)
	}{
		{"Files", nil, e.files},
		{"Terraform", needs(e.noRoot), e.terraform},
		{"Provider", needs(e.noRoot), e.provider},
		{"Credentials", nil, e.credentials},
		{"Connection", needs(e.notTried), e.connection},
		{"Certificate", needs(e.notTried, e.notReached), e.certificate},
		{"Login", needs(e.notTried, e.notReached, e.notTrusted), e.login},
		{"Privileges", needs(e.notSurveyed), e.privileges},
		{"Nodes", needs(e.notSurveyed), e.nodes},
		{"Datastores", needs(e.noRoot, e.notSurveyed), e.datastores},
		{"Backups", needs(e.notSurveyed), e.backups},
		{"SSH", needs(e.noRoot), e.ssh},
		{"Guest agents", needs(e.notSurveyed), e.agents},
		{"State", needs(e.noRoot), e.backend},
		{"Git", needs(e.noRoot), e.git},
	} {
		check := Check{Name: step.name}
		if at := slices.IndexFunc(step.needs, func(lack func() string) bool { return lack() != "" }); at >= 0 {
			check.skip(step.needs[at]())
		} else {
			step.run(&check)
		}
		report.Checks = append(report.Checks, check.withStatus())
	}
	return e, report, nil
}

// needs lists preconditions. Each returns why a check cannot run, or "".
func needs(lacks ...func() string) []func() string { return lacks }

func (e *examination) noRoot() string {
	switch {
	case e.Root != nil:
		return ""
	case errors.Is(e.RootErr, config.ErrNoRoot):
		return "there is no root here"
	}
	return "the files cannot be read"
}

func (e *examination) files(c *Check) {
	if errors.Is(e.RootErr, config.ErrTerragrunt) {
		c.Summary = "Terragrunt, so only the live views are checked"
		c.add(model.Note, config.CodeTerragrunt, "", "%v", e.RootErr)
		return
	}
	if errors.Is(e.RootErr, config.ErrNoRoot) {
		c.Summary = "no Terraform root, so only the live views are checked"
		c.add(model.Note, "no-root", "Run pvefleet in your Terraform root, pass it with -C, or create one with `pvefleet init DIR`.",
			"this directory contains no Terraform files")
		return
	}
	if e.Root == nil {
		c.Summary = "cannot be read"
		if mistake, ok := errors.AsType[*config.FileError](e.RootErr); ok {
			c.add(model.Blocker, "unreadable-root", mistake.Fix, "%s: %s", mistake.Location, mistake.Cause)
		} else {
			c.failWith(e.RootErr, "unreadable-root", "Fix it, and run the doctor again.", e.diagnosis())
		}
		return
	}
	c.Summary = model.Count(len(e.Root.Guests()), "guest") + " declared"
	for _, finding := range e.Root.Findings() {
		if finding.Severity == model.Blocker {
			c.Findings = append(c.Findings, finding)
		}
	}
}

func (e *examination) diagnosis() diagnose.Context {
	return diagnose.Context{Principal: diagnose.PrincipalOf(e.Connection), PVEVersion: e.version, CLI: e.command()}
}

// guests returns the declared guests, or none without a root.
func (e *examination) guests() []model.Guest {
	if e.Root == nil {
		return nil
	}
	return e.Root.Guests()
}

func (e *examination) resources() []model.Resource {
	if e.Root == nil {
		return nil
	}
	return e.Root.Resources()
}
