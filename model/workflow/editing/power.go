package editing

import (
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// SetPower proposes that the files have these guests running or stopped, so that the next apply leaves them so.
func (e Editor) SetPower(names []string, running bool) (*Proposal, error) {
	guests, err := e.selectGuests(names, "")
	if err != nil {
		return nil, err
	}
	var attribute, setting string
	d, err := e.newDraft().solve(addresses(guests), false, func(d *draft, guest model.Guest) (goal, error) {
		path, text := provider.For(guest.Type).PowerSetting(e.powerSpelling(guest), running)
		if path == "" {
			return goal{}, model.Errorf(model.ErrRefused, "%s is a %s, which has no setting for that", label(guest), guest.Type)
		}
		attribute, setting = path, path+" = "+text
		return d.attributeGoal(guest, scalarAim(guest, path, guess(text)), false)
	})
	if shared, isShared := errors.AsType[*SharedError](err); isShared {
		return nil, model.Errorf(model.ErrRefused, "%s has no %s of its own: it comes from %s. Feed it from a field of each guest, "+
			"or add %s to ignore_changes there, so that an apply leaves the power alone", shared.Guest, attribute, shared.Place, attribute)
	} else if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("set %s on %s", setting, nameList(labels(guests)))
	return d.propose(editIntent{Kind: kindSet, Summary: summary, Guests: addresses(guests)}), nil
}

// powerSpelling returns the attributes that show which name the provider's release has for the setting.
func (e Editor) powerSpelling(guest model.Guest) model.Attributes {
	if e.State != nil && !provider.For(guest.Type).Paths.Started.Has(guest.Attributes) {
		if at := slices.IndexFunc(e.State.Guests, func(r model.RecordedGuest) bool { return r.Address == guest.Address }); at >= 0 {
			return e.State.Guests[at].Attributes
		}
	}
	return guest.Attributes
}
