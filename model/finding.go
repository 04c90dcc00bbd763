package model

import "slices"

// Severity says how much a finding matters.
type Severity string

// A blocker stops an edit or an apply unless the user forces it.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one result of a guardrail, a review, a doctor check or a diagnosis.
type Finding struct {
	// Code is a stable lower-case name with hyphens, such as "disk-shrink".
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	// Address is the resource that the finding is about, if any.
	Address string `json:"address,omitempty"`
	// Path is the dotted attribute that the finding is about, if any.
	Path string `json:"-"`
	// Subject is the offending value. With Code, it tells an old finding from a new one after an edit.
	Subject string `json:"-"`
}

// HasBlocker reports whether any of the findings is a blocker.
func HasBlocker(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Blocker })
}
