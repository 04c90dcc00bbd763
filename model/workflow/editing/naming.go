package editing

import (
	"maps"
	"regexp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
)

var nameField = regexp.MustCompile(`(?i)name$|^(host|fqdn|label|key|id)$`)

// feedsFrom reports whether an attribute takes its value from a field of the guest's entry.
func (d *draft) feedsFrom(guest model.Guest, path string, fields route) bool {
	return slices.ContainsFunc(d.root.Origins(guest.Address, path), func(origin config.Origin) bool {
		keys, own := ownKeys(origin)
		return own && origin.Role != config.Selects && slices.Equal(keys, fields.keys())
	})
}

// numberedFields returns the field that the guest is keyed by, if it gives the VMID or the address and not the name.
func (d *draft) numberedFields(guest model.Guest, entry config.Entry) map[model.Fact]route {
	found := map[model.Fact]route{}
	for _, fields := range leaves(nil, entry.Fields) {
		if !d.feedsFrom(guest, "each.key", fields) || d.feedsFrom(guest, guest.FactPath(model.FactName), fields) {
			continue
		}
		for _, fact := range []model.Fact{model.FactVMID, model.FactIP} {
			if d.feedsFrom(guest, guest.FactPath(fact), fields) {
				found[fact] = fields
				break
			}
		}
	}
	return found
}

// nameFields returns the field that feeds the guest's name, and those that repeat it or serve as its key.
func (d *draft) nameFields(guest model.Guest, entry config.Entry) (found []route) {
	numbered := slices.Collect(maps.Values(d.numberedFields(guest, entry)))
	add := func(fields route) {
		if !slices.ContainsFunc(slices.Concat(found, numbered), func(r route) bool { return r.String() == fields.String() }) {
			found = append(found, fields)
		}
	}
	for _, path := range []string{guest.FactPath(model.FactName), "each.key"} {
		best, isElement := d.textBehind(guest, entry, path)
		if isElement {
			add(route{})
		}
		if best != nil && (len(found) == 0 || valueOf(best.last()).Text == guest.Key) && !d.isComputedFromKey(guest, best) {
			add(best)
		}
	}
	for _, field := range entry.Fields {
		text := valueOf(field).Text
		if field.Node != nil && field.Node.Kind == config.Literal && nameField.MatchString(field.Name) && text != guest.Node && (text == guest.Name || text == guest.Key) {
			add(route{field})
		}
	}
	return found
}

// textBehind returns the entry's likeliest text field among those that feed a path, and whether the entry is itself such a text.
func (d *draft) textBehind(guest model.Guest, entry config.Entry, path string) (best route, isElement bool) {
	for _, origin := range d.root.Origins(guest.Address, path) {
		keys, own := ownKeys(origin)
		if !own || origin.Role == config.Selects || len(origin.Absent) > 0 {
			continue
		}
		isElement = isElement || len(keys) == 0 && origin.Kind == config.Literal && entry.Shape == config.ListElement
		fields := follow(nil, entry.Fields, keys)
		if len(fields) > 0 && kindOf(fields.last()) == config.StringType && (best == nil || isBetterName(fields.last(), best.last())) {
			best = fields
		}
	}
	return best, isElement
}

func isBetterName(field, than config.Field) bool {
	if named := nameField.MatchString(field.Name); named != nameField.MatchString(than.Name) {
		return named
	}
	return len(valueOf(field).Text) > len(valueOf(than).Text)
}

// isComputedFromKey reports whether the entry's key is the name, and the field only decorates it, as in "${env}-${each.key}".
func (d *draft) isComputedFromKey(guest model.Guest, fields route) bool {
	return d.keyFeeds(guest, guest.FactPath(model.FactName)) && !nameField.MatchString(fields.last().Name)
}

func (d *draft) keyFeeds(guest model.Guest, path string) bool {
	return slices.ContainsFunc(d.root.Origins(guest.Address, path), func(origin config.Origin) bool {
		return origin.IsKey && origin.Field != nil && len(origin.Field) == 0 && origin.Role != config.Selects
	})
}

// isNamedInEntry reports whether a copy of the entry can be given a name of its own.
func (d *draft) isNamedInEntry(guest model.Guest, entry config.Entry) bool {
	if entry.Shape == config.Counted {
		return slices.ContainsFunc(d.nameFields(guest, entry), func(fields route) bool {
			return len(fields) > 0 && fields.last().Node != nil && fields.last().Node.Kind == config.Literal
		})
	}
	return len(d.nameFields(guest, entry)) > 0 || d.keyFeeds(guest, guest.FactPath(model.FactName))
}
