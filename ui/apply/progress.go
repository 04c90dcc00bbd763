package apply

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/playbook"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

const spinEvery = 200 * time.Millisecond

// progressScreen shows one apply, running or past.
type progressScreen struct {
	session  *session.Session
	watch    *Watch
	progress applying.Progress
	scroller kit.Scroller
	now      func() time.Time
	// cancelled is set on the key press, before Terraform reports that it is stopping.
	cancelled    bool
	hasPlaybooks bool
}

type spinnerTick struct{ screen *progressScreen }

func newProgressScreen(watch *Watch, progress applying.Progress) *progressScreen {
	return &progressScreen{session: watch.session, watch: watch, progress: progress, now: time.Now}
}

func (p *progressScreen) Update(msg tea.Msg) tea.Cmd {
	if latest := &p.watch.latest; latest.Apply.ID == p.progress.Apply.ID {
		p.progress = *latest
	}
	switch msg := msg.(type) {
	case kit.Shown:
		return tea.Batch(p.spin(), playbook.Look(p.session))
	case playbook.Found:
		p.hasPlaybooks = true
	case spinnerTick:
		if msg.screen == p {
			return p.spin()
		}
	}
	p.scroller.Mouse(msg)
	return nil
}

func (p *progressScreen) spin() tea.Cmd {
	if p.progress.Settled {
		return nil
	}
	return tea.Tick(spinEvery, func(time.Time) tea.Msg { return spinnerTick{p} })
}

func (p *progressScreen) running() bool { return p.progress.Result == journal.Running }

func (p *progressScreen) cancelling() bool { return p.cancelled || p.progress.Cancelling }

func (p *progressScreen) Keys() []kit.Binding {
	keys := append(p.scroller.Keys(), p.rollKeys()...)
	switch {
	case !p.running():
		keys = append(keys, p.finishedKeys()...)
	case p.session.ReadOnly:
	case p.cancelling() && p.progress.OnlyBackups():
		keys = append(keys, kit.Key("ctrl+c c", "", "Does nothing: it is already cancelled", nil).
			Unless(true, "Already cancelled. The backups are being stopped."))
	case p.cancelling():
		keys = append(keys,
			kit.Key("ctrl+c c", "", "Does nothing: Terraform is interrupted only once", nil).
				Unless(true, "Already cancelled. Terraform is finishing what is running, so that the state is saved."),
			kit.Key("K", "force stop", "Kill Terraform, which may leave guests out of the state", p.askToForceStop),
		)
	default:
		keys = append(keys,
			kit.Key("c", "cancel", "Cancel after a confirmation. Running operations finish.", p.askToCancel),
			kit.Key("ctrl+c", "", "Cancel without asking", p.cancel),
		)
	}
	return append(keys,
		kit.Key("o", "log", "Show the log of Terraform and of the backups", p.showLog),
		kit.Key("r", "review", "Show the review that was approved", p.showReview).
			Unless(p.progress.Review == nil, "The review has not been read yet.").
			Unless(p.progress.Apply.BackupOnly(), "A backup has no review.").
			Unless(p.progress.Restore != nil && p.progress.Restore.Plan == nil, "The restore has not planned yet."),
	)
}

func (p *progressScreen) finishedKeys() []kit.Binding {
	keys := []kit.Binding{
		kit.Key("enter", "fleet", "Go to the first new guest in the fleet", p.goToFleet),
		kit.Key("p", "plan", "Plan again", p.planAgain(event.Plan{})),
	}
	if p.progress.Restore != nil && p.progress.Restore.Plan == nil || p.progress.Review != nil && len(p.progress.Review.Losses()) > 0 {
		keys = append(keys, RestoreFromKey(p.session, p.progress.Apply))
	}
	if p.hasPlaybooks && p.progress.Result == journal.Applied {
		keys = append(keys, playbook.Key(p.session, "configure"))
	}
	if lock := p.progress.HeldLock(); lock != nil {
		unlock := func() tea.Cmd { return kit.Open(unlockPrompt(p.session, *lock)) }
		keys = append(keys, kit.Key("U", "unlock", "Remove the state lock", unlock).Writing())
	}
	if slices.ContainsFunc(p.progress.Findings, func(f model.Finding) bool { return f.Code == applying.UnsavedStateCode }) {
		push := func() tea.Cmd { return kit.Open(pushPrompt(p.session)) }
		keys = append(keys, kit.Key("P", "push state", "Push the unsaved state to the backend", push).Writing())
	}
	return keys
}

func (p *progressScreen) showReview() tea.Cmd {
	return kit.Open(kit.TextPager("Review of apply "+p.progress.Apply.ID, report.Text(p.progress.Review)))
}

func (p *progressScreen) planAgain(request event.Plan) func() tea.Cmd {
	return func() tea.Cmd { return tea.Sequence(kit.Close(p), kit.ShowTab(kit.PlanTab), kit.Send(request)) }
}

func (p *progressScreen) goToFleet() tea.Cmd {
	steps := []tea.Cmd{kit.Close(p), kit.ShowTab(kit.FleetTab)}
	if at := slices.IndexFunc(p.progress.Steps, func(s applying.Step) bool { return s.Guest && s.Impact == impact.Create }); at >= 0 {
		steps = append(steps, kit.Send(event.SelectGuest{Address: p.progress.Steps[at].Address}))
	}
	return tea.Sequence(steps...)
}

func (p *progressScreen) askToCancel() tea.Cmd {
	confirm := func(title, text, ask, hint string) tea.Cmd {
		return kit.Open(kit.Confirm(kit.Question{Title: title, Body: kit.Paragraphs("\n" + text), Ask: ask}, hint, p.cancel))
	}
	if p.progress.Restore != nil {
		text := "No more steps start. A restore task that is running in Proxmox is not stopped. Run the restore again to finish it."
		return confirm("Cancel the restore", text, "Cancel?", "cancel it")
	}
	if p.progress.OnlyBackups() {
		text := "The running backups are stopped, and nothing else starts. Finished backups are kept."
		return confirm("Cancel the backups", text, "Cancel?", "cancel them")
	}
	text := "Terraform starts nothing new, finishes what is running, however long that takes, and saves the state. " +
		"Finished changes are not rolled back.\n"
	for _, step := range p.progress.HalfReplaced() {
		text += "\n" + step.Label() + " would stay destroyed until the next apply replaces it."
	}
	return confirm("Cancel the apply", text, "Cancel the apply?", "interrupt")
}

func (p *progressScreen) cancel() tea.Cmd {
	p.cancelled = true
	return p.request(p.session.Recovery().Cancel)
}

func (p *progressScreen) askToForceStop() tea.Cmd {
	text := "\n" + applying.ForceStopRisk + "\n"
	for _, step := range p.progress.In(applying.Running) {
		text += "\nStill running: " + step.Label()
	}
	ask := "Type " + applying.ForceStopWord + " to kill it:"
	question := kit.Question{Title: "Stop Terraform by force", Body: kit.Paragraphs(text), Ask: ask}
	forceStop := func() tea.Cmd { return p.request(p.session.Recovery().ForceStop) }
	return kit.Open(kit.TypedConfirm(question, applying.ForceStopWord, forceStop))
}

func (p *progressScreen) request(send func(journal.Apply) error) tea.Cmd {
	apply := p.progress.Apply
	return func() tea.Msg {
		if err := send(apply); err != nil {
			return kit.FailureMsg{Err: err}
		}
		return nil
	}
}

func (p *progressScreen) showLog() tea.Cmd {
	apply := p.progress.Apply
	return func() tea.Msg {
		log, err := applying.Log(apply)
		if err != nil {
			return kit.FailureMsg{Err: err}
		}
		return kit.OpenMsg{Screen: kit.TextPager("Log of apply "+apply.ID, log)}
	}
}
