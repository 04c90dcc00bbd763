package renaming

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/wording"
)

// addressMoves maps each address that the rename removes to the address that replaces it.
func (r renamer) addressMoves(after *config.Root) map[string]string {
	gone, come := refactoring.OnlyIn(r.Root, after), refactoring.OnlyIn(after, r.Root)
	moves := map[string]string{}
	for _, from := range gone {
		block := r.relabelled(tfaddr.Block(from))
		inBlock := func(address string) bool { return tfaddr.Block(address) == block }
		candidates := lists.Keep(come, inBlock)
		rivals := lists.Keep(gone, func(other string) bool { return tfaddr.Block(other) == tfaddr.Block(from) })
		if len(candidates) > 1 || len(rivals) > 1 {
			candidates = slices.DeleteFunc(candidates, func(to string) bool { return !r.differOnlyByName(r.relabelled(from), to) })
		}
		if len(candidates) == 1 {
			moves[from] = candidates[0]
		}
	}
	return moves
}

// relabelled returns an address with the new label, if the guest's entry is a block.
func (r renamer) relabelled(address string) string {
	if r.entry.Node.Kind != config.Block {
		return address
	}
	kind := map[bool]string{true: "module", false: r.entry.Node.Labels[0]}[r.entry.Node.Key == "module"]
	steps := tfaddr.Steps(address)
	for i, step := range steps {
		if name, key, _ := strings.Cut(step, "["); name == kind+"."+r.oldKey {
			steps[i] = strings.TrimSuffix(kind+"."+r.newKey+"["+key, "[")
			break
		}
	}
	return strings.Join(steps, ".")
}

// differOnlyByName reports whether two addresses differ only by the new name in their keys, as in ["web-01-data"].
func (r renamer) differOnlyByName(from, to string) bool {
	return slices.EqualFunc(tfaddr.Steps(from), tfaddr.Steps(to), func(old, step string) bool {
		name, key, _ := strings.Cut(old, "[")
		return old == step || slices.ContainsFunc([][2]string{{r.oldKey, r.newKey}, {r.guest.Name, r.name}}, func(change [2]string) bool {
			return name+"["+strings.Replace(key, change[0], change[1], 1) == step || name+"["+replaceLast(key, change[0], change[1]) == step
		})
	})
}

// wholeModules replaces the moves of everything in a module instance with one move of the module.
// That also covers resources in it that cannot be evaluated.
func wholeModules(moves map[string]string) map[string]string {
	outermost, uneven := map[string][2]string{}, map[string]bool{}
	for from, to := range moves {
		old, renamed := tfaddr.Steps(from), tfaddr.Steps(to)
		at := 0
		for at < len(old)-1 && old[at] == renamed[at] {
			at++
		}
		outer := strings.Join(old[:at+1], ".")
		outermost[from] = [2]string{outer, strings.Join(renamed[:at+1], ".")}
		uneven[outer] = uneven[outer] || !slices.Equal(old[at+1:], renamed[at+1:])
	}
	blocks := map[string]string{}
	for from, outer := range outermost {
		if uneven[outer[0]] {
			outer = [2]string{from, moves[from]}
		}
		blocks[outer[0]] = outer[1]
	}
	return blocks
}

// leftBehind warns about resources that had the old name in their address and are not moved.
func (r renamer) leftBehind(after *draft.Draft, moves map[string]string) []model.Finding {
	left := map[string]bool{}
	for _, address := range refactoring.OnlyIn(r.Root, after.Root) {
		if moves[address] == "" {
			left[address] = true
		}
	}
	if state := r.Base.State; state != nil && r.newKey != r.oldKey {
		declared := refactoring.DeclaredAddresses(r.Root)
		for _, other := range state.Others {
			if address := after.Root.MovedTo(other.Address); !declared[other.Address] && strings.Contains(address, tfaddr.Suffix(r.oldKey)) {
				left[address] = true
			}
		}
	}
	if len(left) == 0 {
		return nil
	}
	return []model.Finding{{
		Code: "not-moved", Severity: model.Warning,
		Message: fmt.Sprintf("the files do not show the new address of %s, so it may be destroyed and recreated",
			wording.List(slices.Sorted(maps.Keys(left)))),
		Fix: "Read the plan, and add a moved block for what must stay.",
	}}
}
