package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// WrongVarFile returns a finding if the state clearly belongs to another of the root's variable files, or nil.
// "Clearly" means that the other file declares two thirds of the state's guests, and twice as many as the files in use.
func (c Checkout) WrongVarFile(ctx context.Context, root *config.Root, state *model.State) *model.Finding {
	if root == nil || state == nil || len(state.Guests) == 0 {
		return nil
	}
	total, own := len(state.Guests), countMatches(root, state, nil)
	if 2*own > total || hidesGuests(root) && own > 0 {
		return nil
	}
	best, swaps := 0, []config.Swap(nil)
	for swap, other := range root.Swaps() {
		switch fits := countMatches(other, state, nil); {
		case closer(root, other, state):
		case fits > best:
			best, swaps = fits, []config.Swap{swap}
		case fits == best && best > 0 && swap.In != "" && swap.Out == swaps[0].Out:
			swaps = append(swaps, swap)
		}
	}
	// One guest that is missing, with none in its place, is most likely a removal.
	oneMissing := best-own == 1 && len(root.Guests()) == own
	if 3*best < 2*total || best < 2*own || oneMissing || best < 2*c.matchesBeforeEdits(ctx, root, state) {
		return nil
	}
	return new(wrongVarFile(swaps, best, own, total))
}

// countMatches counts the state's guests that a root declares, with the same name, VMID and address where those are set.
func countMatches(root *config.Root, state *model.State, also map[string]bool) (count int) {
	guests := declared(root)
	for _, recorded := range state.Guests {
		guest, found := guests[root.MovedTo(recorded.Address)]
		if found && alike(guest, recorded) || also[recorded.Address] || root.Releases(recorded.Address) {
			count++
		}
	}
	return count
}

// closer reports whether some recorded guest matches root exactly and does not match other.
// This separates two environments whose guests have the same names.
func closer(root, other *config.Root, state *model.State) bool {
	return slices.ContainsFunc(state.Guests, func(recorded model.RecordedGuest) bool {
		exact := func(guest model.Guest) bool {
			return alike(guest, recorded) && agree(guest.Node, recorded.Node) && agree(guest.Cores, recorded.Cores) &&
				agree(guest.MemoryMB, recorded.MemoryMB)
		}
		here, isHere := declared(root)[recorded.Address]
		there, isThere := declared(other)[recorded.Address]
		return isHere && isThere && exact(here) && !exact(there)
	})
}

func alike(guest model.Guest, recorded model.RecordedGuest) bool {
	static := strings.Contains(guest.IP(), "/") && strings.Contains(recorded.IP(), "/")
	return agree(guest.Name, recorded.Name) && agree(guest.VMID, recorded.VMID) && (!static || guest.IP() == recorded.IP())
}

func agree[T comparable](a, b T) bool {
	var unknown T
	return a == b || a == unknown || b == unknown
}

// matchesBeforeEdits is countMatches without the user's edits, so that an edited file is not mistaken for the wrong one.
func (c Checkout) matchesBeforeEdits(ctx context.Context, root *config.Root, state *model.State) int {
	fits := countMatches(root, state, c.removedHere())
	if status, err := c.Git.Status(ctx, dirsOf(root)); err == nil {
		if base, err := c.base(ctx, root, status); err == nil {
			return max(fits, countMatches(base, state, nil))
		}
	}
	return fits
}

// removedHere returns the addresses of the guests removed in the undo journal.
func (c Checkout) removedHere() map[string]bool {
	// The journal is optional here.
	edits, _ := c.Edits()
	removed := map[string]bool{}
	for _, edit := range slices.DeleteFunc(edits, func(edit journal.Edit) bool { return edit.Kind != "remove" }) {
		for _, address := range edit.Guests {
			removed[address] = true
		}
	}
	return removed
}

func wrongVarFile(swaps []config.Swap, best, own, total int) model.Finding {
	var names []string
	for _, swap := range swaps {
		names = append(names, swap.In)
	}
	swap, owner, guests := swaps[0], strings.Join(names, " or "), model.Count(total, "guest")
	finding := model.Finding{Code: review.CodeWrongVarFile, Severity: model.Warning}
	otherwise := " If you did mean " + swap.Out + ", select its workspace or backend first."
	switch {
	case swap.In == "":
		finding.Message = fmt.Sprintf("the state does not belong to %s. Of its %s, the root declares %d with that file and %d without",
			swap.Out, guests, own, best)
		finding.Fix = "Leave out --var-file " + swap.Out + "." + otherwise
	case swap.Out == "":
		finding.Message = fmt.Sprintf("the state belongs to %s, which is not given. Of its %s, the root declares %d with it and %d without",
			owner, guests, best, own)
		finding.Fix = "Add --var-file " + swap.In + "."
	default:
		finding.Message = fmt.Sprintf("the state belongs to %s, not to %s. Of its %s, %s declares %d and %s declares %d",
			owner, swap.Out, guests, swap.In, best, swap.Out, own)
		finding.Fix = "Use --var-file " + swap.In + "." + otherwise
	}
	return finding
}
