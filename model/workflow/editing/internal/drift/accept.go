package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/solve"
)

// Result is accepted drift that is ready to be proposed.
type Result struct {
	Draft *draft.Draft
	// Guests holds the addresses of the edited guests, and Names describes each accepted value or device.
	Guests, Names []string
	// Warnings has one finding for each value or device that could not be written.
	Warnings []model.Finding
}

// Accept writes the cluster's values and devices into the draft. It fails only if none of them can be written.
func Accept(d *draft.Draft, restores []review.Restore) (*Result, error) {
	var targets, accepted []string
	var firstRefusal error
	var warnings []model.Finding
	for _, restore := range devicesFirst(d.Root, restores) {
		guest, err := d.Root.Find(restore.Address)
		if err != nil {
			return nil, err
		}
		next, what, err := acceptOne(d, guest, restore)
		if err != nil {
			firstRefusal, warnings = cmp.Or(firstRefusal, err), append(warnings, notAccepted(guest, what, err))
			continue
		}
		d, targets, accepted = next, append(targets, guest.Address), append(accepted, what+" of "+guest.Label())
	}
	if firstRefusal != nil && len(d.Changes()) == 0 {
		return nil, firstRefusal
	}
	return &Result{Draft: d, Guests: slices.Compact(targets), Names: accepted, Warnings: warnings}, nil
}

// notAccepted returns the warning for a value or device that could not be written.
func notAccepted(guest model.Guest, what string, err error) model.Finding {
	return model.Finding{
		Code: "not-accepted", Severity: model.Warning, Address: guest.Address,
		Message: fmt.Sprintf("%s is not accepted, so an apply would change it: %v", what, err),
	}
}

// devicesFirst orders new devices before their settings, and removals last, from the end of each list.
func devicesFirst(root *config.Root, restores []review.Restore) []review.Restore {
	var added, settings, removed []review.Restore
	for _, restore := range restores {
		switch guest, _ := root.Find(restore.Address); {
		case provider.For(guest.Type).DeviceAt(restore.Path) == nil:
			settings = append(settings, restore)
		case len(restore.Value) > 0:
			added = append(added, restore)
		default:
			removed = append(removed, restore)
		}
	}
	byPath := func(a, b review.Restore) int {
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	}
	slices.SortStableFunc(added, byPath)
	slices.SortStableFunc(removed, func(a, b review.Restore) int { return byPath(b, a) })
	return slices.Concat(added, settings, removed)
}

// acceptOne writes one value or device, and returns its description.
func acceptOne(d *draft.Draft, guest model.Guest, restore review.Restore) (next *draft.Draft, what string, err error) {
	switch list := provider.For(guest.Type).DeviceAt(restore.Path); {
	case list == nil:
		next, err = acceptValue(d, guest, restore)
		return next, impact.Label(guest.Type, restore.Path), err
	case len(restore.Value) == 0 && guest.Attributes.Has(restore.Path):
		what = list.Noun + " " + list.SlotAt(guest.Attributes, restore.Path)
		next, err = withoutDevice(d, guest, list, restore.Path, what)
		return next, "removal of " + what, err
	default:
		what = strings.TrimSpace(list.Noun + " " + list.SlotAt(restore.Value, restore.Path))
		next, err = withDevice(d, guest, list, restore, what)
		return next, what, err
	}
}

// acceptValue prefers to unset a setting instead of writing 0.
func acceptValue(d *draft.Draft, guest model.Guest, restore review.Restore) (*draft.Draft, error) {
	if restore.Value.Text(restore.Path) == "0" {
		if next, err := solve.Restore(d, guest, review.Restore{Path: restore.Path}, false); err == nil {
			if cleared, _ := next.Guest(guest.Address); agrees(cleared, restore.Path, "0", &provider.Form{}) {
				return next, nil
			}
		}
	}
	next, err := solve.Restore(d, guest, restore, false)
	if value := restore.Value[restore.Path]; err != nil && value.Text != "" && !value.Sensitive && !guest.Attributes.Has(restore.Path) {
		if filled := withUnsetField(d, guest, restore.Path, value.Text); filled != nil {
			return filled, nil
		}
	}
	return next, err
}

// withUnsetField tries each field that has no value. A block that exists only once its field is set leaves no trace to follow.
func withUnsetField(d *draft.Draft, guest model.Guest, path, text string) *draft.Draft {
	entry, _ := d.Entry(guest)
	for _, field := range slices.Backward(fieldtree.Leaves(nil, entry.Fields)) {
		if fieldtree.ValueOf(field.Last()).Text != "" || !fieldtree.IsScalar(field.Last()) {
			continue
		}
		next := solve.TryAssign(d, guest.Address, input.Assignment{Field: field.String(), Text: text})
		if after, _ := next.Guest(guest.Address); after.Attributes.Text(path) == text && keepsAllOf(next, guest) {
			return next
		}
	}
	return nil
}

// agrees reports whether a plan would leave a value as Proxmox has it.
func agrees(guest model.Guest, path, text string, form *provider.Form) bool {
	comparison := provider.Comparison{
		Type: provider.For(guest.Type), Version: guest.ProviderVersion,
		Recorded: guest.Attributes, Declared: guest.Attributes, Ignores: guest.Ignores,
	}
	return comparison.Judge(path, text, form) != provider.Undone
}
