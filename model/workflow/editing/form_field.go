package editing

import (
	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/forms"
	"pvefleet/model/workflow/editing/internal/input"
)

// FieldKind is the kind of input that a field takes.
type FieldKind int

const (
	// TextField takes any text.
	TextField = FieldKind(forms.TextField)
	// NumberField takes a number, or a size such as 8G if it has a Unit.
	NumberField = FieldKind(forms.NumberField)
	// BoolField takes yes or no.
	BoolField = FieldKind(forms.BoolField)
	// ListField takes values separated by commas.
	ListField = FieldKind(forms.ListField)
	// ObjectField is the heading of the fields that follow it, one level deeper.
	ObjectField = FieldKind(forms.ObjectField)
	// ObjectListField is the heading of a list of objects. Append adds an element, and Unset of an element deletes it.
	ObjectListField = FieldKind(forms.ObjectListField)
	// MapField is the heading of fields with free names. To add one, Put to its Path, a dot and the new name.
	MapField = FieldKind(forms.MapField)
)

// Subject is the kind of thing that a field's value names, so that it can be completed from the cluster.
type Subject string

// The subjects. A TemplateSubject is a VMID in a number field and a name in a text field.
const (
	NodeSubject      = Subject(input.NodeSubject)
	DatastoreSubject = Subject(input.DatastoreSubject)
	BridgeSubject    = Subject(input.BridgeSubject)
	TemplateSubject  = Subject(input.TemplateSubject)
	TagSubject       = Subject(input.TagSubject)
)

// Section is the part of a guest that a field sets.
type Section = forms.Section

// Sections returns the sections in the order that a form shows them.
func Sections() []Section { return forms.Sections() }

// FormField is one line of a form.
type FormField struct {
	// Path is the Field of an Assignment to this line. Label is its last part, and Depth the number of headings above it.
	Path, Label string
	Depth       int
	Kind        FieldKind
	Help        string
	// Text is the current value, as a user would type it. It is empty for a secret, and may have several lines.
	Text string
	// Written is false when the value is a default, or inherited. Required fields cannot be unset.
	Written, Required, Sensitive bool
	// Unknown is the reason why the value could not be evaluated.
	Unknown string
	// Expression is the source of a computed value, such as var.node.
	Expression string
	// Source is where the value comes from when that is outside the entry, as in
	// "local.usual.memory (main.tf:27)". A Shared assignment changes it there.
	Source string
	// SharedWith names the other guests that get their value from the same place.
	SharedWith []string
	// OnlyShared is set when the value cannot be changed for this guest alone.
	OnlyShared bool
	// Fact and Attributes are what the field sets. A model.Finding's Path is one of the Attributes.
	Fact       model.Fact
	Attributes []string
	Subject    Subject
	// Unit is the unit of a bare number in a size field, and zero in any other field.
	Unit     model.Size
	Location model.Location
	// SureUnit is set when the Unit is not a guess: the attribute proves it, or the field's name contains it.
	SureUnit bool
	// Section is empty for a line that is not a guest's field. The members of an object may be in different sections.
	Section Section
	// Risky is set when a mistake here may replace, move or stop the guest, or change a disk.
	Risky bool
}

// Form is the fields of one guest, or the root's variables.
type Form struct {
	Fields   []FormField
	Location model.Location
	// Shadowed holds the places that also set the guest's variable, but are overridden.
	Shadowed []model.Location
}

func publicForm(form forms.Form) Form {
	public := Form{Location: form.Location, Shadowed: form.Shadowed}
	for _, line := range form.Fields {
		public.Fields = append(public.Fields, FormField{
			Path: line.Path, Label: line.Label, Depth: line.Depth, Kind: FieldKind(line.Kind), Help: line.Help, Text: line.Text,
			Written: line.Written, Required: line.Required, Sensitive: line.Sensitive, Unknown: line.Unknown,
			Expression: line.Expression, Source: line.Source, SharedWith: line.SharedWith, OnlyShared: line.OnlyShared,
			Fact: line.Fact, Attributes: line.Attributes, Subject: Subject(line.Subject), Unit: line.Unit, SureUnit: line.SureUnit,
			Location: line.Location, Section: line.Section, Risky: line.Risky,
		})
	}
	return public
}
