package draft

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/wording"
)

// ChangedGuests returns the addresses of the guests that come, go or differ.
func ChangedGuests(before, after *config.Root) []string {
	remaining := make(map[string]model.Attributes, len(GuestsOf(before)))
	for _, guest := range GuestsOf(before) {
		remaining[guest.Address] = guest.Attributes
	}
	var changed []string
	for _, guest := range GuestsOf(after) {
		if old, existed := remaining[guest.Address]; !existed || !SameAttributes(old, guest.Attributes) {
			changed = append(changed, guest.Address)
		}
		delete(remaining, guest.Address)
	}
	return append(changed, slices.Sorted(maps.Keys(remaining))...)
}

// SameAttributes is quick for a guest that an edit leaves alone, since that keeps its map.
func SameAttributes(a, b model.Attributes) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() || maps.Equal(a, b)
}

// Differs reports whether any resource is not the same in the other draft.
func (d *Draft) Differs(other *Draft) bool {
	return !slices.EqualFunc(d.Root.Resources(), other.Root.Resources(), func(a, b model.Resource) bool {
		return a.Address == b.Address && SameAttributes(a.Attributes, b.Attributes)
	})
}

// Breaks reports whether the files have a blocker that they did not have in an earlier draft.
func (d *Draft) Breaks(earlier *Draft) bool {
	return model.HasBlocker(check.Caused(earlier.Root.Findings(), d.Root.Findings()))
}

// Added returns the guests that the draft has gained. One that only shifted to another address is not
// new, and a template that is built for the others is not one of them.
func (d *Draft) Added() []model.Guest {
	known := map[string]int{}
	identify := func(guest model.Guest) string { return guest.Type + cmp.Or(guest.Name, guest.Address) }
	for _, guest := range d.Base.Root.Guests() {
		known[identify(guest)]++
	}
	added := slices.DeleteFunc(d.Root.Guests(), func(guest model.Guest) bool {
		known[identify(guest)]--
		return known[identify(guest)] >= 0
	})
	if slices.ContainsFunc(added, func(guest model.Guest) bool { return !guest.Template }) {
		added = slices.DeleteFunc(added, func(guest model.Guest) bool { return guest.Template })
	}
	return added
}

// ShiftWarnings warns of the guests that an edit moves to another address, where Terraform will take them for another guest.
func (d *Draft) ShiftWarnings() []model.Finding {
	type identity struct{ resourceType, name string }
	// addressOf has "" for a name that several guests have.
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
		Message: "other guests shift to a new address: " + wording.List(moves) + ". Terraform goes by address, so it will rebuild each from the guest that was there",
		Fix:     "Key these guests by name with for_each, or move them with terraform state mv before the next apply.",
	}}
}

func instanceKey(address string) string {
	return cmp.Or(tfaddr.LastSuffix(address), address)
}
