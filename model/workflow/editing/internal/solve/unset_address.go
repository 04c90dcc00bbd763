package solve

import (
	"regexp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
)

var addressWord = regexp.MustCompile(`(?i)(^|_)(ip(v?[46])?|gw6?)($|_)|addr|gateway`)

// orUnsetAddress also tries the unset address fields of an entry's devices.
// A block that exists only once its field is set leaves no trace to follow.
func orUnsetAddress(d *draft.Draft, guest model.Guest, path, text string, want Edit) Edit {
	if want.Verify == nil || !addressWord.MatchString(path) || guest.Attributes.Has(path) {
		return want
	}
	entry, _ := d.Entry(guest)
	for _, field := range slices.Backward(fieldtree.Leaves(nil, entry.Fields)) {
		if len(field) < 2 || !addressWord.MatchString(field.Last().Name) || fieldtree.ValueOf(field.Last()).Text != "" {
			continue
		}
		if own, err := fieldEdit(d, guest, entry, field, input.FieldUse{}, input.Assignment{Text: text}); err == nil {
			want.Attempts = append(want.Attempts, own.Attempts...)
		}
	}
	return want
}
