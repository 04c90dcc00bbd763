// Package doctor is the Doctor tab, which shows the checks of the set-up and the fix for each fault.
package doctor

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/doctor"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

const nameWidth = 14

// Examiner runs the checks.
type Examiner interface {
	Examine(ctx context.Context) (doctor.Report, error)
}

type examined struct {
	report doctor.Report
	err    error
}

// checklist is what the tab and a guest's screen share.
type checklist struct {
	kit.Lifetime
	running  bool
	scroller kit.Scroller
}

func (c *checklist) keys(examine func() tea.Cmd, copyLabel string, findings []model.Finding) []kit.Binding {
	return append(c.scroller.Keys(),
		kit.Key("r", "check again", "Run every check again", examine).Unless(c.running, "The checks are running."),
		kit.Key("y", copyLabel, "Copy every finding and its fix", func() tea.Cmd { return copyFindings(findings) }).
			Unless(len(findings) == 0, "There is nothing to fix."),
	)
}

type screen struct {
	checklist
	examiner Examiner
	report   doctor.Report
	// upToDate is set from the start of a run until the files or the state change.
	upToDate bool
}

// New returns the tab. It runs no check until it is shown.
func New(examiner Examiner) kit.Screen { return &screen{examiner: examiner} }

func (s *screen) examine() tea.Cmd {
	s.running, s.upToDate = true, true
	return func() tea.Msg {
		report, err := s.examiner.Examine(s.Context())
		return examined{report, err}
	}
}

// Update implements kit.Screen.
func (s *screen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown:
		if !s.upToDate && !s.running {
			return s.examine()
		}
	case event.FilesChanged, event.StateChanged:
		s.upToDate = false
	case examined:
		s.running, s.report = false, msg.report
		if msg.err != nil {
			return kit.Fail(msg.err)
		}
	default:
		s.scroller.Mouse(msg)
	}
	return nil
}

// Keys implements kit.Screen.
func (s *screen) Keys() []kit.Binding { return s.keys(s.examine, "copy fixes", s.report.Findings()) }

// copyFindings copies the text unwrapped, so that its commands can be pasted.
func copyFindings(findings []model.Finding) tea.Cmd {
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(finding.Message + "\n" + finding.Fix + "\n\n")
	}
	notice := kit.Notify("Copied %s.", model.Count(len(findings), "finding"))
	return tea.Batch(tea.SetClipboard(redact.PrintableLines(text.String())), notice)
}

// View implements kit.Screen.
func (s *screen) View(width, height int) string {
	summary := s.report.Summary()
	if s.running {
		summary = "checking…"
	}
	var lines []string
	// Failures come first, so that they are on the first screen.
	for _, status := range []doctor.Status{doctor.Failed, doctor.Warned, doctor.Passed, doctor.Skipped} {
		for _, check := range s.report.Checks {
			if check.Status == status {
				lines = append(lines, draw(check, width)...)
			}
		}
	}
	return kit.Spread(kit.Title("Doctor"), summary+" ", width) + "\n" + s.scroller.View(lines, height-1)
}

func draw(check doctor.Check, width int) []string {
	sign, style := "✓", kit.Good
	switch check.Status {
	case doctor.Failed:
		sign, style = kit.SeverityMark(model.Blocker)
	case doctor.Warned:
		sign, style = kit.SeverityMark(model.Warning)
	case doctor.Unknown:
		sign, style = "?", kit.Caution
	case doctor.Skipped:
		sign, style, check.Summary = "–", kit.Dim, "skipped: "+check.Summary
	}
	lines := kit.Wrap(" "+style.Of(sign)+" "+kit.Fit(kit.Strong.Of(check.Name), nameWidth)+redact.Printable(check.Summary), width,
		nameWidth+2)
	return append(lines, kit.Shift(2, kit.Findings(check.Findings, width-2))...)
}
