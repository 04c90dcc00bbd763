package impact

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// comparison finds the differences between two versions of a resource.
type comparison struct {
	table
	Options
	// before and after are in the spelling of the rules.
	before, after       model.Attributes
	ownBefore, ownAfter ownPaths
}

func (c comparison) differences() []Difference {
	names := c.changedNames()
	for _, path := range c.ReplacePaths {
		name, _, _ := strings.Cut(path, ".")
		names[name] = true
	}
	for _, reading := range c.Readings {
		delete(names, reading)
	}
	before, after := c.elements(c.before, names), c.elements(c.after, names)
	var found []Difference
	for _, identity := range sortedUnion(before, after) {
		found = append(found, c.ofElement(before[identity], after[identity])...)
	}
	return slices.DeleteFunc(found, func(d Difference) bool { return attrpath.Ignored(c.IgnoreChanges).Covers(c.ownPath(d.Path)) })
}

func (c comparison) ofElement(before, after *element) []Difference {
	either := cmp.Or(after, before)
	if !either.isBlock || before != nil && after != nil {
		return c.ofSettings(before, after)
	}
	name := attrpath.Pattern(either.path)
	if c.after.Unknown(either.path) || c.before.Unknown(either.path) || after == nil && c.inherited(name) {
		return nil
	}
	rule, whole := c.Blocks[name]
	inner := c.ofSettings(before, after)
	if !whole && (len(inner) > 0 || c.Sides != Planned || c.Replaced) || rule.ByField && (len(inner) > 0 || c.Replaced) {
		return inner
	}
	presence := Difference{Path: either.path, Label: cmp.Or(either.slot, c.label(name)), Slot: either.slot, pattern: name}
	if after != nil {
		presence.After, presence.Effect = c.describe(after), cmp.Or(Effect(rule.Added), c.effect(name))
	} else {
		presence.Before, presence.Effect = c.describe(before), cmp.Or(Effect(rule.Removed), c.effect(name))
		presence.oldPath = before.path
	}
	// A block that is added in place can still hold a field that forces replacement.
	forcing := slices.DeleteFunc(inner, func(d Difference) bool {
		return d.Effect != Replaces || presence.Effect == Replaces || after == nil || slices.Contains(c.CreatedWithBlock, d.pattern)
	})
	return append(forcing, presence)
}

// inherited reports whether a block that the files leave out stays as it is:
// a clone takes it from its template, or the provider reads it from the cluster.
func (c comparison) inherited(name string) bool {
	if c.Sides == Pending {
		return !c.Blocks[name].Exact || c.Blocks[name].InheritedWhole && !c.after.Has(name)
	}
	return c.Sides == Edited && slices.Contains(c.ComputedBlocks, name) && !c.after.Has(name)
}

func (c comparison) ofSettings(before, after *element) []Difference {
	either := cmp.Or(after, before)
	var old, next map[string]setting
	if before != nil {
		old = before.settings
	}
	if after != nil {
		next = after.settings
	}
	var found []Difference
	for _, key := range sortedUnion(old, next) {
		path, oldPath := either.path+key, cmp.Or(before, after).path+key
		pattern := attrpath.Pattern(path)
		from, to := old[key].Value, next[key].Value
		if _, set := next[key]; !set && c.after.Unknown(path) {
			continue // The unknown collection is a difference of its own.
		}
		if _, set := old[key]; !set && c.before.Unknown(oldPath) {
			from.Unknown = true
		}
		// Terraform keeps computed values by position, so a device that changes place gets its neighbour's.
		if shifted := path != oldPath && listed(c.Computed, pattern); shifted || !c.differs(path, pattern, from, to) {
			continue
		}
		difference := Difference{
			Path: path, Label: c.labelIn(either.slot, path), Effect: c.effect(pattern),
			Slot: either.slot, WasUnset: !from.Unknown && c.orDefault(pattern, from.Text) == "", Unknown: to.Unknown,
			Sensitive: from.Sensitive || to.Sensitive || namedLikeSecret(pattern), pattern: pattern, oldPath: oldPath,
		}
		difference.Before, difference.After = c.showPair(pattern, from, to)
		difference.Delta = c.showDelta(pattern, from, to)
		found = append(found, difference)
	}
	return found
}

func (c comparison) differs(path, pattern string, before, after model.Value) bool {
	computed := listed(c.Computed, pattern)
	switch {
	case listed(c.Readings, pattern), c.descriptor.Paths.Started.Is(pattern) && c.descriptor.Paths.Template.Bool(c.after, false):
		return false
	case slices.Contains(c.ReplacePaths, path):
		return true
	case after.Unknown:
		// A replacement makes every computed value unknown, so that is not worth showing.
		computed = computed || slices.Contains(c.ComputedBlocks, pattern)
		return c.Sides == Edited && !before.Unknown || c.Sides == Planned && (!c.Replaced || !computed && c.Known())
	case after.Text == "" && (computed && !c.plansEmpty(path) || c.Sides == Pending && !c.Known()):
		return false
	case before.Unknown:
		return true
	}
	from, to := c.orDefault(pattern, before.Text), c.orDefault(pattern, after.Text)
	if from == to || provider.IsZero(from) && provider.IsZero(to) && !listed(c.ZeroCounts, pattern) {
		return false
	}
	if c.isTags(pattern) && c.Sides == Pending {
		return !slices.Equal(tagSet(from), tagSet(to))
	}
	equivalent := c.Equivalents[pattern]
	return equivalent == nil || !equivalent(from, to)
}

// plansEmpty reports whether an update in a plan empties a value. Had the provider computed it, the plan would keep it.
func (c comparison) plansEmpty(path string) bool {
	_, present := c.after[path]
	return present && c.Sides == Planned && !c.Replaced
}

func (t table) orDefault(pattern, text string) string {
	return cmp.Or(text, t.Defaults[pattern])
}

func tagSet(list string) []string {
	return model.CanonicalTags(model.SplitTags(strings.ReplaceAll(list, provider.ListSeparator, " ")))
}
