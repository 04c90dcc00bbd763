package adding

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// customise gives the new guests their own identities, their nodes, and the assigned values.
func customise(d *draft.Draft, request Request, like *model.Guest) (*draft.Draft, error) {
	from := originalOf(d, *cmp.Or(like, &model.Guest{}), request)
	d, err := withOwnIdentities(d, like)
	if err == nil {
		d, err = separate(d, from, false, nil)
	}
	if err == nil && like != nil {
		d, err = renumberNotedAddresses(d, from)
	}
	if err != nil {
		return nil, err
	}
	undecided := d
	for _, assignment := range request.Assignments {
		before := d
		if d, err = solve.Assign(d, draft.Addresses(d.Added()), assignment); err != nil {
			return nil, err
		}
		if len(d.Added()) == 0 {
			return nil, &solve.FieldError{Field: assignment.Field, Err: declaresNothing(d, &config.Node{Location: before.Added()[0].Location})}
		}
	}
	if d, err = withOwnIdentities(d, nil); err != nil {
		return nil, err
	}
	if request.Spread && d.Added()[0].Node == undecided.Added()[0].Node {
		if d, err = spread(d); err != nil {
			return nil, err
		}
	}
	if like != nil && !request.KeepDevices {
		if d, err = detachFrom(d, from, request.Assignments); err != nil {
			return nil, err
		}
	}
	if d, err = AlignAdded(d, from.Address); err != nil {
		return nil, err
	}
	// Notes about replaced values do not matter for a new copy.
	d.Notes = slices.DeleteFunc(d.Notes, func(f model.Finding) bool { return f.Severity == model.Note && f.Code != codeCopyDiffers })
	return d, nil
}

// detachFrom removes what copies must not share with their original.
// It runs after the assignments, which may give a copy its own disk, device or address.
func detachFrom(d *draft.Draft, from original, asked []input.Assignment) (*draft.Draft, error) {
	d, err := separate(d, from, true, asked)
	if err == nil {
		d, err = repoint(d, from, asked)
	}
	if err == nil {
		noteShared(d, from, asked)
	}
	return d, err
}

// AlignAdded aligns the fields of the new entries, unless the entry that they were copied from is not aligned.
func AlignAdded(d *draft.Draft, like string) (*draft.Draft, error) {
	misalignment := func(address string) []edit.Splice {
		if entry, err := d.Root.Entry(address); err == nil && entry.Body != nil && !entry.Group {
			if body, err := d.Node(entry.Body); err == nil {
				return body.Align()
			}
		}
		return nil
	}
	if len(misalignment(like)) > 0 {
		return d, nil
	}
	var splices []edit.Splice
	for _, guest := range d.Added() {
		splices = append(splices, misalignment(guest.Address)...)
	}
	return d.With(splices)
}

func spread(d *draft.Draft) (*draft.Draft, error) {
	added, nodes := d.Added(), map[string]string{}
	needs := make([]capacity.Guest, len(added))
	for i, guest := range added {
		needs[i] = capacity.Guest{Spec: guest.Spec, Address: guest.Address}
	}
	var crowded []string
	for i, node := range d.Base.Capacity().Add(needs...) {
		guest := added[i]
		if nodes[guest.Address] = cmp.Or(node, guest.Node); node == "" {
			crowded = append(crowded, guest.Label())
		}
	}
	next, err := solve.All(d, draft.Addresses(d.Added()), false, func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
		return solve.FactEdit(d, guest, model.FactNode, input.Assignment{Text: nodes[guest.Address]})
	})
	if err != nil {
		return nil, fmt.Errorf("the new guests cannot be spread over the nodes: %w", err)
	}
	if len(crowded) > 0 {
		message := "no node has room for " + wording.List(crowded) + ", so the node was not changed"
		next.AddNotes(model.Finding{Code: "no-room", Severity: model.Warning, Message: message})
	}
	return next, nil
}
