package editing

import (
	"errors"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/solve"
)

// FieldError is an error in one assignment.
type FieldError struct {
	// Field is the assignment's Field.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return (*solve.FieldError)(e).Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// SharedError refuses an assignment because the value cannot be changed for this guest alone.
// The same assignment succeeds with Shared set.
type SharedError struct {
	Guest string
	// Place is where the value is written, and Others names the other guests that use it.
	Place  string
	Others []string
	// Selectors are the guest's own fields that choose the value, such as the name of a size.
	Selectors []string
}

func (e *SharedError) Error() string { return (*solve.SharedError)(e).Error() }
func (e *SharedError) Unwrap() error { return model.ErrRefused }

// publicError lets callers find a FieldError or a SharedError in an error from package solve. The text stays the same.
func publicError(err error) error {
	var public error
	if field, is := errors.AsType[*solve.FieldError](err); is {
		public = &FieldError{Field: field.Field, Err: publicError(field.Err)}
	} else if shared, is := errors.AsType[*solve.SharedError](err); is {
		public = (*SharedError)(shared)
	} else {
		return err
	}
	if public.Error() == err.Error() {
		return public
	}
	return model.Errorf(public, "%w", err)
}
