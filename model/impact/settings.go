package impact

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// setting is one attribute, with a list of primitives taken as a whole.
type setting struct {
	model.Value
	path string
}

// element is one instance of a top-level block, or one top-level attribute.
type element struct {
	// path is "disk.1" or "tags", and slot the name of a device, such as "scsi1".
	path, slot string
	isBlock    bool
	// settings are keyed by what follows path.
	settings map[string]setting
}

// changedNames returns the top-level attributes that may differ, so that only they are compared in depth.
func (c comparison) changedNames() map[string]bool {
	names := map[string]bool{}
	note := func(path string, before, after model.Value) {
		name, _, _ := strings.Cut(path, ".")
		// A replacement resets most computed values, which does not need a closer comparison.
		if !names[name] && (!c.Replaced || c.differs(path, attrpath.Pattern(path), before, after)) {
			names[name] = true
		}
	}
	for path, before := range c.before {
		if after, ok := c.after[path]; !ok || after.Text != before.Text || after.Unknown != before.Unknown {
			note(path, before, after)
		}
	}
	for path, after := range c.after {
		if _, ok := c.before[path]; !ok {
			note(path, model.Value{}, after)
		}
	}
	return names
}

// elements groups the named attributes by identity, so that devices pair up by slot.
func (c comparison) elements(attributes model.Attributes, names map[string]bool) map[string]*element {
	byPath := map[string]*element{}
	for path, value := range joinLists(attributes, names) {
		outer, isBlock := path, false
		if steps := strings.SplitN(path, ".", 3); len(steps) == 3 && attrpath.IsIndex(steps[1]) {
			outer, isBlock = steps[0]+"."+steps[1], true
		}
		if byPath[outer] == nil {
			byPath[outer] = &element{path: outer, isBlock: isBlock, settings: map[string]setting{}}
		}
		byPath[outer].settings[path[len(outer):]] = setting{Value: value, path: path}
	}
	byIdentity := make(map[string]*element, len(byPath))
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		found := byPath[path]
		name, index, _ := strings.Cut(path, ".")
		switch rule := c.Blocks[name]; {
		case found.isBlock && rule.SlotField != "":
			slot := found.settings["."+rule.SlotField]
			if found.slot = slot.Text; slot.Unknown {
				// Treat it as the device that was in this position, not as a new one.
				found.slot = c.before.Text(slot.path)
			}
			if rule.SlotPrefix != "" {
				found.slot = rule.SlotPrefix + cmp.Or(found.slot, index)
			}
		case found.isBlock && rule.SlotPrefix != "":
			found.slot = rule.SlotPrefix + index
		}
		identity := name + "." + found.slot
		if found.slot == "" || byIdentity[identity] != nil {
			identity = path
		}
		byIdentity[identity] = found
	}
	return byIdentity
}

// joinLists returns the named attributes, with each list of primitives as one value.
func joinLists(attributes model.Attributes, names map[string]bool) model.Attributes {
	joined := model.Attributes{}
	lists := map[string][]int{}
	for path, value := range attributes {
		if name, _, _ := strings.Cut(path, "."); !names[name] {
			continue
		}
		list := attrpath.Parent(path)
		if last := strings.TrimPrefix(path, list+"."); list != "" && attrpath.IsIndex(last) {
			index, _ := strconv.Atoi(last)
			lists[list] = append(lists[list], index)
		} else {
			joined[path] = value
		}
	}
	for list, indexes := range lists {
		slices.SortFunc(indexes, cmp.Compare)
		var whole model.Value
		texts := make([]string, len(indexes))
		for i, index := range indexes {
			value := attributes[list+"."+strconv.Itoa(index)]
			texts[i] = value.Text
			whole.Unknown = whole.Unknown || value.Unknown
			whole.Sensitive = whole.Sensitive || value.Sensitive
		}
		whole.Text = strings.Join(texts, provider.ListSeparator)
		joined[list] = whole
	}
	return joined
}

func sortedUnion[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
