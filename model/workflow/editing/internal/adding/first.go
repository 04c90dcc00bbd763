package adding

import (
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/writing"
)

// openCollection returns the node that new entries go into. If the variable has no value, or only an empty default, it is set first.
func openCollection(d *draft.Draft, into Destination) (*draft.Draft, *edit.Node, error) {
	variable := into.Variable
	isDefault := into.Node != nil && variable != nil && variable.Node == into.Node && into.Node.Within(variable.Declaration)
	if into.Node != nil && (!isDefault || len(into.Node.Children) > 0) {
		node, err := d.Node(into.Node)
		return d, node, err
	}
	empty := edit.ObjectOf()
	if fieldtree.KindOf(variable.Field) == config.ListType {
		empty = edit.ListOf()
	}
	where, err := writing.VariablePlace(d, *variable, fieldtree.Path{variable.Field})
	if err != nil {
		return nil, nil, err
	}
	splices, err := where.Put(empty)
	if err != nil {
		return nil, nil, err
	}
	next, err := d.With(splices)
	if err != nil {
		return nil, nil, err
	}
	written, _ := next.Variable(variable.Name)
	node, err := next.Node(written.Node)
	return next, node, err
}

// addFirst writes entries when there is none to copy.
// Required fields start with placeholders, so that the entry evaluates and its fields can be traced.
// It returns the fields that still have one.
func addFirst(d *draft.Draft, into Destination, names []string, request Request) (_ *draft.Draft, missing []string, err error) {
	d, collection, err := openCollection(d, into)
	if err != nil {
		return nil, nil, err
	}
	start := collection.Document()
	for _, name := range names {
		entry, err := addTo(collection, name, firstEntry(into, name, request.Assignments))
		if err != nil {
			return nil, nil, err
		}
		collection = entry.Owner.Parent
	}
	if d, err = d.With(start.To(collection.Document())); err != nil {
		return nil, nil, err
	}
	if len(d.Added()) == 0 {
		return nil, nil, declaresNothing(d, into.Node)
	}
	seeded := d
	if d, err = giveVMIDs(d); err != nil {
		return nil, nil, err
	}
	if request.Prefill {
		d = withDHCP(d)
	}
	if d, err = customise(d, request, nil); err != nil {
		return nil, nil, err
	}
	return d, missingFields(d, seeded, request.Assignments), nil
}

// firstEntry returns the required fields, with the values that are assigned to them by name.
func firstEntry(into Destination, name string, assignments []input.Assignment) edit.Value {
	fields := slices.Clone(into.Fields)
	entry := fieldtree.Blank(config.Field{Type: &config.Type{Kind: config.ObjectType, Fields: fields}}, name)
	for _, assignment := range assignments {
		keys := fieldtree.SplitPath(assignment.Field)
		target := fieldtree.Follow(nil, fields, keys)
		for i := 0; !into.Typed && i < len(keys); i++ {
			target = append(target[:i:i], config.Field{Name: keys[i]})
		}
		if len(target) == 0 || target[0].Optional || assignment.Operation != input.Put {
			continue
		}
		// A value that cannot be read yet is reported later, when it is assigned.
		if value, err := input.Read(assignment.Text, target.Last(), input.UseOfName(target.Last())); err == nil {
			entry = fieldtree.WithPath(entry, target.Keys(), value)
		}
	}
	return entry
}

// giveVMIDs replaces the placeholder of a required VMID.
func giveVMIDs(d *draft.Draft) (*draft.Draft, error) {
	allocator, wanted := Allocator(d), map[string]string{}
	for _, guest := range d.Added() {
		if guest.VMID == 1 {
			wanted[guest.Address] = strconv.Itoa(allocator.VMID(0))
		}
	}
	return solve.Reassign(d, wanted, func(guest model.Guest) string { return guest.FactPath(model.FactVMID) })
}

// withDHCP sets new guests without an address to DHCP, if that satisfies a rule of the root that they would otherwise break.
func withDHCP(d *draft.Draft) *draft.Draft {
	if d.Added()[0].IP() != "" || !d.Breaks(d.Base.NewDraft()) {
		return d
	}
	next, err := solve.Assign(d, draft.Addresses(d.Added()), input.Assignment{Field: string(model.FactIP), Text: "dhcp"})
	if err != nil || next.Breaks(d) || !d.Breaks(next) {
		return d
	}
	return next
}

// missingFields returns the required fields of the first new guest that still have a placeholder.
func missingFields(d, seeded *draft.Draft, assignments []input.Assignment) (missing []string) {
	guest := d.Added()[0]
	entry, _ := d.Root.Entry(guest.Address)
	before, _ := seeded.Root.Entry(seeded.Added()[0].Address)
	feeds, names := lookup.Feeds(d, guest, entry), lookup.NameFields(d, guest, entry)
	for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
		path, field := fields.String(), fields.Last()
		fact := input.UseOf(guest, field, feeds[path]).Fact
		assigned := slices.ContainsFunc(assignments, func(a input.Assignment) bool {
			target, _ := fieldtree.FindField(entry.Fields, a.Field)
			return a.Field == string(fact) || len(target) > 0 && len(target) <= len(fields) && target.String() == fields[:len(target)].String()
		})
		old := fieldtree.Follow(nil, before.Fields, fields.Keys())
		isName := slices.ContainsFunc(names, func(r fieldtree.Path) bool { return r.String() == path })
		unchanged := old != nil && fieldtree.ValueOf(old.Last()).Equal(fieldtree.ValueOf(field))
		if entry.Typed && field.Node != nil && fieldtree.IsScalar(field) && !assigned && !isName && unchanged {
			missing = append(missing, path)
		}
	}
	return missing
}
