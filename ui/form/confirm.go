package form

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// confirmation shows a proposal's consequences and its diff, and saves it.
type confirmation struct {
	editor   editing.Editor
	proposal *editing.Proposal
	// form is the form that created the proposal, if any. It stays open unless the save succeeds.
	form *formScreen

	scroller kit.Scroller
	width    int
	lines    []string
	saving   bool
	// applying is set while a running apply may be disturbed, and warnings then say how.
	applying bool
	warnings []model.Finding
}

type disturbs struct {
	owner    *confirmation
	warnings []model.Finding
}

type saved struct {
	owner *confirmation
	err   error
}

// saveConflict tells a form that its save failed because a file had changed.
type saveConflict struct{ owner *formScreen }

func (c *confirmation) Update(msg tea.Msg) tea.Cmd {
	c.scroller.Mouse(msg)
	if _, opened := msg.(kit.Shown); opened && c.form != nil {
		c.form.openingDiff = false
	}
	if run, ok := msg.(event.Applying); ok {
		c.applying = run.Running
		editor := c.editor
		return func() tea.Msg { return disturbs{c, editor.Disturbs()} }
	}
	if answer, ok := msg.(disturbs); ok && answer.owner == c {
		c.applying, c.warnings = len(answer.warnings) > 0, answer.warnings
	}
	result, ok := msg.(saved)
	if !ok || result.owner != c {
		return nil
	}
	steps := []tea.Cmd{kit.Close(c)}
	switch {
	case result.err == nil:
		if c.form != nil {
			c.form.draft = draft{}
			steps = append(steps, kit.Close(c.form))
		}
		steps = append(steps, kit.Notify("Saved %s: %s", strings.Join(c.proposal.Files, ", "), c.proposal.Summary))
	case errors.Is(result.err, edit.ErrChanged) && c.form != nil:
		steps = append(steps, kit.Send(saveConflict{c.form}))
	default:
		steps = append(steps, kit.Fail(result.err))
	}
	return tea.Sequence(append(steps, kit.Send(event.FilesChanged{}))...)
}

func (c *confirmation) View(width, height int) string {
	if width != c.width {
		c.width, c.lines = width, changeLines(c.proposal.Changes, width)
		if len(c.lines) == 0 {
			c.lines = []string{kit.Dim.Of(" This changes no guest.")}
		}
		findings := allFindings(c.proposal)
		c.lines = slices.Concat(c.lines, findingLines(findings, width, len(findings)), []string{""}, kit.Diff(c.proposal.Diff, width))
	}
	verdict := kit.Dim.Of("nothing is applied yet ")
	if c.blocked() {
		verdict = kit.Danger.Of("✗ blocked ")
	}
	// The border needs some of the line.
	title := kit.Fit(kit.Title("Save? "+c.proposal.Summary), max(width-kit.Width(verdict)-6, 8))
	above := append([]string{kit.Spread(title, verdict, width)}, kit.Findings(c.warnings, width)...)
	return strings.Join(above, "\n") + "\n" + c.scroller.View(c.lines, height-len(above))
}

func (c *confirmation) blocked() bool { return c.proposal.Blocked() && !c.editor.Force }

func (c *confirmation) Keys() []kit.Binding {
	keys := "y enter"
	// A double enter must not save an edit that loses data or stops a roll.
	if c.applying || slices.ContainsFunc(c.proposal.Changes, review.Change.LosesData) {
		keys = "y"
	}
	bindings := []kit.Binding{
		kit.Key(keys, "save", "Write the files", c.save).Writing().Unless(c.blocked(), "A blocker stops this edit. F saves it anyway."),
		kit.Key("esc n", "back", "Go back without saving", func() tea.Cmd { return kit.Close(c) }).
			Unless(c.saving, "The files are being written."),
	}
	if c.blocked() {
		bindings = append(bindings, kit.Key("F", "save anyway", "Override the blockers and write the files", func() tea.Cmd {
			c.editor.Force = true
			return c.save()
		}).Writing())
	}
	return append(bindings, c.scroller.Keys()...)
}

func (c *confirmation) save() tea.Cmd {
	if c.saving {
		return nil
	}
	c.saving = true
	editor := c.editor
	return func() tea.Msg { return saved{c, editor.Save(c.proposal)} }
}
