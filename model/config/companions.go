package config

import (
	"slices"

	"pvefleet/model"
)

// findCompanions records, for each guest, the members of other collections that belong only to that guest. candidates
// lists each guest's possible entries.
func (r *Root) findCompanions(candidates [][]*entry) {
	users := map[*Node]int{}
	for g, guest := range r.guests {
		chosen := r.entries[guest.Address]
		for _, n := range append(pickedBy(r.instances[guest.Address], guest), membersWithKey(candidates[g], guest)...) {
			apart := !n.Within(chosen.node) && !chosen.node.Within(n)
			// A table keyed by node belongs to the nodes, even if each node has only one guest.
			if apart && n.Key != guest.Node && n.Editable() && !slices.Contains(chosen.companions, n) {
				chosen.companions = append(chosen.companions, n)
				users[n]++
			}
		}
	}
	for _, chosen := range r.entries {
		chosen.companions = slices.DeleteFunc(chosen.companions, func(n *Node) bool { return users[n] > 1 || len(r.sharing[n]) > 0 })
	}
}

// pickedBy returns the members that are written under the key or the index of a guest, and read by it.
func pickedBy(i *instance, guest model.Guest) (nodes []*Node) {
	for ; i != nil; i = i.scope.module.call {
		for _, pick := range i.picks {
			// element(var.hosts, count.index) only spreads the guests.
			if pick.wraps && textOf(pick.member.cty) == guest.Node || i.each == nil && isSwitch(i.repeat) {
				continue
			}
			for v := pick.member; v != nil; v = v.via {
				if v.static && v.place.isMember() && v.place.Key == textOf(i.key.cty) {
					nodes = append(nodes, v.place)
					break
				}
			}
		}
	}
	return nodes
}

// membersWithKey returns the members whose key or value is the guest's key, as in a list of enabled guests.
func membersWithKey(candidates []*entry, guest model.Guest) (nodes []*Node) {
	for _, other := range candidates {
		name := other.node.Key
		if !other.node.isMapItem() {
			name = other.node.text()
		}
		if !other.isBlock() && guest.Key != "" && name == guest.Key {
			nodes = append(nodes, other.node)
		}
	}
	return nodes
}
