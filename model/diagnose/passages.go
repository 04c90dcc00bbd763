package diagnose

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"pvefleet/model/redact"
)

// passage is one error, warning or planned resource, on one line. Rules see one
// at a time, so that the words of two errors never add up to a third.
type passage struct {
	text, address string
	warning       bool
}

var (
	diagnosticStart = regexp.MustCompile(`^(Error|Warning): `)
	// logPrefix is the time that a CI system puts before each line.
	logPrefix     = regexp.MustCompile(`^\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? ?`)
	resourceStart = regexp.MustCompile(`^# (\S.*?) (?:will be|must be|is tainted|has changed|has been deleted|has moved)`)
	resourceLine  = regexp.MustCompile(`^with ((?:module|data|\w+_\w+)\.\S.*?),?$`)
	// quotedSource is a line of the user's own file, whose words are no sign of anything.
	quotedSource = regexp.MustCompile(`^\s+\d+:( |$)`)
	// barePlace is how model.Diagnostic introduces such a line, which it indents and does not number.
	barePlace = regexp.MustCompile(`^on \S+ line \d+$`)
)

func passages(text string) []passage {
	var all []passage
	var current passage
	var words []string
	var previous string
	flush := func() {
		if current.text = strings.Join(words, " "); current.text != "" {
			all = append(all, current)
		}
		current, words = passage{}, nil
	}
	for raw := range strings.Lines(redact.PrintableLines(text)) {
		raw = strings.TrimLeft(logPrefix.ReplaceAllString(strings.TrimRight(raw, "\n"), ""), "│|")
		line := strings.Trim(raw, " \t│╷")
		if streamed, ok := streamPassage(line); ok {
			flush()
			all = append(all, streamed)
			continue
		}
		quoted := quotedSource.MatchString(raw) || (strings.HasPrefix(raw, "    ") && barePlace.MatchString(previous))
		if previous = line; quoted {
			continue
		}
		if start := diagnosticStart.FindStringSubmatch(line); start != nil || line == "╵" {
			flush()
			current.warning = start != nil && start[1] == "Warning"
		} else if start := resourceStart.FindStringSubmatch(line); start != nil {
			flush()
			current.address = start[1]
		} else if with := resourceLine.FindStringSubmatch(line); with != nil {
			current.address = with[1]
		}
		words = append(words, strings.Fields(line)...)
	}
	flush()
	return all
}

// streamPassage reads one line of Terraform's -json output. A line with no diagnostic gives an empty passage.
func streamPassage(line string) (passage, bool) {
	var event struct {
		Type       string `json:"type"`
		Level      string `json:"@level"`
		Diagnostic struct {
			Severity, Summary, Detail, Address string
			Range                              struct {
				Filename string
				Start    struct{ Line int }
			}
		}
	}
	if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &event) != nil || (event.Level == "" && event.Type != "diagnostic") {
		return passage{}, false
	}
	d := event.Diagnostic
	place := ""
	if d.Range.Filename != "" {
		place = fmt.Sprintf("on %s line %d:", d.Range.Filename, d.Range.Start.Line)
	}
	text := strings.Join(strings.Fields(d.Summary+" "+place+" "+d.Detail), " ")
	return passage{text: text, address: d.Address, warning: d.Severity == "warning"}, true
}
