package editing

import (
	"fmt"
	"strconv"
	"strings"

	"pvefleet/model"
)

// Operation says what an assignment does to its field.
type Operation int

const (
	// Put gives the field a value. One past the end of a list of objects, it starts from a copy of the last element.
	Put Operation = iota
	// Unset deletes the field, or the list element, so that its default holds.
	Unset
	// Append adds to a list. With no text, it repeats the last element of a list of objects.
	Append
	// Drop takes values out of a list.
	Drop
)

// Assignment is a change to one field.
type Assignment struct {
	// Field is a dotted path as the user's file spells it, such as disks.1.size_gb, or a model.Fact.
	Field string
	// Text is the value as a person types it.
	Text      string
	Operation Operation
	// Shared changes the value where it comes from, for every guest that uses it.
	Shared bool
}

// ParseAssignment reads FIELD=VALUE, FIELD+=VALUE or FIELD-=VALUE.
func ParseAssignment(argument string) (Assignment, error) {
	field, text, found := strings.Cut(argument, "=")
	assignment := Assignment{Text: text}
	if name, ok := strings.CutSuffix(field, "+"); ok {
		field, assignment.Operation = name, Append
	} else if name, ok := strings.CutSuffix(field, "-"); ok {
		field, assignment.Operation = name, Drop
	}
	if assignment.Field = strings.TrimSpace(field); !found || assignment.Field == "" {
		return Assignment{}, model.Errorf(model.ErrUsage, "%q is not FIELD=VALUE, as in memory_mb=8G; put quotes around a value that has spaces", argument)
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

// AddRequest adds guests. Their VMIDs and addresses are the next free ones, unless
// they are assigned; with a Count above one, an assigned one is the first of the run.
type AddRequest struct {
	// Name is the first guest's; the others continue its pattern.
	Name string
	// Like is the guest to copy. Without it, a new guest has the defaults, and its neighbour's values for the rest.
	Like string
	// Into is the Name of a Collection. It is needed only to overrule the choice that is made.
	Into string
	// Count is taken as one when it is zero.
	Count int
	// Spread places the guests on the nodes with the most room.
	Spread      bool
	Assignments []Assignment
	// Prefill starts a collection's first guest on DHCP if the root refuses one with no address. A form sets it, as it shows the value.
	Prefill bool

	// vmid is that of a guest that is being adopted.
	vmid int
	// adopted holds the live guests that the entries are for. Their names stand in for Name and Count.
	adopted []adoptee
	// whole keeps the disks and devices that a copy will do without, so that a form can offer to change them.
	whole bool
}

// firstVMID returns the VMID that is asked for, or zero.
func (r AddRequest) firstVMID() int {
	for _, assignment := range r.Assignments {
		if id, err := strconv.Atoi(strings.TrimSpace(assignment.Text)); err == nil && factNames[model.FactVMID].MatchString(assignment.Field) {
			return id
		}
	}
	return r.vmid
}

// RemoveRequest deletes guests from the files.
type RemoveRequest struct {
	// Guests holds names, keys or addresses.
	Guests []string
}

// FieldError is a failure that lies with one assignment.
type FieldError struct {
	// Field is the assignment's.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// SharedError refuses an assignment because the guest has no place of its own for the value.
// The same assignment with Shared set would succeed.
type SharedError struct {
	Guest string
	// Place says where the value is written, and Others names the other guests that use it.
	Place  string
	Others []string
}

func (e *SharedError) Error() string {
	users := "any guest that is added there"
	if len(e.Others) > 0 {
		users = nameList(e.Others)
	}
	return fmt.Sprintf("%s has no place of its own for this value. It comes from %s, and is shared with %s: add --shared to change it for all",
		e.Guest, e.Place, users)
}

func (e *SharedError) Unwrap() error { return model.ErrRefused }

// nameList spells names for a sentence, and counts those that do not fit.
func nameList(names []string) string {
	const most = 12
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last >= most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
