package applying

import (
	"fmt"
	"slices"

	"pvefleet/model/shell"

	"pvefleet/model"
)

// The codes of the findings about a guest that an apply left needing attention.
const (
	codeTainted      = "tainted"
	codeOutsideState = "outside-state"
	codeNotRecreated = "not-recreated"
	codeLeftOff      = "left-off"
)

// IsLeftover reports whether a finding is about something that an apply left needing attention.
func IsLeftover(finding model.Finding) bool {
	codes := []string{UnsavedStateCode, codeTainted, codeOutsideState, codeNotRecreated, codeLeftOff, codeNotBack}
	return slices.Contains(codes, finding.Code)
}

// unsavedGuests lists the guests that an apply created but could not save to the state. An unreadable
// state counts as empty. If the cluster is unreadable, Terraform's events are trusted.
func unsavedGuests(steps []Step, state *model.State, live map[string]model.LiveGuest, recoverable bool) (findings []model.Finding) {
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
		// Pushing the state fixes them all, and has its own finding.
		if !recoverable {
			finding = finding.Advising(model.Advice{
				Before: "To keep it, ", Command: model.CommandAdopt, Guest: fmt.Sprint(guest.VMID),
				After: ". Or delete it in Proxmox and apply again.",
			})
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
			findings = append(findings, model.Finding{
				Code: code, Severity: model.Warning, Address: step.Address, Message: step.Name + " " + message, Fix: fix,
			})
		}
		record, isRecorded := recorded[step.Address]
		guest, exists := live[step.Address]
		switch {
		case !step.Guest:
		case record.Tainted:
			add(codeTainted, "is tainted, so the next apply replaces it",
				"If it is complete and worth keeping, run `terraform untaint "+shell.Quote(step.Address)+"`.")
		case state != nil && !isRecorded && exists && step.operation == opCreate:
			add(codeOutsideState, fmt.Sprintf("is on the cluster (%d on %s) but outside the state", guest.VMID, guest.Node),
				fmt.Sprintf("Once its task has ended, keep it with `pvefleet adopt %d`, or delete it in Proxmox and apply again.", guest.VMID))
		case slices.Contains(step.completed, opDelete) && slices.Contains(step.remaining(), opCreate):
			add(codeNotRecreated, "was destroyed and not recreated", "Plan and apply again, once any error above is fixed.")
		case exists && guest.Status == "stopped" && step.State != Done && (step.target.Started || step.operation == opDelete):
			add(codeLeftOff, "was left powered off", "Fix the cause and apply again, or start it in Proxmox.")
		}
	}
	return findings
}
