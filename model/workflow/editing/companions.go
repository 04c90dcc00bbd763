package editing

import (
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/tfaddr"
)

// inCompanion reports whether a node outside a guest's entry is that guest's all the same.
func inCompanion(entry config.Entry, node *config.Node) bool {
	return slices.ContainsFunc(entry.Companions, node.Within)
}

func (d *draft) companionsOf(guests []model.Guest) (nodes []*config.Node) {
	for _, guest := range guests {
		entry, _ := d.root.Entry(guest.Address)
		nodes = append(nodes, d.withSiblings(guest, entry).Companions...)
	}
	return nodes
}

// couldBeCompanion reports whether an origin is a map that is asked for the guest's key in vain, as in lookup(var.memory, each.key, 1024).
func couldBeCompanion(guest model.Guest, origin config.Origin) bool {
	return origin.Field == nil && origin.Kind == config.Object && len(origin.Absent) > 0 && origin.Absent[0] == guest.Key
}

// companionFor returns where a guest has, or could have, a value of its own for an attribute outside its entry.
func (d *draft) companionFor(guest model.Guest, entry config.Entry, path string) *config.Node {
	trace := d.tracerFor(guest, entry, aim{path: path})
	for _, origin := range trace.origins {
		if origin.Role != config.Selects && inCompanion(trace.entry, origin.Node) || couldBeCompanion(guest, origin) {
			return origin.Node
		}
	}
	return nil
}

// newCompanions are the places where a value would count for this guest alone, once it is written under the guest's key.
func (t *tracer) newCompanions() (sources []source) {
	for _, origin := range t.origins {
		if !couldBeCompanion(t.guest, origin) || !origin.Editable() {
			continue
		}
		var where place
		var err error
		if variable, found := t.variable(origin.Variable); found && variable.Node == origin.Node {
			where, err = t.variablePlace(variable, route{variable.Field})
		} else {
			where.start, err = t.Node(origin.Node)
		}
		if err != nil {
			continue
		}
		where.route, where.inForce = append(where.route, routeOf(origin.Absent)...), t.attributeValue()
		sources = append(sources, source{place: where, name: describe(origin.Node)})
	}
	return sources
}

// copyCompanions returns the splices that give new guests what the model guest has outside its entry. held is how many
// guests a list that is read by position serves so far. It is lengthened only as far as the new ones need.
func (d *draft) copyCompanions(like model.Guest, entry config.Entry, names []string, held int) (splices []edit.Splice, err error) {
	for _, companion := range entry.Companions {
		original, err := d.Node(companion)
		if err != nil {
			return nil, err
		}
		var copies []edit.Splice
		switch {
		case original.Owner == nil:
			copies, err = d.copySiblingFile(original, like, names)
		case original.Owner.Parent.Kind == edit.List && entry.Positional && companion.Key == strconv.Itoa(tfaddr.Index(like.Address)):
			spare := max(len(original.Owner.Parent.Items)-held, 0)
			copies, err = copyMember(original, like, names[min(spare, len(names)):], false)
		default:
			copies, err = copyMember(original, like, names, true)
		}
		if err != nil {
			return nil, err
		}
		splices = append(splices, copies...)
	}
	return splices, nil
}

// copyMember repeats a member of a collection for each name. Where members go by name, one that is there already is kept.
func copyMember(original *edit.Node, like model.Guest, names []string, byName bool) ([]edit.Splice, error) {
	collection := original.Owner.Parent
	for _, name := range names {
		key := respelled(like, name, like.Key)
		if collection.Field(key) != nil || byName && hasRecord(collection, key, name) {
			continue
		}
		copied, err := insertCopy(original, collection, collection.Items[len(collection.Items)-1], key)
		if err == nil {
			copied, err = namedCopy(copied, like, name)
		}
		if err != nil {
			return nil, err
		}
		collection = copied.Owner.Parent
	}
	return original.Document().To(collection.Document()), nil
}
