package restoring

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/editing"
)

// Way is one way to restore a guest: with the files as they are, or with an edit undone.
type Way struct {
	// VMID and Node are where the guest will be.
	VMID int
	Node string
	// Losses lists the live guests that are overwritten or deleted. If there are any, the user must type the guest's name.
	Losses   []model.LiveGuest
	Findings []model.Finding

	*preparation
	// files is the root as it will be, and declared the guest in it.
	files    *config.Root
	declared *model.Guest
	edits    []edit
	// impossible is set by a blocker that --force does not override.
	impossible, harmsOthers bool
	// over is the guest at the VMID, and replacement the one that Terraform created with another VMID.
	over, replacement *occupant
	// continued is the earlier attempt, if that was to the same place.
	continued attempt
	// current is the state's entry, and put the one to push, if any. With adopts, there is none and the guest is imported.
	current          *entry
	put              *tfstate.Entry
	oldEntry, adopts bool
	values           []tfstate.Entry
	dependencies     []string
	request          model.RestoreRequest
	// afterwards lists what the user still has to do after the restore.
	afterwards []model.Finding
}

// occupant is a live guest as it was when the user agreed to lose it.
type occupant struct {
	Guest model.LiveGuest
	// Name comes from its configuration, because the guest list can lag.
	Name  string
	Marks identity
}

func (r *preparation) way(undo *edit) *Way {
	w := &Way{preparation: r, files: r.root, Findings: slices.Clone(r.findings)}
	if undo != nil {
		w.files, w.edits = undo.proposal.After, []edit{*undo}
	}
	if w.declared = r.declaredIn(w.files); w.declared != nil {
		w.current = r.recordedAt(w.files, w.declared.Address)
	} else if r.address != "" {
		w.refuse("not-declared", "The files no longer declare "+r.name+", so the next plan would destroy it again",
			"Declare it again as "+r.address+w.commitHint()+", and run the restore again.")
		return w
	}
	if undo != nil {
		w.warnOfOtherGuests(undo.proposal)
	}
	w.place()
	w.findOccupants()
	if !w.impossible {
		w.chooseEntry(undo != nil)
	}
	if !w.impossible {
		w.findDependencies()
		w.buildRequest()
		w.check()
		w.afterwards = w.dropped()
		w.Findings = append(w.Findings, w.afterwards...)
	}
	return w
}

func (w *Way) commitHint() string {
	if len(w.history) == 0 || w.history[len(w.history)-1].from.Commit == "" {
		return ""
	}
	return " (git has it in or before commit " + w.history[len(w.history)-1].from.Commit + ")"
}

func (w *Way) block(code, message, fix string) {
	w.Findings = append(w.Findings, model.Finding{Code: code, Severity: model.Blocker, Message: message, Fix: fix})
}

func (w *Way) refuse(code, message, fix string) {
	w.impossible = true
	w.block(code, message, fix)
}

func (w *Way) warn(code, message, fix string) {
	w.Findings = append(w.Findings, warning(code, message, fix))
}

// Blocked reports whether the restore is refused. --force overrides a blocker, unless the guest is undeclared or its VMID is taken.
func (w *Way) Blocked() bool { return w.impossible || model.HasBlocker(w.Findings) && !w.Applier.Force }

// Err refuses a way that is blocked.
func (w *Way) Err() error {
	if !w.Blocked() {
		return nil
	}
	first := w.Findings[slices.IndexFunc(w.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker })]
	return model.Errorf(model.ErrRefused, "nothing was restored or changed. %s", first.Message)
}

// Diff shows what the way changes in the files, with secrets masked.
func (w *Way) Diff() (diff string) {
	for _, edit := range w.edits {
		diff += edit.proposal.Diff
	}
	return diff
}

// warnOfOtherGuests reports what undoing the edit does to the other guests that it had changed.
func (w *Way) warnOfOtherGuests(undo *editing.Proposal) {
	for _, change := range undo.Changes {
		switch {
		case !change.Guest || change.Address == w.declared.Address:
		case change.LosesData():
			w.harmsOthers = true
			w.warn("undo-harms-other", "If the edit is undone, "+change.Name+" loses data in the next apply",
				"Restore it too before you apply, or keep the edit.")
		case change.Impact == impact.Create:
			w.warn("undo-declares-other", "If the edit is undone, "+change.Name+" is declared again too, and the next apply creates it empty",
				"To get its data back, run `pvefleet restore "+change.Name+"` first.")
		}
	}
}
