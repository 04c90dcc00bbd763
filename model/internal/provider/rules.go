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
	// NeedsRestart can wait for a restart by hand; NeedsPowerOff cannot be written while the VM runs.
	NeedsRestart  Effect = "restart"
	NeedsPowerOff Effect = "power-off"
	NotKnown      Effect = "unknown"
	Replaces      Effect = "replace"
)

// Unit is what a bare number means in a size, in bytes.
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
	// Effects also holds for all that is below a key, unless that has its own entry. Without any, every update is unknown.
	Effects map[string]Effect
	// Defaults lists the defaults that are not zero, false or empty.
	Defaults map[string]string
	// Computed attributes keep their recorded value when the files leave them out.
	Computed []string
	// ComputedBlocks are read from the cluster when the files have none of them.
	ComputedBlocks []string
	// CreatedWithBlock fields force replacement when they change, but not when their block is added.
	CreatedWithBlock []string
	// ZeroCounts lists the settings in which "0" or false is a value, and not the same as none.
	ZeroCounts []string
	// Readings are reported by the provider, and set nothing.
	Readings []string
	// FreeText settings often hold secrets under any name, and their text is not shown.
	FreeText []string
	// Telling fields are named when their block is added or removed, even at their default.
	Telling []string
	Labels  map[string]string
	Units   map[string]Unit
	// Equivalents tell when two spellings mean the same to the provider.
	Equivalents map[string]func(before, after string) bool
	Blocks      map[string]Block
	// NoBlocks is set for a type that has objects in place of nested blocks, so that no path has an index for them.
	NoBlocks bool
	Power    Power
	// Respell is set for a type that has several spellings of a setting. It says how the rules spell an attribute.
	Respell func(values Values, path string) Spelling
	// Refinements correct the effects that depend on more than one attribute.
	Refinements []Rule
	// Checks run on an update in place, once it is known whether the guest goes down. They report losses and findings.
	Checks []Rule
}

// Spelling replaces the start of a path, From, with To. The zero value keeps the path, and an empty To leaves it out.
type Spelling struct {
	From, To string
	// Implies contains the fields below To for which the other spelling has no value. Drop keeps only those.
	Implies map[string]string
	Drop    bool
}

// Block is a nested block whose addition or removal is one change, not one for each field.
type Block struct {
	Added, Removed Effect
	// SlotField names the field that identifies a device. Without it, the position does. SlotPrefix goes before either.
	SlotField, SlotPrefix string
	// Exact is set when the state holds only the blocks that the files declare, and never one that a clone inherited.
	Exact bool
	// InheritedWhole is set when that holds only once the files declare one.
	InheritedWhole bool
	// ByField is set when the block's addition or removal is shown by the fields that change with it, if any do.
	ByField bool
	// Placeholder is the field that is filled in with its default for a block that sets nothing, so that the block is seen.
	Placeholder string
}

// Power says how the provider takes a guest down.
type Power struct {
	// Permit is the flag, true unless set, without which the provider does not restart a guest for an update.
	Permit Path
	// PowersOffAnyway is set when Permit does not hold back a change that needs the power off.
	PowersOffAnyway bool
	// Cuts reports whether a restart or a stop cuts the power, with no clean shutdown. Nil means never.
	Cuts func(*Update) bool
	// StopsProtected is set when a protected guest is shut down before its destroy is refused.
	StopsProtected bool
}

// Rule is a part of the rules that a table cannot hold.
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
	// Computed adds to the lists of the newest release, and NotComputed takes from them.
	Computed, NotComputed []string
	Power                 *Power
	// Edit makes any other change. The maps and lists that it is given are copies.
	Edit func(*Rules)
}

// At returns the rules of a version of the provider. A newer one than is known gets the newest, as does "".
// An older one gets no effects.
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
