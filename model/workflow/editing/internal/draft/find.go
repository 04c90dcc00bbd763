package draft

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// Find returns the guest that a request names. A guest that was picked from an earlier load is followed to its
// current address, because inserting a list item gives the old address to a neighbour.
func (base Base) Find(name string) (model.Guest, error) {
	if base.Seen == nil || base.Seen == base.Root {
		return base.Root.Find(name)
	}
	picked, err := base.Seen.Find(name)
	if err != nil {
		return base.Root.Find(name)
	}
	entry, _ := base.Seen.Entry(picked.Address)
	if guest, err := base.Root.Find(picked.Address); err == nil && !entry.Positional && picked.Address == guest.Address {
		return guest, nil
	}
	if guest, found := base.findMoved(picked, entry); found {
		return guest, nil
	}
	return model.Guest{}, model.Errorf(model.ErrRefused,
		"the files changed, and %s can no longer be found in them: open it again from the fleet", picked.Label())
}

// findMoved tries each way to recognise a guest, the most reliable first, until exactly one guest of its resource matches.
func (base Base) findMoved(picked model.Guest, entry config.Entry) (model.Guest, bool) {
	// A name or a VMID that is computed from the index belongs to the position, not to the guest.
	isOwn := func(fact model.Fact) bool {
		return entry.Shape == config.Counted || slices.ContainsFunc(base.Seen.Origins(picked.Address, picked.FactPath(fact)),
			func(o config.Origin) bool { return o.Field != nil && o.Role != config.Selects && len(o.Absent) == 0 })
	}
	named, numbered := picked.Name != "" && isOwn(model.FactName), picked.VMID > 0 && isOwn(model.FactVMID)
	block := tfaddr.Block(picked.Address)
	elsewhere := func(g model.Guest) bool { return tfaddr.Block(g.Address) != block }
	siblings := slices.DeleteFunc(base.Root.Guests(), elsewhere)
	sameCount := len(siblings) == len(slices.DeleteFunc(base.Seen.Guests(), elsewhere))
	for _, fits := range []func(model.Guest) bool{
		func(g model.Guest) bool { return named && g.Name == picked.Name },
		func(g model.Guest) bool { return numbered && g.VMID == picked.VMID },
		func(g model.Guest) bool { return !named && base.hasFields(g, entry.Fields) },
		func(g model.Guest) bool { return !named && !numbered && sameCount && g.Address == picked.Address },
	} {
		found := lists.Keep(siblings, fits)
		if len(found) == 1 {
			return found[0], true
		}
		if at := slices.IndexFunc(found, func(g model.Guest) bool { return g.Address == picked.Address }); at >= 0 && sameCount {
			return found[at], true
		}
	}
	return model.Guest{}, false
}

// hasFields reports whether a guest's entry contains these values.
func (base Base) hasFields(guest model.Guest, fields []config.Field) bool {
	entry, _ := base.Root.Entry(guest.Address)
	written := func(fields []config.Field) []config.Field {
		return slices.DeleteFunc(slices.Clone(fields), func(f config.Field) bool { return f.Node == nil })
	}
	return len(written(fields)) > 0 && slices.EqualFunc(written(entry.Fields), written(fields), func(a, b config.Field) bool {
		return a.Name == b.Name && fieldtree.ValueOf(a).Equal(fieldtree.ValueOf(b))
	})
}
