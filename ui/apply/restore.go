package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/restoring"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// RestoreKeys returns the keys that restore the selected guest or a deleted one.
func RestoreKeys(s *session.Session, fleet event.Fleet, member model.Member) []kit.Binding {
	const noRoot = "There is no Terraform root to restore into."
	restore := func() tea.Cmd { return offerRestore(s, restoring.Request{Guest: member.Address()}) }
	return []kit.Binding{
		kit.Key("T", "", "Restore this guest from a backup", restore).
			Titled("Restore from a backup…").
			Unless(fleet.Root == nil, noRoot).Unless(member.Address() == "", "Only a guest of this root can be restored.").Writing(),
		kit.Key("ctrl+g", "", "Restore a guest that is gone", func() tea.Cmd { return chooseDeletedGuest(s) }).
			Titled("Restore a guest that is gone…").Unless(fleet.Root == nil, noRoot).Writing(),
	}
}

// RestoreFromKey restores a guest as it was before an apply, or finishes a restore.
func RestoreFromKey(s *session.Session, apply journal.Apply) kit.Binding {
	return kit.Key("T", "restore", "Restore a guest that lost its data in this apply", func() tea.Cmd {
		return func() tea.Msg { return chooseGuestWithDataLoss(s, apply)() }
	}).Writing()
}

func chooseGuestWithDataLoss(s *session.Session, apply journal.Apply) tea.Cmd {
	if record, _ := apply.Restore(); record != nil && record.Plan == nil {
		return offerRestore(s, restoring.Request{Guest: record.Name, From: record.VolID})
	}
	names, err := restoring.Harmed(apply)
	var choices []kit.Choice
	for _, name := range names {
		request := restoring.Request{Guest: name, Apply: apply.ID}
		choices = append(choices, kit.Choice{Label: name, Run: func() tea.Cmd { return offerRestore(s, request) }})
	}
	switch {
	case err != nil:
		return kit.Fail(err)
	case len(choices) == 0:
		return kit.Notify("No guest lost its data in this apply.")
	case len(choices) == 1:
		return choices[0].Run()
	}
	return kit.Open(kit.Menu(kit.Question{Title: "Restore from before apply " + apply.ID, Ask: "Which guest?"}, choices))
}

func chooseDeletedGuest(s *session.Session) tea.Cmd {
	read := func(ctx context.Context) ([]restoring.Gone, error) { return s.Restorer().Gone(ctx) }
	return kit.LoadOr(failIn(s), "Reading the backups", read, func(gone []restoring.Gone) tea.Cmd {
		if len(gone) == 0 {
			return kit.Notify("Every guest that has a backup is on the cluster.")
		}
		choices := make([]kit.Choice, len(gone))
		for i, guest := range gone {
			request := restoring.Request{Guest: cmp.Or(guest.Name, strconv.Itoa(guest.Newest.VMID)), From: guest.Newest.VolID}
			choices[i] = kit.Choice{
				Label:  fmt.Sprintf("%s (%d)", cmp.Or(guest.Name, "no name"), guest.Newest.VMID),
				Detail: report.BackupTaken(guest.Newest, time.Now()),
				Run:    func() tea.Cmd { return offerRestore(s, request) },
			}
		}
		return kit.Open(kit.Menu(kit.Question{Title: "Guests that are gone, with their newest backups", Ask: "Restore which one?"}, choices))
	})
}

func offerRestore(s *session.Session, request restoring.Request) tea.Cmd {
	read := func(ctx context.Context) (*restoring.Offer, error) { return s.Restorer().Prepare(ctx, request) }
	return kit.LoadOr(failIn(s), "Preparing the restore", read, func(offer *restoring.Offer) tea.Cmd {
		prompt := &restorePrompt{session: s, request: request, offer: offer}
		prompt.choose(offer.Suggested())
		return kit.Open(prompt)
	})
}

// restorePrompt shows the steps of a restore, and asks for confirmation.
type restorePrompt struct {
	kit.Screen
	session *session.Session
	request restoring.Request
	offer   *restoring.Offer
	way     *restoring.Way
	// backup is nil when no guest is lost.
	backup *backupOption
}

func (p *restorePrompt) choose(way *restoring.Way) {
	p.way, p.backup = way, nil
	if plans := way.BackupChoices(); len(plans[0].Backups)+len(plans[0].Findings) > 0 {
		p.backup = &backupOption{plans: plans}
	}
	name := p.offer.Name
	question := kit.Question{Title: "Restore " + name, Body: p.body, Pinned: p.options, Ask: "Restore " + name + "?", Owner: p}
	switch {
	case way.Blocked():
		p.Screen = kit.NewPager(name+" cannot be restored, and nothing was changed", p.body)
	case len(way.Losses) > 0:
		p.Screen = kit.TypedConfirm(question, name, p.start)
	default:
		p.Screen = kit.Confirm(question, "restore", p.start)
	}
}

func (p *restorePrompt) backupFirst() backingup.Plan {
	if p.backup == nil || p.backup.off || p.backup.plan().Err() != nil {
		return backingup.Plan{}
	}
	return p.backup.plan()
}

func (p *restorePrompt) start() tea.Cmd {
	s, way, first := p.session, p.way, p.backupFirst()
	return kit.Work("Starting the restore", func(ctx context.Context) tea.Cmd {
		run, err := way.Start(ctx, first)
		if err != nil {
			return tea.Sequence(kit.Send(event.FilesChanged{}), fail(s, err))
		}
		return tea.Sequence(kit.Send(event.FilesChanged{}), kit.Send(applyFound{apply: run, show: true}))
	})
}

func (p *restorePrompt) Typing() bool { return kit.IsTyping(p.Screen) }

func (p *restorePrompt) View(width, height int) string {
	if prompt, typed := p.Screen.(*kit.Prompt); typed {
		prompt.Ask = report.RestoreLoss(p.offer.Name, p.backupFirst()) + " Type its name:"
	}
	return p.Screen.View(width, height)
}

// otherWay returns nil unless the restore works both with the edit kept and with it undone.
func (p *restorePrompt) otherWay() *restoring.Way {
	switch {
	case p.offer.Reverting == nil || p.offer.Reverting.Blocked() || p.offer.Keeping.Blocked():
		return nil
	case p.way == p.offer.Keeping:
		return p.offer.Reverting
	}
	return p.offer.Keeping
}

func (p *restorePrompt) Keys() []kit.Binding {
	keys := p.Screen.Keys()
	if p.backup != nil && !p.way.Blocked() {
		keys = append(keys, p.backup.keys()...)
	}
	return append(keys,
		kit.Key("ctrl+e", "edit", "Keep or undo the edit that caused the data loss", kit.Do(func() { p.choose(p.otherWay()) })).
			Unless(p.otherWay() == nil, "There is only one way to restore it."),
		kit.Key("ctrl+o", "other backup", "Restore from another backup", p.chooseBackup).
			Unless(len(p.offer.Backups) < 2, "It has no other backup."),
	)
}

func (p *restorePrompt) chooseBackup() tea.Cmd {
	choices := make([]kit.Choice, len(p.offer.Backups))
	for i, backup := range p.offer.Backups {
		request := restoring.Request{Guest: p.request.Guest, From: backup.VolID}
		choices[i] = kit.Choice{
			Label:  fmt.Sprintf("%s %s on %s", backup.Created.Local().Format(time.DateTime), backup.GuestName(), backup.Storage),
			Detail: backup.Size.String() + " " + backup.Note(),
			Run:    func() tea.Cmd { return tea.Sequence(kit.Close(p), offerRestore(p.session, request)) },
		}
	}
	return kit.Open(kit.Menu(kit.Question{Title: "Backups of " + p.offer.Name, Ask: "Restore from which one?"}, choices))
}

func (p *restorePrompt) options(width int) (lines []string) {
	if p.otherWay() != nil {
		lines = checkbox(p.way == p.offer.Reverting, "Undo the edit", "that caused the loss", width)
	}
	if p.backup != nil {
		lines = append(lines, p.backup.lines(width)...)
	}
	return lines
}

func (p *restorePrompt) body(width int) []string {
	backup := p.offer.Backup
	lines := kit.Paragraphs("From the backup on " + backup.Storage + " of " + report.BackupTaken(backup, time.Now()))(width)
	if !p.offer.Continues.IsZero() {
		lines = append(lines, kit.Paragraphs(report.Continues(p.offer.Continues))(width)...)
	}
	findings := kit.Findings(p.way.Findings, width)
	if lines = append(lines, ""); p.way.Blocked() {
		return append(lines, findings...)
	}
	for _, step := range report.RestoreSteps(p.way.Steps(p.backupFirst())) {
		lines = append(lines, kit.Wrap(redact.Printable(step), width, len(" 1. Shut down "))...)
	}
	if len(findings) > 0 {
		lines = slices.Concat(lines, []string{""}, findings)
	}
	for line := range strings.Lines("\n" + p.way.Diff()) {
		style := map[byte]kit.Style{'+': kit.Good, '-': kit.Danger}[line[0]]
		lines = append(lines, style.Of(kit.Fit(" "+redact.Printable(strings.TrimRight(line, "\r\n")), width)))
	}
	return lines
}
