package tfrunner

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

// Supervisor is the function that the process started by Detach runs. It must finish the claim's apply.
type Supervisor func(runner *Runner, claim *journal.Claim, payload []byte)

var supervisor Supervisor

// RegisterSupervisor sets the function that ServeChild runs for Detach. The supervisor also reads the cluster,
// which this package must not do, so a higher-level package registers it in its init.
func RegisterSupervisor(serve Supervisor) { supervisor = serve }

// Detach starts the supervisor and returns immediately. It passes on the claim, this
// runner's options and the payload, which may contain secrets.
func (r *Runner) Detach(claim *journal.Claim, payload []byte) error {
	if supervisor == nil {
		return errors.New("this program has registered no supervisor")
	}
	work, err := r.complete(job{Task: taskSupervise, ApplyID: claim.ID, Backend: r.options.Backend, Brief: payload})
	if err != nil {
		return err
	}
	// Each command has its own default.
	work.Parallelism = r.options.Parallelism
	work.Folder = claim.Folder
	return r.spawnDetached(work, claim)
}

// runner recreates the Runner that sent the job.
func (j job) runner() *Runner {
	return New(Options{
		Dir: j.Dir, CLI: j.CLI, VarFiles: j.VarFiles, BackendConfig: j.BackendConfig,
		Parallelism: j.Parallelism, Backend: j.Backend, Redactor: redact.New(j.Secrets...),
	})
}

// Apply starts applying a saved plan without a supervisor, and returns immediately. The
// child then owns the claim and reports only through the journal.
func (r *Runner) Apply(claim *journal.Claim, planFile []byte, options model.ApplyOptions) error {
	work, err := r.applyJob(claim, planFile, options)
	if err != nil {
		return err
	}
	return r.spawnDetached(work, claim)
}

// ApplyAndWait applies a saved plan. The caller records the outcome. If ctx is cancelled or this process dies,
// Terraform is interrupted once, so no state is lost. An error means that Terraform did not start.
func (r *Runner) ApplyAndWait(
	ctx context.Context, claim *journal.Claim, planFile []byte, options model.ApplyOptions,
) (journal.Outcome, error) {
	work, err := r.applyJob(claim, planFile, options)
	if err != nil {
		return journal.Outcome{}, err
	}
	work.Supervised = true
	replies, repliesEnd, err := os.Pipe()
	if err != nil {
		return journal.Outcome{}, err
	}
	defer replies.Close()
	stdin, err := r.spawn(work, claim.Log, claim.RootLock, repliesEnd)
	repliesEnd.Close()
	if err != nil {
		return journal.Outcome{}, err
	}
	defer stdin.Close()
	defer context.AfterFunc(ctx, func() { stdin.Close() })()
	var outcome journal.Outcome
	if gob.NewDecoder(replies).Decode(&outcome) != nil {
		outcome = journal.Outcome{Result: journal.Failed, Abrupt: true}
	}
	return outcome, nil
}

func (r *Runner) applyJob(claim *journal.Claim, planFile []byte, options model.ApplyOptions) (job, error) {
	work, err := r.complete(job{Task: taskApply, PlanFile: planFile, ApplyID: claim.ID, Parallelism: options.Parallelism})
	if path := r.localStateFile(); path != "" && err == nil {
		work.StateFile, err = filepath.Abs(path)
	}
	if options.DebugLog || work.DebugLog != "" {
		work.DebugLog = claim.DebugLog()
	}
	return work, err
}

// spawnDetached passes the claim to a child and does not wait for it.
func (r *Runner) spawnDetached(work job, claim *journal.Claim) error {
	stdin, err := r.spawn(work, claim.Log, claim.RootLock)
	if err == nil {
		stdin.Close()
	}
	return err
}
