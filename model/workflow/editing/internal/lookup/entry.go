package lookup

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
)

// Feeds maps the path of each field of a guest's entry to the attributes that get their value from it.
func Feeds(d *draft.Draft, guest model.Guest, entry config.Entry) map[string][]string {
	paths := map[string]bool{}
	for path := range guest.Attributes {
		if attrpath.IsIndex(attrpath.Last(path)) {
			path = attrpath.Parent(path)
		}
		paths[path] = true
	}
	for _, fact := range input.SettableFacts {
		paths[guest.FactPath(fact)] = true
	}
	feeds := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, origin := range d.Root.Origins(guest.Address, path) {
			keys, own := fieldtree.KeysInEntry(origin)
			if !own || origin.Role == config.Selects && len(origin.Absent) == 0 {
				continue
			}
			if field := fieldtree.Follow(nil, entry.Fields, keys).String(); !slices.Contains(feeds[field], path) {
				feeds[field] = append(feeds[field], path)
			}
		}
	}
	return feeds
}

// FieldFeeding returns the written field of an entry that sets an attribute, or nil.
func FieldFeeding(entry config.Entry, feeds map[string][]string, attribute string) fieldtree.Path {
	for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
		if slices.Contains(feeds[fields.String()], attribute) && fields.Last().Node != nil {
			return fields
		}
	}
	return nil
}

// InCompanion reports whether a node outside a guest's entry still belongs to that guest.
func InCompanion(entry config.Entry, node *config.Node) bool {
	return slices.ContainsFunc(entry.Companions, node.Within)
}

// CompanionsOf returns the nodes outside the guests' entries that belong to them.
func CompanionsOf(d *draft.Draft, guests []model.Guest) (nodes []*config.Node) {
	for _, guest := range guests {
		entry, _ := d.Root.Entry(guest.Address)
		nodes = append(nodes, WithSiblings(d, guest, entry).Companions...)
	}
	return nodes
}

// CouldBeCompanion reports whether an origin is a map that is searched for the guest's key but does
// not have it, as in lookup(var.memory, each.key, 1024).
func CouldBeCompanion(guest model.Guest, origin config.Origin) bool {
	return origin.Field == nil && origin.Kind == config.Object && len(origin.Absent) > 0 && origin.Absent[0] == guest.Key
}

// IsCountOfOne reports whether a block has a literal count = 1, and so belongs to one guest.
func IsCountOfOne(entry config.Entry) bool {
	count := entry.Node.Child("count")
	return entry.Shape == config.Counted && len(entry.Guests) == 1 && count != nil && count.Kind == config.Literal
}

// ClaimsOf returns the things that only this guest may have, such as its volumes and MACs.
func ClaimsOf(guest model.Guest) []provider.Claim {
	return provider.For(guest.Type).Claims(guest.Attributes)
}

// ShadowedBy returns the places that also set a variable, but are overridden. A default counts only if it contains guests.
func ShadowedBy(variable *config.Variable) (places []model.Location) {
	if variable == nil {
		return nil
	}
	for _, shadowed := range variable.Shadowed {
		if !shadowed.Within(variable.Declaration) || variable.Fleet && len(shadowed.Children) > 0 {
			places = append(places, shadowed.Location)
		}
	}
	return places
}
