package ui

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// problem is an error in reading the files, the state or the cluster.
type problem struct {
	view string
	err  error
}

func problemsOf(fleet event.Fleet) (problems []problem) {
	hasFiles := !errors.Is(fleet.RootErr, config.ErrNoRoot)
	if fleet.RootErr != nil && hasFiles {
		problems = append(problems, problem{"Files", fleet.RootErr})
	}
	if fleet.Root != nil {
		for _, finding := range fleet.Root.Findings() {
			if finding.Severity == model.Blocker || config.HidesGuests(finding) {
				problems = append(problems, problem{"Files", errors.New(finding.Message + "\n" + finding.Fix)})
			}
		}
	}
	if err := fleet.Live.Err; err != nil && !errors.Is(err, session.ErrOffline) {
		problems = append(problems, problem{"Cluster", err})
	}
	// A root that does not parse also fails the state read, and is already reported.
	if fleet.StateErr != nil && fleet.RootErr == nil {
		problems = append(problems, problem{"State", fleet.StateErr})
	}
	return problems
}

// problemLines gives each view that has a problem one line above the tab.
func (f *frame) problemLines() (lines []string) {
	if len(f.stack) > 0 {
		return nil
	}
	problems := f.problemsInView()
	for i, problem := range problems {
		if i > 0 && problems[i-1].view == problem.view {
			continue
		}
		summary, _, _ := strings.Cut(problem.err.Error(), "\n")
		text := " " + kit.Danger.Of("✗ "+problem.view+":") + " " + redact.Printable(f.session.Redactor.Own(summary))
		lines = append(lines, kit.Spread(text, " "+kit.Accent.Of("!")+" more ", f.width))
	}
	return f.limitProblemLines(lines)
}

func (f *frame) problemsScreen() kit.Screen {
	return livePager{kit.NewPager("What could not be read", func(width int) (lines []string) {
		if len(f.problemsInView()) == 0 {
			return []string{"", " Everything can be read again."}
		}
		for _, problem := range f.problemsInView() {
			lines = append(append(lines, "", " "+kit.Danger.Of(problem.view)), f.explain(problem.err, width)...)
		}
		return append(lines, "", kit.Dim.Of(" The other views still work. Files are read again as soon as they change."))
	})}
}

// livePager is a page that is drawn again whenever the fleet changes.
type livePager struct{ *kit.Pager }

func (p livePager) Update(msg tea.Msg) tea.Cmd {
	if _, changed := msg.(event.Fleet); changed {
		p.Redraw()
	}
	return p.Pager.Update(msg)
}

func (f *frame) failureScreen(err error) kit.Screen {
	title := "That did not work"
	if errors.Is(err, model.ErrRefused) {
		title = "Refused"
	}
	return kit.NewPager(title, func(width int) []string { return append([]string{""}, f.explain(err, width)...) })
}

// explain redacts before it wraps, because a secret that is split over two lines would no longer match.
func (f *frame) explain(err error, width int) []string {
	text := f.session.Redactor.Own(err.Error())
	lines := kit.Paragraphs(text)(width)
	if findings := f.session.Diagnose(text); len(findings) > 0 {
		lines = append(append(lines, ""), kit.Findings(findings, width)...)
	}
	return lines
}
