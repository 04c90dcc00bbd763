// Package playbook runs an Ansible playbook from the console: choose one, wait for its hosts, and see the result.
package playbook

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/configuring"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Key returns the binding that offers the root's playbooks. Without a hint it is in the help only.
func Key(s *session.Session, hint string) kit.Binding {
	return kit.Key("C", hint, "Configure the guests with an Ansible playbook", func() tea.Cmd {
		return func() tea.Msg { return offer(s) }
	}).Writing()
}

// Found reports that the root has a playbook, so the footer should show its key.
type Found struct{}

// Look sends Found if the root has a playbook.
func Look(s *session.Session) tea.Cmd {
	return func() tea.Msg {
		if len(configuring.Playbooks(s.Dir)) == 0 {
			return nil
		}
		return Found{}
	}
}

func offer(s *session.Session) tea.Msg {
	playbooks := configuring.Playbooks(s.Dir)
	if len(playbooks) == 0 {
		return kit.NoticeMsg{Text: "There is no playbook in the root, or in its ansible/ or playbooks/."}
	}
	configurer, err := s.Configurer()
	if err != nil {
		return kit.FailureMsg{Err: err}
	}
	return kit.OpenMsg{Screen: menu(playbooks, func(name string) kit.Screen { return newScreen(configurer, s.Redactor, name) })}
}

func menu(playbooks []string, open func(name string) kit.Screen) kit.Screen {
	choices := make([]kit.Choice, len(playbooks))
	for i, name := range playbooks {
		choices[i] = kit.Choice{Label: name, Run: func() tea.Cmd { return kit.Open(open(name)) }}
	}
	return kit.Menu(kit.Question{
		Title: "Configure the guests",
		Body: kit.Paragraphs("\nOnce the playbook's hosts answer SSH, Ansible takes over the terminal and runs it. " +
			"Only this root's own guests are in its inventory."),
		Ask: "Run which playbook?",
	}, choices)
}
