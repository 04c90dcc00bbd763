package editing

import (
	"strings"

	"pvefleet/model/workflow/editing/internal/adding"
	"pvefleet/model/workflow/editing/internal/adopting"
	"pvefleet/model/workflow/editing/internal/input"

	"pvefleet/model"
)

// Operation is what an assignment does to its field.
type Operation int

const (
	// Put sets the field. At one past the end of a list of objects, it starts from a copy of the last element.
	Put = Operation(input.Put)
	// Unset deletes the field, or the list element, so that its default applies.
	Unset = Operation(input.Unset)
	// Append adds to a list. With no text, it repeats the last element of a list of objects.
	Append = Operation(input.Append)
	// Drop removes values from a list.
	Drop = Operation(input.Drop)
)

// Assignment is a change to one field.
type Assignment struct {
	// Field is a dotted path as written in the user's file, such as disks.1.size_gb, or a model.Fact.
	Field string
	// Text is the value as a user types it.
	Text      string
	Operation Operation
	// Shared changes the value at its source, for every guest that uses it.
	Shared bool
}

func internalAssignments(assignments []Assignment) []input.Assignment {
	converted := make([]input.Assignment, len(assignments))
	for i, a := range assignments {
		converted[i] = input.Assignment{Field: a.Field, Text: a.Text, Operation: input.Operation(a.Operation), Shared: a.Shared}
	}
	return converted
}

// ParseBool parses yes or no in any of their usual spellings.
func ParseBool(text string) (bool, error) { return input.ParseBool(text) }

// ParseAssignment parses FIELD=VALUE, FIELD+=VALUE or FIELD-=VALUE.
func ParseAssignment(argument string) (Assignment, error) {
	field, text, found := strings.Cut(argument, "=")
	assignment := Assignment{Text: text}
	if name, ok := strings.CutSuffix(field, "+"); ok {
		field, assignment.Operation = name, Append
	} else if name, ok := strings.CutSuffix(field, "-"); ok {
		field, assignment.Operation = name, Drop
	}
	if assignment.Field = strings.TrimSpace(field); !found || assignment.Field == "" {
		return Assignment{}, model.Errorf(model.ErrUsage, "%q is not FIELD=VALUE, as in memory_mb=8G; put quotes around a value that has spaces",
			argument)
	}
	return assignment, nil
}

// SetRequest changes fields of the named guests, and of those that have the tag.
type SetRequest struct {
	// Guests holds names, keys or addresses.
	Guests      []string
	Tag         string
	Assignments []Assignment
}

// RemoveRequest deletes guests from the files.
type RemoveRequest struct {
	// Guests holds names, keys or addresses.
	Guests []string
}

// AddRequest adds guests. They get the next free VMIDs and addresses, unless those are assigned.
// With a Count above one, an assigned VMID or address is the first of the series.
type AddRequest struct {
	// Name is the first guest's name. The others continue its pattern.
	Name string
	// Like is the guest to copy. Without it, a new guest gets the defaults, and its neighbour's values for the rest.
	Like string
	// Into is the Name of a Collection. It overrides the default choice.
	Into string
	// Count of zero adds one guest.
	Count int
	// Spread places the guests on the nodes with the most room.
	Spread      bool
	Assignments []Assignment
	// Prefill starts a collection's first guest on DHCP if the root rejects a guest with no address. A form sets it, as it shows the value.
	Prefill bool
}

func (r AddRequest) internal() adding.Request {
	return adding.Request{
		Name: r.Name, Like: r.Like, Into: r.Into, Count: r.Count, Spread: r.Spread, Prefill: r.Prefill,
		Assignments: internalAssignments(r.Assignments),
	}
}

// AdoptRequest imports a guest that exists on the cluster into the root.
type AdoptRequest struct {
	VMID int
	// Name defaults to the live guest's name. Collection works like AddRequest.Into.
	Name, Collection string
	// Fields are assigned after the values that are read from the live guest.
	Fields []Assignment
	// Keep adds to the resource's ignore_changes whatever would make the import recreate the guest.
	Keep bool
}

func (r AdoptRequest) internal() adopting.Request {
	return adopting.Request{Name: r.Name, Collection: r.Collection, Fields: internalAssignments(r.Fields)}
}

// RenameRequest renames a guest.
type RenameRequest struct {
	// Guest is a name, key or address. If it is a key that is only part of the name, NewName replaces that part.
	Guest, NewName string
}
