package restoring

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing"
)

// chooseEntry picks the state entry with which the next plan keeps the guest. If there is none, it imports the guest.
func (w *Way) chooseEntry(editUndone bool) {
	if w.old == nil && w.current == nil {
		w.adopt()
		return
	}
	var candidates []*entry
	if w.current != nil {
		candidates = append(candidates, w.current)
	}
	if w.old != nil {
		candidates = append(candidates, &w.old.entry)
	}
	// Some values cannot be evaluated from the files, so prefer the entry that goes with the current edit.
	if editUndone || w.earlier != nil && w.earlier.OldEntry || w.current != nil && w.current.spec.VMID != w.VMID {
		slices.Reverse(candidates)
	}
	chosen := candidates[max(slices.IndexFunc(candidates, func(e *entry) bool { return len(w.conflicts(*e)) == 0 }), 0)]
	for _, conflict := range lists.SortedSet(slices.Concat(w.conflicts(*chosen), w.savedConflicts(w.files, *w.declared))) {
		const message = "The files do not match the restored %s, so it would lose data again in the next apply: %s"
		w.block("files-differ", fmt.Sprintf(message, w.name, conflict),
			fmt.Sprintf("Put the old value back at %s, or add it to ignore_changes.", w.declared.Location))
	}
	if w.old != nil && chosen == w.current {
		w.warnOfUndeclaredDisks()
	}
	relocated := w.relocated(*chosen)
	w.oldEntry = chosen != w.current
	if w.oldEntry || chosen.tainted || string(relocated.Instance) != string(chosen.Instance) {
		w.put = &relocated.Entry
	}
}

// warnOfUndeclaredDisks names the disks that an edit removed and the backup brings back. No plan shows them.
func (w *Way) warnOfUndeclaredDisks() {
	edit := compare(w.relocated(w.old.entry), *w.declared)
	for _, disk := range edit.Lost {
		if edit.Impact != impact.Recreate && w.saved[disk.Slot] != "" {
			w.warn("disk-not-declared", fmt.Sprintf("%s gets its disk %s back, but the files no longer declare it", w.name, disk.Slot),
				fmt.Sprintf("Declare it again at %s, or a later apply may detach it.", w.declared.Location))
		}
	}
}

func (w *Way) conflicts(e entry) []string { return lossReasons(compare(w.relocated(e), *w.declared)) }

// relocated returns the entry updated with the restored guest's node, VMID and address.
func (w *Way) relocated(e entry) entry {
	raw := e.Entry
	if changes := provider.For(e.resource.Type).Relocated(e.resource.Attributes, w.Node, w.VMID); len(changes) > 0 {
		raw = raw.With(changes)
	}
	switch {
	case w.current != nil:
		raw.Address = w.current.Address
	case e.resource.Type == w.declared.Type:
		raw.Address = w.declared.Address
	}
	return w.entryOf(raw)
}

// adopt prepares the same edit as `pvefleet adopt`, using the configuration in the backup.
func (w *Way) adopt() {
	w.adopts = true
	if w.declared != nil && w.declared.ImportID != "" {
		return
	}
	survey := *w.survey
	survey.Guests = slices.DeleteFunc(slices.Clone(survey.Guests), func(live model.LiveGuest) bool { return live.VMID == w.VMID })
	survey.Guests = append(survey.Guests, model.LiveGuest{
		VMID: w.VMID, Kind: w.backup.Kind, Name: w.name, Node: w.Node, Status: "running", Tags: model.SplitTags(w.saved["tags"]),
	})
	survey.Configs = maps.Clone(survey.Configs)
	survey.Configs[w.VMID] = w.saved
	editor, err := w.Editor(w.files, w.state, &survey)
	var proposal *editing.Proposal
	if err == nil {
		proposal, err = editor.Adopt(editing.AdoptRequest{VMID: w.VMID, Name: w.name, Keep: true})
	}
	if err == nil && w.declaredIn(proposal.After) == nil {
		err = errors.New("the new entry would have another name")
	}
	if err != nil {
		w.refuse("cannot-adopt", fmt.Sprintf("No state entry of %s was saved, and it cannot be adopted: %v", w.name, err), "")
		return
	}
	w.files, w.declared, w.edits = proposal.After, w.declaredIn(proposal.After), append(w.edits, edit{editor, proposal})
	w.Findings = append(w.Findings, proposal.Findings...)
	for _, change := range proposal.Changes {
		if len(change.Lost) > 0 && change.Impact != impact.Recreate {
			w.block("files-differ", fmt.Sprintf("Once it is imported, %s would lose %s", change.Name, strings.Join(change.Loses, ", ")), "")
		}
	}
}
