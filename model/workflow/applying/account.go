package applying

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// account explains how an apply ended. What a failure left behind is read from
// the state and the cluster, so it is only told of the latest apply.
func (f Follower) account(ctx context.Context, progress Progress) []model.Finding {
	findings := f.told(progress)
	touched := progress.In(Failed, Unfinished)
	if progress.Result == journal.Applied || !progress.Apply.IsLatest() {
		return findings
	}
	if hasUnsavedState(f.Dir) {
		unsaved := unsavedStateFinding
		unsaved.Message = "The state could not be saved, and is in errored.tfstate. No apply can run until it is pushed"
		return append(findings, unsaved)
	}
	if progress.Abrupt {
		// What was done may not have been saved either.
		touched = progress.In(Done, Failed, Unfinished)
	}
	if !slices.ContainsFunc(touched, func(step Step) bool { return step.Guest }) {
		return findings
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var state *model.State
	root, stateErr := f.Root()
	if stateErr == nil {
		state, stateErr = f.Terraform(root).State(ctx)
	}
	live, liveErr := f.liveGuests(ctx, touched)
	for _, unread := range []struct {
		what string
		err  error
	}{{"state", stateErr}, {"cluster", liveErr}} {
		if unread.err != nil {
			findings = append(findings, model.Finding{
				Code: "account-incomplete", Severity: model.Warning,
				Message: fmt.Sprintf("The %s could not be read, so guests may be tainted, off or outside the state without being listed here: %v", unread.what, unread.err),
			})
		}
	}
	return append(findings, leftovers(touched, state, live)...)
}

// told returns what the journal alone says of the end.
func (f Follower) told(progress Progress) []model.Finding {
	// That the plan had targets was said in its review.
	findings := explain(withoutWarnings(progress.Diagnostics, "Applied changes may be incomplete"), f.Diagnose)
	if progress.Abrupt {
		findings = append(findings, model.Finding{
			Code: "ended-abruptly", Severity: model.Warning,
			Message: "Terraform was killed, so the state may lack its last changes, and a remote state may still be locked",
			Fix:     "Plan again. If the state is locked, the plan says how to unlock it.",
		})
	}
	if progress.StateCopy != "" {
		findings = append(findings, model.Finding{
			Code: "state-copy", Severity: model.Note, Message: "A copy of the state is kept in " + progress.StateCopy,
			Fix: "Should the state be damaged or outdated, `terraform state push` takes that file.",
		})
	}
	return findings
}

// liveGuests returns the guests of these steps that the cluster has, by address.
func (f Follower) liveGuests(ctx context.Context, steps []Step) (map[string]model.LiveGuest, error) {
	cluster, err := f.Cluster()
	if err != nil {
		return nil, err
	}
	snapshot, err := cluster.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	guests := map[string]model.LiveGuest{}
	for _, step := range steps {
		at := slices.IndexFunc(snapshot.Guests, step.is)
		if !step.Guest || at < 0 {
			continue
		}
		guest := snapshot.Guests[at]
		// The list lags a shutdown by some seconds, and the guest itself does not.
		if guest.Running() && step.State != Done {
			if address, _ := cluster.Address(ctx, guest, nil); address.State == model.AddressStopped {
				guest.Status = "stopped"
			}
		}
		guests[step.Address] = guest
	}
	return guests, nil
}

// is tells a half-made guest, which may not have its name yet, from a stranger that holds its VMID.
func (s *Step) is(guest model.LiveGuest) bool {
	switch {
	case s.operation != opCreate:
		return guest.VMID == s.VMID
	case s.target.VMID == 0:
		return guest.Name == s.Name
	}
	isUnnamed := guest.Name == "" || guest.Lock == "clone" || guest.Lock == "create" || strings.HasPrefix(guest.Name, "Copy-of-")
	return guest.VMID == s.target.VMID && (guest.Name == s.Name || isUnnamed)
}

// IsLeftover reports whether a finding tells of a guest that an apply left in a bad way.
func IsLeftover(finding model.Finding) bool {
	return slices.Contains([]string{"tainted", "outside-state", "not-recreated", "left-off"}, finding.Code)
}

// leftovers names the guests that are tainted, left off, gone or outside the state. state and live may be nil.
func leftovers(steps []Step, state *model.State, live map[string]model.LiveGuest) (findings []model.Finding) {
	recorded := map[string]model.RecordedGuest{}
	if state != nil {
		for _, guest := range state.Guests {
			recorded[guest.Address] = guest
		}
	}
	for _, step := range steps {
		add := func(code, message, fix string) {
			findings = append(findings, model.Finding{Code: code, Severity: model.Warning, Address: step.Address, Message: step.Name + " " + message, Fix: fix})
		}
		record, isRecorded := recorded[step.Address]
		guest, exists := live[step.Address]
		switch {
		case !step.Guest:
		case record.Tainted:
			add("tainted", "is tainted, so the next apply destroys it and makes it anew",
				"If it is complete and worth keeping, run `terraform untaint '"+strings.ReplaceAll(step.Address, "'", `'\''`)+"'`.")
		case state != nil && !isRecorded && exists && step.operation == opCreate:
			add("outside-state", fmt.Sprintf("is on the cluster (%d on %s) but outside the state", guest.VMID, guest.Node),
				fmt.Sprintf("Once its task has ended, keep it with `pvefleet adopt %d`, or delete it in Proxmox and apply again.", guest.VMID))
		case slices.Contains(step.completed, opDelete) && slices.Contains(step.remaining(), opCreate):
			add("not-recreated", "was destroyed and not made again", "Plan and apply again, once any error above is put right.")
		case exists && guest.Status == "stopped" && step.State != Done && (step.target.Started || step.operation == opDelete):
			add("left-off", "was left powered off", "Put the cause right and apply again, or start it in Proxmox.")
		}
	}
	return findings
}
