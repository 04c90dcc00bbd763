package git

import (
	"cmp"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/checkout"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// messageScreen edits the message, and commits the files as the diff showed them when it opened.
type messageScreen struct {
	diff        *diffScreen
	uncommitted *checkout.Uncommitted
	area        textarea.Model
	committing  bool
}

type committed struct {
	screen *messageScreen
	id     string
	err    error
}

func newMessageScreen(diff *diffScreen) *messageScreen {
	area := kit.NewTextArea(cmp.Or(diff.message, proposedMessage(diff.uncommitted)))
	area.ShowLineNumbers = false
	area.CursorEnd()
	return &messageScreen{diff: diff, uncommitted: diff.uncommitted, area: area}
}

// Typing implements kit.Typist.
func (m *messageScreen) Typing() bool { return true }

func (m *messageScreen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		before := m.area.Value()
		if m.area, _ = m.area.Update(msg); m.area.Value() != before {
			m.diff.message = m.area.Value()
		}
	case committed:
		if msg.screen != m {
			return nil
		}
		if m.committing = msg.err == nil; msg.err != nil {
			// Back at the diff, the user sees what a hook or an editor has changed meanwhile.
			return tea.Sequence(kit.Close(m), kit.Fail(msg.err), m.diff.compare())
		}
		notice := kit.Notify("Committed %s. Nothing was pushed.", msg.id)
		return tea.Sequence(kit.Close(m), kit.Close(m.diff), notice, kit.Send(event.FilesChanged{}))
	}
	return nil
}

func (m *messageScreen) View(width, height int) string {
	const named = 6
	files := kit.Wrap(" "+redact.Printable(model.FirstNames(fileNames(m.uncommitted), named)), width, 0)
	files = files[:min(len(files), height/3)]
	m.area.SetWidth(width)
	m.area.SetHeight(max(height-2-len(files), 1))
	title := kit.Title("Commit to " + cmp.Or(m.uncommitted.Branch, "a detached HEAD"))
	return strings.Join(append([]string{title, m.area.View(), kit.Heading("Files", width)}, files...), "\n")
}

func (m *messageScreen) Keys() []kit.Binding {
	return []kit.Binding{
		kit.Key("ctrl+s", "commit", "Commit these files with this message", m.commit).Writing().
			Unless(strings.TrimSpace(m.area.Value()) == "", "Write a message first.").Unless(m.committing, "The commit is under way."),
		kit.Key("esc", "back", "Go back to the diff, and keep the message", func() tea.Cmd { return kit.Close(m) }),
	}
}

func (m *messageScreen) commit() tea.Cmd {
	m.committing = true
	var id string
	message := m.area.Value()
	step := inTerminal("Running git commit…", func() (err error) {
		id, err = m.diff.checkout.Commit(m.diff.Context(), m.uncommitted, message)
		return err
	})
	return handOver(step, func(err error) tea.Msg { return committed{m, id, err} })
}
