package review

import (
	"fmt"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/tfaddr"
)

// pairRenames finds each guest that is destroyed at one address while a matching one is created at another.
func (r *reviewer) pairRenames() {
	marks := []func(model.Spec) string{
		func(spec model.Spec) string { return strings.TrimPrefix(strconv.Itoa(max(spec.VMID, 0)), "0") },
		func(spec model.Spec) string { return spec.Name },
		func(spec model.Spec) string {
			if strings.Contains(spec.IP(), "/") {
				return spec.IP()
			}
			return ""
		},
	}
	for _, mark := range marks {
		r.pairBy(func(s *reviewedChange) string { return mark(s.was) }, func(s *reviewedChange) string { return mark(s.will) })
	}
	// With no fixed VMID or address, a lone pair of one block that is otherwise alike is a rename too.
	shape := func(s *reviewedChange, spec model.Spec) string {
		return fmt.Sprint(tfaddr.Block(s.address), spec.Node, spec.Cores, spec.MemoryMB, spec.DiskGB(), spec.IP(), spec.CloneOf)
	}
	r.pairBy(func(s *reviewedChange) string { return shape(s, s.was) }, func(s *reviewedChange) string {
		if s.will.VMID > 0 {
			return ""
		}
		return shape(s, s.will)
	})
}

// pairBy pairs a destroy with a create if they are the only two with the same mark.
func (r *reviewer) pairBy(oldMark, newMark func(*reviewedChange) string) {
	type pairing struct{ resourceType, mark string }
	gone, come := map[pairing][]*reviewedChange{}, map[pairing][]*reviewedChange{}
	for _, s := range r.changes {
		switch {
		case !s.isGuest() || s.twin != nil || s.deposed:
		case s.Impact == impact.Destroy:
			key := pairing{s.resourceType, oldMark(s)}
			gone[key] = append(gone[key], s)
		case s.Impact == impact.Create && r.driftOf(s) == nil:
			key := pairing{s.resourceType, newMark(s)}
			come[key] = append(come[key], s)
		}
	}
	for key, old := range gone {
		if next := come[key]; key.mark != "" && len(old) == 1 && len(next) == 1 {
			old[0].twin, next[0].twin = next[0], old[0]
		}
	}
}

// shiftedFrom returns the later instance of a counted block whose name this one takes over.
func (r *reviewer) shiftedFrom(s *reviewedChange) *reviewedChange {
	index, err := strconv.Atoi(s.key)
	if err != nil || !s.isGuest() || s.before == nil || s.after == nil || s.was.Name == s.will.Name {
		return nil
	}
	const reach = 8
	for distance := 1; distance <= reach; distance++ {
		for _, at := range []int{index + distance, index - distance} {
			other := r.keyed[instanceOf{tfaddr.Block(s.address), strconv.Itoa(at)}]
			if other != nil && other.before != nil && other.was.Name == s.will.Name {
				return other
			}
		}
	}
	return nil
}

// movesFor returns the moves that record a rename.
func (r *reviewer) movesFor(old, next *reviewedChange) map[string]string {
	moves := map[string]string{old.address: next.address}
	for block := range r.instances {
		gone, come := r.keyed[instanceOf{block, old.key}], r.keyed[instanceOf{block, next.key}]
		if gone != nil && come != nil && !gone.isGuest() && gone.Impact == impact.Destroy && come.Impact == impact.Create {
			moves[gone.address] = come.address
		}
	}
	return moves
}
