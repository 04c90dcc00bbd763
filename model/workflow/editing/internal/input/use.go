package input

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// FieldUse describes what a field sets, which decides how its input is parsed.
type FieldUse struct {
	Fact       model.Fact
	Subject    Subject
	Attributes []string
	// Unit is the unit of a bare number, and Step is what the size must be a multiple of.
	Unit, Step model.Size
	Positive   bool
	// Proved is set when the field's number, in that unit, equals the size of its attribute.
	Proved bool
}

// SettableFacts can be assigned by name, whatever the user's file calls them.
var SettableFacts = []model.Fact{
	model.FactVMID, model.FactNode, model.FactCores, model.FactMemory, model.FactDisk, model.FactIP, model.FactGateway, model.FactTags,
}

// FactNames match the field names that usually set a fact. A match only suggests a candidate edit or a unit.
var FactNames = map[model.Fact]*regexp.Regexp{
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
	// UnitSuffix matches the unit at the end of a field name, as in memory_mb.
	UnitSuffix = regexp.MustCompile(`(?i:_([mg])i?b|_([mg]))$|([MG])i?[Bb]$`)
	subjects   = map[Subject]provider.Role{
		NodeSubject: provider.NodeRole, DatastoreSubject: provider.DatastoreRole, BridgeSubject: provider.BridgeRole,
		TemplateSubject: provider.TemplateRole, TagSubject: provider.TagsRole,
	}
)

// UseOf derives a field's use from the attributes that it sets, or from its name if it sets none.
func UseOf(guest model.Guest, field config.Field, attributes []string) FieldUse {
	if fieldtree.KindOf(field) == config.BoolType {
		// A bool may decide whether a datastore or a bridge is set, but it does not name one.
		attributes = lists.Keep(attributes, func(path string) bool { return subjectOfAttribute(path) == "" })
	}
	if len(attributes) == 0 {
		return UseOfName(field)
	}
	use := FieldUse{Attributes: attributes}
	for _, fact := range append([]model.Fact{model.FactName}, SettableFacts...) {
		if at := slices.Index(attributes, guest.FactPath(fact)); use.Fact == "" && at >= 0 {
			// The fact comes first: a node also picks the template, and is still a node.
			use.Fact, use.Attributes = fact, slices.Concat(attributes[at:at+1], attributes[:at], attributes[at+1:])
		}
	}
	if use.Fact == model.FactTags && (len(attributes) > 1 || isOneTag(guest, field)) {
		// A role or a stage that becomes a tag is not a list of tags.
		return FieldUse{Attributes: attributes}
	}
	for _, attribute := range use.Attributes {
		if subject := subjectOfAttribute(attribute); use.Subject == "" && (subject != TagSubject || use.Fact == model.FactTags) {
			use.Subject = subject
		}
		if unit := AttributeUnit(attribute); unit != 0 && use.Unit == 0 {
			use.Unit, use.Proved = unitOf(field, guest.Attributes.Text(attribute), unit)
			use.Step = SizeStep(guest, attribute)
		}
	}
	use.Positive = use.Fact == model.FactCores || use.Fact == model.FactMemory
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

// UseOfName guesses a field's use from its name and its current value.
func UseOfName(field config.Field) FieldUse {
	var use FieldUse
	current := fieldtree.ValueOf(field).Text
	kind := fieldtree.KindOf(field)
	if kind == config.NumberType || SizeText.MatchString(current) || kind == config.AnyType && UnitSuffix.MatchString(field.Name) {
		switch {
		case SizeText.MatchString(current):
			use.Unit = model.GiB
		case FactNames[model.FactMemory].MatchString(field.Name):
			use.Unit = unitByName(field.Name, model.MiB)
		case FactNames[model.FactDisk].MatchString(field.Name):
			use.Unit = unitByName(field.Name, model.GiB)
		}
	}
	for word, subject := range map[string]Subject{"datastore": DatastoreSubject, "bridge": BridgeSubject} {
		if strings.Contains(field.Name, word) {
			use.Subject = subject
		}
	}
	if FactNames[model.FactTags].MatchString(field.Name) {
		use.Subject = TagSubject
	}
	return use
}

// AttributeUnit returns the unit of a bare number in a size attribute, or zero for any other attribute.
func AttributeUnit(attribute string) model.Size {
	switch {
	case provider.MemoryRole.Has(attribute):
		return model.MiB
	case provider.DiskSizeRole.Has(attribute):
		return model.GiB
	}
	return 0
}

// SizeStep returns what a size attribute must be a multiple of, or zero.
func SizeStep(guest model.Guest, attribute string) model.Size {
	if SizeText.MatchString(guest.Attributes.Text(attribute)) {
		return 0
	}
	return AttributeUnit(attribute)
}

// unitOf finds a field's unit by comparing its number with the size of the attribute.
func unitOf(field config.Field, attribute string, attributeUnit model.Size) (_ model.Size, proved bool) {
	current := fieldtree.ValueOf(field)
	number, _ := strconv.ParseFloat(current.Text, 64)
	size, err := model.ParseSize(attribute, attributeUnit)
	if number > 0 && err == nil {
		for _, unit := range []model.Size{model.MiB, model.GiB, model.KiB, model.TiB, model.Byte} {
			if math.Abs(size.In(unit)-number) < 1e-9 {
				return unit, true
			}
		}
	}
	if current.Type == edit.StringType && number == 0 && !SizeText.MatchString(current.Text) {
		return 0, false
	}
	// With no number yet, one that is typed is read in this unit.
	return unitByName(field.Name, attributeUnit), number == 0
}

func unitByName(name string, otherwise model.Size) model.Size {
	match := UnitSuffix.FindStringSubmatch(name)
	switch {
	case match == nil:
		return otherwise
	case strings.EqualFold(strings.Join(match[1:], ""), "g"):
		return model.GiB
	}
	return model.MiB
}

// NetworkAttribute matches the attributes that an address depends on: the bridge and the VLAN.
var NetworkAttribute = regexp.MustCompile(`(bridge|vlan_id|network\.\d+\.tag)$`)

// Subject is the kind of thing that a field's value names, so that it can be completed from the cluster.
type Subject string

// The subjects.
const (
	NodeSubject      Subject = "node"
	DatastoreSubject Subject = "datastore"
	BridgeSubject    Subject = "bridge"
	TemplateSubject  Subject = "template"
	TagSubject       Subject = "tag"
)

func (use FieldUse) needsWholeNumber() bool {
	return use.Fact == model.FactCores || use.Fact == model.FactVMID || slices.ContainsFunc(use.Attributes, NetworkAttribute.MatchString)
}

func isOneTag(guest model.Guest, field config.Field) bool {
	return fieldtree.IsScalar(field) && guest.Attributes.Has("tags.0") && !FactNames[model.FactTags].MatchString(field.Name)
}
