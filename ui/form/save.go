package form

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// save opens the diff. It first stops at any invalid field, and asks where to change each shared value.
func (f *formScreen) save() tea.Cmd {
	if f.saveWanted = f.previewed != f.revision || f.pendingSurvey.running; f.saveWanted {
		return nil
	}
	for _, r := range f.rows {
		if problem := f.preview.problems[r.Path]; problem != nil {
			f.focusPath(r.Path)
			return kit.Notify("Nothing was saved: %s needs a valid value first.", r.Label)
		}
	}
	for _, typed := range f.draft.values {
		// The field no longer has a row, so the user cannot fix or revert it.
		if problem := f.preview.problems[typed.Field]; problem != nil {
			f.draft.revert(typed.Field)
			return tea.Batch(f.changed(), kit.Notify("The change to %s was dropped: %v", typed.Field, problem))
		}
	}
	switch {
	case f.preview.err != nil:
		return kit.Fail(f.preview.err)
	case f.preview.proposal == nil || f.preview.proposal.Empty():
		f.draft = draft{}
		return tea.Sequence(kit.Close(f), kit.Notify("Nothing has changed."))
	}
	for _, r := range f.rows {
		if _, changed := f.draft.find(r.Path); changed && r.takesText() && !f.decided[r.Path] {
			if question := f.askWhereToChange(r); question != nil {
				return kit.Open(question)
			}
		}
	}
	f.openingDiff = true
	return kit.Open(&confirmation{editor: f.editor, proposal: f.preview.proposal, form: f})
}

// askWhereToChange returns the question that comes before an expression or a shared value is overwritten, or nil.
func (f *formScreen) askWhereToChange(r row) kit.Screen {
	place, others, onlyShared := r.Source, r.SharedWith, r.OnlyShared
	if shared := f.preview.shared[r.Path]; shared != nil {
		place, others, onlyShared = shared.Place, shared.Others, true
	}
	if place == "" || (!onlyShared && r.Expression == "") {
		return nil
	}
	decide := func(shared bool) func() tea.Cmd {
		return func() tea.Cmd { return tea.Batch(f.share(r.Path, shared), f.save()) }
	}
	body := r.Label + " comes from " + place + "."
	if len(others) > 0 {
		body += "\nIt is shared with " + strings.Join(others, ", ") + "."
	}
	choices := []kit.Choice{
		{Label: "Override it here", Detail: "in place of " + r.Expression, Run: decide(false)},
		{Label: "Change it for all", Detail: cmp.Or(prefixed("also ", namesOrCount(others, 3)), "where it comes from"), Run: decide(true)},
	}
	if onlyShared {
		body += "\nThere is no place to override it."
		choices[0] = kit.Choice{Label: "Go back", Run: kit.Do(func() { f.focusPath(r.Path) })}
	}
	return kit.Menu(kit.Question{Title: f.title, Body: kit.Paragraphs(body), Ask: "Where should " + r.Label + " change?"}, choices)
}

func (f *formScreen) share(path string, shared bool) tea.Cmd {
	assignment, _ := f.draft.find(path)
	assignment.Shared, f.decided[path] = shared, true
	f.draft.put(assignment)
	return f.changed()
}

// prefixed returns "" for no text.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
