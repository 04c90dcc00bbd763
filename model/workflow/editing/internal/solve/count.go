package solve

import (
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/writing"
)

// Recount changes the number or the switch that sets how many guests an entry has, so that it has difference
// more and no other guest is added or removed. It returns nil if no edit does that.
func Recount(d *draft.Draft, guest model.Guest, entry config.Entry, difference int) *draft.Draft {
	for _, where := range countPlaces(d, guest, entry) {
		value := edit.Bool(where.Current.Text != "true")
		if number, err := strconv.Atoi(where.Current.Text); err == nil {
			value = edit.Number(float64(number + difference))
		}
		splices, err := where.Put(value)
		if err != nil {
			continue
		}
		next, err := d.With(splices)
		if err == nil && len(next.Root.Guests()) == len(d.Root.Guests())+difference && keepsAllBut(d, next, entry.Guests) {
			return next
		}
	}
	return nil
}

func keepsAllBut(d, after *draft.Draft, addresses []string) bool {
	return !slices.ContainsFunc(d.Root.Guests(), func(guest model.Guest) bool {
		_, kept := after.Guest(guest.Address)
		return !kept && !slices.Contains(addresses, guest.Address)
	})
}

// countPlaces returns the whole numbers and flags that may decide how many guests an entry has.
// An expression comes last: overwriting it would leave its variable in the files, looking as if it still applied.
func countPlaces(d *draft.Draft, guest model.Guest, entry config.Entry) (places []writing.Place) {
	var expressions []writing.Place
	if start, err := d.Node(entry.Node); err == nil && entry.Shape != config.Counted {
		for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
			switch written := fields.Last().Node; {
			case fieldtree.ValueOf(fields.Last()).Text != strconv.Itoa(len(entry.Guests)):
			case written != nil && written.Kind == config.Expression:
				expressions = append(expressions, writing.PlaceOf(start, fields))
			default:
				places = append(places, writing.PlaceOf(start, fields))
			}
		}
	}
	if entry.Node.Kind != config.Block {
		return append(places, expressions...)
	}
	trace := tracer{Draft: d, guest: guest, entry: entry}
	for _, origin := range d.Root.Origins(guest.Address, "count") {
		if origin.Kind != config.Literal || origin.IsKey {
			continue
		}
		for _, from := range trace.constantsIn(origin) {
			if (from.Current.Type == edit.BoolType || attrpath.IsIndex(from.Current.Text)) && len(places) < maxAttempts {
				places = append(places, from.Place)
			}
		}
	}
	return append(places, expressions...)
}
