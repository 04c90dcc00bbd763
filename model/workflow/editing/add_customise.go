package editing

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// customise gives the new guests identities of their own, their nodes, and the values that were asked for.
func (d *draft) customise(request AddRequest, like *model.Guest) (*draft, error) {
	from := d.originalOf(*cmp.Or(like, &model.Guest{}), request)
	d, err := d.distinguish(like)
	if err == nil {
		d, err = d.separate(from, false, nil)
	}
	if err == nil && like != nil {
		d, err = d.renumberNotedAddresses(from)
	}
	if err != nil {
		return nil, err
	}
	undecided := d
	for _, assignment := range request.Assignments {
		before := d
		if d, err = d.assign(addresses(d.added()), assignment); err != nil {
			return nil, err
		}
		if len(d.added()) == 0 {
			return nil, &FieldError{Field: assignment.Field, Err: d.declaresNothing(&config.Node{Location: before.added()[0].Location})}
		}
	}
	if d, err = d.distinguish(nil); err != nil {
		return nil, err
	}
	if request.Spread && d.added()[0].Node == undecided.added()[0].Node {
		if d, err = d.spread(); err != nil {
			return nil, err
		}
	}
	if like != nil && !request.whole {
		if d, err = d.partFrom(from, request.Assignments); err != nil {
			return nil, err
		}
	}
	if d, err = d.alignAdded(from.Address); err != nil {
		return nil, err
	}
	// What was replaced in a fresh copy is of no interest.
	d.notes = slices.DeleteFunc(d.notes, func(f model.Finding) bool { return f.Severity == model.Note && f.Code != codeCopyDiffers })
	return d, nil
}

// partFrom comes after the assignments, which may give a copy a disk or a device of its own, and decide its address.
func (d *draft) partFrom(from original, asked []Assignment) (*draft, error) {
	d, err := d.separate(from, true, asked)
	if err == nil {
		d, err = d.repoint(from, asked)
	}
	if err == nil {
		d.noteShared(from, asked)
	}
	return d, err
}

// alignAdded lines up the fields of the new entries, unless the entry that they were copied from is not lined up.
func (d *draft) alignAdded(like string) (*draft, error) {
	misalignment := func(address string) []edit.Splice {
		if entry, err := d.root.Entry(address); err == nil && entry.Body != nil && !entry.Group {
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
	for _, guest := range d.added() {
		splices = append(splices, misalignment(guest.Address)...)
	}
	return d.With(splices)
}

func (d *draft) spread() (*draft, error) {
	added, nodes := d.added(), map[string]string{}
	needs := make([]capacity.Guest, len(added))
	for i, guest := range added {
		needs[i] = capacity.Guest{Spec: guest.Spec, Address: guest.Address}
	}
	var crowded []string
	for i, node := range d.editor.Capacity().Add(needs...) {
		guest := added[i]
		if nodes[guest.Address] = cmp.Or(node, guest.Node); node == "" {
			crowded = append(crowded, label(guest))
		}
	}
	next, err := d.solve(addresses(d.added()), false, func(d *draft, guest model.Guest) (goal, error) {
		return d.factGoal(guest, model.FactNode, Assignment{Text: nodes[guest.Address]})
	})
	if err != nil {
		return nil, fmt.Errorf("the new guests cannot be spread over the nodes: %w", err)
	}
	if len(crowded) > 0 {
		next.note(model.Finding{Code: "no-room", Severity: model.Warning, Message: "no node has room for " + nameList(crowded) + ", so the node was left as it was"})
	}
	return next, nil
}
