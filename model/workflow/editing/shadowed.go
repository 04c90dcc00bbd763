package editing

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// shadowedBy returns the places that also set a variable, and lose. A default counts only if it holds guests.
func shadowedBy(variable *config.Variable) (places []model.Location) {
	if variable == nil {
		return nil
	}
	for _, shadowed := range variable.Shadowed {
		if !shadowed.Within(variable.Declaration) || variable.Fleet && len(shadowed.Children) > 0 {
			places = append(places, shadowed.Location)
		}
	}
	return places
}

// shadowNotes names, for each variable that the draft changes, the places that set it in vain.
func (d *draft) shadowNotes() (notes []model.Finding) {
	original := d.editor.newDraft()
	for _, variable := range d.root.Variables() {
		var places []string
		for _, place := range shadowedBy(&variable) {
			places = append(places, place.String())
		}
		if len(places) == 0 || !slices.ContainsFunc(d.changes(), func(change edit.FileChange) bool { return change.File == variable.Node.File }) {
			continue
		}
		if before, _ := original.variable(variable.Name); before.Node == nil || before.Value == cty.NilVal || !before.Value.RawEquals(variable.Value) {
			notes = append(notes, model.Finding{
				Code: "shadows", Severity: model.Note,
				Message: fmt.Sprintf("%s is edited in %s, which wins over %s", variable.Name, variable.Node.File, nameList(places)),
			})
		}
	}
	return notes
}
