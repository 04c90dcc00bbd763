package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/wording"
)

// ChangedGuests returns the addresses of the guests that are added, removed or changed.
func ChangedGuests(before, after *config.Root) []string {
	remaining := make(map[string]model.Attributes, len(GuestsOf(before)))
	for _, guest := range GuestsOf(before) {
		remaining[guest.Address] = guest.Attributes
	}
	var changed []string
	for _, guest := range GuestsOf(after) {
		if old, existed := remaining[guest.Address]; !existed || !old.Equal(guest.Attributes) {
			changed = append(changed, guest.Address)
		}
		delete(remaining, guest.Address)
	}
	return append(changed, slices.Sorted(maps.Keys(remaining))...)
}

// Differs reports whether any resource is different in the other draft.
func (d *Draft) Differs(other *Draft) bool {
	return !slices.EqualFunc(d.Root.Resources(), other.Root.Resources(), func(a, b model.Resource) bool {
		return a.Address == b.Address && a.Attributes.Equal(b.Attributes)
	})
}

// Breaks reports whether the files have a blocker that an earlier draft did not have.
func (d *Draft) Breaks(earlier *Draft) bool {
	return model.HasBlocker(check.Caused(earlier.Root.Findings(), d.Root.Findings()))
}

// Added returns the new guests in the draft.
// It leaves out guests that only shifted to another address or got another name, and templates that are built for the new guests.
func (d *Draft) Added() []model.Guest {
	known, wasAt := map[string]int{}, map[string]string{}
	identify := func(guest model.Guest) string { return guest.Type + cmp.Or(guest.Name, guest.Address) }
	for _, guest := range d.Base.Root.Guests() {
		known[identify(guest)]++
		wasAt[guest.Address] = identify(guest)
	}
	added := slices.DeleteFunc(d.Root.Guests(), func(guest model.Guest) bool {
		known[identify(guest)]--
		return known[identify(guest)] >= 0
	})
	// The only guest of a group may get a number when the group grows.
	added = slices.DeleteFunc(added, func(guest model.Guest) bool { return known[wasAt[guest.Address]] > 0 })
	if slices.ContainsFunc(added, func(guest model.Guest) bool { return !guest.Template }) {
		added = slices.DeleteFunc(added, func(guest model.Guest) bool { return guest.Template })
	}
	return added
}

// ShiftWarnings warns about guests that an edit moves to another address, where Terraform will treat them as a different guest.
func (d *Draft) ShiftWarnings() []model.Finding {
	type identity struct{ resourceType, name string }
	// addressOf maps a name that several guests share to "".
	addressOf := make(map[identity]string, len(GuestsOf(d.Root)))
	for _, guest := range GuestsOf(d.Root) {
		who := identity{guest.Type, guest.Name}
		if _, repeated := addressOf[who]; repeated {
			guest.Address = ""
		}
		addressOf[who] = guest.Address
	}
	var moves []string
	for _, guest := range GuestsOf(d.Base.Root) {
		if to := addressOf[identity{guest.Type, guest.Name}]; guest.Name != "" && to != "" && to != guest.Address {
			moves = append(moves, fmt.Sprintf("%s (%s to %s)", guest.Name, instanceKey(guest.Address), instanceKey(to)))
		}
	}
	if len(moves) == 0 {
		return nil
	}
	return []model.Finding{{
		Code: "guests-shift", Severity: model.Warning,
		Message: "other guests shift to a new address: " + wording.List(moves) +
			". Terraform tracks guests by address, so it will rebuild each one from the guest that had that address",
		Fix: "Key these guests by name with for_each, or move them with terraform state mv before the next apply.",
	}}
}

func instanceKey(address string) string {
	return cmp.Or(tfaddr.LastSuffix(address), address)
}
