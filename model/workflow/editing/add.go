package editing

import (
	"slices"

	"pvefleet/model"

	"pvefleet/model/workflow/editing/internal/adding"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Add proposes new guests.
func (e Editor) Add(request AddRequest) (*Proposal, error) {
	d, missing, err := adding.Add(e.base(), request.internal())
	if err != nil {
		return nil, publicError(err)
	}
	if len(missing) > 0 {
		err := wording.Usagef("there is no guest to copy it from, so give a value for %s, as in %s=…", wording.List(missing), missing[0])
		return nil, &FieldError{Field: missing[0], Err: err}
	}
	if d, err = refactoring.DeleteLeftovers(d); err != nil {
		return nil, err
	}
	added := d.Added()
	intent := editIntent{Kind: kindAdd, Summary: "add " + wording.Guests(added), Guests: draft.Addresses(added), Findings: d.ShiftWarnings()}
	return propose(d, intent), nil
}

// AddForm returns the fields of the first guest that a request would add. A required one that has no value yet is empty.
func (e Editor) AddForm(request AddRequest) (Form, error) {
	first := request.internal()
	first.Count, first.KeepDevices = 1, true
	d, missing, err := adding.Add(e.base(), first)
	if err != nil {
		return Form{}, publicError(err)
	}
	form, err := guestForm(d, d.Added()[0])
	for i, field := range form.Fields {
		if slices.Contains(missing, field.Path) {
			form.Fields[i].Text, form.Fields[i].Written = "", false
		}
	}
	return form, err
}

// Collection is a place that guests can be added to.
type Collection struct {
	// Name is what AddRequest.Into takes, such as "workloads" or "local.vms".
	Name     string
	Location model.Location
	// Guests holds the names of those that are there now.
	Guests []string
}

// Collections lists the maps and lists that guests can be added to, the likeliest first.
func (e Editor) Collections() []Collection {
	d := e.newDraft()
	var collections []Collection
	for _, into := range adding.Destinations(d) {
		collection := Collection{Name: into.Name, Guests: wording.Names(d.GuestsAt(into.Guests))}
		if into.Node != nil {
			collection.Location = into.Node.Location
		}
		collections = append(collections, collection)
	}
	return collections
}

// DefaultCollection returns the name of the collection that a new guest goes to when the request names none, or "".
func (e Editor) DefaultCollection(guestName string) string {
	return adding.DefaultCollection(e.newDraft(), guestName)
}
