package editing

import (
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
)

const kindMove editKind = "move"

// under reports whether address is the instance, block or module that outer names, or lies in it.
func under(address, outer string) bool {
	_, within := config.Move{From: outer}.Apply(address)
	return within
}

func recordedAddresses(state *model.State) (recorded []string) {
	for _, guest := range state.Guests {
		recorded = append(recorded, guest.Address)
	}
	for _, other := range state.Others {
		recorded = append(recorded, other.Address)
	}
	return recorded
}

// mayHold reports whether the state has something at an address, or cannot be asked.
func mayHold(state *model.State, address string) bool {
	return state == nil || slices.ContainsFunc(recordedAddresses(state), func(recorded string) bool { return under(recorded, address) })
}

// mayBring is mayHold once the root's moved blocks have been followed.
func mayBring(state *model.State, root *config.Root, address string) bool {
	return state == nil || slices.ContainsFunc(recordedAddresses(state), func(recorded string) bool {
		return under(recorded, address) || under(root.MovedTo(recorded), address)
	})
}

func declaredAddresses(root *config.Root) map[string]bool {
	declared := map[string]bool{}
	for _, resource := range root.Resources() {
		declared[resource.Address] = true
	}
	return declared
}

// onlyIn returns the addresses that one root declares and the other does not.
func onlyIn(root, other *config.Root) []string {
	declared := declaredAddresses(other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(declaredAddresses(root))), func(address string) bool { return declared[address] })
}

func (d *draft) findMove(matches func(config.Move) bool) (config.Move, bool) {
	moves := d.root.Moves()
	if at := slices.IndexFunc(moves, matches); at >= 0 {
		return moves[at], true
	}
	return config.Move{}, false
}

func (d *draft) moveFrom(address string) (config.Move, bool) {
	return d.findMove(func(move config.Move) bool { return move.From == address })
}

func (d *draft) moveTo(address string) (config.Move, bool) {
	return d.findMove(func(move config.Move) bool { return move.To == address })
}

// bypass takes the move from an address out of its chain: A→B and B→C become A→C.
func (d *draft) bypass(address string) (*draft, error) {
	move, found := d.moveFrom(address)
	if !found {
		return d, nil
	}
	next, err := d.withoutBlock(move.Node)
	if err != nil {
		return nil, err
	}
	if earlier, found := next.moveTo(address); found {
		return next.withTarget(earlier.Node, move.To)
	}
	return next.withoutSpentRemoval(move.To)
}

// withoutSpentRemoval deletes the removed block of an address that a released guest was moved to, once nothing leads there.
func (d *draft) withoutSpentRemoval(address string) (*draft, error) {
	for _, removal := range d.root.Removals() {
		if _, fed := d.moveTo(address); removal.From == address && !fed {
			return d.withoutBlock(removal.Node)
		}
	}
	return d, nil
}

// link makes what is at one address go on to another, which the draft declares.
// Terraform refuses a cycle, two moves to one address, and a move from what is
// declared. So the chain is put in a new order, which is right whatever has been applied.
func (d *draft) link(from, to string, state *model.State) (_ *draft, err error) {
	needed := mayBring(state, d.editor.Root, from)
	if d.root.MovedTo(to) == from {
		needed = mayHold(state, from) || d.isFedBeyond(from, to)
		d, err = d.bypass(to)
	} else {
		d, err = d.clearWayFor(to)
	}
	if err != nil {
		return nil, err
	}
	if earlier, found := d.moveTo(to); found && earlier.From != from {
		if d, err = d.giveWay(earlier, from, state); err != nil {
			return nil, err
		}
	}
	if _, fed := d.moveTo(from); needed || fed {
		if existing, found := d.moveFrom(from); found {
			return d.withTarget(existing.Node, to)
		}
		return d.withMoved(from, to)
	}
	return d, nil
}

// isFedBeyond reports whether the chain that ends at an address has more links than the one from start.
func (d *draft) isFedBeyond(end, start string) bool {
	last, _ := d.moveTo(end)
	return last.From != start
}

// giveWay clears an earlier move to an address that another is about to lead to. If it may still be needed, it leads to that one's start instead.
func (d *draft) giveWay(earlier config.Move, start string, state *model.State) (*draft, error) {
	if _, fed := d.moveTo(earlier.From); !fed && !mayHold(state, earlier.From) {
		return d.withoutBlock(earlier.Node)
	}
	for range d.root.Moves() {
		if before, found := d.moveTo(start); found {
			start = before.From
		}
	}
	return d.withTarget(earlier.Node, start)
}

// withMoves writes a moved block for each pair, takes import blocks along, and retires what stands in the way.
func (d *draft) withMoves(moves map[string]string, state *model.State) (_ *draft, err error) {
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if d, err = d.link(from, moves[from], state); err != nil {
			return nil, err
		}
		for _, imported := range d.root.Imports() {
			to, follows := config.Move{From: from, To: moves[from]}.Apply(imported.To)
			if follows && (state == nil || !mayBring(state, d.editor.Root, imported.To)) {
				if d, err = d.withTarget(d.importOf(imported.To), to); err != nil {
					return nil, err
				}
			}
		}
	}
	return d.retireLeftovers()
}

// importOf returns the import block that targets an address, or nil.
func (d *draft) importOf(address string) *config.Node {
	for _, imported := range d.root.Imports() {
		if imported.To == address {
			return imported.Node
		}
	}
	return nil
}

// Move proposes moved blocks, from each old address to its new one, for a rename that was made by hand.
// Undoing it only deletes them, after which the plan shows the destroy and the create again.
func (e Editor) Move(moves map[string]string) (_ *Proposal, err error) {
	d := e.newDraft()
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if d, err = d.link(from, moves[from], nil); err != nil {
			return nil, err
		}
		if d.root.MovedTo(from) != moves[from] {
			return nil, model.Errorf(model.ErrRefused, "another moved block has the last word on %s: mend that one by hand", from)
		}
	}
	return d.propose(editIntent{Kind: kindMove, Summary: "record a rename"}), nil
}

// otherEnvironments warns when another variable file still declares what is moved
// away, or does not declare what is imported. The blocks hold for all of them.
func (d *draft) otherEnvironments() (findings []model.Finding) {
	for file, other := range d.root.Alternatives() {
		declared := declaredAddresses(other)
		clashes := slices.ContainsFunc(d.root.Imports(), func(imported config.Import) bool {
			return !declared[imported.To] && d.editor.newDraft().importOf(imported.To) == nil
		})
		for _, address := range onlyIn(d.editor.Root, d.root) {
			clashes = clashes || declared[address] && d.root.MovedTo(address) != address
		}
		if clashes {
			findings = append(findings, model.Finding{
				Code: "other-environment", Severity: model.Warning,
				Message: fmt.Sprintf("the new block holds for every variable file, and does not fit %s, so a plan with that file will fail while the block is there", file),
				Fix:     "Delete the block once this edit has been applied.",
			})
		}
	}
	return findings
}
