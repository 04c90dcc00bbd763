package tfrunner

import (
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

// message has the fields that pvefleet uses from a line of Terraform's -json
// output. terraform-json has no types for hooks or the state dump.
type message struct {
	Type string
	Text string `json:"@message"`
	Hook struct {
		Resource struct{ Addr string }
		Action   string
		ID       string `json:"id_value"`
	}
	Diagnostic *tfjson.Diagnostic
	// State is Terraform's last resort, when it can write neither the backend nor errored.tfstate.
	State json.RawMessage
}

var eventKinds = map[string]model.EventKind{
	"refresh_start":    model.EventRefreshing,
	"refresh_complete": model.EventRefreshed,
	"apply_start":      model.EventStarted,
	"apply_complete":   model.EventCompleted,
	"apply_errored":    model.EventErrored,
	"change_summary":   model.EventSummary,

	string(tfjson.MessageTypeDiagnostic): model.EventDiagnostic,
}

// stream turns Terraform's output into redacted events, and writes them as lines of JSON.
type stream struct {
	redactor *redact.Redactor
	// summarized is set once a command has reported its totals, which an apply does only on success.
	summarized bool
	// unsaved is the state that Terraform could not write anywhere.
	unsaved []byte

	mu     sync.Mutex
	out    io.Writer
	errors []model.Diagnostic
}

// Write expects one whole line, which is how terraform-exec delivers them. It never fails, because
// an error would stop the reader and leave Terraform blocked on its output.
func (s *stream) Write(line []byte) (int, error) {
	var parsed message
	if json.Unmarshal(line, &parsed) != nil && parsed.Type == "" {
		parsed.Text = string(line)
	}
	event := model.Event{
		Kind: model.EventLog, Message: parsed.Text, Address: parsed.Hook.Resource.Addr, Action: parsed.Hook.Action, ID: parsed.Hook.ID,
	}
	if kind, known := eventKinds[parsed.Type]; known {
		event.Kind = kind
	}
	switch {
	case parsed.Diagnostic != nil:
		event.Diagnostic = diagnosticOf(parsed.Diagnostic)
	case event.Kind == model.EventSummary:
		s.summarized = true
	case len(parsed.State) > 0:
		s.unsaved = parsed.State
	}
	if strings.TrimSpace(event.Message) != "" {
		s.record(journal.StampQuoted(event, s.redactor))
	}
	return len(line), nil
}

// emit writes one of pvefleet's own events.
func (s *stream) emit(event model.Event) { s.record(journal.Stamp(event, s.redactor)) }

func (s *stream) record(event model.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := event.Diagnostic; event.Kind == model.EventDiagnostic && d != nil && !d.Warning && !slices.Contains(s.errors, *d) {
		s.errors = append(s.errors, *d)
	}
	_ = json.NewEncoder(s.out).Encode(event)
}

// mute drops all further events.
func (s *stream) mute() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out = io.Discard
}

// takeErrors returns the errors emitted since the last call.
func (s *stream) takeErrors() []model.Diagnostic {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.errors
	s.errors = nil
	return taken
}

var (
	errorHeading = regexp.MustCompile(`(?m)^Error: `)
	exitStatus   = regexp.MustCompile(`^exit status \d+\n`)
	// quotedSource matches the name of a file and its numbered lines in a plain-text error.
	quotedSource = regexp.MustCompile(`( +on (.+?) line \d+.*\n)((?: *\d+: .*\n)+)`)
	identifier   = regexp.MustCompile(`[\w-]+`)
	assignment   = regexp.MustCompile(`(?s)([=:]\s*)["<].*\S`)
)

// plainTextErrors emits and returns the errors of a command that has no -json output.
func (s *stream) plainTextErrors(text string) []model.Diagnostic {
	text = quotedSource.ReplaceAllStringFunc(text, func(quote string) string {
		match := quotedSource.FindStringSubmatch(quote)
		return match[1] + safeSnippet(match[2], match[3])
	})
	parts := errorHeading.Split(text, -1)
	if len(parts) > 1 {
		parts = parts[1:]
	} else if rest := exitStatus.ReplaceAllString(text, ""); strings.TrimSpace(rest) != "" {
		parts = []string{rest}
	}
	for _, part := range parts {
		// Redact before splitting, because a secret may span the line break.
		summary, detail, _ := strings.Cut(strings.TrimSpace(s.redactor.Text(part)), "\n")
		diagnostic := &model.Diagnostic{Summary: summary, Detail: detail}
		s.emit(model.Event{Kind: model.EventDiagnostic, Message: "Error: " + summary, Diagnostic: diagnostic})
	}
	return s.takeErrors()
}

func diagnosticOf(from *tfjson.Diagnostic) *model.Diagnostic {
	diagnostic := &model.Diagnostic{
		Warning: from.Severity == tfjson.DiagnosticSeverityWarning,
		Summary: from.Summary, Detail: from.Detail, Address: from.Address,
	}
	if from.Range != nil {
		diagnostic.File, diagnostic.Line = from.Range.Filename, from.Range.Start.Line
	}
	if from.Snippet != nil {
		diagnostic.Code = safeSnippet(diagnostic.File, from.Snippet.Code)
	}
	return diagnostic
}

// safeSnippet returns the part of a source snippet that is safe to show. The redactor does not know
// the secrets of a file that failed to parse, so variable files are never quoted.
func safeSnippet(file, code string) string {
	switch extension := filepath.Ext(file); {
	case extension != ".tf" && extension != ".tofu":
		return ""
	case slices.ContainsFunc(identifier.FindAllString(code, -1), redact.IsSecretName):
		return assignment.ReplaceAllString(code, "${1}"+redact.Mask)
	}
	return code
}
