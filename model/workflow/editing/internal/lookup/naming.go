package lookup

import (
	"maps"
	"regexp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// NameField matches the names of fields that may contain a guest's name.
var NameField = regexp.MustCompile(`(?i)name$|^(host|fqdn|label|key|id)$`)

// FeedsFrom reports whether an attribute gets its value from a field of the guest's entry.
func FeedsFrom(d *draft.Draft, guest model.Guest, path string, fields fieldtree.Path) bool {
	return slices.ContainsFunc(d.Root.Origins(guest.Address, path), func(origin config.Origin) bool {
		keys, own := fieldtree.KeysInEntry(origin)
		return own && origin.Role != config.Selects && slices.Equal(keys, fields.Keys())
	})
}

// NumberedFields returns the field that the guest is keyed by, if it sets the VMID or the address and not the name.
func NumberedFields(d *draft.Draft, guest model.Guest, entry config.Entry) map[model.Fact]fieldtree.Path {
	found := map[model.Fact]fieldtree.Path{}
	for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
		if !FeedsFrom(d, guest, "each.key", fields) || FeedsFrom(d, guest, guest.FactPath(model.FactName), fields) {
			continue
		}
		for _, fact := range []model.Fact{model.FactVMID, model.FactIP} {
			if FeedsFrom(d, guest, guest.FactPath(fact), fields) {
				found[fact] = fields
				break
			}
		}
	}
	return found
}

// NameFields returns the field that sets the guest's name, and the fields that repeat the name or are its key.
func NameFields(d *draft.Draft, guest model.Guest, entry config.Entry) (found []fieldtree.Path) {
	numbered := slices.Collect(maps.Values(NumberedFields(d, guest, entry)))
	add := func(fields fieldtree.Path) {
		if !slices.ContainsFunc(slices.Concat(found, numbered), func(r fieldtree.Path) bool { return r.String() == fields.String() }) {
			found = append(found, fields)
		}
	}
	for _, path := range []string{guest.FactPath(model.FactName), "each.key"} {
		best, isElement := likeliestTextField(d, guest, entry, path)
		if isElement {
			add(fieldtree.Path{})
		}
		if best != nil && (len(found) == 0 || fieldtree.ValueOf(best.Last()).Text == guest.Key) && !isComputedFromKey(d, guest, best) {
			add(best)
		}
	}
	for _, field := range entry.Fields {
		text := fieldtree.ValueOf(field).Text
		repeatsName := text != guest.Node && (text == guest.Name || text == guest.Key)
		if field.Node != nil && field.Node.Kind == config.Literal && NameField.MatchString(field.Name) && repeatsName {
			add(fieldtree.Path{field})
		}
	}
	return found
}

// likeliestTextField returns the likeliest of the entry's string fields that set a path, and whether the entry itself is that string.
func likeliestTextField(d *draft.Draft, guest model.Guest, entry config.Entry, path string) (best fieldtree.Path, isElement bool) {
	for _, origin := range d.Root.Origins(guest.Address, path) {
		keys, own := fieldtree.KeysInEntry(origin)
		if !own || origin.Role == config.Selects || len(origin.Absent) > 0 {
			continue
		}
		isElement = isElement || len(keys) == 0 && origin.Kind == config.Literal && entry.Shape == config.ListElement
		fields := fieldtree.Follow(nil, entry.Fields, keys)
		if len(fields) > 0 && fieldtree.KindOf(fields.Last()) == config.StringType && (best == nil || isBetterName(fields.Last(), best.Last())) {
			best = fields
		}
	}
	return best, isElement
}

func isBetterName(field, than config.Field) bool {
	if named := NameField.MatchString(field.Name); named != NameField.MatchString(than.Name) {
		return named
	}
	return len(fieldtree.ValueOf(field).Text) > len(fieldtree.ValueOf(than).Text)
}

// isComputedFromKey reports whether the entry's key is the name, and the field only decorates it, as in "${env}-${each.key}".
func isComputedFromKey(d *draft.Draft, guest model.Guest, fields fieldtree.Path) bool {
	return KeyFeeds(d, guest, guest.FactPath(model.FactName)) && !NameField.MatchString(fields.Last().Name)
}

// KeyFeeds reports whether an attribute gets its value from the entry's key.
func KeyFeeds(d *draft.Draft, guest model.Guest, path string) bool {
	return slices.ContainsFunc(d.Root.Origins(guest.Address, path), func(origin config.Origin) bool {
		return origin.IsKey && origin.Field != nil && len(origin.Field) == 0 && origin.Role != config.Selects
	})
}

// IsNamedInEntry reports whether a copy of the entry can be given a name of its own.
func IsNamedInEntry(d *draft.Draft, guest model.Guest, entry config.Entry) bool {
	if entry.Shape == config.Counted {
		return slices.ContainsFunc(NameFields(d, guest, entry), func(fields fieldtree.Path) bool {
			return len(fields) > 0 && fields.Last().Node != nil && fields.Last().Node.Kind == config.Literal
		})
	}
	return len(NameFields(d, guest, entry)) > 0 || KeyFeeds(d, guest, guest.FactPath(model.FactName))
}

// KeyOf returns a member's key, or a block's last label.
func KeyOf(node *config.Node) string {
	if len(node.Labels) > 0 {
		return node.Labels[len(node.Labels)-1]
	}
	return node.Key
}
