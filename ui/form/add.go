package form

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/session"
)

// Add opens the form of a new guest.
func Add(s *session.Session, fleet event.Fleet) tea.Cmd {
	return openForm(s, fleet, addition{}.target("Add a guest"))
}

// Copy opens the form of more guests like this one.
func Copy(s *session.Session, fleet event.Fleet, like model.Guest) tea.Cmd {
	return openForm(s, fleet, addition{like: like}.target("Add more like "+like.Label()))
}

// addition adds guests. like is the guest to copy, or zero.
type addition struct{ like model.Guest }

func (a addition) target(title string) editTarget {
	return editTarget{title: title, wholeEdit: true, fields: a.fields, propose: a.propose}
}

func (a addition) propose(editor editing.Editor, d draft) (*editing.Proposal, error) {
	request, err := a.request(editor, d)
	if err != nil {
		return nil, err
	}
	return editor.Add(request)
}

func (a addition) fields(editor editing.Editor, d draft) (editing.Form, error) {
	request, err := a.request(editor, d)
	if err != nil {
		return editing.Form{}, err
	}
	request.Assignments = d.shape
	form, err := editor.AddForm(request)
	// If the first suggestion fails, show only the settings, because another name or place may work.
	if err != nil && !d.empty() {
		return editing.Form{}, err
	}
	name := a.suggest(editor, d)
	settings := []editing.FormField{
		setting(nameSetting, "name", name, "The name of the first new guest. Any others continue its pattern."),
		setting(countSetting, "how many", "1", "Each gets the next VMID and address that are free in the files and in the cluster."),
		flag(spreadSetting, "spread", "Put each new guest on the node with room that has the fewest of its kind."),
	}
	settings[0].Attributes = editing.NameAttributes() // A finding on the name then shows on this line.
	if collections := editor.Collections(); a.like.Address == "" && len(collections) > 1 {
		into := editor.DefaultCollection(request.Name)
		settings = append(settings, setting(intoSetting, "into", into, "Where in the files the guest is written."))
		settings[3].Subject = collectionSubject
	}
	// The settings already have a line for the name.
	isName := func(f editing.FormField) bool { return f.Fact == model.FactName && f.Text == request.Name }
	form.Fields = slices.Concat(settings, slices.DeleteFunc(form.Fields, isName))
	return form, nil
}

// suggest returns the next name in the target collection.
func (a addition) suggest(editor editing.Editor, d draft) string {
	last, into := a.like.Label(), ""
	if collections := editor.Collections(); last == "" && len(collections) > 0 {
		into = d.setting(intoSetting, collections[0].Name)
		at := slices.IndexFunc(collections, func(c editing.Collection) bool { return c.Name == into })
		if at >= 0 && len(collections[at].Guests) > 0 {
			last = collections[at].Guests[len(collections[at].Guests)-1]
		}
	}
	guests := editor.Root.Guests()
	if at := slices.IndexFunc(guests, func(g model.Guest) bool { return !g.Template }); last == "" && into == "" && at >= 0 {
		last = guests[at].Label()
	}
	allocator := check.NewAllocator(check.Fleet{Guests: guests}, editor.State, editor.Survey)
	return allocator.NextName(cmp.Or(last, "vm-00"))
}

func (a addition) request(editor editing.Editor, d draft) (editing.AddRequest, error) {
	request := editing.AddRequest{
		Name: d.setting(nameSetting, a.suggest(editor, d)), Like: a.like.Address, Into: d.setting(intoSetting, ""),
		Assignments: d.assignments(), Prefill: true,
	}
	var err error
	if request.Name == "" {
		return request, &editing.FieldError{Field: nameSetting, Err: errors.New("a guest needs a name")}
	}
	if request.Count, err = strconv.Atoi(d.setting(countSetting, "1")); err != nil || request.Count < 1 {
		return request, &editing.FieldError{Field: countSetting, Err: errors.New("type a whole number, 1 or more")}
	}
	request.Spread, err = d.flag(spreadSetting)
	return request, err
}
