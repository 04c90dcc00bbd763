package impact

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// TypeFile is the resource that uploads a snippet or another file.
const TypeFile = "proxmox_virtual_environment_file"

// table is a resource type's descriptor, with the rules of one release.
type table struct {
	*provider.Rules
	descriptor *provider.Type
	// facility is set for a type that is not a guest, and that guests depend on.
	facility *provider.Facility
}

func tableFor(resourceType, version string) table {
	descriptor := provider.For(resourceType)
	return table{Rules: descriptor.At(version), descriptor: descriptor, facility: provider.FacilityFor(resourceType)}
}

func (t table) effect(pattern string) Effect { return Effect(t.Effect(pattern)) }

func (t table) pattern(path string) string { return t.Pattern(model.Attributes{}, path) }

func (t table) label(pattern string) string {
	if label, ok := t.Labels[pattern]; ok {
		return label
	}
	return pattern
}

func (t table) isTags(pattern string) bool { return t.descriptor.Paths.Tags.Is(pattern) }

func (t table) isKeys(pattern string) bool {
	return pattern == attrpath.Pattern(string(t.descriptor.Paths.Keys))
}

func listed(patterns []string, pattern string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return attrpath.Within(pattern, p) })
}

// Within reports whether a dotted path is outer, or is below it.
//
// Deprecated: use attrpath.Within.
func Within(path, outer string) bool { return attrpath.Within(path, outer) }

// Pattern returns a dotted path without its indexes.
//
// Deprecated: use attrpath.Pattern.
func Pattern(path string) string { return attrpath.Pattern(path) }

// Label names an attribute of a resource type for display.
func Label(resourceType, path string) string {
	rules := tableFor(resourceType, "")
	return rules.label(rules.pattern(path))
}

// ForcesReplacement reports whether a change to this attribute alone recreates a resource of this type, in the newest release.
func ForcesReplacement(resourceType, path string) bool {
	return tableFor(resourceType, "").effect(attrpath.Pattern(path)) == Replaces
}

// Knows reports whether the rules list this attribute of a resource type, or a block that contains it.
func Knows(resourceType, path string) bool {
	rules := tableFor(resourceType, "")
	return rules.effect(rules.pattern(path)) != NotKnown
}

// MovesOrPowers reports whether an attribute says on which node a guest runs, or whether it runs at all.
func MovesOrPowers(resourceType, path string) bool {
	t := provider.For(resourceType)
	return t.IsGuest() && (t.Paths.Node.Is(path) || t.Paths.Started.Is(path) || t.Paths.Template.Is(path))
}
