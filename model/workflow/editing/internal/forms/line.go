package forms

import (
	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/input"
)

// Kind is the kind of input that a line takes.
type Kind int

// The kinds. The constants of the same names in package editing describe them.
const (
	TextField Kind = iota
	NumberField
	BoolField
	ListField
	ObjectField
	ObjectListField
	MapField
)

// Line is one line of a form. editing.FormField describes its fields.
type Line struct {
	Path, Label, Help, Text      string
	Unknown, Expression, Source  string
	Depth                        int
	Kind                         Kind
	Written, Required, Sensitive bool
	OnlyShared, SureUnit, Risky  bool
	SharedWith, Attributes       []string
	Fact                         model.Fact
	Subject                      input.Subject
	Unit                         model.Size
	Location                     model.Location
	Section                      Section
}

// Form is the lines of one guest, or of the root's variables.
type Form struct {
	Fields   []Line
	Location model.Location
	Shadowed []model.Location
}
