package editing

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
)

// retireLeftovers deletes the moved, removed and import blocks that the draft's
// new and lost guests contradict, since Terraform would refuse every later plan.
func (d *draft) retireLeftovers() (_ *draft, err error) {
	if len(d.root.Moves())+len(d.root.Imports())+len(d.root.Removals()) == 0 {
		return d, nil
	}
	for _, address := range onlyIn(d.root, d.editor.Root) {
		if d, err = d.clearWayFor(address); err != nil {
			return nil, err
		}
	}
	for _, address := range onlyIn(d.editor.Root, d.root) {
		if d, err = d.tidyAfter(address); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// clearWayFor retires what says that an address, which is declared again, has been moved or released.
func (d *draft) clearWayFor(address string) (_ *draft, err error) {
	if move, found := d.findMove(func(move config.Move) bool { _, applies := move.Apply(address); return applies }); found {
		if err := d.checkApplied(move.Node, move.From); err != nil {
			return nil, err
		}
		if d, err = d.bypass(move.From); err != nil {
			return nil, err
		}
	}
	removals := d.root.Removals()
	if at := slices.IndexFunc(removals, func(removal config.Removal) bool { return removal.Covers(address) }); at >= 0 {
		if err := d.checkApplied(removals[at].Node, removals[at].From); err != nil {
			return nil, err
		}
		if d, err = d.withoutBlock(removals[at].Node); err != nil {
			return nil, err
		}
	}
	if block := d.importOf(address); block != nil && d.importsWhatIsGone(address) {
		return d.withoutBlock(block)
	}
	return d, nil
}

// checkApplied refuses to retire a block whose guest is still at the address, and blocks when the state cannot tell.
func (d *draft) checkApplied(block *config.Node, address string) error {
	switch state := d.editor.state(); {
	case state == nil:
		d.note(model.Finding{
			Code: "leftover-block", Severity: model.Blocker,
			Message: fmt.Sprintf("the %s block for %s in %s has to go, and no state shows that it has been applied; if it has not, the new entry takes over the guest that is there", block.Key, address, block.File),
			Fix:     "Run pvefleet apply first, or choose another name.",
		})
	case mayHold(state, address):
		return model.Errorf(model.ErrRefused, "%s still belongs to another guest, as the %s block at %s has not been applied: run pvefleet apply first, undo that edit, or choose another name", address, block.Key, block.Location)
	}
	return nil
}

// importsWhatIsGone recognises an import block that an undo brings back after its guest has been destroyed.
func (d *draft) importsWhatIsGone(address string) bool {
	guest, _ := d.guest(address)
	vmid, err := strconv.Atoi(path.Base(guest.ImportID))
	if err != nil || d.editor.Survey == nil {
		return false
	}
	_, live := d.editor.Survey.Guest(vmid)
	return !live && !d.editor.Survey.TakenVMIDs[vmid]
}

// tidyAfter retires the import of an address that is no longer declared, and the applied moves that ended there.
func (d *draft) tidyAfter(address string) (_ *draft, err error) {
	state := d.editor.state()
	if block := d.importOf(address); block != nil {
		if state != nil && !mayBring(state, d.editor.Root, address) && d.root.MovedTo(address) == address {
			d.note(model.Finding{Code: "import-dropped", Severity: model.Note, Address: address, Message: "the guest has not been imported yet, so it stays on the cluster, unmanaged"})
		}
		if d, err = d.withoutBlock(block); err != nil {
			return nil, err
		}
	}
	if d.root.MovedTo(address) != address {
		return d, nil
	}
	for end := address; ; {
		move, found := d.findMove(func(move config.Move) bool { return under(end, move.To) && !d.declaresUnder(move.To) })
		if !found || mayBring(state, d.root, move.From) || d.isPending(move, state) || path.Dir(move.Node.File) != "." {
			return d, nil
		}
		if d, err = d.withoutBlock(move.Node); err != nil {
			return nil, err
		}
		end = move.From
	}
}

// isPending reports whether something in the state has yet to take a move, or an earlier one of its chain.
func (d *draft) isPending(move config.Move, state *model.State) bool {
	return slices.ContainsFunc(recordedAddresses(state), func(recorded string) bool {
		return !under(recorded, move.To) && under(d.root.MovedTo(recorded), d.root.MovedTo(move.To))
	})
}

type declaredIndex struct{}

func (d *draft) declaresUnder(outer string) bool {
	sorted := config.Remember(d.root, declaredIndex{}, func() []string { return slices.Sorted(maps.Keys(declaredAddresses(d.root))) })
	for at, _ := slices.BinarySearch(sorted, outer); at < len(sorted) && strings.HasPrefix(sorted[at], outer); at++ {
		if under(sorted[at], outer) {
			return true
		}
	}
	return false
}
