package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// canAsk reports whether a person is there to answer.
func (a *app) canAsk() bool {
	file, isFile := a.In.(*os.File)
	return isFile && term.IsTerminal(file.Fd())
}

// ask puts a question on stderr, and returns the trimmed line that the user types.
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
		return "", model.Errorf(model.ErrRefused, "cancelled at the question, so nothing was done")
	}
}
