package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/applying"
)

// canAsk reports whether stdin is a terminal.
func (a *app) canAsk() bool {
	file, isFile := a.In.(*os.File)
	return isFile && term.IsTerminal(file.Fd())
}

// ask prints a question to stderr and returns the trimmed answer.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	_, _ = a.Err.Write([]byte(redact.PrintableLines(question) + " "))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n')
		answers <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return "", model.Errorf(model.ErrRefused, "cancelled at the prompt, so nothing was done")
	}
}

func (a *app) agrees(ctx context.Context, question string) bool {
	answer, _ := a.ask(ctx, question+" [y/N]")
	return isYes(answer)
}

// agreesOr is like agrees, but an empty answer returns byDefault.
func (a *app) agreesOr(ctx context.Context, question string, byDefault bool) bool {
	if !byDefault {
		return a.agrees(ctx, question)
	}
	answer, _ := a.ask(ctx, question+" [Y/n]")
	return answer == "" || isYes(answer)
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func addYesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "skip the confirmation prompt")
}

// confirmation is the question that a command asks before it changes anything.
type confirmation struct {
	question string
	// typed is the exact answer required. If it is empty, the answer is yes or no.
	typed string
	// verb completes the refusal "nothing was …".
	verb string
	// extraFlags is what a script must pass besides --yes.
	extraFlags string
}

func (a *app) confirm(ctx context.Context, c confirmation) error {
	if !a.canAsk() {
		return c.noTerminal()
	}
	answer, err := a.ask(ctx, c.prompt())
	if err != nil {
		return err
	}
	return c.check(answer)
}

func (c confirmation) prompt() string {
	if c.typed == "" {
		return c.question + " [y/N]"
	}
	return c.question
}

func (c confirmation) check(answer string) error {
	switch {
	case c.typed == "" && !isYes(answer):
		return model.Errorf(model.ErrRefused, "not confirmed, so nothing was %s", c.verb)
	case c.typed != "" && answer != c.typed:
		return model.Errorf(model.ErrRefused, "that is not %s, so nothing was %s", c.typed, c.verb)
	}
	return nil
}

func (c confirmation) noTerminal() error {
	flags := strings.TrimSpace("--yes " + c.extraFlags)
	return model.Errorf(model.ErrRefused, "there is no terminal to confirm on, so nothing was %s: pass %s", c.verb, flags)
}

// confirmRisk requires a typed word, or the same word in --confirm. Neither --yes nor --force skips it.
func (a *app) confirmRisk(cmd *cobra.Command, risk, word, given string) error {
	switch {
	case a.session.ReadOnly:
		return applying.ErrReadOnly
	case given == word:
		return nil
	case given != "" || !a.canAsk():
		return model.Errorf(model.ErrRefused, "%s\nTo continue, run this on a terminal, or pass --confirm %s", risk, word)
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	a.note("%s", risk)
	return a.confirm(ctx, confirmation{question: "Type " + word + " to continue:", typed: word, verb: "done"})
}
