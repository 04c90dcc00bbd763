package ui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

// maxProblemLines keeps room on the screen for the roots that work.
const maxProblemLines = 2

// rootKeys returns the keys that go from root to root.
func (f *frame) rootKeys() []kit.Binding {
	a := f.allRoots
	if a == nil {
		return nil
	}
	hint := ""
	if f.current > 0 {
		hint = "next root"
	}
	return []kit.Binding{
		kit.Key("]", hint, "Go to the next root, on this tab", func() tea.Cmd { return a.step(1) }).Titled("Next root"),
		kit.Key("[", "", "Go to the previous root, on this tab", func() tea.Cmd { return a.step(-1) }).Titled("Previous root"),
	}
}

// refresh re-reads every root that is shown.
func (f *frame) refresh() tea.Cmd {
	if f.allRoots != nil && f.current == 0 {
		return f.allRoots.inEach(func(each *rootFrame) tea.Cmd { return each.feed.refresh() })
	}
	return f.feed.refresh()
}

// allRootsPart shows that the list has more roots than the one in the header.
func (f *frame) allRootsPart() part {
	if f.allRoots == nil || !f.onList() {
		return part{}
	}
	return part{"all " + model.Count(len(f.allRoots.frames), "root"), 2}
}

// otherWorkPart names another root that is applying.
func (f *frame) otherWorkPart() part {
	if f.allRoots != nil {
		if at := slices.IndexFunc(f.allRoots.frames, func(other *rootFrame) bool { return other.frame != f && other.applying }); at >= 0 {
			other := f.allRoots.frames[at]
			return part{kit.Caution.Of(other.work + " in " + redact.Printable(other.session.RootName())), 1}
		}
	}
	return part{}
}

// rootEdge names the root on the border of every screen that shows only one.
func (f *frame) rootEdge() string {
	if f.allRoots == nil || f.onList() {
		return ""
	}
	return kit.Edge("root " + kit.Strong.Of(redact.Printable(f.session.RootName())))
}

// problemsInView returns the problems of all roots on the Fleet tab, and only this root's elsewhere.
func (f *frame) problemsInView() []problem {
	if f.allRoots != nil && f.current == 0 {
		return f.allRoots.problems
	}
	return f.problems
}

// limitProblemLines replaces the lines that do not fit with a count.
func (f *frame) limitProblemLines(lines []string) []string {
	if f.allRoots == nil || f.current > 0 || len(lines) <= maxProblemLines {
		return lines
	}
	rest := kit.Danger.Of(fmt.Sprintf(" ✗ and %d more problems", len(lines)-maxProblemLines+1))
	return append(lines[:maxProblemLines-1], kit.Spread(rest, kit.Accent.Of("!")+" more ", f.width))
}

// allProblems names each problem's root. One that several roots have, such as a cluster that is down, is listed once.
func (a *allRoots) allProblems() (all []problem) {
	var names [][]string
	for _, f := range a.frames {
		for _, p := range f.ownProblems() {
			at := slices.IndexFunc(all, func(known problem) bool { return known.view == p.view && known.err.Error() == p.err.Error() })
			if at < 0 {
				at, all, names = len(all), append(all, p), append(names, nil)
			}
			names[at] = append(names[at], redact.Printable(f.session.RootName()))
		}
	}
	for i := range all {
		if len(names[i]) > 2 {
			names[i] = []string{model.Count(len(names[i]), "root")}
		}
		all[i].view += " of " + strings.Join(names[i], " and ")
	}
	return all
}

// ownProblems omits errors that are only a result of unreadable files or a missing variable file.
func (f *rootFrame) ownProblems() []problem {
	if choices := f.session.VarFileChoices(); len(choices) > 0 {
		text := "choose a variable file: select the root, and press w\nIt has " + strings.Join(choices, ", ") + "."
		return []problem{{"Files", errors.New(text)}}
	}
	return slices.DeleteFunc(slices.Clone(f.problems), func(p problem) bool {
		return f.fleet.RootErr != nil && errors.Is(p.err, model.ErrNoEndpoint)
	})
}
