// Package form contains the console's editing screens: the form, and the diff that is shown before every save.
package form

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/paths"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Edit opens the form of one guest.
func Edit(s *session.Session, fleet event.Fleet, guest model.Guest) tea.Cmd {
	set := func(editor editing.Editor, assignments []editing.Assignment) (*editing.Proposal, error) {
		return editor.Set(editing.SetRequest{Guests: []string{guest.Address}, Assignments: assignments})
	}
	read := func(editor editing.Editor) (editing.Form, error) { return editor.Form(guest.Address) }
	edited := existingTarget("Edit "+guest.Label(), set, read)
	edited.guest = guest.Address
	return openForm(s, fleet, edited)
}

// Variables opens the form of the root's variables, other than those that hold guests.
func Variables(s *session.Session, fleet event.Fleet) tea.Cmd {
	read := func(editor editing.Editor) (editing.Form, error) { return editor.VariablesForm(), nil }
	return openForm(s, fleet, existingTarget("Edit the root's variables", editing.Editor.SetVariables, read))
}

// existingTarget edits something that is already in the files. It reads the fields with the draft's shape applied.
func existingTarget(
	title string,
	set func(editing.Editor, []editing.Assignment) (*editing.Proposal, error),
	read func(editing.Editor) (editing.Form, error),
) editTarget {
	return editTarget{
		title: title,
		fields: func(editor editing.Editor, d draft) (editing.Form, error) {
			if len(d.shape) > 0 {
				reshaped, err := set(editor, d.shape)
				if err != nil {
					return editing.Form{}, err
				}
				editor.Root = cmp.Or(reshaped.After, editor.Root)
			}
			return read(editor)
		},
		propose: func(editor editing.Editor, d draft) (*editing.Proposal, error) { return set(editor, d.assignments()) },
	}
}

// Propose prepares an edit in the background, shows its diff, and saves it if the user confirms.
func Propose(s *session.Session, fleet event.Fleet, propose func(editing.Editor) (*editing.Proposal, error)) tea.Cmd {
	return func() tea.Msg {
		editor, err := editorFor(s, fleet)
		if err != nil {
			return kit.FailureMsg{Err: err}
		}
		proposal, err := propose(editor)
		switch {
		case errors.Is(err, editing.ErrNothingToUndo):
			return kit.NoticeMsg{Text: "There is no edit to undo."}
		case err != nil:
			return kit.FailureMsg{Err: err}
		case proposal.Empty():
			return kit.NoticeMsg{Text: "That changes nothing."}
		}
		return kit.OpenMsg{Screen: &confirmation{editor: editor, proposal: proposal}}
	}
}

// Remove shows what deleting guests from the files would do.
func Remove(s *session.Session, fleet event.Fleet, guests []model.Guest) tea.Cmd {
	return Propose(s, fleet, func(editor editing.Editor) (*editing.Proposal, error) {
		return editor.Remove(editing.RemoveRequest{Guests: addressesOf(guests)})
	})
}

// Undo shows the diff that undoes the last edit.
func Undo(s *session.Session, fleet event.Fleet) tea.Cmd {
	return Propose(s, fleet, editing.Editor.Undo)
}

// editorFor reloads the root if the console's copy is out of date, as it is just after a save.
func editorFor(s *session.Session, fleet event.Fleet) (editor editing.Editor, err error) {
	root := fleet.Root
	if root == nil || fleet.RootErr != nil || isOutdated(root) {
		if root, err = s.LoadRoot(); err != nil {
			return editor, err
		}
	}
	editor, err = s.Editor(root, fleet.State, fleet.Live.Survey())
	editor.Seen = fleet.Root
	return editor, err
}

func isOutdated(root *config.Root) bool {
	return slices.ContainsFunc(root.Files(), func(name string) bool {
		content, err := os.ReadFile(paths.In(root.Dir(), name))
		return err != nil || !bytes.Equal(content, root.Source(name))
	})
}

func addressesOf(guests []model.Guest) []string {
	return lists.Map(guests, func(guest model.Guest) string { return guest.Address })
}
