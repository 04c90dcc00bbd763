package editing

import (
	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/forms"
)

// Form returns the fields of a guest in the order of their declaration, followed by the facts that no field sets.
func (e Editor) Form(nameOrAddress string) (Form, error) {
	guest, err := e.base().Find(nameOrAddress)
	if err != nil {
		return Form{}, err
	}
	return guestForm(e.newDraft(), guest)
}

func guestForm(d *draft.Draft, guest model.Guest) (Form, error) {
	form, err := forms.ForGuest(d, guest)
	return publicForm(form), err
}

// VariablesForm returns the root's input variables, except those that contain its guests.
func (e Editor) VariablesForm() Form { return publicForm(forms.ForVariables(e.Root)) }

// NameAttributes returns every attribute that can contain a guest's name, for all resource types.
func NameAttributes() []string { return provider.PathsFor(provider.NameRole) }
