package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/watching"
)

// directory connects to the cluster. If there are no credentials, it prompts for them on a terminal.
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

// askSecret reads a line without echo. Echo is turned off before the prompt appears, so a quick paste is hidden too.
func (a *app) askSecret(ctx context.Context, question string) (string, error) {
	fd := int(a.In.(*os.File).Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("cannot hide what is typed: %w", err)
	}
	defer func() { _ = term.Restore(fd, state) }()
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.In, a.Err}, "")
	answers := make(chan string, 1)
	go func() {
		line, _ := terminal.ReadPassword(redact.Printable(question) + " ")
		answers <- line
	}()
	select {
	case answer := <-answers:
		if answer != "" {
			return answer, nil
		}
	case <-ctx.Done():
	}
	return "", model.Errorf(model.ErrNoCredentials,
		"no secret was given: set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD")
}

func (a *app) members(ctx context.Context, names []string) ([]model.Member, error) {
	directory, err := a.directory(ctx)
	if err != nil {
		return nil, err
	}
	return directory.Members(ctx, names)
}

func (a *app) findGuest(ctx context.Context, name string) (model.Member, error) {
	directory, err := a.directory(ctx)
	if err != nil {
		return model.Member{}, err
	}
	return directory.Find(ctx, name)
}
