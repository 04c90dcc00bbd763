package form

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/session"
)

// Rename opens the form that renames a guest without replacing it.
func Rename(s *session.Session, fleet event.Fleet, guest model.Guest) tea.Cmd {
	return openForm(s, fleet, editTarget{
		title: "Rename " + guest.Label(),
		fields: func(editing.Editor, draft) (editing.Form, error) {
			help := "pvefleet adds moved blocks, so that Terraform keeps the guest."
			return editing.Form{Location: guest.Location, Fields: []editing.FormField{setting(nameSetting, "new name", guest.Label(), help)}}, nil
		},
		propose: func(editor editing.Editor, d draft) (*editing.Proposal, error) {
			proposal, err := editor.Rename(editing.RenameRequest{Guest: guest.Address, NewName: d.setting(nameSetting, "")})
			if err != nil {
				return nil, &editing.FieldError{Field: nameSetting, Err: err}
			}
			return proposal, nil
		},
	})
}

// Release shows the diff that stops managing a guest without destroying it.
func Release(s *session.Session, fleet event.Fleet, guest model.Guest) tea.Cmd {
	return Propose(s, fleet, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Release(guest.Address) })
}
