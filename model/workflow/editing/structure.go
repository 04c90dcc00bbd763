package editing

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/removing"
	"pvefleet/model/workflow/editing/internal/renaming"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Remove proposes to delete guests from the files, so that the next apply destroys them.
func (e Editor) Remove(request RemoveRequest) (*Proposal, error) {
	guests, err := e.selectGuests(request.Guests, "")
	if err != nil {
		return nil, err
	}
	d, err := removing.Remove(e.newDraft(), guests)
	if err == nil {
		d, err = refactoring.DeleteLeftovers(d)
	}
	if err != nil {
		return nil, err
	}
	return propose(d, editIntent{
		Kind: kindRemove, Summary: "remove " + wording.Guests(guests),
		Guests: draft.Addresses(guests), Findings: removing.ShiftWarnings(d, guests),
	}), nil
}

// Rename proposes a new name for a guest, with a moved block for every resource that is keyed by the old name.
func (e Editor) Rename(request RenameRequest) (*Proposal, error) {
	guest, err := e.base().Find(request.Guest)
	if err != nil {
		return nil, err
	}
	renamed, err := renaming.Rename(e.newDraft(), guest, request.Guest, request.NewName)
	if err != nil {
		return nil, err
	}
	recorded, err := json.Marshal(renamed.Blocks)
	if err != nil {
		return nil, err
	}
	return propose(renamed.Draft, editIntent{
		Kind: kindRename, Summary: fmt.Sprintf("rename %s to %s", guest.Label(), renamed.Guest.Label()),
		Details: map[string]string{"moves": string(recorded), "workspace": e.Root.Workspace()},
		Guests:  []string{renamed.Guest.Address}, Moves: renamed.Moves, Findings: renamed.Findings,
	}), nil
}

// Move proposes moved blocks, from each old address to its new one, for a rename that was made by hand.
// Undo only deletes the blocks, after which the plan shows the destroy and the create again.
func (e Editor) Move(moves map[string]string) (_ *Proposal, err error) {
	d := e.newDraft()
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if d, err = refactoring.Link(d, from, moves[from], nil); err != nil {
			return nil, err
		}
		if d.Root.MovedTo(from) != moves[from] {
			return nil, model.Errorf(model.ErrRefused, "another moved block overrides the move of %s: fix that block by hand", from)
		}
	}
	return propose(d, editIntent{Kind: kindMove, Summary: "record a rename"}), nil
}

// Release proposes to stop managing a guest, and to leave it unchanged on the cluster.
func (e Editor) Release(name string) (*Proposal, error) {
	guest, err := e.base().Find(name)
	if err != nil {
		return nil, err
	}
	if !refactoring.MayBeInStateAfterMoves(e.base().TrustedState(), e.Root, guest.Address) && guest.ImportID == "" {
		return nil, model.Errorf(model.ErrRefused, "%s has not been created yet, so there is nothing to keep: use pvefleet remove",
			guest.Label())
	}
	d, err := removing.Remove(e.newDraft(), []model.Guest{guest})
	if err != nil {
		return nil, err
	}
	d, kept, err := refactoring.Forget(d, []model.Guest{guest}, e.base().TrustedState())
	if err != nil {
		return nil, err
	}
	recorded, err := json.Marshal(kept)
	if err != nil {
		return nil, err
	}
	spec := e.recordedSpec(guest)
	return propose(d, editIntent{
		Kind: kindRelease, Summary: "release " + guest.Label(), Guests: []string{guest.Address}, Releases: kept,
		Findings: refactoring.OtherEnvironments(d),
		Details: map[string]string{
			"address": guest.Address, "kept": string(recorded), "node": spec.Node, "vmid": strconv.Itoa(spec.VMID),
			"recorded": strconv.FormatBool(refactoring.MayBeInStateAfterMoves(e.State, e.Root, guest.Address)), "workspace": e.Root.Workspace(),
		},
	}), nil
}

// recordedSpec prefers the guest in the state, because the files may let Proxmox choose its VMID.
func (e Editor) recordedSpec(guest model.Guest) model.Spec {
	if e.State != nil {
		for _, recorded := range e.State.Guests {
			if e.Root.MovedTo(recorded.Address) == guest.Address {
				return recorded.Spec
			}
		}
	}
	return guest.Spec
}
