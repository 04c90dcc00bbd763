package refactoring

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
)

// DeleteLeftovers deletes the moved, removed and import blocks that contradict the draft's added and removed guests.
// Terraform would otherwise reject every later plan.
func DeleteLeftovers(d *draft.Draft) (_ *draft.Draft, err error) {
	if len(d.Root.Moves())+len(d.Root.Imports())+len(d.Root.Removals()) == 0 {
		return d, nil
	}
	for _, address := range OnlyIn(d.Root, d.Base.Root) {
		if d, err = deleteBlocksAgainst(d, address); err != nil {
			return nil, err
		}
	}
	for _, address := range OnlyIn(d.Base.Root, d.Root) {
		if d, err = deleteBlocksInto(d, address); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// deleteBlocksAgainst deletes the blocks that move or release an address that is now declared again.
func deleteBlocksAgainst(d *draft.Draft, address string) (_ *draft.Draft, err error) {
	if move, found := findMove(d, func(move config.Move) bool { _, applies := move.Apply(address); return applies }); found {
		if err := checkApplied(d, move.Node, move.From); err != nil {
			return nil, err
		}
		if d, err = bypass(d, move.From); err != nil {
			return nil, err
		}
	}
	removals := d.Root.Removals()
	if at := slices.IndexFunc(removals, func(removal config.Removal) bool { return removal.Covers(address) }); at >= 0 {
		if err := checkApplied(d, removals[at].Node, removals[at].From); err != nil {
			return nil, err
		}
		if d, err = withoutBlock(d, removals[at].Node); err != nil {
			return nil, err
		}
	}
	if block := importOf(d, address); block != nil && importsWhatIsGone(d, address) {
		return withoutBlock(d, block)
	}
	return d, nil
}

// checkApplied refuses to delete a block whose guest is still at the address. If the state is not available, it adds a blocker.
func checkApplied(d *draft.Draft, block *config.Node, address string) error {
	switch state := d.Base.TrustedState(); {
	case state == nil:
		d.AddNotes(model.Finding{
			Code: "leftover-block", Severity: model.Blocker,
			Message: fmt.Sprintf("the %s block for %s in %s must be deleted, but no state shows that it was applied. "+
				"If it was not, the new entry takes over the existing guest", block.Key, address, block.File),
			Fix: "Run pvefleet apply first, or choose another name.",
		})
	case MayBeInState(state, address):
		return model.Errorf(model.ErrRefused, "%s still belongs to another guest, because the %s block at %s has not been applied: "+
			"run pvefleet apply first, undo that edit, or choose another name", address, block.Key, block.Location)
	}
	return nil
}

// importsWhatIsGone detects an import block that an undo restores after its guest was destroyed.
func importsWhatIsGone(d *draft.Draft, address string) bool {
	guest, _ := d.Guest(address)
	vmid, err := strconv.Atoi(path.Base(guest.ImportID))
	if err != nil || d.Base.Survey == nil {
		return false
	}
	_, live := d.Base.Survey.Guest(vmid)
	return !live && !d.Base.Survey.TakenVMIDs[vmid]
}

// deleteBlocksInto deletes the import of an address that is no longer declared, and the applied moves that ended there.
func deleteBlocksInto(d *draft.Draft, address string) (_ *draft.Draft, err error) {
	state := d.Base.TrustedState()
	if block := importOf(d, address); block != nil {
		if state != nil && !MayBeInStateAfterMoves(state, d.Base.Root, address) && d.Root.MovedTo(address) == address {
			d.AddNotes(model.Finding{
				Code: "import-dropped", Severity: model.Note, Address: address,
				Message: "the guest has not been imported yet, so it stays on the cluster, unmanaged",
			})
		}
		if d, err = withoutBlock(d, block); err != nil {
			return nil, err
		}
	}
	if d.Root.MovedTo(address) != address {
		return d, nil
	}
	for end := address; ; {
		move, found := findMove(d, func(move config.Move) bool { return Within(end, move.To) && !declaresUnder(d, move.To) })
		if !found || MayBeInStateAfterMoves(state, d.Root, move.From) || isPending(d, move, state) || path.Dir(move.Node.File) != "." {
			return d, nil
		}
		if d, err = withoutBlock(d, move.Node); err != nil {
			return nil, err
		}
		end = move.From
	}
}

// isPending reports whether a move, or an earlier one in its chain, still has to be applied to something in the state.
func isPending(d *draft.Draft, move config.Move, state *model.State) bool {
	return slices.ContainsFunc(RecordedAddresses(state), func(recorded string) bool {
		return !Within(recorded, move.To) && Within(d.Root.MovedTo(recorded), d.Root.MovedTo(move.To))
	})
}

type declaredIndex struct{}

func declaresUnder(d *draft.Draft, outer string) bool {
	sorted := config.Remember(d.Root, declaredIndex{}, func() []string { return slices.Sorted(maps.Keys(DeclaredAddresses(d.Root))) })
	for at, _ := slices.BinarySearch(sorted, outer); at < len(sorted) && strings.HasPrefix(sorted[at], outer); at++ {
		if Within(sorted[at], outer) {
			return true
		}
	}
	return false
}
