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

// hints has the footer's confirm hint for each verb whose own name does not fit.
var hints = map[journal.Verb]string{journal.Shutdown: "shut down", journal.Snapshot: "take it", journal.DeleteSnapshot: "delete"}

// offer checks a request against the cluster, and then asks for confirmation.
func offer(s *session.Session, request operating.Request) tea.Cmd {
	prepare := func(ctx context.Context) (*operating.Offer, error) { return s.Operator().Prepare(ctx, request) }
	return kit.Load("Checking the cluster", prepare, func(offer *operating.Offer) tea.Cmd {
		return kit.Open(confirmation(offer, time.Now(), func() tea.Cmd { return launch(s, offer) }))
	})
}

func launch(s *session.Session, offer *operating.Offer) tea.Cmd {
	return kit.Work(report.Capitalize(offer.Summary()), func(ctx context.Context) tea.Cmd {
		run, err := s.Operator().Start(ctx, offer)
		if err != nil {
			return kit.Fail(err)
		}
		screen := newProgressScreen(s, operating.Progress{Run: run, Action: offer.Action()})
		screen.reverted, screen.running = offer.Undone()
		screen.editable = offer.Editable()
		return tea.Sequence(kit.Open(screen), kit.Send(actionStarted{run}))
	})
}

func confirmation(offer *operating.Offer, now time.Time, start func() tea.Cmd) kit.Screen {
	title := report.Capitalize(offer.Summary())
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
	return func(width int) []string {
		style, text := kit.Plain, report.ActionEffect(offer, now)
		if text == "" {
			return nil
		}
		if offer.Operation == journal.Stop || offer.Operation == journal.Rollback {
			style = kit.Danger
		}
		return style.Lines(kit.Paragraphs(text)(width))
	}
}

func guestLines(offer *operating.Offer, width int) []string {
	lines, nameWidth := []string{""}, 0
	for _, subject := range offer.Subjects {
		nameWidth = min(max(nameWidth, kit.Width(subject.Name)), width/3)
	}
	for _, subject := range offer.Subjects {
		style := kit.Strong
		if subject.Skip != "" {
			style = kit.Dim
		}
		name := style.Of(padName(subject.Name, nameWidth))
		lines = append(lines, kit.Labelled(" "+name+"  ", redact.Printable(report.ActionGuest(subject)), width)...)
	}
	return lines
}

// padName never cuts a name, because two guests may differ only at its end.
func padName(name string, width int) string {
	name = redact.Printable(name)
	return kit.Fit(name, max(width, kit.Width(name)))
}
