package editing

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
)

// meaning is what a field is for, as far as that decides how its input is read.
type meaning struct {
	fact       model.Fact
	subject    Subject
	attributes []string
	// unit is what a bare number means, and step what the size must be a multiple of.
	unit, step model.Size
	positive   bool
	// proved is set when the field's number, in that unit, is the size that its attribute has.
	proved bool
}

// settableFacts can be assigned by name, whatever the user's file calls them.
var settableFacts = []model.Fact{
	model.FactVMID, model.FactNode, model.FactCores, model.FactMemory, model.FactDisk, model.FactIP, model.FactGateway, model.FactTags,
}

// factNames guess which field is meant for a fact. A guess only ever proposes a candidate, or reads a unit.
var factNames = map[model.Fact]*regexp.Regexp{
	model.FactVMID:    regexp.MustCompile(`(?i)^(vm|ct)?_?id$`),
	model.FactNode:    regexp.MustCompile(`(?i)node|^host$`),
	model.FactCores:   regexp.MustCompile(`(?i)core|cpu`),
	model.FactMemory:  regexp.MustCompile(`(?i)mem|(^|_)ram|swap|balloon`),
	model.FactDisk:    regexp.MustCompile(`(?i)disk|rootfs|(^|_)size`),
	model.FactIP:      regexp.MustCompile(`(?i)(^|_)ip(v4|config|_|$)|addr|cidr|octet`),
	model.FactGateway: regexp.MustCompile(`(?i)gateway|(^|_)gw|router`),
	model.FactTags:    regexp.MustCompile(`(?i)(^|_)tags$`),
}

var (
	unitSuffix = regexp.MustCompile(`(?i:_([mg])i?b|_([mg]))$|([MG])i?[Bb]$`)
	subjects   = map[Subject]provider.Role{
		NodeSubject: provider.NodeRole, DatastoreSubject: provider.DatastoreRole, BridgeSubject: provider.BridgeRole,
		TemplateSubject: provider.TemplateRole, TagSubject: provider.TagsRole,
	}
)

// ownKeys returns an origin's path in the guest's entry, if it lies there.
func ownKeys(origin config.Origin) ([]string, bool) {
	return origin.Field, origin.Field != nil && !origin.IsKey
}

// feeds maps the path of each field of a guest's entry to the attributes that take their value from it.
func (d *draft) feeds(guest model.Guest, entry config.Entry) map[string][]string {
	paths := map[string]bool{}
	for path := range guest.Attributes {
		if attrpath.IsIndex(attrpath.Last(path)) {
			path = attrpath.Parent(path)
		}
		paths[path] = true
	}
	for _, fact := range settableFacts {
		paths[guest.FactPath(fact)] = true
	}
	feeds := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, origin := range d.root.Origins(guest.Address, path) {
			keys, own := ownKeys(origin)
			if !own || origin.Role == config.Selects && len(origin.Absent) == 0 {
				continue
			}
			if field := follow(nil, entry.Fields, keys).String(); !slices.Contains(feeds[field], path) {
				feeds[field] = append(feeds[field], path)
			}
		}
	}
	return feeds
}

// meaningOf goes by the attributes that a field feeds, and by its name only when it feeds none.
func meaningOf(guest model.Guest, field config.Field, attributes []string) meaning {
	if kindOf(field) == config.BoolType {
		// A flag may decide whether a datastore or a bridge is set, and is not one itself.
		attributes = slices.DeleteFunc(slices.Clone(attributes), func(path string) bool { return subjectOfAttribute(path) != "" })
	}
	if len(attributes) == 0 {
		return meaningOfName(field)
	}
	use := meaning{attributes: attributes}
	for _, fact := range append([]model.Fact{model.FactName}, settableFacts...) {
		if at := slices.Index(attributes, guest.FactPath(fact)); use.fact == "" && at >= 0 {
			// The fact comes first: a node also picks the template, and is still a node.
			use.fact, use.attributes = fact, slices.Concat(attributes[at:at+1], attributes[:at], attributes[at+1:])
		}
	}
	if use.fact == model.FactTags && (len(attributes) > 1 || isScalar(field) && guest.Attributes.Has("tags.0") && !factNames[model.FactTags].MatchString(field.Name)) {
		// A role or a stage that is made into a tag is not a list of tags.
		return meaning{attributes: attributes}
	}
	for _, attribute := range use.attributes {
		if subject := subjectOfAttribute(attribute); use.subject == "" && (subject != TagSubject || use.fact == model.FactTags) {
			use.subject = subject
		}
		if unit := attributeUnit(attribute); unit != 0 && use.unit == 0 {
			use.unit, use.proved = unitOf(field, guest.Attributes.Text(attribute), unit)
			use.step = sizeStep(guest, attribute)
		}
	}
	use.positive = use.fact == model.FactCores || use.fact == model.FactMemory
	return use
}

func subjectOfAttribute(path string) Subject {
	for subject, role := range subjects {
		if role.Has(path) {
			return subject
		}
	}
	return ""
}

func meaningOfName(field config.Field) meaning {
	var use meaning
	current := valueOf(field).Text
	if kindOf(field) == config.NumberType || sizeText.MatchString(current) || kindOf(field) == config.AnyType && unitSuffix.MatchString(field.Name) {
		switch {
		case sizeText.MatchString(current):
			use.unit = model.GiB
		case factNames[model.FactMemory].MatchString(field.Name):
			use.unit = unitByName(field.Name, model.MiB)
		case factNames[model.FactDisk].MatchString(field.Name):
			use.unit = unitByName(field.Name, model.GiB)
		}
	}
	for word, subject := range map[string]Subject{"datastore": DatastoreSubject, "bridge": BridgeSubject} {
		if strings.Contains(field.Name, word) {
			use.subject = subject
		}
	}
	if factNames[model.FactTags].MatchString(field.Name) {
		use.subject = TagSubject
	}
	return use
}

// attributeUnit returns what a bare number means in an attribute that holds a size, or zero.
func attributeUnit(attribute string) model.Size {
	switch {
	case provider.MemoryRole.Has(attribute):
		return model.MiB
	case provider.DiskSizeRole.Has(attribute):
		return model.GiB
	}
	return 0
}

func sizeStep(guest model.Guest, attribute string) model.Size {
	if sizeText.MatchString(guest.Attributes.Text(attribute)) {
		return 0
	}
	return attributeUnit(attribute)
}

// unitOf compares a field's number with the size that it gives.
func unitOf(field config.Field, attribute string, attributeUnit model.Size) (_ model.Size, proved bool) {
	current := valueOf(field)
	number, _ := strconv.ParseFloat(current.Text, 64)
	size, err := model.ParseSize(attribute, attributeUnit)
	if number > 0 && err == nil {
		for _, unit := range []model.Size{model.MiB, model.GiB, model.KiB, model.TiB, model.Byte} {
			if math.Abs(size.In(unit)-number) < 1e-9 {
				return unit, true
			}
		}
	}
	if current.Type == edit.StringType && number == 0 && !sizeText.MatchString(current.Text) {
		return 0, false
	}
	// With no number yet, one that is typed is read in this unit.
	return unitByName(field.Name, attributeUnit), number == 0
}

func unitByName(name string, otherwise model.Size) model.Size {
	match := unitSuffix.FindStringSubmatch(name)
	switch {
	case match == nil:
		return otherwise
	case strings.EqualFold(strings.Join(match[1:], ""), "g"):
		return model.GiB
	}
	return model.MiB
}

// NameAttributes returns each attribute that holds a guest's name, whatever its resource type.
func NameAttributes() []string { return provider.PathsFor(provider.NameRole) }
