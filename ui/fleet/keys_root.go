package fleet

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/git"
	"pvefleet/ui/kit"
	"pvefleet/ui/picker"
	"pvefleet/ui/session"
)

// rootKeys returns the keys that lead to another root, or to this one's files.
func rootKeys(s *session.Session, chosen selection) []kit.Binding {
	return []kit.Binding{
		kit.Key("w", "", "Switch the workspace, the variable file or the root",
			func() tea.Cmd { return picker.Switch(s, chosen.fleet.Root) }).
			Titled("Switch workspace or root…").IgnoringMarks(),
		git.EditorKey(s.Dir, chosen.fleet, chosen.member.Declared).IgnoringMarks(),
	}
}
