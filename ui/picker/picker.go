// Package picker lets the user choose the root, the variable file and the workspace that the console works on.
package picker

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const inUse = "in use"

// AtStart returns the menu to show at the start, or nil. It offers the roots if the console
// starts in a folder above them, or the variable files if the root needs one.
// It also sets the session's SearchDir.
func AtStart(s *session.Session, root *config.Root, err error) kit.Screen {
	if errors.Is(err, config.ErrNoRoot) {
		s.SearchDir = s.Dir
		return rootMenu(s, config.Discover(s.Dir))
	}
	if s.SearchDir = filepath.Dir(s.Dir); err != nil || !slices.ContainsFunc(root.Findings(), isMissingVariable) {
		return nil
	}
	if choices := config.VarFileChoices(s.Dir); root.LacksVarFile(choices) {
		return varFileMenu(s.Options, choices, true)
	}
	return nil
}

func isMissingVariable(finding model.Finding) bool { return finding.Code == config.CodeMissingVariable }

// Switch opens the menu of what can be switched. The root is nil when there is none, or it cannot be read.
func Switch(s *session.Session, root *config.Root) tea.Cmd {
	var choices []kit.Choice
	if root != nil {
		choices = append(choices,
			kit.Choice{Label: "Workspace", Detail: root.Workspace(), Run: func() tea.Cmd { return chooseWorkspace(s, root) }},
			kit.Choice{Label: "Variable file", Detail: cmp.Or(strings.Join(s.VarFiles, ", "), "only the automatic ones"),
				Run: func() tea.Cmd { return chooseVarFile(s) }},
		)
	}
	if s.SearchDir != "" {
		choices = append(choices, kit.Choice{Label: "Root", Detail: filepath.Base(s.Dir), Run: func() tea.Cmd { return chooseRoot(s) }})
	}
	if len(choices) == 0 {
		return kit.Notify("There is nothing to switch to until the files can be read.")
	}
	return kit.Open(kit.Menu(kit.Question{Title: "Switch to another…"}, choices))
}

func chooseRoot(s *session.Session) tea.Cmd {
	return func() tea.Msg {
		if menu := rootMenu(s, config.Discover(s.SearchDir)); menu != nil {
			return kit.OpenMsg{Screen: menu}
		}
		return kit.NoticeMsg{Text: "There is no Proxmox root in or below " + s.SearchDir + "."}
	}
}

func rootMenu(s *session.Session, sites []config.Site) kit.Screen {
	if len(sites) == 0 {
		return nil
	}
	choices := make([]kit.Choice, len(sites))
	for i, site := range sites {
		options := s.Options
		// Variable files and backend settings belong to the root that they were given for.
		options.Dir, options.AllRoots = filepath.Join(s.SearchDir, site.Dir), false
		if options.Dir != s.Dir && (s.Dir != s.SearchDir || s.AllRoots) {
			options.VarFiles, options.BackendConfig = nil, nil
		}
		open := func() tea.Cmd { return openRoot(s, options, site) }
		choices[i] = kit.Choice{Label: site.Dir, Detail: strings.Join(site.VarFiles, ", "), Run: open}
		if options.Dir == s.Dir && !s.AllRoots {
			choices[i].Detail = inUse
		}
	}
	if len(sites) > 1 {
		choices = slices.Insert(choices, 0, allRoots(s))
	}
	return kit.Menu(kit.Question{Title: "Choose a root",
		Body: kit.Paragraphs("These folders in " + filepath.Base(s.SearchDir) + " contain Terraform files for Proxmox.")}, choices)
}

func allRoots(s *session.Session) kit.Choice {
	choice := kit.Choice{Label: "All roots", Detail: "in one list", Run: func() tea.Cmd {
		return func() tea.Msg {
			next := session.New(s.ForAllRoots(s.SearchDir))
			if _, err := next.OpenRoots(); err != nil {
				return kit.FailureMsg{Err: err}
			}
			return event.Reopen{Session: next}
		}
	}}
	if s.AllRoots {
		choice.Detail = inUse
	}
	return choice
}

func openRoot(from *session.Session, options session.Options, site config.Site) tea.Cmd {
	return func() tea.Msg {
		options := from.FlagsFor(options)
		next := session.New(options)
		if root, err := next.LoadRoot(); err == nil && len(site.VarFiles) > 0 && len(options.VarFiles) == 0 {
			return kit.OpenMsg{Screen: varFileMenu(options, site.VarFiles, root.LacksVarFile(site.VarFiles))}
		}
		return event.Reopen{Session: next}
	}
}

func chooseVarFile(s *session.Session) tea.Cmd {
	return func() tea.Msg {
		choices := config.VarFileChoices(s.Dir)
		if len(choices) == 0 {
			return kit.NoticeMsg{Text: "This root has no variable file except those that Terraform loads automatically."}
		}
		return kit.OpenMsg{Screen: varFileMenu(s.Options, choices, len(s.VarFileChoices()) > 0)}
	}
}

func varFileMenu(options session.Options, files []string, needed bool) kit.Screen {
	// With several variable files, assume that the last is the environment's and the others are shared.
	common := options.VarFiles
	if !needed && len(common) > 0 {
		common = common[:len(common)-1]
	}
	var choices []kit.Choice
	add := func(label string, named []string) {
		chosen := options
		chosen.VarFiles = named
		choice := kit.Choice{Label: label, Run: func() tea.Cmd { return openWithWorkspace(session.New(chosen)) }}
		if slices.Equal(named, options.VarFiles) {
			choice.Detail = inUse
		}
		choices = append(choices, choice)
	}
	for _, file := range files {
		if !slices.Contains(common, file) {
			add(file, append(slices.Clone(common), file))
		}
	}
	body := "Terraform reads these only with -var-file. Edits and plans will use the one that you choose."
	if needed {
		body = "Variables of " + filepath.Base(options.Dir) +
			" have no value without one of these. Edits and plans will use the one that you choose."
	} else {
		add("None of these", common)
	}
	return kit.Menu(kit.Question{Title: "Choose a variable file", Body: kit.Paragraphs(body)}, choices)
}
