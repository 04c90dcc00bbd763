package forms

import (
	"maps"
	"regexp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// Section is the part of a guest that a field sets.
type Section = provider.Topic

// Sections returns the sections in the order that a form shows them.
func Sections() []Section {
	return []Section{
		provider.SizeTopic, provider.DisksTopic, provider.NetworkTopic, provider.PlacementTopic,
		provider.CloudInitTopic, provider.OtherTopic,
	}
}

// sectionNames guess the section of a field that currently sets nothing, such as one that only a disabled block reads.
var sectionNames = []struct {
	section Section
	names   *regexp.Regexp
}{
	{provider.DisksTopic, regexp.MustCompile(`(?i)disk|rootfs|datastore|storage|mount|volume`)},
	{provider.SizeTopic, regexp.MustCompile(`(?i)core|cpu|socket|memory|(^|[_.])(mem|ram)($|[_.])|swap|balloon`)},
	{provider.NetworkTopic, regexp.MustCompile(`(?i)(^|[_.])(ip(v?[46])?|gw|mac|nics?|net|dns)($|[_.])|addr|gateway|bridge|vlan|network`)},
	{provider.PlacementTopic, regexp.MustCompile(`(?i)(^|[_.])(node|pool|vm_?id)($|[_.])`)},
	{provider.CloudInitTopic, regexp.MustCompile(`(?i)cloud_?(init|config)|^ci_|(user|vendor)_?data|ssh`)},
}

// sorter finds the section of each field of one guest.
type sorter struct {
	descriptor *provider.Type
	uses       []fieldUse
}

type fieldUse struct {
	field   string
	section Section
	selects bool
}

// assignSections sets each line's section, and marks the risky lines. A list or a map stays in one section.
func assignSections(d *draft.Draft, lines []Line, guest model.Guest, entry config.Entry) {
	s := sorter{descriptor: provider.For(guest.Type)}
	for _, found := range d.Root.Uses(guest.Address) {
		if field := fieldtree.Follow(nil, entry.Fields, found.Field); field != nil {
			s.uses = append(s.uses, fieldUse{field.String(), s.descriptor.TopicOf(found.Attribute), found.Selects})
		}
	}
	rules := s.descriptor.At(guest.ProviderVersion)
	var whole *Line
	for i := range lines {
		line := &lines[i]
		if whole != nil && line.Depth > whole.Depth {
			line.Section = whole.Section
		} else if line.Section, whole = s.sectionOf(*line), nil; line.Kind == ObjectListField || line.Kind == MapField {
			whole = line
		}
		line.Risky = line.Section == provider.DisksTopic || line.Section == provider.PlacementTopic ||
			slices.ContainsFunc(line.Attributes, func(path string) bool {
				return rules.Effect(attrpath.Pattern(path)) == provider.Replaces || s.descriptor.Paths.Started.Is(path)
			})
	}
}

func (s sorter) sectionOf(line Line) Section {
	if line.Fact != "" && len(line.Attributes) > 0 {
		return s.descriptor.TopicOf(line.Attributes[0])
	}
	for _, counts := range []func(fieldUse) bool{
		func(u fieldUse) bool { return attrpath.Within(u.field, line.Path) && !u.selects },
		func(u fieldUse) bool { return attrpath.Within(u.field, line.Path) },
		func(u fieldUse) bool { return attrpath.Within(line.Path, u.field) },
	} {
		votes := map[Section]int{}
		for _, u := range s.uses {
			if counts(u) {
				votes[u.section]++
			}
		}
		if len(votes) > 0 {
			return likeliest(votes)
		}
	}
	for _, guess := range sectionNames {
		if guess.names.MatchString(line.Path) && (guess.section != provider.CloudInitTopic || s.descriptor.Kind == provider.VM) {
			return guess.section
		}
	}
	return provider.OtherTopic
}

// likeliest returns the section with the most votes. A field that affects nearly all sections, such as a role, belongs to none.
func likeliest(votes map[Section]int) Section {
	if len(votes) > 3 {
		return provider.OtherTopic
	}
	most := slices.Max(slices.Collect(maps.Values(votes)))
	return Sections()[slices.IndexFunc(Sections(), func(section Section) bool { return votes[section] == most })]
}
