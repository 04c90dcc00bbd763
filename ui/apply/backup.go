package apply

import (
	"cmp"
	"context"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/backingup"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// BackupKey backs guests up now, after a confirmation.
func BackupKey(s *session.Session, guests []model.LiveGuest) kit.Binding {
	return kit.Key("b", "", "Back up this guest now, or the marked ones", func() tea.Cmd { return offerBackup(s, guests) }).
		Unless(len(guests) == 0, "Only a guest that the cluster lists can be backed up.").Writing()
}

func offerBackup(s *session.Session, live []model.LiveGuest) tea.Cmd {
	guests := make([]backingup.Guest, len(live))
	for i, guest := range live {
		guests[i] = backingup.Guest{Name: cmp.Or(guest.Name, strconv.Itoa(guest.VMID)), VMID: guest.VMID}
	}
	read := func(ctx context.Context) (*model.Survey, error) { return s.Backer().Survey(ctx, guests) }
	return kit.LoadOr(failIn(s), "Looking for a storage", read, func(survey *model.Survey) tea.Cmd {
		plans := backingup.Choices(survey, guests, s.Force)
		if len(plans[0].Backups) == 0 {
			return kit.Open(kit.NewPager("Not backed up", func(width int) []string { return kit.Findings(plans[0].Findings, width) }))
		}
		return kit.Open(newBackupPrompt(plans, func(plan backingup.Plan) tea.Cmd { return launchBackup(s, plan) }))
	})
}

func launchBackup(s *session.Session, plan backingup.Plan) tea.Cmd {
	return kit.Work("Starting the backup", func(ctx context.Context) tea.Cmd {
		run, err := s.Backer().Start(ctx, plan)
		if err != nil {
			return fail(s, err)
		}
		return kit.Send(applyFound{apply: run, show: true})
	})
}

// backupPrompt adds the choice of a storage to the kit's prompt.
type backupPrompt struct {
	kit.Screen
	choice backupOption
}

func newBackupPrompt(plans []backingup.Plan, start func(backingup.Plan) tea.Cmd) *backupPrompt {
	p := &backupPrompt{choice: backupOption{plans: plans}}
	question := kit.Question{Title: "Back up " + plans[0].Guests(), Body: p.body, Ask: "Back up now?", Owner: p}
	p.Screen = kit.Confirm(question, "back up", func() tea.Cmd { return start(p.choice.plan()) })
	return p
}

func (p *backupPrompt) Keys() []kit.Binding {
	return append(p.Screen.Keys(), p.choice.storageKey())
}

func (p *backupPrompt) body(width int) []string {
	plan := p.choice.plan()
	lines := kit.Findings(plan.Findings, width)
	lines = append(lines, "")
	for _, backup := range plan.Backups {
		lines = append(lines, kit.Wrap(" "+redact.Printable(backingup.Plan{Backups: []model.GuestBackup{backup}}.Summary()), width, 2)...)
	}
	return append(lines, kit.Paragraphs("\nNo other backup is pruned. This one is kept until you delete it.")(width)...)
}
