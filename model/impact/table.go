package impact

import (
	"slices"
	"strings"

	"pvefleet/model"
)

// TypeFile is the resource that uploads a snippet or another file.
const TypeFile = "proxmox_virtual_environment_file"

// table holds the rules of one resource type. Every key is a pattern: an
// attribute path without its indexes.
type table struct {
	// effects also holds for all that is below a key, unless that has its own entry.
	effects map[string]Effect
	// defaults lists the defaults that are not zero, false or empty.
	defaults map[string]string
	// computed attributes keep their recorded value when the files leave them out.
	computed []string
	// readings are reported by the provider, and set nothing.
	readings []string
	// firstBoot settings are applied by cloud-init once for each instance.
	firstBoot []string
	// freeText settings often hold secrets under any name, and their text is not shown.
	freeText []string
	labels   map[string]string
	units    map[string]model.Size
	// equivalents tell when two spellings mean the same to the provider.
	equivalents map[string]func(before, after string) bool
	blocks      map[string]block
}

// block is a nested block whose coming or going is one change, not one for each field.
type block struct {
	added, removed Effect
	// slotField names the field that identifies a device. Without it, slotPrefix and the position do.
	slotField, slotPrefix string
}

var tables = map[string]*table{
	model.TypeVM:            vmTable,
	model.TypeContainer:     containerTable,
	TypeFile:                fileTable,
	"proxmox_download_file": downloadTable,
	"proxmox_virtual_environment_download_file": downloadTable,
}

// Each change of any other type is unknown. noRules serves the guests among them. otherRules
// serves the rest, and shows none of their text, since there is no telling which of it is secret.
var (
	noRules    = &table{readings: []string{"id"}}
	otherRules = &table{readings: []string{"id"}}
)

func (t *table) isEmpty() bool { return t.effects == nil }

func tableFor(resourceType string) *table {
	if rules, ok := tables[resourceType]; ok {
		return rules
	}
	if IsGuest(resourceType) {
		return noRules
	}
	return otherRules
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

func (t *table) effect(pattern string) Effect {
	for ; pattern != ""; pattern = parent(pattern) {
		if effect, ok := t.effects[pattern]; ok {
			return effect
		}
	}
	return NotKnown
}

func listed(patterns []string, pattern string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Within(pattern, p) })
}

// Within reports whether a dotted path is outer, or lies below it.
func Within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.')
}

// Pattern returns a dotted path without its indexes.
func Pattern(path string) string {
	pattern := make([]byte, 0, 64)
	for step := range strings.SplitSeq(path, ".") {
		if !isIndex(step) {
			pattern = append(append(pattern, '.'), step...)
		}
	}
	return string(pattern[min(len(pattern), 1):])
}

// Label names an attribute of a resource type as a person would.
func Label(resourceType, path string) string {
	return tableFor(resourceType).label(Pattern(path))
}

// ForcesReplacement reports whether a change to this attribute alone recreates a resource of this type.
func ForcesReplacement(resourceType, path string) bool {
	return tableFor(resourceType).effect(Pattern(path)) == Replaces
}

func (t *table) label(pattern string) string {
	if label, ok := t.labels[pattern]; ok {
		return label
	}
	return pattern
}

func parent(path string) string {
	return path[:max(strings.LastIndexByte(path, '.'), 0)]
}

func isIndex(step string) bool {
	return step != "" && !strings.ContainsFunc(step, func(r rune) bool { return r < '0' || r > '9' })
}

func sameMembers(separator string) func(before, after string) bool {
	members := func(list string) []string { return slices.Sorted(strings.SplitSeq(list, separator)) }
	return func(before, after string) bool { return slices.Equal(members(before), members(after)) }
}

func sameTrimmed(before, after string) bool {
	return strings.TrimSpace(before) == strings.TrimSpace(after)
}

// maskedByProxmox holds for a password once it is set: the state has only
// asterisks from then on, and the provider sees no difference.
func maskedByProxmox(before, _ string) bool {
	return before != "" && strings.Trim(before, "*") == ""
}
