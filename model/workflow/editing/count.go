package editing

import (
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// recount changes the number, or the switch, from which an entry's guests are counted, so that there
// are difference more of them and no other guest comes or goes. It returns nil when nothing does that.
func (d *draft) recount(guest model.Guest, entry config.Entry, difference int) *draft {
	for _, where := range d.countPlaces(guest, entry) {
		value := edit.Bool(where.inForce.Text != "true")
		if number, err := strconv.Atoi(where.inForce.Text); err == nil {
			value = edit.Number(float64(number + difference))
		}
		splices, err := where.put(value)
		if err != nil {
			continue
		}
		next, err := d.With(splices)
		if err == nil && len(next.root.Guests()) == len(d.root.Guests())+difference && d.keepsAllBut(next, entry.Guests) {
			return next
		}
	}
	return nil
}

func (d *draft) keepsAllBut(after *draft, addresses []string) bool {
	return !slices.ContainsFunc(d.root.Guests(), func(guest model.Guest) bool {
		_, kept := after.guest(guest.Address)
		return !kept && !slices.Contains(addresses, guest.Address)
	})
}

// countPlaces returns the whole numbers and flags that may decide how many guests an entry has.
func (d *draft) countPlaces(guest model.Guest, entry config.Entry) (places []place) {
	if start, err := d.Node(entry.Node); err == nil && entry.Shape != config.Counted {
		for _, fields := range leaves(nil, entry.Fields) {
			if valueOf(fields.last()).Text == strconv.Itoa(len(entry.Guests)) {
				places = append(places, placeOf(start, fields))
			}
		}
	}
	if entry.Node.Kind != config.Block {
		return places
	}
	trace := tracer{draft: d, guest: guest, entry: entry}
	for _, origin := range d.root.Origins(guest.Address, "count") {
		if origin.Kind != config.Literal || origin.IsKey {
			continue
		}
		for _, from := range trace.constantsIn(origin) {
			if (from.inForce.Type == edit.BoolType || attrpath.IsIndex(from.inForce.Text)) && len(places) < maxAttempts {
				places = append(places, from.place)
			}
		}
	}
	return places
}

// isCountOfOne recognises a block that has count = 1 written in it, and so is one guest's own.
func isCountOfOne(entry config.Entry) bool {
	count := entry.Node.Child("count")
	return entry.Shape == config.Counted && len(entry.Guests) == 1 && count != nil && count.Kind == config.Literal
}
