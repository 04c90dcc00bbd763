package editing

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/wording"
)

// shadowNotes returns a note for each changed variable that is also set in a place that is overridden.
func shadowNotes(d *draft.Draft) (notes []model.Finding) {
	original := d.Base.NewDraft()
	for _, variable := range d.Root.Variables() {
		var places []string
		for _, place := range lookup.ShadowedBy(&variable) {
			places = append(places, place.String())
		}
		if len(places) == 0 || !slices.ContainsFunc(d.Changes(), func(change edit.FileChange) bool { return change.File == variable.Node.File }) {
			continue
		}
		before, _ := original.Variable(variable.Name)
		if before.Node == nil || before.Value == cty.NilVal || !before.Value.RawEquals(variable.Value) {
			notes = append(notes, model.Finding{
				Code: "shadows", Severity: model.Note,
				Message: fmt.Sprintf("%s is edited in %s, which overrides %s", variable.Name, variable.Node.File, wording.List(places)),
			})
		}
	}
	return notes
}
