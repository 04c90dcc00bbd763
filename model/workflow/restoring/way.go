package restoring

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/editing"
)

// Way is one way to restore a guest: with the files as they are, or with an edit taken back.
type Way struct {
	// VMID and Node are where the guest will be.
	VMID int
	Node string
	// Losses holds the live guests that are overwritten or deleted, for which the guest's name must be typed.
	Losses   []model.LiveGuest
	Findings []model.Finding

	*reading
	// files is the root as it will be, and declared the guest in it.
	files    *config.Root
	declared *model.Guest
	edits    []edit
	// impossible is set by a blocker that --force does not override.
	impossible, harmsOthers bool
	// over is the guest at the VMID, and replacement the one that Terraform made under another.
	over, replacement *occupant
	// continued is the earlier attempt, if that was to the same place.
	continued attempt
	// current is the state's entry, and put the one to push, if any. With adopts, there is none and the guest is imported.
	current          *entry
	put              *tfstate.Entry
	oldEntry, adopts bool
	values           []tfstate.Entry
	needs            []string
	request          model.RestoreRequest
	// afterwards holds what the user is left to do.
	afterwards []model.Finding
}

// occupant is a live guest as it was when the user agreed to lose it.
type occupant struct {
	Guest model.LiveGuest
	// Name is that in its configuration, which the list can lag behind.
	Name  string
	Marks marks
}

func (r *reading) way(undo *edit) *Way {
	w := &Way{reading: r, files: r.root, Findings: slices.Clone(r.findings)}
	if undo != nil {
		w.files, w.edits = undo.proposal.After, []edit{*undo}
	}
	if w.declared = r.declaredIn(w.files); w.declared != nil {
		w.current = r.recordedAt(w.files, w.declared.Address)
	} else if r.address != "" {
		w.refuse("not-declared", "The files no longer declare "+r.name+", so the next plan would destroy it again",
			"Declare it again as "+r.address+w.whereItWas()+", and run the restore again.")
		return w
	}
	if undo != nil {
		w.noteOthers(undo.proposal)
	}
	w.place()
	w.findOccupants()
	if !w.impossible {
		w.chooseEntry(undo != nil)
	}
	if !w.impossible {
		w.gatherNeeds()
		w.layOut()
		w.check()
		w.afterwards = w.dropped()
		w.Findings = append(w.Findings, w.afterwards...)
	}
	return w
}

func (w *Way) whereItWas() string {
	if len(w.past) == 0 || w.past[len(w.past)-1].from.Commit == "" {
		return ""
	}
	return " (git has it in or before commit " + w.past[len(w.past)-1].from.Commit + ")"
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

// Blocked reports whether the way is closed. --force overrides a blocker, unless the guest is undeclared or another is in its place.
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

// noteOthers says what an undone edit does to the other guests that it had changed.
func (w *Way) noteOthers(undo *editing.Proposal) {
	for _, change := range undo.Changes {
		switch {
		case !change.Guest || change.Address == w.declared.Address:
		case change.LosesData():
			w.harmsOthers = true
			w.warn("undo-harms-other", "With the edit taken back, the next apply would cost "+change.Name+" its data",
				"Restore it too before you apply, or keep the edit.")
		case change.Impact == impact.Create:
			w.warn("undo-declares-other", "With the edit taken back, "+change.Name+" is declared again too, and the next apply creates it empty",
				"To get its data back, run `pvefleet restore "+change.Name+"` first.")
		}
	}
}
