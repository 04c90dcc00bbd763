package form

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Adopt opens the form that brings an unmanaged guest into the files, once its configuration has been read.
func Adopt(s *session.Session, fleet event.Fleet, guest model.LiveGuest) tea.Cmd {
	return openForm(s, fleet, editTarget{
		title: "Adopt " + cmp.Or(guest.Name, strconv.Itoa(guest.VMID)), wholeEdit: true, configs: []int{guest.VMID},
		fields: func(editor editing.Editor, d draft) (editing.Form, error) { return adoptionForm(editor, guest, d) },
		propose: func(editor editing.Editor, d draft) (*editing.Proposal, error) {
			request := adoptionRequest(guest, d)
			var err error
			if request.Keep, err = editing.ParseBool(d.setting(keepSetting, "true")); err != nil {
				return nil, &editing.FieldError{Field: keepSetting, Err: err}
			}
			return editor.Adopt(request)
		},
	})
}

// AdoptMany shows the diff that adopts several guests without replacing them. For a single guest it opens the form.
func AdoptMany(s *session.Session, fleet event.Fleet, guests []model.LiveGuest) tea.Cmd {
	if len(guests) == 1 {
		return Adopt(s, fleet, guests[0])
	}
	var vmids []int
	for _, guest := range guests {
		vmids = append(vmids, guest.VMID)
	}
	propose := func(ctx context.Context) (kit.Screen, error) {
		editor, err := editorFor(s, fleet)
		if err != nil {
			return nil, err
		}
		editor.Survey = extendSurvey(ctx, s, editor.Survey, model.SurveyRequest{Configs: vmids, Pending: vmids})
		proposal, err := editor.AdoptMany(vmids, editing.AdoptRequest{Keep: true})
		return &confirmation{editor: editor, proposal: proposal}, err
	}
	return kit.Load("Reading "+model.Count(len(guests), "guest")+" to adopt", propose, kit.Open)
}

func adoptionRequest(guest model.LiveGuest, d draft) editing.AdoptRequest {
	return editing.AdoptRequest{
		VMID: guest.VMID, Name: d.setting(nameSetting, ""), Collection: d.setting(intoSetting, ""), Fields: d.assignments(),
	}
}

func adoptionForm(editor editing.Editor, guest model.LiveGuest, d draft) (editing.Form, error) {
	request := adoptionRequest(guest, d)
	request.Fields = d.shape
	form, err := editor.AdoptForm(request)
	// If the suggested entry cannot be written, show only the settings, because another name or place may work.
	if err != nil && !d.empty() {
		return editing.Form{}, err
	}
	keep := flag(keepSetting, "keep",
		"If the import would recreate the guest, add the cause to ignore_changes. This affects every guest of the same resource block.")
	keep.Text = "true"
	fields := []editing.FormField{
		setting(nameSetting, "name", guest.Name, "Its entry is written from its live configuration, with an import block."),
		keep,
	}
	if len(editor.Collections()) > 1 {
		fields = append(fields, editing.FormField{
			Path: intoSetting, Label: "into", Subject: collectionSubject,
			Help: "The map or list to add it to. Leave it empty to choose automatically.",
		})
	}
	form.Fields = slices.Concat(fields, slices.DeleteFunc(form.Fields, func(f editing.FormField) bool { return f.Fact == model.FactName }))
	return form, nil
}
