package session

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/supervising"
	"pvefleet/proxmox"
	"pvefleet/tfrunner"
	"pvefleet/tfrunner/host"
)

func init() { tfrunner.RegisterSupervisor(supervise) }

// brief is the supervisor's whole input. It contains credentials, so it is only ever sent through a pipe.
type brief struct {
	Connection model.Connection
	Secrets    []string
	Dir        string
	VarFiles   []string
	Steps      []supervising.Step
}

// detach hands the claim and the steps to a supervisor that outlives this process.
func (s *Session) detach(root *config.Root, claim *journal.Claim, steps []supervising.Step) error {
	runner := tfrunner.New(tfrunner.Options{Dir: s.Dir, Redactor: s.Redactor})
	if root != nil {
		runner = s.Runner(root)
	}
	job := brief{Connection: s.Connection(), Secrets: s.Redactor.Secrets(), Dir: s.Dir, VarFiles: s.VarFiles, Steps: steps}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(job); err != nil {
		return err
	}
	return runner.Detach(claim, encoded.Bytes())
}

// supervise runs in the detached process.
func supervise(runner *tfrunner.Runner, claim *journal.Claim, encoded []byte) {
	var job brief
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&job); err != nil {
		job.Steps = []supervising.Step{unknownStep{err}}
	}
	supervisor := supervising.Supervisor{
		Claim: claim, Terraform: runner, Check: host.Check, Redactor: redact.New(job.Secrets...),
		Cluster: sync.OnceValues(func() (supervising.Cluster, error) { return proxmox.New(job.Connection) }),
		Root:    New(Options{Dir: job.Dir, VarFiles: job.VarFiles}).LoadRoot,
	}
	supervisor.Run(job.Steps)
}

// unknownStep replaces steps that cannot be decoded, as when pvefleet is upgraded while the console is open.
type unknownStep struct{ err error }

func (unknownStep) Kind() string { return "unknown" }

func (u unknownStep) Run(_ context.Context, s *supervising.Supervisor) journal.Outcome {
	return s.Fail(fmt.Errorf("nothing was applied: restart pvefleet, which has been replaced while it ran (%w)", u.err))
}
