package impact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
	"pvefleet/model/redact"
)

// The placeholders for values that cannot be shown.
const (
	ShownUnknown   = "(known after apply)"
	ShownSensitive = "(sensitive)"
	ShownUnset     = "(unset)"
	// shownWithheld replaces text that may be a secret although it is not marked as one.
	shownWithheld = "(not shown)"
)

// longestShown hides encoded documents, as multi-line ones are hidden.
const longestShown = 200

// IsSecretName reports whether an attribute, variable or field is named like a secret.
//
// Deprecated: use redact.IsSecretName.
func IsSecretName(name string) bool {
	return redact.IsSecretName(name)
}

func namedLikeSecret(pattern string) bool {
	return slices.ContainsFunc(strings.Split(pattern, "."), redact.IsSecretName)
}

func (t table) showPair(pattern string, before, after model.Value) (from, to string) {
	before.Sensitive = before.Sensitive || after.Sensitive
	after.Sensitive = before.Sensitive
	from, to = t.show(pattern, before), t.show(pattern, after)
	if from != to || from == ShownUnknown || from == shownWithheld {
		return from, to
	}
	if _, sized := t.Units[pattern]; sized && !before.Sensitive {
		return before.Text, after.Text // Rounding hid the difference.
	}
	if inner, bracketed := strings.CutSuffix(to, ")"); bracketed {
		return from, inner + ", changed)"
	}
	return from, to + " (changed)"
}

// showDelta names the tags or SSH keys that are added and removed. It is "" for any other setting.
func (t table) showDelta(pattern string, before, after model.Value) string {
	if !t.isTags(pattern) && !t.isKeys(pattern) || !t.Known() || before.Unknown || after.Unknown || before.Sensitive || after.Sensitive {
		return ""
	}
	only := func(side, other model.Value) (names []string) {
		for _, member := range t.members(pattern, side.Text) {
			if !slices.Contains(t.members(pattern, other.Text), member) {
				names = append(names, t.show(pattern, model.Value{Text: member}))
			}
		}
		return names
	}
	added, removed := only(after, before), only(before, after)
	var delta []string
	for _, name := range added {
		if at := slices.Index(removed, name); at >= 0 {
			delta, removed = append(delta, name+" (replaced)"), slices.Delete(removed, at, at+1)
		} else {
			delta = append(delta, "+"+name)
		}
	}
	for _, name := range removed {
		delta = append(delta, "-"+name)
	}
	return strings.Join(delta, " ")
}

// members splits tags or keys, which some types hold in one text.
func (t table) members(pattern, list string) []string {
	if t.isTags(pattern) && t.descriptor.TagsAsText {
		return model.SplitTags(list)
	}
	return strings.FieldsFunc(list, func(r rune) bool { return r == '\n' || string(r) == provider.ListSeparator })
}

func (t table) show(pattern string, value model.Value) string {
	text := t.orDefault(pattern, value.Text)
	switch {
	case value.Unknown:
		return ShownUnknown
	case text == "":
		return ShownUnset
	case value.Sensitive || namedLikeSecret(pattern):
		return ShownSensitive
	// In a type with no descriptor, any text may be a secret.
	case listed(t.FreeText, pattern) || t.descriptor.Kind == "" && !t.facility.Reads(pattern):
		if !isFigure(text) {
			return shownWithheld
		}
	case t.isKeys(pattern):
		return showKeys(t.members(pattern, text))
	}
	// Whole documents, such as cloud-init data, often hold secrets that nothing marks.
	if lines := strings.Count(strings.TrimSpace(text), "\n"); lines > 0 {
		return fmt.Sprintf("(%d lines)", lines+1)
	}
	if len(text) > longestShown && !strings.Contains(text, provider.ListSeparator) {
		return fmt.Sprintf("(%d bytes)", len(text))
	}
	if unit, sized := t.Units[pattern]; sized {
		if size, err := model.ParseSize(text, model.Size(unit)); err == nil {
			return size.String()
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(text), provider.ListSeparator, ", ")
}

// figure matches a flag, a small number or an IPv4 address, none of which is treated as a secret.
var figure = regexp.MustCompile(`^(?:true|false|-?\d{1,5}(?:\.\d{1,3}){0,3}(?:/\d\d?)?)$`)

func isFigure(text string) bool { return figure.MatchString(text) }

// showKeys names public keys by their comments, as the keys themselves fill a screen.
func showKeys(keys []string) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = "a key"
		if fields := strings.Fields(key); len(fields) > 2 {
			names[i] = fields[2]
		} else if len(fields) == 2 {
			names[i] = "…" + fields[1][max(len(fields[1])-8, 0):]
		}
	}
	return strings.Join(names, ", ")
}

// labelIn names a setting of a device by its slot, and a second address by its NIC.
func (t table) labelIn(slot, path string) string {
	pattern := attrpath.Pattern(path)
	label := t.label(pattern)
	if slot != "" {
		name, _, _ := strings.Cut(pattern, ".")
		return slot + " " + strings.TrimLeft(strings.TrimPrefix(label, name), ". ")
	}
	if !t.Known() && label == pattern {
		return path
	}
	if nic, _ := t.descriptor.NICs.Addresses.Device(path); nic > 0 {
		return "net" + strconv.Itoa(nic) + " " + label
	}
	return label
}

// describe summarises a block that is added or removed by its settings that are not defaults.
func (t table) describe(block *element) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(block.settings)) {
		value := block.settings[key]
		pattern := attrpath.Pattern(value.path)
		always := slices.Contains(t.AlwaysShown, key[1:])
		namesSlot := value.Text == block.slot || key[1:] == t.Blocks[attrpath.Pattern(block.path)].SlotField
		if value.Unknown || provider.IsZero(value.Text) || namesSlot || listed(t.Computed, pattern) ||
			listed(t.Readings, pattern) || value.Text == t.Defaults[pattern] && !always {
			continue
		}
		field := attrpath.Last(pattern)
		parts = append(parts, strings.TrimSuffix(field, "_id")+" "+t.show(pattern, value.Value))
	}
	if len(parts) == 0 {
		return "default settings"
	}
	return strings.Join(parts, ", ")
}
