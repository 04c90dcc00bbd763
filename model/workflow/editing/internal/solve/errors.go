package solve

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/wording"
)

// FieldError is an error in one assignment. Callers of package editing get it as an editing.FieldError.
type FieldError struct {
	// Field is the assignment's.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// SharedError refuses a change that would affect other guests. Callers of package editing get it as an editing.SharedError.
type SharedError struct {
	Guest string
	// Place is where the value is written, and Others names the other guests that use it.
	Place  string
	Others []string
	// Selectors are the guest's own fields that choose the value, such as the name of a size.
	Selectors []string
}

func (e *SharedError) Error() string {
	users := "any guest that is added there"
	if len(e.Others) > 0 {
		users = wording.List(e.Others)
	}
	text := fmt.Sprintf("%s has no value of its own here. The value comes from %s, and is shared with %s: add --shared to change it for all",
		e.Guest, e.Place, users)
	if len(e.Selectors) > 0 {
		text += ", or set " + strings.Join(e.Selectors, " or ") + ", which selects it"
	}
	return text
}

func (e *SharedError) Unwrap() error { return model.ErrRefused }

func noSuchField(owner string, fields []config.Field, others ...string) error {
	var names []string
	for _, leaf := range fieldtree.Leaves(nil, fields) {
		names = append(names, leaf.String())
	}
	for _, name := range others {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return model.Errorf(model.ErrUsage, "%s has no such field. It has: %s", owner, strings.Join(names, ", "))
}
