package picker

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/config"
	"pvefleet/model/roots"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// backendTimeout bounds the wait for a remote backend.
const backendTimeout = 20 * time.Second

func listWorkspaces(ctx context.Context, s *session.Session, root *config.Root) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	return s.Runner(root).Workspaces(ctx)
}

func chooseWorkspace(s *session.Session, root *config.Root) tea.Cmd {
	list := func(ctx context.Context) ([]string, error) { return listWorkspaces(ctx, s, root) }
	fail := func(err error) tea.Cmd { return kit.Fail(fmt.Errorf("cannot list the workspaces: %w", err)) }
	return kit.LoadOr(fail, "Listing the workspaces", list, func(names []string) tea.Cmd {
		choices := make([]kit.Choice, len(names))
		for i, name := range names {
			choices[i] = kit.Choice{Label: name,
				Run: func() tea.Cmd { return selectWorkspace(session.New(withOwnVarFile(s.Options, name)), root, name) }}
			if name == root.Workspace() {
				choices[i].Detail = inUse
			}
		}
		body := "Each workspace has its own state. The choice also applies to Terraform on the command line. A " +
			"variable file that is named after it is used with it."
		return kit.Open(kit.Menu(kit.Question{Title: "Choose a workspace", Body: kit.Paragraphs(body)}, choices))
	})
}

func selectWorkspace(next *session.Session, root *config.Root, name string) tea.Cmd {
	return kit.Work("Switching to the workspace "+name, func(ctx context.Context) tea.Cmd {
		ctx, cancel := context.WithTimeout(ctx, backendTimeout)
		defer cancel()
		if err := next.Runner(root).SelectWorkspace(ctx, name); err != nil {
			return kit.Fail(fmt.Errorf("cannot switch to the workspace %s: %w", name, err))
		}
		return kit.Send(event.Reopen{Session: next})
	})
}

// withOwnVarFile replaces the last variable file with the workspace's own, if it has one.
// One environment's values with another's state would plan to replace every guest.
func withOwnVarFile(options session.Options, workspace string) session.Options {
	for _, file := range config.VarFileChoices(options.Dir) {
		if roots.NamedAfter(file, workspace) && !slices.Contains(options.VarFiles, file) {
			options.VarFiles = append(slices.Clone(options.VarFiles[:max(len(options.VarFiles)-1, 0)]), file)
			break
		}
	}
	return options
}

// openWithWorkspace opens a session, after offering the workspace that its variable file is named after.
func openWithWorkspace(next *session.Session) tea.Cmd {
	reopen := kit.Send(event.Reopen{Session: next})
	return kit.Work("Reading the files", func(ctx context.Context) tea.Cmd {
		root, err := next.LoadRoot()
		if err != nil || len(next.VarFiles) == 0 {
			return reopen
		}
		file := next.VarFiles[len(next.VarFiles)-1]
		if roots.NamedAfter(file, root.Workspace()) {
			return reopen
		}
		// With no Terraform or no backend there is nothing to offer, and editing still works.
		names, _ := listWorkspaces(ctx, next, root)
		at := slices.IndexFunc(names, func(name string) bool { return roots.NamedAfter(file, name) })
		if at < 0 {
			return reopen
		}
		body := fmt.Sprintf("%s is named after the workspace %s, and %s is selected. A plan compares the file with the "+
			"selected workspace's state.", file, names[at], root.Workspace())
		return kit.Open(kit.Menu(kit.Question{Title: "Switch the workspace too?", Body: kit.Paragraphs(body)}, []kit.Choice{
			{Label: "Switch to " + names[at], Run: func() tea.Cmd { return selectWorkspace(next, root, names[at]) }},
			{Label: "Stay in " + root.Workspace(), Run: func() tea.Cmd { return reopen }},
		}))
	})
}
