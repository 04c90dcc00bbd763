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

// diagnoseEnd explains how an apply ended. What a failure left behind is read from
// the current state and cluster, so it is reported only for the latest apply.
func (f Follower) diagnoseEnd(ctx context.Context, progress Progress) []model.Finding {
	findings := f.journalFindings(progress)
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
		// Finished changes may not have been saved either.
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
		return append(findings, unsavedGuests(touched, state, live, unsaved.path != "" || progress.Printed)...)
	}
	for _, unread := range []struct {
		what string
		err  error
	}{{"state", stateErr}, {"cluster", liveErr}} {
		if unread.err != nil {
			findings = append(findings, model.Finding{
				Code: "account-incomplete", Severity: model.Warning,
				Message: fmt.Sprintf("The %s could not be read, so guests may be tainted, off or outside the state without being listed here: %v",
					unread.what, unread.err),
			})
		}
	}
	return append(findings, leftovers(touched, state, live)...)
}

// journalFindings returns the findings that need only the journal.
func (f Follower) journalFindings(progress Progress) []model.Finding {
	// The review already warned that the plan had targets.
	diagnostics := withoutWarnings(progress.Diagnostics, "Applied changes may be incomplete")
	if progress.Unsaved {
		// This error claims that the state was printed, but the log does not contain it.
		diagnostics = slices.DeleteFunc(diagnostics, func(d model.Diagnostic) bool { return d.Summary == "Failed to persist state to backend" })
	}
	findings := append(backupFindings(progress), explain(diagnostics, f.Diagnose)...)
	findings = append(findings, rollFindings(progress)...)
	if len(progress.Unwatched) > 0 {
		findings = append(findings, model.Finding{
			Code: "not-watched", Severity: model.Warning,
			Message: "The cluster's tasks were not all watched, so a restart or data loss that the review missed could go unnoticed: " +
				strings.Join(progress.Unwatched, "; "),
			Fix: "Check the task log in Proxmox for the time of the apply, and run `pvefleet doctor`.",
		})
	}
	findings = append(findings, restoreFindings(progress)...)
	switch {
	case progress.Restore != nil && progress.StateCopy == "":
	case progress.Abrupt && progress.OnlyBackups():
		findings = append(findings, model.Finding{
			Code: "supervisor-killed", Severity: model.Warning,
			Message: "The backup process was killed. The guests and the state are unchanged", Fix: "Run the command again.",
		})
	case progress.Abrupt:
		findings = append(findings, model.Finding{
			Code: "ended-abruptly", Severity: model.Warning,
			Message: "Terraform was killed, so the state may lack its last changes, and a remote state may still be locked",
			Fix:     "Plan again. If the state is locked, the plan shows how to unlock it.",
		})
	}
	if _, err := os.Stat(progress.StateCopy); err == nil && !progress.Unsaved {
		findings = append(findings, model.Finding{
			Code: "state-copy", Severity: model.Note, Message: "A copy of the state is kept in " + progress.StateCopy,
			Fix: "It is not encrypted. If the state is damaged or outdated, push this file with `terraform state push`.",
		})
	}
	return findings
}

// liveGuests returns these steps' guests that exist on the cluster, by address.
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
		// The guest list shows a shutdown a few seconds late, so query the guest directly.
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

// is reports whether a live guest is this step's. A half-created guest may not
// have its name yet, and an unrelated one may have its VMID.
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
