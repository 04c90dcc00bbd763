package config

import (
	"slices"

	"pvefleet/model"
)

// findCompanions notes, for each guest, the members of other collections that belong to it alone.
// It takes the places that could have been each guest's entry.
func (r *Root) findCompanions(candidates [][]*entry) {
	users := map[*Node]int{}
	for g, guest := range r.guests {
		chosen := r.entries[guest.Address]
		for _, n := range append(pickedBy(r.instances[guest.Address], guest), namesakes(candidates[g], guest)...) {
			apart := !n.Within(chosen.node) && !chosen.node.Within(n)
			// Where there is one guest on each node, a table of the nodes is still the nodes'.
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

// namesakes returns the members that have the guest's key, or are that key, as in a list of the guests that are switched on.
func namesakes(candidates []*entry, guest model.Guest) (nodes []*Node) {
	for _, other := range candidates {
		if n := other.node; !other.isBlock() && guest.Key != "" && (n.isMapItem() && n.Key == guest.Key || !n.isMapItem() && n.text() == guest.Key) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
