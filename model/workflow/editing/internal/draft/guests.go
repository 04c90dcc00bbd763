package draft

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
)

type (
	guestList  struct{}
	guestIndex struct{}
)

// GuestsOf is Root.Guests, cached. Callers must not modify the result.
func GuestsOf(root *config.Root) []model.Guest {
	return config.Remember(root, guestList{}, root.Guests)
}

// Guest returns the guest at an address.
func (d *Draft) Guest(address string) (model.Guest, bool) {
	if d.guests == nil {
		d.guests = config.Remember(d.Root, guestIndex{}, func() map[string]*model.Guest {
			guests := GuestsOf(d.Root)
			index := make(map[string]*model.Guest, len(guests))
			for i := range guests {
				index[guests[i].Address] = &guests[i]
			}
			return index
		})
	}
	if guest := d.guests[address]; guest != nil {
		return *guest, true
	}
	return model.Guest{}, false
}

// Entry returns where a guest is written. It fails if the guest's key is written twice.
func (d *Draft) Entry(guest model.Guest) (config.Entry, error) {
	entry, err := d.Root.Entry(guest.Address)
	if err == nil && entry.Duplicate {
		err = model.Errorf(model.ErrRefused, "%s is written twice in %s, and only the last one counts: "+
			"delete or rename one of them by hand first", guest.Key, entry.Node.File)
	}
	return entry, err
}

// GuestsAt returns the guests at some addresses, and skips the addresses that have none.
func (d *Draft) GuestsAt(addresses []string) (guests []model.Guest) {
	for _, address := range addresses {
		if guest, found := d.Guest(address); found {
			guests = append(guests, guest)
		}
	}
	return guests
}

// Variable returns an input variable of the root.
func (d *Draft) Variable(name string) (config.Variable, bool) {
	variables := d.Root.Variables()
	if at := slices.IndexFunc(variables, func(v config.Variable) bool { return v.Name == name }); at >= 0 {
		return variables[at], true
	}
	return config.Variable{}, false
}

// Addresses returns the address of each guest.
func Addresses(guests []model.Guest) []string {
	return lists.Map(guests, func(guest model.Guest) string { return guest.Address })
}

// OnlyAddress returns the address for a finding: the guest's if there is exactly one, or else "".
func OnlyAddress(guests []model.Guest) string {
	if len(guests) == 1 {
		return guests[0].Address
	}
	return ""
}
