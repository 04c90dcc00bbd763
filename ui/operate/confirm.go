package operate

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// hints holds the footer's word for agreeing to each verb that is not its own.
var hints = map[journal.Verb]string{journal.Shutdown: "shut down", journal.Snapshot: "take it", journal.DeleteSnapshot: "delete"}

// offer checks a request against the cluster, and then asks.
func offer(s *session.Session, request operating.Request) tea.Cmd {
	return kit.Work("Checking the cluster", func(ctx context.Context) tea.Cmd {
		offer, err := s.Operator().Prepare(ctx, request)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return kit.Fail(err)
		}
		return kit.Open(confirmation(offer, time.Now(), func() tea.Cmd { return launch(s, offer) }))
	})
}

func launch(s *session.Session, offer *operating.Offer) tea.Cmd {
	return kit.Work(report.ActionTitle(offer.Summary()), func(ctx context.Context) tea.Cmd {
		run, err := s.Operator().Start(ctx, offer)
		if err != nil {
			return kit.Fail(err)
		}
		screen := newProgressScreen(s, operating.Progress{Run: run, Action: offer.Action()})
		screen.undone, screen.running = offer.Undone()
		return tea.Sequence(kit.Open(screen), kit.Send(began{run}))
	})
}

func confirmation(offer *operating.Offer, now time.Time, start func() tea.Cmd) kit.Screen {
	title := report.ActionTitle(offer.Summary())
	body := func(width int) []string {
		// Findings come first, where neither a long list of guests nor a small screen can hide them.
		return append(kit.Findings(offer.Findings(), width), guestLines(offer, width)...)
	}
	question := kit.Question{Title: title, Body: body, Pinned: effect(offer, now), Ask: title + "?"}
	switch name := offer.Subjects[0].Name; {
	case offer.Err() != nil:
		return kit.NewPager("Cannot "+offer.Summary(), body)
	case len(offer.Acted()) == 0:
		return kit.NewPager("Nothing to do", body)
	case offer.Operation == journal.Rollback:
		question.Ask = "Type " + name + " to roll it back:"
		return kit.TypedConfirm(question, name, start)
	case hints[offer.Operation] != "":
		return kit.Confirm(question, hints[offer.Operation], start)
	}
	return kit.Confirm(question, string(offer.Operation), start)
}

func effect(offer *operating.Offer, now time.Time) func(width int) []string {
	return func(width int) (lines []string) {
		style, text := kit.Plain, report.ActionEffect(offer, now)
		if text == "" {
			return nil
		}
		if offer.Operation == journal.Stop || offer.Operation == journal.Rollback {
			style = kit.Danger
		}
		for _, line := range kit.Paragraphs(text)(width) {
			lines = append(lines, style.Of(line))
		}
		return lines
	}
}

func guestLines(offer *operating.Offer, width int) []string {
	lines, nameWidth := []string{""}, 0
	for _, subject := range offer.Subjects {
		nameWidth = min(max(nameWidth, kit.Width(subject.Name)), width/2)
	}
	for _, subject := range offer.Subjects {
		style := kit.Strong
		if subject.Skip != "" {
			style = kit.Dim
		}
		name := kit.Fit(style.Of(redact.Printable(subject.Name)), nameWidth)
		lines = append(lines, kit.Wrap(" "+name+"  "+redact.Printable(report.ActionGuest(subject)), width, nameWidth+2)...)
	}
	return lines
}
