package diagnose

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
)

// passage is one error, warning or planned resource, joined into one line. Rules see one passage
// at a time, so that a pattern never matches across two errors.
type passage struct {
	text, address string
	// heading is the first paragraph of an error or a warning, or the line that opens a resource.
	heading          string
	warning, isError bool
}

var (
	diagnosticStart = regexp.MustCompile(`^(Error|Warning): `)
	resourceStart   = regexp.MustCompile(`^# (\S.*?) (?:will be|must be|is tainted|has changed|has been deleted|has moved)`)
	resourceOpening = regexp.MustCompile(`^[-+/~]+ resource "(\w+)" "([\w-]+)" \{`)
	resourceLine    = regexp.MustCompile(`^with ((?:module|data|\w+_\w+)\.\S.*?),?$`)
	// quotedSource is a line quoted from the user's file, which no rule should match.
	quotedSource = regexp.MustCompile(`^\s+\d+:( |$)`)
	// barePlace precedes such a line in a model.Diagnostic, which indents it without a line number.
	barePlace = regexp.MustCompile(`^on \S+ line \d+$`)
)

// splitter gathers lines into passages.
type splitter struct {
	done      []passage
	current   passage
	words     []string
	previous  string
	inHeading bool
}

func passages(text string) []passage {
	var s splitter
	for logged := range strings.Lines(text) {
		logged = withoutPrefix(logged)
		if streamed, ok := streamPassage(strings.TrimSpace(logged)); ok {
			s.flush()
			s.done = append(s.done, streamed)
			continue
		}
		for _, line := range plainLines(logged) {
			s.add(line)
		}
	}
	s.flush()
	return s.done
}

func (s *splitter) add(indented string) {
	line := strings.Trim(indented, " \t╷")
	quoted := quotedSource.MatchString(indented) || strings.HasPrefix(indented, "    ") && barePlace.MatchString(s.previous)
	if s.previous = line; quoted {
		return
	}
	if start := diagnosticStart.FindStringSubmatch(line); start != nil {
		s.flush()
		s.current, s.inHeading = passage{heading: line, warning: start[1] == "Warning", isError: start[1] == "Error"}, true
	} else if start := resourceStart.FindStringSubmatch(line); start != nil {
		s.flush()
		s.current = passage{heading: line, address: start[1]}
	} else if with := resourceLine.FindStringSubmatch(line); with != nil {
		s.current.address, s.inHeading = with[1], false
	} else if opening := resourceOpening.FindStringSubmatch(line); opening != nil && s.current.address == "" {
		s.current.address = opening[1] + "." + opening[2]
	} else if strings.HasSuffix(line, "╵") {
		s.flush()
	} else if s.inHeading = s.inHeading && line != "" && len(s.current.heading) < longestHeading; s.inHeading {
		s.current.heading += "\n" + line
	}
	s.words = append(s.words, strings.Fields(line)...)
}

// longestHeading limits a heading that no empty line ends.
const longestHeading = 400

func (s *splitter) flush() {
	if s.current.text = strings.Join(s.words, " "); s.current.text != "" {
		s.done = append(s.done, s.current)
	}
	s.current, s.words, s.inHeading = passage{}, nil, false
}

// streamPassage parses one line of Terraform's -json output. A line with no diagnostic returns an empty passage.
func streamPassage(line string) (passage, bool) {
	var event struct {
		Type       string `json:"type"`
		Level      string `json:"@level"`
		Diagnostic struct {
			Severity, Summary, Detail, Address string
			Snippet                            struct{ Context string }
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
		place = fmt.Sprintf("on %s line %d, in %s:", d.Range.Filename, d.Range.Start.Line, d.Snippet.Context)
	}
	text := strings.Join(strings.Fields(d.Summary+" "+place+" "+d.Detail), " ")
	p := passage{text: text, address: d.Address, warning: d.Severity == "warning"}
	switch {
	case p.warning:
		p.heading = "Warning: " + d.Summary
	case d.Summary != "":
		p.heading, p.isError = "Error: "+d.Summary, true
	}
	return p, true
}

var (
	clusterWords = regexp.MustCompile(`/api2/|:8006\b|failed to (?:perform|authenticate) HTTP|` +
		`(?i:received an HTTP \d+ response)|UPID:|/proxmox"\]`)
	// otherService marks a connection to a registry, a backend, a module's source or another provider's API.
	otherService = regexp.MustCompile(`(?i)registry|provider packages|install provider|download module|backend|\bS3\b|workspaces|` +
		`remote state|releases\.hashicorp|kubernetes|\b(?:Get|Post|Put|Head) "https?://`)
)

// isForeign reports whether the passage is about something other than the cluster.
func (p passage) isForeign() bool {
	if resourceType := tfaddr.Type(p.address); resourceType != "" {
		return !provider.IsProxmoxType(resourceType)
	}
	return !clusterWords.MatchString(p.text) && otherService.MatchString(p.text)
}
