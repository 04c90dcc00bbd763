package provider

import (
	"maps"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

// Effect is what the change of one attribute requires. The values are those of impact.Effect.
type Effect string

// The effects.
const (
	Live Effect = "live"
	// MayRestart is for a restart that only the cluster could confirm or rule out.
	MayRestart Effect = "may-restart"
	// A NeedsRestart change can stay pending until a manual restart. A NeedsPowerOff change cannot be written while the VM runs.
	NeedsRestart  Effect = "restart"
	NeedsPowerOff Effect = "power-off"
	NotKnown      Effect = "unknown"
	Replaces      Effect = "replace"
)

// Unit is the unit of a size that has no suffix, in bytes.
type Unit int64

// The units.
const (
	Byte Unit = 1
	MiB  Unit = 1 << 20
	GiB  Unit = 1 << 30
)

// ListSeparator joins the elements of a list of primitives into the one value that is compared.
const ListSeparator = "\x1f"

// Rules say what one release does with a change to a resource. Every key is a pattern: an attribute path without its indexes.
type Rules struct {
	// An entry in Effects also covers nested attributes that have no entry of their own. If Effects is empty, every update is unknown.
	Effects map[string]Effect
	// Defaults lists the defaults that are not zero, false or empty.
	Defaults map[string]string
	// Computed attributes keep their value in the state when the files omit them.
	Computed []string
	// ComputedBlocks are read from the cluster when the files do not declare them.
	ComputedBlocks []string
	// CreatedWithBlock fields force replacement when they change, but not when their block is added.
	CreatedWithBlock []string
	// ZeroCounts lists the settings for which "0" or false differs from unset.
	ZeroCounts []string
	// Readings are read-only attributes. A change to one is not sent to Proxmox.
	Readings []string
	// FreeText settings often contain secrets under arbitrary names, so their values are not shown.
	FreeText []string
	// AlwaysShown fields are listed for an added or removed block, even if they have their default value.
	AlwaysShown []string
	Labels      map[string]string
	Units       map[string]Unit
	// Equivalents report whether the provider treats two values as equal.
	Equivalents map[string]func(before, after string) bool
	Blocks      map[string]Block
	// NoBlocks is set for a type that uses objects instead of nested blocks, so its paths have no block indexes.
	NoBlocks bool
	Power    Power
	// Respell is set for types with several syntaxes for one setting. It converts a path to the syntax that the rules use.
	Respell func(values Values, path string) Spelling
	// Refinements correct the effects that depend on more than one attribute.
	Refinements []Rule
	// Checks run on an in-place update, after restarts and stops are determined. They report lost disks and findings.
	Checks []Rule
}

// Spelling rewrites the path prefix From to To. The zero value keeps the path. An empty To drops the attribute.
type Spelling struct {
	From, To string
	// Implies contains fields to add under To, which the original syntax expresses by its structure, such as the slot.
	// With Drop, only those fields are kept.
	Implies map[string]string
	Drop    bool
}

// Pattern returns an attribute's key in the rules.
func (r *Rules) Pattern(values Values, path string) string {
	if r.Respell != nil {
		if spelling := r.Respell(values, path); spelling.To != "" {
			path = spelling.To + strings.TrimPrefix(path, spelling.From)
		}
	}
	return attrpath.Pattern(path)
}

// Block is a nested block whose addition or removal is one change, not one for each field.
type Block struct {
	Added, Removed Effect
	// SlotField is the field that identifies a device. If it is empty, the index is used. SlotPrefix is prepended to either.
	SlotField, SlotPrefix string
	// Exact is set when the state contains only declared blocks, never those that a clone inherited.
	Exact bool
	// InheritedWhole is set when Exact applies only if the files declare at least one block.
	InheritedWhole bool
	// ByField is set when adding or removing the block is shown as changes to its fields, if any change.
	ByField bool
	// Placeholder is a field that gets its default when the block is empty, so that the block survives flattening.
	Placeholder string
}

// Power describes how the provider restarts and stops a guest.
type Power struct {
	// Permit is the flag (default true) that allows the provider to restart a guest during an update.
	Permit Path
	// PowersOffAnyway is set when the provider ignores Permit for changes that require a power-off.
	PowersOffAnyway bool
	// Cuts reports whether a restart or stop is a hard stop instead of a clean shutdown. Nil means never.
	Cuts func(*Update) bool
	// StopsProtected is set when the provider stops a protected guest before Proxmox refuses the destroy, which leaves it off.
	StopsProtected bool
}

// Rule is provider behaviour that needs code instead of a table entry.
type Rule struct {
	Span
	// Each is called for every difference at or below one of the patterns in On.
	On   string
	Each func(*Update, *Difference)
	// Once is called for the update as a whole.
	Once func(*Update)
}

// Revision says how the rules of a span of releases differ from the newest.
type Revision struct {
	Span
	// Effects replaces the entries at and below its keys.
	Effects  map[string]Effect
	Defaults map[string]string
	Blocks   map[string]Block
	// Computed adds to the newest release's lists, and NotComputed removes from them.
	Computed, NotComputed []string
	Power                 *Power
	// Edit makes any other change. It receives copies of the maps and lists.
	Edit func(*Rules)
}

// At returns the rules for a provider version. "" and versions newer than any known release get the newest rules.
// Versions older than any known release get no effects, so every update is unknown.
func (t *Type) At(version string) *Rules {
	if len(t.Provider.Releases) == 0 {
		return &t.Rules
	}
	cached, found := t.byRelease.Load(version)
	if !found {
		cached, _ = t.byRelease.LoadOrStore(version, t.revised(t.Provider.place(version)))
	}
	return cached.(*Rules)
}

func (t *Type) revised(place int) *Rules {
	rules := t.Rules
	rules.Effects, rules.Defaults, rules.Blocks = merged(rules.Effects), merged(rules.Defaults), merged(rules.Blocks)
	rules.Equivalents, rules.Units, rules.Labels = merged(rules.Equivalents), merged(rules.Units), merged(rules.Labels)
	for _, list := range []*[]string{&rules.Computed, &rules.ComputedBlocks, &rules.CreatedWithBlock, &rules.Readings} {
		*list = slices.Clone(*list)
	}
	elsewhere := func(rule Rule) bool { return place == tooOld || !rule.holds(t.Provider, place) }
	rules.Refinements = slices.DeleteFunc(slices.Clone(rules.Refinements), elsewhere)
	rules.Checks = slices.DeleteFunc(slices.Clone(rules.Checks), elsewhere)
	for _, revision := range t.Earlier {
		if revision.holds(t.Provider, max(place, 0)) {
			revision.apply(&rules)
		}
	}
	if place == tooOld {
		rules.Effects = nil
		for name, block := range rules.Blocks {
			block.Added, block.Removed = NotKnown, NotKnown
			rules.Blocks[name] = block
		}
	}
	return &rules
}

func (r Revision) apply(rules *Rules) {
	for outer := range r.Effects {
		maps.DeleteFunc(rules.Effects, func(pattern string, _ Effect) bool { return attrpath.Within(pattern, outer) })
	}
	maps.Copy(rules.Effects, r.Effects)
	maps.Copy(rules.Defaults, r.Defaults)
	maps.Copy(rules.Blocks, r.Blocks)
	dropped := func(pattern string) bool { return slices.Contains(r.NotComputed, pattern) }
	rules.Computed = append(slices.DeleteFunc(rules.Computed, dropped), r.Computed...)
	rules.ComputedBlocks = slices.DeleteFunc(rules.ComputedBlocks, dropped)
	if r.Power != nil {
		rules.Power = *r.Power
	}
	if r.Edit != nil {
		r.Edit(rules)
	}
}

// Known reports whether there are rules for updates at all.
func (r *Rules) Known() bool { return len(r.Effects) > 0 }

// Effect returns what a change of the attribute with this pattern requires.
func (r *Rules) Effect(pattern string) Effect {
	for ; pattern != ""; pattern = attrpath.Parent(pattern) {
		if effect, ok := r.Effects[pattern]; ok {
			return effect
		}
	}
	return NotKnown
}

// Offers returns an attribute as a user would write it, or "" if this release does not have it.
func (r *Rules) Offers(path Path) string {
	if pattern := attrpath.Pattern(string(path)); r.Effect(pattern) != NotKnown {
		return pattern
	}
	return ""
}

// byEffect turns lists of patterns, separated by white space, into a lookup.
func byEffect(lists map[Effect]string) map[string]Effect {
	effects := map[string]Effect{}
	for effect, list := range lists {
		for pattern := range strings.FieldsSeq(list) {
			effects[pattern] = effect
		}
	}
	return effects
}

// merged returns a new map with the entries of all, the later ones winning.
func merged[V any](all ...map[string]V) map[string]V {
	result := map[string]V{}
	for _, entries := range all {
		maps.Copy(result, entries)
	}
	return result
}

func sameMembers(separator string) func(before, after string) bool {
	members := func(list string) []string { return slices.Sorted(strings.SplitSeq(list, separator)) }
	return func(before, after string) bool { return slices.Equal(members(before), members(after)) }
}

func sameTrimmed(before, after string) bool {
	return strings.TrimSpace(before) == strings.TrimSpace(after)
}
