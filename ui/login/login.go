// Package login prompts for a token or password that cannot be read from the root.
package login

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Key returns the key that opens the prompt. The footer shows it while the cluster cannot be read without a login.
func Key(s *session.Session, fleet event.Fleet) kit.Binding {
	hint := ""
	if errors.Is(fleet.Live.Err, model.ErrNoCredentials) || errors.Is(fleet.Live.Err, model.ErrUnauthorized) {
		hint = "log in"
	}
	return kit.Key("L", hint, "Log in to the cluster with a token or a password, for this session only", func() tea.Cmd { return open(s) }).
		Unless(s.Offline, session.OfflineReason).
		Unless(errors.Is(fleet.Live.Err, model.ErrNoEndpoint), "The cluster's address is not known: start pvefleet with --endpoint.")
}

// Offer opens the prompt automatically, once, if the root has a secret that cannot be read.
type Offer struct{ made bool }

// For returns the command that opens the prompt, or nil if none is needed.
func (o *Offer) For(s *session.Session, fleet event.Fleet) tea.Cmd {
	if s.AllRoots {
		return nil // A prompt for each root would block the roots that work.
	}
	if o.made || fleet.Root == nil || !errors.Is(fleet.Live.Err, model.ErrNoCredentials) || fleet.Root.Connection().Unreadable == "" {
		return nil
	}
	o.made = true
	return open(s)
}

func open(s *session.Session) tea.Cmd {
	return func() tea.Msg { return kit.OpenMsg{Screen: prompt(s, s.Connection().Username)} }
}

func prompt(s *session.Session, user string) kit.Screen {
	question := kit.Question{
		Title: "Log in to the cluster",
		Body:  kit.Paragraphs("\n" + s.LoginNotice() + "\n\nEditing works without it: press esc, and L when you want to log in."),
		Ask:   watching.SecretQuestion(user),
	}
	screen := kit.NewPrompt(question, "", func(answer string) tea.Cmd {
		if kind, _ := watching.ClassifySecret(user, answer); kind == watching.UserName {
			return kit.Open(prompt(s, answer))
		}
		s.LogIn(user, answer)
		return kit.Send(event.StateChanged{})
	})
	screen.Check = func(answer string) string {
		_, problem := watching.ClassifySecret(user, answer)
		return problem
	}
	return screen.Masked()
}
