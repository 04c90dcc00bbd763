package config

import (
	"cmp"
	"slices"

	"pvefleet/model"
)

// usage counts the guests and the templates that come from each place.
type usage struct{ guests, templates map[*Node]int }

func (c usage) count(guest model.Guest, places []*entry) {
	counts := c.guests
	if guest.Template {
		counts = c.templates
	}
	for at, place := range places {
		if !slices.ContainsFunc(places[:at], func(other *entry) bool { return other.node == place.node }) {
			counts[place.node]++
		}
	}
}

// users counts templates only if no guest uses the place. A per-node template is derived from the guests on that node, but
// does not share their entries.
func (c usage) users(n *Node) int { return cmp.Or(c.guests[n], c.templates[n]) }

func (c usage) inAGuest(n *Node) bool {
	return n != nil && (c.guests[n] > 0 && n.Kind != Block || c.inAGuest(n.Parent))
}

// findEntries picks each guest's entry: the place that the fewest other guests come from. That rules out size tables and
// shared defaults.
func (r *Root) findEntries() {
	all := make([][]*entry, len(r.guests))
	counted := usage{make(map[*Node]int, len(all)), map[*Node]int{}}
	r.entries, r.sharing = make(map[string]*entry, len(all)), make(map[*Node][]string, len(all))
	for g, guest := range r.guests {
		all[g] = candidates(r.instances[guest.Address])
		counted.count(guest, all[g])
	}
	for g := range r.guests {
		guest := &r.guests[g]
		key := r.instances[guest.Address].nearestKey()
		chosen := counted.choose(*guest, key, all[g])
		r.entries[guest.Address], r.sharing[chosen.node] = chosen, append(r.sharing[chosen.node], guest.Address)
		guest.Location, guest.Key = chosen.node.Location, cmp.Or(key, guest.Name)
		switch {
		case chosen.isBlock() && (chosen.of.each == nil || key == ""):
			guest.Key = chosen.node.Labels[len(chosen.node.Labels)-1]
		case !chosen.isBlock() && chosen.node.isMapItem() && chosen.node.keyExpr == nil && counted.users(chosen.node) == 1 && !chosen.multiplied:
			guest.Key = chosen.node.Key
		}
	}
	r.findCompanions(all)
}

func (c usage) choose(guest model.Guest, key string, places []*entry) *entry {
	names := slices.DeleteFunc([]string{guest.Name, key}, func(name string) bool { return name == "" })
	eligible := slices.DeleteFunc(slices.Clone(places), func(e *entry) bool {
		if !e.isBlock() {
			return guest.Template && c.inAGuest(e.node) && !e.names(guest.Name)
		}
		// If the block loops over a member with the guest's name, that member is the entry, even when there is only one guest.
		return !guest.Template && e.of.each != nil && slices.ContainsFunc(places, func(member *entry) bool {
			return member.of == e.of && !member.isBlock() && member.names(names...)
		})
	})
	rank := func(e *entry) int {
		switch {
		case e.isBlock():
			return 4
		case e.names(names...):
			return boolRank(e.value.isMap())
		}
		return 2 + boolRank(e.value.isMap())
	}
	return slices.MinFunc(eligible, func(a, b *entry) int {
		if byUsers := cmp.Compare(c.users(a.node), c.users(b.node)); byUsers != 0 {
			return byUsers
		}
		return cmp.Compare(rank(a), rank(b))
	})
}

// boolRank sorts true first.
func boolRank(preferred bool) int {
	if preferred {
		return 0
	}
	return 1
}
