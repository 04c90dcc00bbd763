package applying

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// account explains how an apply ended. What a failure left behind is read from
// the state and the cluster, so it is only told of the latest apply.
func (f Follower) account(ctx context.Context, progress Progress) []model.Finding {
	findings := f.told(progress)
	if progress.Result == journal.Applied || !progress.Apply.IsLatest() {
		return findings
	}
	unsaved := findUnsavedState(f.Dir)
	touched := progress.In(Failed, Unfinished)
	switch {
	case unsaved.exists():
		findings = append(unsaved.findings(), findings...)
		// The disk that was too full for the state may have lost events too.
		touched = progress.Steps
	case progress.Abrupt:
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
	if unsaved.exists() {
		return append(findings, unrecorded(touched, state, live, unsaved.path != "" || progress.Printed)...)
	}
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
	diagnostics := withoutWarnings(progress.Diagnostics, "Applied changes may be incomplete")
	if progress.Unsaved {
		// Terraform says here that it has printed the state, which the log does not hold.
		diagnostics = slices.DeleteFunc(diagnostics, func(d model.Diagnostic) bool { return d.Summary == "Failed to persist state to backend" })
	}
	findings := append(backupFindings(progress), explain(diagnostics, f.Diagnose)...)
	findings = append(findings, rollFindings(progress)...)
	if len(progress.Unwatched) > 0 {
		findings = append(findings, model.Finding{
			Code: "not-watched", Severity: model.Warning,
			Message: "The cluster's tasks were not all watched, so a restart or loss that the review missed could go unnoticed: " +
				strings.Join(progress.Unwatched, "; "),
			Fix: "Look through the tasks of this time in Proxmox, and run `pvefleet doctor`.",
		})
	}
	findings = append(findings, restoreFindings(progress)...)
	switch {
	case progress.Restore != nil && progress.StateCopy == "":
	case progress.Abrupt && progress.OnlyBackups():
		findings = append(findings, model.Finding{
			Code: "supervisor-killed", Severity: model.Warning,
			Message: "The process that made the backups was killed. No guest was changed, and nor was the state", Fix: "Run the command again.",
		})
	case progress.Abrupt:
		findings = append(findings, model.Finding{
			Code: "ended-abruptly", Severity: model.Warning,
			Message: "Terraform was killed, so the state may lack its last changes, and a remote state may still be locked",
			Fix:     "Plan again. If the state is locked, the plan says how to unlock it.",
		})
	}
	if _, err := os.Stat(progress.StateCopy); err == nil && !progress.Unsaved {
		findings = append(findings, model.Finding{
			Code: "state-copy", Severity: model.Note, Message: "A copy of the state is kept in " + progress.StateCopy,
			Fix: "It is not encrypted. Should the state be damaged or outdated, `terraform state push` takes that file.",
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

// creating reports whether the step's latest operation, or else its only one, is a create.
func (s *Step) creating() bool {
	return s.operation == opCreate || s.operation == "" && slices.Equal(operationsOf(s.Change), []string{opCreate})
}

// is tells a half-made guest, which may not have its name yet, from a stranger that holds its VMID.
func (s *Step) is(guest model.LiveGuest) bool {
	switch {
	case !s.creating():
		return guest.VMID == s.VMID
	case s.target.VMID == 0:
		return guest.Name == s.Name
	}
	isUnnamed := guest.Name == "" || guest.Lock == "clone" || guest.Lock == "create" || strings.HasPrefix(guest.Name, "Copy-of-")
	return guest.VMID == s.target.VMID && (guest.Name == s.Name || isUnnamed)
}

// The codes of the findings about a guest that an apply left in a bad way.
const (
	codeTainted      = "tainted"
	codeOutsideState = "outside-state"
	codeNotRecreated = "not-recreated"
	codeLeftOff      = "left-off"
)

// IsLeftover reports whether a finding tells of something that an apply left in a bad way.
func IsLeftover(finding model.Finding) bool {
	return slices.Contains([]string{UnsavedStateCode, codeTainted, codeOutsideState, codeNotRecreated, codeLeftOff, codeNotBack}, finding.Code)
}

func recordedGuests(state *model.State) map[string]model.RecordedGuest {
	recorded := map[string]model.RecordedGuest{}
	if state != nil {
		for _, guest := range state.Guests {
			recorded[guest.Address] = guest
		}
	}
	return recorded
}

// unrecorded names the guests that an apply made and could not save. A state that
// cannot be read records none, and without the cluster Terraform's word is taken.
func unrecorded(steps []Step, state *model.State, live map[string]model.LiveGuest, recoverable bool) (findings []model.Finding) {
	recorded := recordedGuests(state)
	for _, step := range steps {
		guest, exists := live[step.Address]
		if !exists && slices.Contains(step.completed, opCreate) {
			guest, exists = model.LiveGuest{VMID: step.target.VMID, Node: step.Node}, true
		}
		if !step.Guest || !exists || !step.creating() || recorded[step.Address].VMID == guest.VMID {
			continue
		}
		finding := model.Finding{
			Code: codeOutsideState, Severity: model.Warning, Address: step.Address,
			Message: fmt.Sprintf("%s is on the cluster (%d on %s) but outside the state", step.Name, guest.VMID, guest.Node),
		}
		// Pushing the state brings them all in, as the finding about it says.
		if !recoverable {
			finding.Fix = fmt.Sprintf("Keep it with `pvefleet adopt %d`, or delete it in Proxmox and apply again.", guest.VMID)
		}
		findings = append(findings, finding)
	}
	return findings
}

// leftovers names the guests that are tainted, left off, gone or outside the state. state and live may be nil.
func leftovers(steps []Step, state *model.State, live map[string]model.LiveGuest) (findings []model.Finding) {
	recorded := recordedGuests(state)
	for _, step := range steps {
		add := func(code, message, fix string) {
			findings = append(findings, model.Finding{Code: code, Severity: model.Warning, Address: step.Address, Message: step.Name + " " + message, Fix: fix})
		}
		record, isRecorded := recorded[step.Address]
		guest, exists := live[step.Address]
		switch {
		case !step.Guest:
		case record.Tainted:
			add(codeTainted, "is tainted, so the next apply replaces it",
				"If it is complete and worth keeping, run `terraform untaint '"+strings.ReplaceAll(step.Address, "'", `'\''`)+"'`.")
		case state != nil && !isRecorded && exists && step.operation == opCreate:
			add(codeOutsideState, fmt.Sprintf("is on the cluster (%d on %s) but outside the state", guest.VMID, guest.Node),
				fmt.Sprintf("Once its task has ended, keep it with `pvefleet adopt %d`, or delete it in Proxmox and apply again.", guest.VMID))
		case slices.Contains(step.completed, opDelete) && slices.Contains(step.remaining(), opCreate):
			add(codeNotRecreated, "was destroyed and not made again", "Plan and apply again, once any error above is fixed.")
		case exists && guest.Status == "stopped" && step.State != Done && (step.target.Started || step.operation == opDelete):
			add(codeLeftOff, "was left powered off", "Fix the cause and apply again, or start it in Proxmox.")
		}
	}
	return findings
}
