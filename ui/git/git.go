// Package git contains the console's actions that run the user's own tools: git diff, commit and fetch, and $EDITOR.
package git

import (
	"cmp"
	"context"
	"fmt"
	"io"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/checkout"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// handOver gives the terminal to another program. Tests replace it.
var handOver = tea.Exec

// Header draws the branch, the commits that it lacks and the root's uncommitted files: "main ↓1 ✎2". status is nil with no git.
func Header(status *checkout.Status) string {
	if status == nil {
		return ""
	}
	const longest = 24
	text := cmp.Or(redact.Printable(status.Branch), fmt.Sprintf("detached at %.7s", status.Head))
	text = kit.Fit(text, min(kit.Width(text), longest))
	if status.Behind > 0 {
		text += " " + kit.Caution.Of(fmt.Sprint("↓", status.Behind))
	}
	if len(status.Files) > 0 {
		text += fmt.Sprint(" ✎", len(status.Files))
	}
	return text
}

// Keys returns the actions on the root as a whole. status is nil with no git, and root when the files do not load.
func Keys(c checkout.Checkout, root *config.Root, status *checkout.Status) []kit.Binding {
	const noGit = "The root is not in a git repository, or git is not installed."
	diff := kit.Key("V", "", "Show the root's uncommitted changes, and commit them", func() tea.Cmd {
		return kit.Open(&diffScreen{checkout: c, root: root})
	}).Titled("Show the diff, and commit…")
	fetch := kit.Action("Fetch", "Run git fetch, to see how far behind you are. It changes no file.", func() tea.Cmd { return fetch(c) })
	if status != nil {
		fetch = fetch.Noted(status.Upstream)
		if len(status.Files) > 0 {
			diff = diff.Noted(model.Count(len(status.Files), "file") + " changed")
		}
	}
	return []kit.Binding{
		diff.Unless(status == nil, noGit).Unless(root == nil, "The root's files do not load, so their secrets could not be masked."),
		fetch.Unless(status == nil, noGit),
	}
}

func fetch(c checkout.Checkout) tea.Cmd {
	var status checkout.Status
	step := inTerminal("Running git fetch…", func() (err error) {
		// Nothing else runs while git has the terminal, and ctrl+c reaches git itself.
		status, err = c.Fetch(context.Background())
		return err
	})
	return handOver(step, func(err error) tea.Msg {
		if err != nil {
			return kit.FailureMsg{Err: err}
		}
		notice := kit.Notify("Fetched. You have every commit of %s.", status.Upstream)
		if status.Upstream == "" {
			notice = kit.Notify("This checkout has no upstream branch to compare with.")
		} else if status.Behind > 0 {
			notice = kit.Notify("Fetched. You are %s behind %s.", model.Count(status.Behind, "commit"), status.Upstream)
		}
		return tea.BatchMsg{notice, kit.Send(event.FilesChanged{})}
	})
}

// inTerminal runs git outside the console, since ssh, gpg or a hook may ask for a passphrase.
func inTerminal(title string, run func() error) tea.ExecCommand {
	return kit.Program(func(_ io.Reader, out io.Writer) error {
		_, _ = fmt.Fprintln(out, title)
		return run()
	})
}
