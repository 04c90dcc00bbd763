package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/event"
	"pvefleet/ui/form"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// progressScreen shows one action, running or past.
type progressScreen struct {
	kit.Lifetime
	session  *session.Session
	fleet    event.Fleet
	progress operating.Progress
	findings []model.Finding
	scroller kit.Scroller
	// reverted has the addresses of the guests whose power state the next apply would revert. running is their new state.
	reverted []string
	// editable has those of them that an edit of the files can fix.
	editable  []string
	running   bool
	following bool
}

type progressed struct {
	screen   *progressScreen
	progress operating.Progress
	findings []model.Finding
	err      error
}

// Open shows an action from the history.
func Open(s *session.Session, run journal.Apply) tea.Cmd {
	return kit.Open(newProgressScreen(s, operating.Progress{Run: run}))
}

func newProgressScreen(s *session.Session, progress operating.Progress) *progressScreen {
	return &progressScreen{session: s, progress: progress}
}

func (p *progressScreen) Update(msg tea.Msg) tea.Cmd {
	p.scroller.Mouse(msg)
	switch msg := msg.(type) {
	case kit.Shown:
		if !p.following {
			p.following = true
			return p.next()
		}
	case event.Fleet:
		p.fleet = msg
	case progressed:
		switch {
		case msg.screen != p:
		case msg.err != nil:
			return tea.Sequence(kit.Close(p), kit.Fail(msg.err))
		default:
			if p.progress, p.findings = msg.progress, msg.findings; p.progress.Result == journal.Running {
				return p.next()
			}
		}
	}
	return nil
}

func (p *progressScreen) next() tea.Cmd {
	ctx, last := p.Context(), p.progress
	return func() tea.Msg {
		progress, err := last.Next(ctx)
		if ctx.Err() != nil {
			return nil
		}
		return progressed{p, progress, progress.Findings(p.session.Diagnose), err}
	}
}

// stillReverted leaves out the guests whose files have been edited to match.
func (p *progressScreen) stillReverted() (addresses []string) {
	if p.progress.Result == journal.Failed {
		return nil
	}
	for _, member := range p.fleet.Members {
		if declared := member.Declared; declared != nil && declared.Started != p.running && slices.Contains(p.reverted, declared.Address) {
			addresses = append(addresses, declared.Address)
		}
	}
	return addresses
}

func (p *progressScreen) stillEditable() []string {
	return slices.DeleteFunc(p.stillReverted(), func(address string) bool { return !slices.Contains(p.editable, address) })
}

func (p *progressScreen) revertWarning() string {
	switch reverted, editable := len(p.stillReverted()), len(p.stillEditable()); {
	case reverted == 0:
		return ""
	case editable == 0:
		return "The next apply undoes this, unless you edit the files by hand."
	case editable < reverted:
		return fmt.Sprintf("The next apply undoes this. Press e to edit the files for %d of the %d guests. Edit the rest by hand.",
			editable, reverted)
	}
	return "The next apply undoes this. Press e to edit the files to match."
}

func (p *progressScreen) Keys() []kit.Binding {
	editable, running := p.stillEditable(), p.running
	return append([]kit.Binding{
		kit.Key("e", "edit the files to match", "Edit the files, so that the next apply does not undo this", func() tea.Cmd {
			return form.Propose(p.session, p.fleet, func(editor editing.Editor) (*editing.Proposal, error) {
				return operating.KeepPower(editor, editable, running)
			})
		}).Unless(len(editable) == 0, cmp.Or(p.revertWarning(), "The next apply does not undo this.")).Writing(),
		kit.Key("o", "log", "Show the log of its tasks", p.showLog),
		kit.Key("esc", "back", "Go back. The action continues.", func() tea.Cmd { return kit.Close(p) }),
	}, p.scroller.Keys()...)
}

func (p *progressScreen) showLog() tea.Cmd {
	run := p.progress.Run
	return kit.LoadText("Reading the log", "Log: "+run.Summary, func(context.Context) (string, error) { return applying.Log(run) })
}

var stateMarks = map[journal.TargetState]kit.Cell{
	journal.TargetQueued:    {Text: " "},
	journal.TargetWorking:   {Text: "›", Style: kit.Accent},
	journal.TargetBooting:   {Text: "›", Style: kit.Accent},
	journal.TargetDone:      {Text: "✓", Style: kit.Good},
	journal.TargetNoAddress: {Text: "!", Style: kit.Caution},
	journal.TargetSkipped:   {Text: "·", Style: kit.Dim},
	journal.TargetFailed:    {Text: "✗", Style: kit.Danger},
}

// ResultCell returns the sign, word and style of an action's result.
func ResultCell(result journal.Result) kit.Cell {
	switch result {
	case journal.Applied:
		return kit.Cell{Text: "✓ Done", Style: kit.Good}
	case journal.Running, "":
		return kit.Cell{Text: "Running", Style: kit.Accent}
	}
	return kit.Cell{Text: "✗ " + report.Capitalize(string(result)), Style: kit.Danger}
}

func (p *progressScreen) View(width, height int) string {
	progress := p.progress
	result, aside := ResultCell(progress.Result), ""
	if progress.Result != journal.Running && progress.Result != "" {
		aside = " after " + model.ShortDuration(progress.Ended.Sub(progress.Run.Started))
	}
	lines := []string{kit.Dim.Of(" " + redact.Printable(applying.Provenance(progress.Run))), ""}
	nameWidth := min(kit.Widest(progress.Targets, func(target journal.Target) string { return target.Name }), width/3)
	for _, target := range progress.Targets {
		mark := stateMarks[target.State]
		label := " " + mark.Style.Of(mark.Text) + " " + padName(target.Name, nameWidth) + "  "
		lines = append(lines, kit.Labelled(label, redact.Printable(report.ActionTrail(target)), width)...)
	}
	lines = append(append(lines, ""), kit.Findings(p.findings, width)...)
	if warning := p.revertWarning(); warning != "" {
		lines = append(lines, kit.Message(model.Warning, warning, width)...)
	}
	if progress.Result == journal.Running {
		lines = append(lines, kit.Dim.Of(" It is safe to go back or quit: the action continues."))
	}
	title := kit.Spread(kit.Title(report.Capitalize(progress.Run.Summary)), result.Style.Of(result.Text)+aside+" ", width)
	return strings.Join([]string{title, p.scroller.View(lines, height-1)}, "\n")
}
