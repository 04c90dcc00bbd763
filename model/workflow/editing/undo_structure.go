package editing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/adopting"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/removing"
)

// stateFor returns the state that an edit would have been applied to, or nil if that state is not available.
func stateFor(d *draft.Draft, last journal.Edit) *model.State {
	if last.Details["workspace"] != d.Root.Workspace() {
		return nil
	}
	return d.Base.State
}

// undoRename restores the old name.
// If the rename may have been applied, it reverses the moves, because deleting them would destroy the guest.
func undoRename(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error) {
	var forward map[string]string
	if err := json.Unmarshal([]byte(last.Details["moves"]), &forward); err != nil {
		return nil, editIntent{}, fmt.Errorf("the undo journal's record of %q is damaged: rename the guest back instead", last.Summary)
	}
	state := stateFor(d, last)
	back, instances, applied := map[string]string{}, map[string]string{}, false
	for from, to := range forward {
		// An import that has been written since must be moved back to the old name too.
		imported := slices.ContainsFunc(d.Root.Imports(), func(imported config.Import) bool { return refactoring.Within(imported.To, to) })
		mayBeMoved := refactoring.MayBeInStateAfterMoves(state, d.Root, to) && !refactoring.MayBeInState(state, from)
		back[to], applied = from, applied || imported || refactoring.MayBeInState(state, to) || mayBeMoved
		for _, resource := range d.Root.Resources() {
			if old, moves := (config.Move{From: to, To: from}).Apply(resource.Address); moves {
				instances[resource.Address] = old
			}
		}
	}
	next, whole, err := revertedUnless(d, applied, last)
	if err == nil && !whole {
		next, err = refactoring.WithMoves(next, back, state)
	}
	return next, editIntent{Moves: instances}, err
}

// undoRelease restores the entry.
// If the release may have been applied, it imports the guest again, or Terraform would create a second one.
func undoRelease(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error) {
	var kept []string
	if err := json.Unmarshal([]byte(last.Details["kept"]), &kept); err != nil {
		return nil, editIntent{}, fmt.Errorf("the undo journal's record of %q is damaged: adopt the guest instead", last.Summary)
	}
	address, state := last.Details["address"], stateFor(d, last)
	vmid, _ := strconv.Atoi(last.Details["vmid"])
	if state != nil && slices.ContainsFunc(state.Guests, func(other model.RecordedGuest) bool {
		return other.Address == address && vmid != 0 && other.VMID != vmid
	}) {
		return nil, editIntent{}, model.Errorf(model.ErrRefused, "cannot undo %q yet, because the state has another guest at %s: "+
			"run pvefleet apply first", last.Summary, address)
	}
	pending := state != nil && d.Root.Releases(address) && refactoring.MayBeInStateAfterMoves(state, d.Root, d.Root.MovedTo(address))
	applied := slices.Contains(kept, address) && last.Details["recorded"] != "false" && !pending
	next, whole, err := revertedUnless(d, applied, last)
	for i := 0; err == nil && !whole && i < len(kept); i++ {
		next, err = refactoring.WithoutRelease(next, kept[i])
	}
	if err != nil {
		return nil, editIntent{}, err
	}
	if !applied {
		next, err = refactoring.DeleteLeftovers(next)
		return next, editIntent{Unchanged: kept}, err
	}
	guest, declared := next.Guest(address)
	live := model.LiveGuest{VMID: vmid, Node: last.Details["node"], Kind: guest.Kind}
	if survey := d.Base.Survey; survey != nil {
		if seen, found := survey.Guest(vmid); found {
			live = seen
		}
	}
	if !declared || live.VMID == 0 {
		return nil, editIntent{}, model.Errorf(model.ErrRefused, "cannot undo %q, because its VMID or its entry is not known: "+
			"run pvefleet adopt with the VMID, or undo --discard", last.Summary)
	}
	again := adopting.AdopteeOf(d.Base, live)
	again.Address, again.Name = address, guest.Label()
	return imported(next, []adopting.Adoptee{again}, true)
}

// undoAdoption removes the entries. If an import may have been applied, it releases the guest, or Terraform would destroy it.
func undoAdoption(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error) {
	kept := strings.Split(cmp.Or(last.Details["addresses"], last.Details["address"]), "\n")
	if len(d.GuestsAt(kept)) < len(kept) {
		return nil, editIntent{}, model.Errorf(model.ErrRefused, "cannot undo %q, "+
			"because the files do not declare all the guests that it adopted: "+
			"pass the --var-file that it was made with, or run pvefleet undo --discard", last.Summary)
	}
	state := stateFor(d, last)
	applied := refactoring.ThoseInState(state, d.Root, kept)
	next, _, err := revertedUnless(d, len(applied) > 0, last)
	if err == nil {
		next, err = refactoring.WithoutImports(next, kept)
	}
	if err != nil || len(applied) == 0 {
		return next, editIntent{Releases: kept}, err
	}
	if stay := next.GuestsAt(applied); len(stay) > 0 {
		// These entries had been written by hand, and without their imports Terraform would create second guests.
		if next, err = removing.Remove(next, stay); err != nil {
			return nil, editIntent{}, err
		}
	}
	next, released, err := refactoring.Forget(next, d.GuestsAt(applied), state)
	return next, editIntent{Releases: lists.SortedSet(append(released, kept...))}, err
}

// revertedUnless restores an edit's old text.
// It skips the moved and import files if the edit was applied or they have changed since, and reports whether it restored everything.
func revertedUnless(d *draft.Draft, applied bool, last journal.Edit) (next *draft.Draft, whole bool, err error) {
	whole = !applied && !slices.ContainsFunc(last.Files, func(reversal journal.Reversal) bool {
		return refactoring.IsBlockFile(reversal.File) && !reversal.Untouched(d.Root.Source(reversal.File))
	})
	if !whole {
		ofBlockFile := func(reversal journal.Reversal) bool { return refactoring.IsBlockFile(reversal.File) }
		last.Files = slices.DeleteFunc(slices.Clone(last.Files), ofBlockFile)
	}
	next, err = reverted(d, last)
	return next, whole, err
}
