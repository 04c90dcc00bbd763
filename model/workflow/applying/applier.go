package applying

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/surprise"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/supervising"
)

// ErrReadOnly refuses anything that would change the state or the cluster.
var ErrReadOnly = model.Errorf(model.ErrRefused, "--read-only allows no apply and no change to the state: leave the flag out")

// ErrBlocked is joined to the error for a plan that has a blocker.
var ErrBlocked = errors.New("nothing was applied: fix that, or override it with --force")

// Applier starts the apply of a reviewed plan.
type Applier struct {
	Force, ReadOnly bool
	// Author returns who applies, and the root's git commit if it has one.
	Author func(context.Context) (user, commit string)
	// Detach passes the claim and the steps to the supervisor. If it is nil, Terraform runs
	// detached with no supervisor. root is nil for steps that do not run Terraform.
	Detach func(root *config.Root, claim *journal.Claim, steps []supervising.Step) error
	// Backup lists the backups that must succeed before Terraform starts.
	Backup backingup.Plan
	// Roll applies the plan in batches, unless its size is 0.
	Roll RollOptions
	// Busy, if set, returns an error while another root's apply must finish first.
	Busy func() error
}

// Admit returns an error if the plan must not be applied, whatever the user answers. Call it before asking for consent.
func (a Applier) Admit(planned *Planned) error {
	switch {
	case a.ReadOnly:
		return ErrReadOnly
	case hasUnsavedState(planned.sources.Dir) && !a.Force:
		return findUnsavedState(planned.sources.Dir).refusal()
	}
	if a.Busy != nil {
		if err := a.Busy(); err != nil {
			return err
		}
	}
	err := planned.Review.Verdict("", a.Force)
	if errors.Is(err, model.ErrRefused) {
		return errors.Join(err, ErrBlocked)
	}
	if err != nil || a.Force || planned.Idle() {
		return err
	}
	return planned.checkRoom()
}

// Start checks the plan again, passes it to a detached process, and returns immediately.
func (a Applier) Start(ctx context.Context, planned *Planned, options model.ApplyOptions) (journal.Apply, error) {
	if err := a.Admit(planned); err != nil {
		return journal.Apply{}, err
	}
	record := journal.Record{Workspace: planned.Workspace, Summary: planned.Review.Summary(), Forced: len(planned.Review.Blockers()) > 0}
	record.User, record.Commit = a.Author(ctx)
	if a.Roll.Size > 0 {
		record.Summary += fmt.Sprintf(" · rolled, %d at a time", a.Roll.Size)
	}
	steps, err := a.steps(ctx, planned, options)
	if err != nil {
		return journal.Apply{}, err
	}
	if err := a.recheck(ctx, planned); err != nil {
		return journal.Apply{}, err
	}
	if err := planned.keep(ctx, a.Force); err != nil {
		return journal.Apply{}, err
	}
	if err := planned.Stale(); err != nil {
		return journal.Apply{}, err
	}
	if ctx.Err() != nil {
		return journal.Apply{}, ctx.Err()
	}
	return a.begin(planned, record, steps)
}

// steps lists the supervisor's work.
func (a Applier) steps(ctx context.Context, planned *Planned, options model.ApplyOptions) ([]supervising.Step, error) {
	apply, state := applyStep(ctx, planned, options)
	var change supervising.Step = apply
	if a.Roll.Size > 0 {
		var err error
		if change, err = a.rollStep(planned, options); err != nil {
			return nil, err
		}
	}
	if len(a.Backup.Backups) == 0 {
		return []supervising.Step{change}, nil
	}
	check, err := planned.checkStep(state, a.Backup.Backups)
	return []supervising.Step{supervising.Backup{Guests: a.Backup.Backups, Reason: "before an apply"}, check, change}, err
}

// applyStep also reads the state, to watch the guests that the plan does not change. The state is nil if it was not read.
func applyStep(ctx context.Context, planned *Planned, options model.ApplyOptions) (supervising.Apply, *model.State) {
	step := supervising.Apply{PlanFile: planned.file, Options: options}
	if len(planned.Review.Changes) == 0 {
		return step, nil
	}
	state, err := readState(ctx, planned.terraform)
	if err != nil {
		step.Unwatched = append(step.Unwatched, "the state could not be read, so only the guests in the plan were watched: "+err.Error())
	}
	step.Scope = surprise.Scope{
		Logins: planned.Root.Logins(), Guests: surprise.GuestsOf(planned.Review, state), SeveralClusters: planned.severalClusters(),
	}
	if step.Scope.SeveralClusters {
		step.Unwatched = append(step.Unwatched, "the root has guests on several clusters, and only one was watched")
	}
	return step, state
}

func (p *Planned) severalClusters() bool {
	return slices.ContainsFunc(p.Root.Findings(), func(f model.Finding) bool { return f.Code == config.CodeSeveralEndpoints })
}

func (a Applier) begin(planned *Planned, record journal.Record, steps []supervising.Step) (journal.Apply, error) {
	folder, err := journal.FolderFor(planned.sources.Dir)
	if err != nil {
		return journal.Apply{}, err
	}
	// Terraform would overwrite the file if this apply could not save its state either.
	if unsaved := findUnsavedState(planned.sources.Dir); unsaved.path != "" {
		if _, err := unsaved.keep(folder); err != nil {
			return journal.Apply{}, err
		}
	}
	document, err := json.Marshal(planned.Review)
	if err != nil {
		return journal.Apply{}, err
	}
	reviewed := journal.Reviewed{Review: planned.sources.Redactor.OwnJSON(document), Guests: guestsOf(planned), Backups: a.Backup.Backups}
	if roll, rolls := steps[len(steps)-1].(rollStep); rolls {
		reviewed.Roll = roll.record(planned)
	}
	return startClaimed(folder, record, reviewed, steps, func(claim *journal.Claim) error {
		if err := claim.Keep(planned.kept); err != nil && !a.Force {
			return err
		}
		claim.Reserve(planned.stateSize)
		if a.Detach != nil {
			return a.Detach(planned.Root, claim, steps)
		}
		if apply, isApply := steps[0].(supervising.Apply); isApply && len(steps) == 1 {
			return planned.terraform.Apply(claim, apply.PlanFile, apply.Options)
		}
		return errors.New("backups and rolling applies need a supervisor")
	})
}

// startClaimed claims the root for the steps, and closes its own copy of the claim once start has passed it on.
func startClaimed(
	folder journal.Folder, record journal.Record, reviewed journal.Reviewed, steps []supervising.Step, start func(*journal.Claim) error,
) (journal.Apply, error) {
	record.Started, record.Steps = time.Now(), supervising.Kinds(steps)
	claim, err := folder.Begin(record, reviewed)
	if err != nil {
		return journal.Apply{}, err
	}
	if err = CheckNoAction(claim.Apply); err == nil {
		err = start(claim)
	}
	return claim.Release(err)
}

// checkRoom refuses an apply that could change guests and then have no disk space to record them.
func (p *Planned) checkRoom() error {
	folder, err := journal.FolderFor(p.sources.Dir)
	if err != nil {
		return err
	}
	// The state, its backup, the reserve and the saved plan may all be on one disk.
	needed := 4*p.stateSize + model.MiB
	if err := cmp.Or(journal.CheckRoom(p.sources.Dir, needed), journal.CheckRoom(folder.Path(), needed)); err != nil {
		return model.Errorf(model.ErrRefused, "the state might not be saved, so nothing was applied: %w. Free some space, or use --force", err)
	}
	return nil
}

func guestsOf(planned *Planned) map[string]journal.Guest {
	guests := map[string]journal.Guest{}
	for _, change := range planned.Review.Changes {
		after := change.After
		if !change.Guest || after.Kind == "" {
			continue
		}
		guest := journal.Guest{Kind: after.Kind, VMID: after.VMID, Cloned: after.CloneOf != 0, Started: after.Started, Agent: after.Agent}
		if !slices.Contains(operationsOf(change), opCreate) {
			guest.VMID = change.VMID
		}
		if len(after.NICs) > 0 {
			guest.IPv4 = after.NICs[0].IPv4
		}
		// The events' addresses are redacted too, and must match.
		guests[planned.sources.Redactor.Text(change.Address)] = guest
	}
	return guests
}
