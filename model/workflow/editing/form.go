package editing

import (
	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/forms"
)

// Form returns the fields of a guest, in the order of their declaration. The facts that no field feeds follow them.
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

// VariablesForm returns the root's input variables, but for those that hold its guests.
func (e Editor) VariablesForm() Form { return publicForm(forms.ForVariables(e.Root)) }

// NameAttributes returns each attribute that holds a guest's name, whatever its resource type.
func NameAttributes() []string { return provider.PathsFor(provider.NameRole) }
