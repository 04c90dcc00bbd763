package editing

import (
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// SetPower proposes to declare these guests as running or stopped, so that the next apply keeps them that way.
func (e Editor) SetPower(names []string, running bool) (*Proposal, error) {
	guests, err := e.selectGuests(names, "")
	if err != nil {
		return nil, err
	}
	var attribute, setting string
	d, err := solve.All(e.newDraft(), draft.Addresses(guests), false, func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
		path, text := provider.For(guest.Type).PowerSetting(e.powerSpelling(guest), running)
		if path == "" {
			return solve.Edit{}, model.Errorf(model.ErrRefused, "%s is a %s, which has no setting for that", guest.Label(), guest.Type)
		}
		attribute, setting = path, path+" = "+text
		return solve.ScalarEdit(d, guest, path, input.Guess(text), false)
	})
	if shared, isShared := errors.AsType[*solve.SharedError](err); isShared {
		return nil, model.Errorf(model.ErrRefused,
			"%s shares %s. Add a field for each guest that sets %s there, or add %[3]s to ignore_changes",
			shared.Guest, shared.Place, attribute)
	} else if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("set %s on %s", setting, wording.Guests(guests))
	return propose(d, editIntent{Kind: kindSet, Summary: summary, Guests: draft.Addresses(guests)}), nil
}

// powerSpelling returns the attributes that show what this provider version calls the setting.
func (e Editor) powerSpelling(guest model.Guest) model.Attributes {
	if e.State != nil && !provider.For(guest.Type).Paths.Started.Has(guest.Attributes) {
		if at := slices.IndexFunc(e.State.Guests, func(r model.RecordedGuest) bool { return r.Address == guest.Address }); at >= 0 {
			return e.State.Guests[at].Attributes
		}
	}
	return guest.Attributes
}
