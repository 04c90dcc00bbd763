package git

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/checkout"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// diffScreen shows what a commit of the root would contain. It follows the files as they change.
type diffScreen struct {
	kit.Lifetime
	checkout checkout.Checkout
	root     *config.Root

	// uncommitted is nil while it loads, and if err is set.
	uncommitted *checkout.Uncommitted
	err         error
	// message is the user's commit message, if any. It is kept when the user goes back to the diff.
	message string

	scroller kit.Scroller
	width    int
	lines    []string
}

type compared struct {
	screen      *diffScreen
	root        *config.Root
	uncommitted *checkout.Uncommitted
	err         error
}

func (d *diffScreen) Update(msg tea.Msg) tea.Cmd {
	d.scroller.Mouse(msg)
	switch msg := msg.(type) {
	case kit.Shown:
		return d.compare()
	case event.Fleet:
		if msg.Root != nil && msg.Root != d.root {
			d.root = msg.Root
			return d.compare()
		}
	case compared:
		if msg.screen == d && msg.root == d.root {
			d.uncommitted, d.err, d.width = msg.uncommitted, msg.err, 0
		}
	}
	return nil
}

func (d *diffScreen) compare() tea.Cmd {
	root := d.root
	return func() tea.Msg {
		// Reload, so that the secrets to mask and refuse come from the current files.
		now, err := root.Reload()
		if err != nil {
			return compared{d, root, nil, err}
		}
		uncommitted, err := d.checkout.Uncommitted(d.Context(), now)
		return compared{d, root, uncommitted, err}
	}
}

// Unsaved implements kit.Draft.
func (d *diffScreen) Unsaved() bool { return d.message != "" }

func (d *diffScreen) View(width, height int) string {
	if width != d.width {
		d.width, d.lines = width, d.draw(width)
	}
	status := ""
	if u := d.uncommitted; u != nil {
		status = kit.Dim.Of(model.Count(len(u.Files), "file")+" to commit") + " "
	}
	return kit.Spread(kit.Title("Uncommitted changes"), status, width) + "\n" + d.scroller.View(d.lines, height-1)
}

func (d *diffScreen) draw(width int) []string {
	u := d.uncommitted
	switch {
	case d.err != nil:
		return kit.Paragraphs(d.checkout.Redactor.Own(d.err.Error()))(width)
	case u == nil:
		return []string{kit.Dim.Of(" Running git…")}
	}
	lines := kit.Findings(findingsOf(u), width)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	if len(u.Files) > 0 {
		const most = 10
		message := kit.Paragraphs(proposedMessage(u))(width)
		if len(message) > most {
			message = append(message[:most-1], " …")
		}
		lines = slices.Concat(lines, message, []string{""})
	} else if len(u.Refused) == 0 {
		lines = append(lines, " The root's tracked files match the last commit.")
	}
	return append(lines, kit.Diff(u.Diff, width)...)
}

var refusals = map[checkout.Reason]model.Finding{
	checkout.HasSecret: {
		Message: "it contains a secret that git does not have yet",
		Fix:     "Keep the secret in the environment, or in a file that .gitignore lists.",
	},
	checkout.HasConflict: {Message: "it has a merge conflict", Fix: "Resolve it, and finish the merge or rebase with git."},
	checkout.NotText:     {Message: "it is a state, a saved plan, or not a text file"},
}

func findingsOf(u *checkout.Uncommitted) (findings []model.Finding) {
	for _, refusal := range u.Refused {
		finding := refusals[refusal.Reason]
		finding.Severity, finding.Message = model.Blocker, refusal.File+" will not be committed: "+finding.Message
		findings = append(findings, finding)
	}
	add := func(holds bool, severity model.Severity, message string) {
		if holds {
			findings = append(findings, model.Finding{Severity: severity, Message: message})
		}
	}
	if err := u.CheckFinished(); err != nil {
		add(true, model.Blocker, err.Error())
	}
	add(u.Branch == "" && u.Unfinished == "" && len(u.Files) > 0, model.Warning, "HEAD is detached, so the commit will be on no branch")
	add(u.Behind > 0, model.Warning, fmt.Sprintf("you are %s behind %s", model.Count(u.Behind, "commit"), u.Upstream))
	const named = 4
	add(len(u.Others) > 0, model.Note, "not included, because they are not this root's files: "+model.FirstNames(u.Others, named))
	add(len(u.Unseen) > 0, model.Note, "not compared, because this repository does not track them: "+model.FirstNames(u.Unseen, named))
	return findings
}

func fileNames(u *checkout.Uncommitted) (names []string) {
	for _, file := range u.Files {
		names = append(names, file.Name)
	}
	return names
}

func proposedMessage(u *checkout.Uncommitted) string {
	return strings.TrimSpace(report.CommitMessage(u.Changes, fileNames(u)))
}

func (d *diffScreen) Keys() []kit.Binding {
	open := func() tea.Cmd { return kit.Open(newMessageScreen(d)) }
	commit := kit.Key("c enter", "commit", "Write the message, and commit these files", open).
		Titled("Commit…").Writing().Unless(d.uncommitted == nil || len(d.uncommitted.Files) == 0, "The root has nothing to commit.")
	if u := d.uncommitted; u != nil {
		commit = commit.Unless(u.Unfinished != "", "Finish the "+u.Unfinished+" with git first.")
	}
	return append([]kit.Binding{commit}, d.scroller.Keys()...)
}
