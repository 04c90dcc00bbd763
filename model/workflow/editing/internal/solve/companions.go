package solve

import (
	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// CompanionFor returns the place outside a guest's entry where it has, or could have, its own value for an attribute.
func CompanionFor(d *draft.Draft, guest model.Guest, entry config.Entry, path string) *config.Node {
	trace := tracerFor(d, guest, entry, attributeTarget{path: path})
	for _, origin := range trace.origins {
		if origin.Role != config.Selects && lookup.InCompanion(trace.entry, origin.Node) || lookup.CouldBeCompanion(guest, origin) {
			return origin.Node
		}
	}
	return nil
}

// newCompanions returns the places where a value under the guest's key would apply to this guest alone.
func (t *tracer) newCompanions() (sources []source) {
	for _, origin := range t.origins {
		if !lookup.CouldBeCompanion(t.guest, origin) || !origin.Editable() {
			continue
		}
		var where writing.Place
		var err error
		if variable, found := t.Variable(origin.Variable); found && variable.Node == origin.Node {
			where, err = writing.VariablePlace(t.Draft, variable, fieldtree.Path{variable.Field})
		} else {
			where.Start, err = t.Node(origin.Node)
		}
		if err != nil {
			continue
		}
		where.Fields, where.Current = append(where.Fields, fieldtree.PathOf(origin.Absent)...), t.attributeValue()
		sources = append(sources, source{Place: where, name: wording.Place(origin.Node)})
	}
	return sources
}
