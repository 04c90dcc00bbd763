package refactoring

import (
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
)

// Within reports whether address is the instance, block or module that outer names, or is inside it.
func Within(address, outer string) bool {
	_, within := config.Move{From: outer}.Apply(address)
	return within
}

// RecordedAddresses returns the address of every resource in the state.
func RecordedAddresses(state *model.State) (recorded []string) {
	for _, guest := range state.Guests {
		recorded = append(recorded, guest.Address)
	}
	for _, other := range state.Others {
		recorded = append(recorded, other.Address)
	}
	return recorded
}

// MayBeInState reports whether the state has something at an address. It is true if the state is not available.
func MayBeInState(state *model.State, address string) bool {
	return state == nil || slices.ContainsFunc(RecordedAddresses(state), func(recorded string) bool { return Within(recorded, address) })
}

// MayBeInStateAfterMoves is like MayBeInState, but also follows the root's moved blocks.
func MayBeInStateAfterMoves(state *model.State, root *config.Root, address string) bool {
	return state == nil || slices.ContainsFunc(RecordedAddresses(state), func(recorded string) bool {
		return Within(recorded, address) || Within(root.MovedTo(recorded), address)
	})
}

// DeclaredAddresses returns the address of every resource that a root declares.
func DeclaredAddresses(root *config.Root) map[string]bool {
	declared := map[string]bool{}
	for _, resource := range root.Resources() {
		declared[resource.Address] = true
	}
	return declared
}

// OnlyIn returns the addresses that one root declares and the other does not.
func OnlyIn(root, other *config.Root) []string {
	declared := DeclaredAddresses(other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(DeclaredAddresses(root))), func(address string) bool { return declared[address] })
}

func findMove(d *draft.Draft, matches func(config.Move) bool) (config.Move, bool) {
	moves := d.Root.Moves()
	if at := slices.IndexFunc(moves, matches); at >= 0 {
		return moves[at], true
	}
	return config.Move{}, false
}

func moveFrom(d *draft.Draft, address string) (config.Move, bool) {
	return findMove(d, func(move config.Move) bool { return move.From == address })
}

func moveTo(d *draft.Draft, address string) (config.Move, bool) {
	return findMove(d, func(move config.Move) bool { return move.To == address })
}

// bypass removes the move from an address from its chain: A→B and B→C become A→C.
func bypass(d *draft.Draft, address string) (*draft.Draft, error) {
	move, found := moveFrom(d, address)
	if !found {
		return d, nil
	}
	next, err := withoutBlock(d, move.Node)
	if err != nil {
		return nil, err
	}
	if earlier, found := moveTo(next, address); found {
		return withTarget(next, earlier.Node, move.To)
	}
	return withoutUnusedRemoval(next, move.To)
}

// withoutUnusedRemoval deletes the removed block of an address that a released guest was moved to, once no move leads there.
func withoutUnusedRemoval(d *draft.Draft, address string) (*draft.Draft, error) {
	for _, removal := range d.Root.Removals() {
		if _, fed := moveTo(d, address); removal.From == address && !fed {
			return withoutBlock(d, removal.Node)
		}
	}
	return d, nil
}

// Link moves the resource at one address to another address, which the draft declares.
// Terraform rejects a cycle, two moves to one address, and a move from a declared address.
// So Link reorders the chain in a way that is correct whichever moves have been applied.
func Link(d *draft.Draft, from, to string, state *model.State) (_ *draft.Draft, err error) {
	needed := MayBeInStateAfterMoves(state, d.Base.Root, from)
	if d.Root.MovedTo(to) == from {
		needed = MayBeInState(state, from) || hasLongerChain(d, from, to)
		d, err = bypass(d, to)
	} else {
		d, err = deleteBlocksAgainst(d, to)
	}
	if err != nil {
		return nil, err
	}
	if earlier, found := moveTo(d, to); found && earlier.From != from {
		if d, err = redirectEarlierMove(d, earlier, from, state); err != nil {
			return nil, err
		}
	}
	if _, fed := moveTo(d, from); needed || fed {
		if existing, found := moveFrom(d, from); found {
			return withTarget(d, existing.Node, to)
		}
		return withMoved(d, from, to)
	}
	return d, nil
}

// hasLongerChain reports whether the chain that ends at an address has more links than the one from start.
func hasLongerChain(d *draft.Draft, end, start string) bool {
	last, _ := moveTo(d, end)
	return last.From != start
}

// redirectEarlierMove deletes an earlier move to the target of a new move.
// If the earlier move may still be needed, it is pointed at the start of the new move's chain instead.
func redirectEarlierMove(d *draft.Draft, earlier config.Move, start string, state *model.State) (*draft.Draft, error) {
	if _, fed := moveTo(d, earlier.From); !fed && !MayBeInState(state, earlier.From) {
		return withoutBlock(d, earlier.Node)
	}
	for range d.Root.Moves() {
		if before, found := moveTo(d, start); found {
			start = before.From
		}
	}
	return withTarget(d, earlier.Node, start)
}

// WithMoves writes a moved block for each pair, updates import blocks to match, and deletes the blocks that conflict.
func WithMoves(d *draft.Draft, moves map[string]string, state *model.State) (_ *draft.Draft, err error) {
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if d, err = Link(d, from, moves[from], state); err != nil {
			return nil, err
		}
		for _, imported := range d.Root.Imports() {
			to, follows := config.Move{From: from, To: moves[from]}.Apply(imported.To)
			if follows && (state == nil || !MayBeInStateAfterMoves(state, d.Base.Root, imported.To)) {
				if d, err = withTarget(d, importOf(d, imported.To), to); err != nil {
					return nil, err
				}
			}
		}
	}
	return DeleteLeftovers(d)
}

// importOf returns the import block that targets an address, or nil.
func importOf(d *draft.Draft, address string) *config.Node {
	for _, imported := range d.Root.Imports() {
		if imported.To == address {
			return imported.Node
		}
	}
	return nil
}

// OtherEnvironments warns if another variable file still declares a moved address, or does not declare an imported one.
// The blocks apply to every variable file.
func OtherEnvironments(d *draft.Draft) (findings []model.Finding) {
	for file, other := range d.Root.Alternatives() {
		declared := DeclaredAddresses(other)
		clashes := slices.ContainsFunc(d.Root.Imports(), func(imported config.Import) bool {
			return !declared[imported.To] && importOf(d.Base.NewDraft(), imported.To) == nil
		})
		for _, address := range OnlyIn(d.Base.Root, d.Root) {
			clashes = clashes || declared[address] && d.Root.MovedTo(address) != address
		}
		if clashes {
			findings = append(findings, model.Finding{
				Code: "other-environment", Severity: model.Warning,
				Message: fmt.Sprintf("the new block applies to every variable file and does not match %s, "+
					"so a plan with that file fails while the block exists", file),
				Fix: "Delete the block once this edit has been applied.",
			})
		}
	}
	return findings
}
