package apply

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/tfrunner"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Recover opens the screen that resolves an error: a held lock, an unsaved state,
// a missing Terraform, or a running apply. For any other error it returns nil.
func Recover(s *session.Session, err error) tea.Cmd {
	switch lock := applying.HeldLock(err); {
	case errors.Is(err, tfrunner.ErrNotFound):
		return kit.Open(fetchPrompt(tfrunner.DownloadFor(err)))
	case errors.Is(err, journal.ErrApplyRunning):
		return findRunningApply(s, true)
	case s.ReadOnly:
		return nil
	case lock != nil:
		return kit.Open(unlockPrompt(s, *lock))
	case errors.Is(err, applying.ErrUnsavedState):
		return kit.Open(pushPrompt(s))
	}
	return nil
}

func fail(s *session.Session, err error) tea.Cmd {
	if way := Recover(s, err); way != nil {
		return way
	}
	return kit.Fail(err)
}

func failIn(s *session.Session) func(error) tea.Cmd {
	return func(err error) tea.Cmd { return fail(s, err) }
}

func failOrReplan(s *session.Session, planned *applying.Planned, err error) tea.Cmd {
	if !errors.Is(err, applying.ErrStale) {
		return fail(s, err)
	}
	reason := s.Redactor.Own(err.Error())
	question := kit.Question{Title: "This plan is out of date", Body: kit.Paragraphs("\n" + reason), Ask: "Plan again?"}
	return kit.Open(kit.Confirm(question, "plan", func() tea.Cmd {
		return kit.Send(event.Plan{Replace: planned.Options.Replace, Destroy: planned.Options.Destroy})
	}))
}

// runRecovery runs a recovery step, and reports its result.
func runRecovery(title string, step func(context.Context) (string, error)) tea.Cmd {
	return kit.Work(title, func(ctx context.Context) tea.Cmd {
		done, err := step(ctx)
		if err != nil {
			return kit.Fail(err)
		}
		return tea.Batch(kit.Send(event.StateChanged{}), kit.Notify("%s Press p to plan again.", done))
	})
}

func fetchPrompt(download tfrunner.Download) kit.Screen {
	question := kit.Question{
		Title: "Terraform is needed",
		Body: kit.Paragraphs("\nPlans and applies need Terraform or OpenTofu. Editing and the live views work without it. " +
			"The download's signature is checked, and nothing is installed outside your cache."),
		Ask: download.Offer(),
	}
	return kit.Confirm(question, "fetch", func() tea.Cmd {
		return runRecovery("Fetching "+download.Name(), func(ctx context.Context) (string, error) {
			_, err := download.Fetch(ctx)
			return "Terraform is ready.", err
		})
	})
}

func unlockPrompt(s *session.Session, lock model.StateLock) kit.Screen {
	question := kit.Question{
		Title: "The state is locked",
		Body:  kit.Paragraphs("\n" + applying.DescribeLock(lock) + ".\nLock id: " + lock.ID + "\n\n" + applying.UnlockRisk),
		Ask:   "To wait, press esc. To remove the lock, type " + applying.UnlockWord + ":",
	}
	return kit.TypedConfirm(question, applying.UnlockWord, func() tea.Cmd {
		return runRecovery("Removing the lock", func(ctx context.Context) (string, error) {
			return "The state is unlocked.", s.Recovery().Unlock(ctx, lock.ID)
		})
	})
}

func pushPrompt(s *session.Session) kit.Screen {
	question := kit.Question{
		Title: "A state is waiting to be saved",
		Body:  kit.Paragraphs("\n" + applying.PushAdvice),
		Ask:   "Push that state to the backend?",
	}
	return kit.Confirm(question, "push", func() tea.Cmd {
		return runRecovery("Pushing the state", func(ctx context.Context) (string, error) {
			_, err := s.Recovery().PushUnsavedState(context.WithoutCancel(ctx))
			return "The state is pushed.", err
		})
	})
}
