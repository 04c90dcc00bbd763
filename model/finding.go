package model

import (
	"slices"

	"pvefleet/model/lists"
)

// Severity says how much a finding matters.
type Severity string

// A blocker stops an edit or an apply unless the user forces it.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// BlockerIf returns Blocker only for a certain failure, and else Warning, since a false blocker stops a valid apply.
func BlockerIf(sure bool) Severity {
	if sure {
		return Blocker
	}
	return Warning
}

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
	// Guest is the name that opens Message, if one does, and Unnamed is then the rest.
	Guest   string `json:"-"`
	Unnamed string `json:"-"`
	// Gist is a shorter message, for a place that shows the old and the new value already.
	Gist string `json:"-"`
	// Advice is set if Fix points to one of pvefleet's commands.
	Advice Advice `json:"-"`
}

// Naming returns the finding with a guest's name before its message, unless it names one already.
func (f Finding) Naming(guest string) Finding {
	if f.Guest == "" {
		f.Guest, f.Unnamed, f.Message = guest, f.Message, guest+": "+f.Message
	}
	return f
}

// WithoutName undoes Naming, for a place that already shows the guest's name.
func (f Finding) WithoutName() Finding {
	if f.Guest != "" {
		f.Guest, f.Unnamed, f.Message = "", "", f.Unnamed
	}
	return f
}

// HasBlocker reports whether any of the findings is a blocker.
func HasBlocker(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Blocker })
}

// Blockers returns the findings that stop the work.
func Blockers(findings []Finding) []Finding {
	return lists.Keep(findings, func(f Finding) bool { return f.Severity == Blocker })
}
