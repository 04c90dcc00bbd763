package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pvefleet/model/internal/provider"
)

// PlanOptions selects the kind of plan. Replace and Targets hold resource addresses.
type PlanOptions struct {
	Destroy, RefreshOnly, SkipRefresh bool
	Replace, Targets                  []string
	// Resume continues the root's last rolling apply, if it has stopped and no other option is set.
	Resume bool
}

// SavedPlan is the result of a plan. Both parts contain secrets in plain text, so they stay in memory.
type SavedPlan struct {
	// File is the content of the plan file, which is what gets applied.
	File []byte
	// JSON is the output of "terraform show -json".
	JSON []byte
}

// ApplyOptions tunes one apply.
type ApplyOptions struct {
	// Parallelism is the number of operations at once; 0 keeps the user's setting.
	Parallelism int
	// DebugLog keeps Terraform's debug log, redacted, with the apply.
	DebugLog bool
}

// EventKind says what an Event reports.
type EventKind string

// The kinds of event. An unknown one is treated as EventLog.
const (
	EventWaiting      EventKind = "waiting"
	EventInitializing EventKind = "initializing"
	EventPlanning     EventKind = "planning"
	EventRefreshing   EventKind = "refreshing"
	EventRefreshed    EventKind = "refreshed"
	EventStarted      EventKind = "started"
	EventCompleted    EventKind = "completed"
	EventErrored      EventKind = "errored"
	EventDiagnostic   EventKind = "diagnostic"
	EventSummary      EventKind = "summary"
	EventCancelling   EventKind = "cancelling"
	EventDebugLog     EventKind = "debug-log"
	EventLog          EventKind = "log"
	// EventProgress says in a few words how far a step of a restore has come.
	EventProgress EventKind = "progress"
	// EventStep is the start or the end of one of the supervisor's steps.
	EventStep     EventKind = "step"
	EventSurprise EventKind = "surprise"
	// EventUnwatched says why a surprise could go unnoticed.
	EventUnwatched EventKind = "unwatched"
	EventBackup    EventKind = "backup"
	// EventFailing has a resource's error, or only its summary, before Terraform reports it.
	EventFailing EventKind = "failing"
	// EventRefused reports why the plan is no longer valid.
	EventRefused EventKind = "refused"
)

// Event is one step of a Terraform command, already free of secrets and control sequences.
type Event struct {
	At      time.Time `json:"at"`
	Kind    EventKind `json:"kind"`
	Message string    `json:"message"`
	Address string    `json:"address,omitempty"`
	// Action is Terraform's word for the operation: create, update, delete or read.
	Action string `json:"action,omitempty"`
	// ID is the resource's id, which for a guest is its VMID.
	ID         string      `json:"id,omitempty"`
	Diagnostic *Diagnostic `json:"diagnostic,omitempty"`
	// Surprise replaces any earlier one for the same guest.
	Surprise *Surprise `json:"surprise,omitempty"`
	Batch    *Batch    `json:"batch,omitempty"`
	Health   *Health   `json:"health,omitempty"`
	// Backup also replaces any earlier one for the same guest.
	Backup *GuestBackup `json:"backup,omitempty"`
}

// Diagnostic is one of Terraform's errors or warnings.
type Diagnostic struct {
	Warning bool   `json:"warning,omitempty"`
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	Address string `json:"address,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Code is the line of the file that Terraform quotes.
	Code string `json:"code,omitempty"`
}

// String lays the diagnostic out much as Terraform does.
func (d Diagnostic) String() string {
	if d.Warning {
		return "Warning: " + d.Body()
	}
	return "Error: " + d.Body()
}

// Body is String without the word for the severity.
func (d Diagnostic) Body() string {
	lines := []string{d.Summary}
	if d.Address != "" {
		lines = append(lines, "  with "+d.Address)
	}
	if d.File != "" {
		lines = append(lines, fmt.Sprintf("  on %s line %d", d.File, d.Line))
	}
	if d.Code != "" {
		lines = append(lines, "    "+d.Code)
	}
	return strings.TrimSpace(strings.Join(append(lines, d.Detail), "\n"))
}

// TerraformError is a command that failed, with Terraform's own reasons.
type TerraformError struct {
	// Command names what failed, such as "terraform plan".
	Command     string
	Diagnostics []Diagnostic
}

func (e *TerraformError) Error() string {
	parts := []string{e.Command + " failed"}
	for _, diagnostic := range e.Diagnostics {
		parts = append(parts, diagnostic.String())
	}
	return strings.Join(parts, "\n\n")
}

// StateLock is a lock on the state that another run holds or has left behind.
type StateLock struct {
	ID, Who, Operation string
	// Since is zero when Terraform did not say.
	Since time.Time
}

var lockField = regexp.MustCompile(`(?m)^[\s│]*(ID|Who|Operation|Created): +(\S.*)$`)

// HeldLock returns the lock that the diagnostic reports, or nil.
func (d Diagnostic) HeldLock() *StateLock {
	_, info, found := strings.Cut(d.Detail, "Lock Info:")
	if !found {
		return nil
	}
	fields := map[string]string{}
	for _, match := range lockField.FindAllStringSubmatch(info, -1) {
		fields[match[1]] = strings.TrimSpace(match[2])
	}
	since, _ := time.Parse("2006-01-02 15:04:05 -0700 MST", fields["Created"])
	return &StateLock{
		ID: fields["ID"], Who: fields["Who"], Since: since,
		Operation: strings.ToLower(strings.TrimPrefix(fields["Operation"], "OperationType")),
	}
}

const (
	// LockFile is where init records the version of each provider.
	LockFile = provider.LockFile
	// ErroredStateFile is where Terraform leaves a state that it could not save to the backend.
	ErroredStateFile = "errored.tfstate"
)

// DataDir returns where init keeps a root's providers, modules and backend settings. It may be relative to the root.
func DataDir(getenv func(string) string) string { return cmp.Or(getenv("TF_DATA_DIR"), ".terraform") }

// S3ChecksumVariables must be "when_required" for an S3 server that rejects the checksums that AWS's library sends by default.
var S3ChecksumVariables = []string{"AWS_REQUEST_CHECKSUM_CALCULATION", "AWS_RESPONSE_CHECKSUM_VALIDATION"}
