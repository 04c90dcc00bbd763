package model

import (
	"errors"
	"fmt"
)

// The classes of failure that scripts can tell apart by exit status.
var (
	ErrUsage    = errors.New("wrong usage")
	ErrRefused  = errors.New("refused")
	ErrTimedOut = errors.New("timed out")
)

// Errorf formats an error that matches class under errors.Is, and shows only its own text.
func Errorf(class error, format string, args ...any) error {
	return classifiedError{class: class, error: fmt.Errorf(format, args...)}
}

type classifiedError struct {
	error
	class error
}

func (e classifiedError) Unwrap() []error { return []error{e.class, e.error} }
