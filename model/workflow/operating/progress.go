package operating

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

const followEvery = 100 * time.Millisecond

// Progress is a snapshot of an action's status.
type Progress struct {
	Run journal.Apply
	journal.Outcome
	journal.Action
}

// Read returns an action's current progress from its journal.
func Read(run journal.Apply) (Progress, error) {
	// The outcome is read first, so that no change can come after it.
	progress := Progress{Run: run, Outcome: run.Outcome()}
	var err error
	if progress.Action, err = run.Action(); err != nil {
		return progress, fmt.Errorf("action %s cannot be followed, and may still be running: %w", run.ID, err)
	}
	for i := range progress.Targets {
		switch target := &progress.Targets[i]; {
		case progress.Result == journal.Running:
		case target.Busy():
			target.State, target.Detail = journal.TargetFailed, "its result is unknown: check its tasks in Proxmox"
		case target.State == journal.TargetBooting:
			target.State, target.Detail = journal.TargetNoAddress, "the wait for its address was interrupted"
		}
	}
	return progress, nil
}

// Next waits until the action differs from this progress, or has ended. Cancelling ctx leaves the action running.
func (p Progress) Next(ctx context.Context) (Progress, error) {
	for tick := time.Tick(followEvery); ; {
		next, err := Read(p.Run)
		if err != nil || next.Result != journal.Running || !reflect.DeepEqual(next, p) {
			return next, err
		}
		select {
		case <-ctx.Done():
			return next, ctx.Err()
		case <-tick:
		}
	}
}

// Follow calls report for each change until the action has ended, and returns the final progress.
func Follow(ctx context.Context, run journal.Apply, report func(Progress)) (progress Progress, err error) {
	for progress.Run = run; err == nil && (progress.Result == "" || progress.Result == journal.Running); {
		if progress, err = progress.Next(ctx); err == nil {
			report(progress)
		}
	}
	return progress, err
}

func (p Progress) named(state journal.TargetState) (names []string) {
	for _, target := range p.Targets {
		if target.State == state {
			names = append(names, target.Name)
		}
	}
	return names
}

// TookEffect reports whether the action succeeded on every guest, with or without an address.
func (p Progress) TookEffect() bool {
	return !slices.ContainsFunc(p.Targets, func(t journal.Target) bool { return t.Busy() || t.State == journal.TargetFailed })
}

// Err returns the result as a command's error. It is nil for an action that succeeded or is still running.
func (p Progress) Err() error {
	failed, silent := p.named(journal.TargetFailed), p.named(journal.TargetNoAddress)
	switch {
	case len(failed) > 0:
		return errors.New("failed for " + strings.Join(failed, ", "))
	case len(silent) > 0:
		return model.Errorf(model.ErrTimedOut, "%s started, but reported no address in time", strings.Join(silent, ", "))
	}
	return nil
}

// Findings returns advice for the guests that failed or have no address. diagnose explains Proxmox's errors.
func (p Progress) Findings(diagnose func(text string) []model.Finding) (findings []model.Finding) {
	for _, target := range p.Targets {
		switch {
		case target.State == journal.TargetNoAddress:
			finding := model.Finding{Code: "no-address", Severity: model.Warning, Message: target.Name + " has no address"}
			findings = append(findings, finding.Advising(model.WhyNotUp(target.Name)))
		case target.State != journal.TargetFailed:
		case p.Operation == journal.Shutdown && len(target.Tasks) > 0:
			finding := model.Finding{Code: "shutdown-failed", Severity: model.Warning, Message: target.Name + " did not shut down"}
			finding = finding.Advising(model.Advice{
				Before: "Check its guest agent or ACPI. To cut its power, ", Command: model.CommandStop, Guest: target.Name, After: ".",
			})
			finding.Fix += " --timeout allows more time."
			findings = append(findings, finding)
		default:
			for _, finding := range diagnose(target.Detail) {
				// The diagnosis of a failed start warns that an apply taints the guest, which an action never does.
				if finding.Code == "start-failed" {
					finding.Message = "QEMU did not start, so the VM is off"
					finding = finding.Advising(model.WhyNotUp(target.Name))
				}
				findings = append(findings, finding.Naming(target.Name))
			}
		}
	}
	return findings
}
