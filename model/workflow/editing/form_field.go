package editing

import "pvefleet/model"

// FieldKind says how a field is typed in.
type FieldKind int

const (
	// TextField takes any text.
	TextField FieldKind = iota
	// NumberField takes a number, or a size such as 8G if it has a Unit.
	NumberField
	// BoolField takes yes or no.
	BoolField
	// ListField takes values that are split by commas.
	ListField
	// ObjectField heads the fields that follow it, one level deeper.
	ObjectField
	// ObjectListField heads a list of objects. Append to it adds an element, and Unset of an element deletes it.
	ObjectListField
	// MapField heads fields with free names. Put to its Path, a dot and a new name adds one.
	MapField
)

// Subject says what a field's value names, so that it can be completed from the cluster.
type Subject string

// The subjects. A TemplateSubject is a VMID in a number field and a name in a text field.
const (
	NodeSubject      Subject = "node"
	DatastoreSubject Subject = "datastore"
	BridgeSubject    Subject = "bridge"
	TemplateSubject  Subject = "template"
	TagSubject       Subject = "tag"
)

// FormField is one line of a form.
type FormField struct {
	// Path is what an Assignment's Field takes. Label is its last part, and Depth the number of headings above it.
	Path, Label string
	Depth       int
	Kind        FieldKind
	Help        string
	// Text is the value in force, as a person would type it. It is empty for a secret, and may have several lines.
	Text string
	// Written is unset when the value is a default, or inherited. Required fields cannot be unset.
	Written, Required, Sensitive bool
	// Unknown says why the value could not be evaluated.
	Unknown string
	// Expression is the source of a value that is computed, such as var.node.
	Expression string
	// Source says where the value comes from when that is outside the entry, as in
	// "local.usual.memory (main.tf:27)". A Shared assignment changes it there.
	Source string
	// SharedWith names the other guests that take their value from the same place.
	SharedWith []string
	// OnlyShared is set when the guest has no place of its own for the value.
	OnlyShared bool
	// Fact and Attributes say what the field feeds. A model.Finding's Path is one of the Attributes.
	Fact       model.Fact
	Attributes []string
	Subject    Subject
	// Unit is what a bare number means in a field that holds a size, and zero otherwise.
	Unit     model.Size
	Location model.Location
	// SureUnit is set when the Unit is proved by what the field feeds or spelled in its name, and not guessed.
	SureUnit bool
	// Section is empty for a line that is no field of a guest. The members of an object may each have another.
	Section Section
	// Risky is set when a slip here may replace, move or stop the guest, or change a disk.
	Risky bool
}

// Form is the fields of one guest, or the root's variables.
type Form struct {
	Fields   []FormField
	Location model.Location
	// Shadowed holds the places that also set the guest's variable, and lose.
	Shadowed []model.Location
}

// Collection is a place that guests can be added to.
type Collection struct {
	// Name is what AddRequest.Into takes, such as "workloads" or "local.vms".
	Name     string
	Location model.Location
	// Guests holds the names of those that are there now.
	Guests []string
}
