package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"pvefleet/model"
)

var (
	// ErrNoRoot matches the error of a Load in a directory with no Terraform files.
	ErrNoRoot = errors.New("no Terraform root")
	// errLimit matches input that is too large or too deep to evaluate.
	errLimit = errors.New("over a limit")
)

// FileError is an error in one of the user's files that stops the whole root from loading.
type FileError struct {
	model.Location
	Cause, Fix string
}

func (e *FileError) Error() string {
	return fmt.Sprintf("%s: %s. %s", e.Location, strings.TrimSuffix(e.Cause, "."), e.Fix)
}

func syntaxError(at model.Location, cause string) error {
	return &FileError{Location: at, Cause: cause, Fix: "Correct the file, and try again."}
}

func diagnosticError(name string, diagnostics hcl.Diagnostics) error {
	first := diagnostics[0]
	at := model.Location{File: name}
	if first.Subject != nil {
		at.Line = first.Subject.Start.Line
	}
	return syntaxError(at, first.Summary+": "+first.Detail)
}

func limitError(at model.Location, cause, fix string) error {
	return model.Errorf(errLimit, "%w", &FileError{Location: at, Cause: cause, Fix: fix})
}

func tooLarge(name string) error {
	const cause = "the file is larger than 16 MiB, which is the most that pvefleet reads"
	return limitError(model.Location{File: name}, cause, "Split it, or move it out of the root.")
}

func tooDeep(at model.Location) error {
	return limitError(at, fmt.Sprintf("values are nested more than %d deep", maxNesting), "Flatten them.")
}

// failure is why an expression has no value. It makes that value unknown, and try() catches it.
type failure struct {
	cause string
	// certain is set when Terraform is sure to fail there too.
	certain bool
	// absent is set when the cause is a key that an object lacks.
	absent *absence
}

func (f *failure) Error() string { return f.cause }

func invalid(format string, args ...any) error {
	return &failure{cause: fmt.Sprintf(format, args...), certain: true}
}
