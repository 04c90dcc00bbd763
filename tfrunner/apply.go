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

// Supervisor is the work of the process that Detach starts. It must finish the claim's apply.
type Supervisor func(runner *Runner, claim *journal.Claim, brief []byte)

var supervisor Supervisor

// RegisterSupervisor names what ServeChild runs for Detach. The supervisor also reads the
// cluster, which this package may not, so a package above both registers it from its init.
func RegisterSupervisor(serve Supervisor) { supervisor = serve }

// Detach starts the supervisor and returns at once. It gets the claim, a runner like this one and the brief, which may hold secrets.
func (r *Runner) Detach(claim *journal.Claim, brief []byte) error {
	if supervisor == nil {
		return errors.New("this program has registered no supervisor")
	}
	work, err := r.complete(job{Task: taskSupervise, ApplyID: claim.ID, Backend: r.options.Backend, Brief: brief})
	if err != nil {
		return err
	}
	// Each command has its own default.
	work.Parallelism = r.options.Parallelism
	work.Folder = claim.Folder
	return r.leave(work, claim)
}

// runner returns one like that which made the job.
func (j job) runner() *Runner {
	return New(Options{
		Dir: j.Dir, CLI: j.CLI, VarFiles: j.VarFiles, BackendConfig: j.BackendConfig,
		Parallelism: j.Parallelism, Backend: j.Backend, Redactor: redact.New(j.Secrets...),
	})
}

// Apply starts to apply a saved plan, with no supervisor, and returns at once. From then
// on the child holds the claim, and reports through the journal alone.
func (r *Runner) Apply(claim *journal.Claim, planFile []byte, options model.ApplyOptions) error {
	work, err := r.applyJob(claim, planFile, options)
	if err != nil {
		return err
	}
	return r.leave(work, claim)
}

// ApplyAndWait applies a saved plan, and leaves it to the caller to record the outcome. Cancelling
// ctx interrupts Terraform once, and so does the death of this process, which thus loses no state.
// An error means that Terraform did not start.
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
	lifeline, err := r.spawn(work, claim.Log, claim.RootLock, repliesEnd)
	repliesEnd.Close()
	if err != nil {
		return journal.Outcome{}, err
	}
	defer lifeline.Close()
	defer context.AfterFunc(ctx, func() { lifeline.Close() })()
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

// leave hands the claim to a child that nobody waits for.
func (r *Runner) leave(work job, claim *journal.Claim) error {
	lifeline, err := r.spawn(work, claim.Log, claim.RootLock)
	if err == nil {
		lifeline.Close()
	}
	return err
}
