package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/watching"
)

// directory opens the cluster. On a terminal it first asks for a secret that cannot be read.
func (a *app) directory(ctx context.Context) (*watching.Directory, error) {
	directory, err := a.session.Directory()
	if !errors.Is(err, model.ErrNoCredentials) || !a.canAsk() {
		return directory, err
	}
	a.note("%s", a.session.LoginNotice())
	user := a.session.Connection().Username
	for {
		answer, err := a.askSecret(ctx, watching.SecretQuestion(user))
		if err != nil {
			return nil, err
		}
		switch kind, problem := watching.ClassifySecret(user, answer); kind {
		case watching.UserName:
			user = answer
		case watching.Secret:
			a.session.LogIn(user, answer)
			return a.session.Directory()
		default:
			a.note("%s", problem)
		}
	}
}

// askSecret reads a line without showing it.
func (a *app) askSecret(ctx context.Context, question string) (string, error) {
	terminal := a.In.(*os.File).Fd()
	state, err := term.GetState(terminal)
	if err != nil {
		return "", fmt.Errorf("cannot hide what is typed: %w", err)
	}
	defer fmt.Fprintln(a.Err)
	_, _ = fmt.Fprint(a.Err, redact.Printable(question)+" ")
	answers := make(chan []byte, 1)
	go func() {
		line, _ := term.ReadPassword(terminal)
		answers <- line
	}()
	select {
	case answer := <-answers:
		if len(answer) > 0 {
			return string(answer), nil
		}
	case <-ctx.Done():
		_ = term.Restore(terminal, state)
	}
	return "", model.Errorf(model.ErrNoCredentials, "no secret was given: set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD")
}
