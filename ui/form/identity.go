package form

import (
	"cmp"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/session"
)

// Rename opens the form that gives a guest another name and keeps it.
func Rename(s *session.Session, fleet event.Fleet, guest model.Guest) tea.Cmd {
	return openSheet(s, fleet, subject{
		title: "Rename " + nameOf(guest),
		fields: func(editing.Editor, draft) (editing.Form, error) {
			help := "Moved blocks are written with it, so that Terraform keeps the guest."
			return editing.Form{Location: guest.Location, Fields: []editing.FormField{setting(nameSetting, "new name", nameOf(guest), help)}}, nil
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

// Release shows what it takes to stop managing a guest, and keep it.
func Release(s *session.Session, fleet event.Fleet, guest model.Guest) tea.Cmd {
	return Propose(s, fleet, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Release(guest.Address) })
}

// Adopt opens the form that brings an unmanaged guest into the files, once its configuration has been read.
func Adopt(s *session.Session, fleet event.Fleet, guest model.LiveGuest) tea.Cmd {
	return openSheet(s, fleet, subject{
		title: "Adopt " + cmp.Or(guest.Name, strconv.Itoa(guest.VMID)), whole: true, configs: []int{guest.VMID},
		fields: func(editor editing.Editor, d draft) (editing.Form, error) { return adoptionForm(editor, guest, d) },
		propose: func(editor editing.Editor, d draft) (*editing.Proposal, error) {
			request := adoptionRequest(guest, d)
			var err error
			if request.Keep, err = d.flag(keepSetting); err != nil {
				return nil, err
			}
			return editor.Adopt(request)
		},
	})
}

func adoptionRequest(guest model.LiveGuest, d draft) editing.AdoptRequest {
	return editing.AdoptRequest{VMID: guest.VMID, Name: d.setting(nameSetting, ""), Collection: d.setting(intoSetting, ""), Fields: d.assignments()}
}

func adoptionForm(editor editing.Editor, guest model.LiveGuest, d draft) (editing.Form, error) {
	request := adoptionRequest(guest, d)
	request.Fields = d.shape
	form, err := editor.AdoptForm(request)
	// Where the entry cannot be written as suggested, the settings alone are shown, as another name or place may do.
	if err != nil && !d.empty() {
		return editing.Form{}, err
	}
	fields := []editing.FormField{
		setting(nameSetting, "name", guest.Name, "Its entry is written from its live configuration, with an import block."),
		flag(keepSetting, "keep", "If the import would recreate the guest, add the cause to ignore_changes. That holds for every guest of the same resource block."),
	}
	if len(editor.Collections()) > 1 {
		fields = append(fields, editing.FormField{
			Path: intoSetting, Label: "into", Subject: collectionSubject, Help: "Where in the files it is written. Leave it empty for the place that fits.",
		})
	}
	form.Fields = slices.Concat(fields, slices.DeleteFunc(form.Fields, func(f editing.FormField) bool { return f.Fact == model.FactName }))
	return form, nil
}
