package editing

import (
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// openCollection returns the node that new entries go into. A variable that has no value, or only an empty default, is first given one.
func (d *draft) openCollection(into destination) (*draft, *edit.Node, error) {
	variable := into.Variable
	if into.Node != nil && (variable == nil || variable.Node != into.Node || !into.Node.Within(variable.Declaration) || len(into.Node.Children) > 0) {
		node, err := d.Node(into.Node)
		return d, node, err
	}
	empty := edit.ObjectOf()
	if kindOf(variable.Field) == config.ListType {
		empty = edit.ListOf()
	}
	where, err := d.variablePlace(*variable, route{variable.Field})
	if err != nil {
		return nil, nil, err
	}
	splices, err := where.put(empty)
	if err != nil {
		return nil, nil, err
	}
	next, err := d.With(splices)
	if err != nil {
		return nil, nil, err
	}
	written, _ := next.variable(variable.Name)
	node, err := next.Node(written.Node)
	return next, node, err
}

// addFirst writes entries where there is none to copy. Required fields start with stand-ins,
// so that the entry evaluates and its fields can be traced; it returns those that still have one.
func (d *draft) addFirst(into destination, names []string, request AddRequest) (_ *draft, missing []string, err error) {
	d, collection, err := d.openCollection(into)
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
	if len(d.added()) == 0 {
		return nil, nil, d.declaresNothing(into.Node)
	}
	seeded := d
	if d, err = d.giveVMIDs(); err != nil {
		return nil, nil, err
	}
	if request.Prefill {
		d = d.withDHCP()
	}
	if d, err = d.customise(request, nil); err != nil {
		return nil, nil, err
	}
	return d, d.standIns(seeded, request.Assignments), nil
}

// firstEntry holds the required fields, with the values that are assigned to them by their own names.
func firstEntry(into destination, name string, assignments []Assignment) edit.Value {
	fields := slices.Clone(into.Fields)
	entry := blank(config.Field{Type: &config.Type{Kind: config.ObjectType, Fields: fields}}, name)
	for _, assignment := range assignments {
		keys := splitPath(assignment.Field)
		target := follow(nil, fields, keys)
		for i := 0; !into.Typed && i < len(keys); i++ {
			target = append(target[:i:i], config.Field{Name: keys[i]})
		}
		if len(target) == 0 || target[0].Optional || assignment.Operation != Put {
			continue
		}
		// A value that cannot be read yet is reported when it is assigned in earnest.
		if value, err := readValue(assignment.Text, target.last(), meaningOfName(target.last())); err == nil {
			entry = withPath(entry, target.keys(), value)
		}
	}
	return entry
}

func withPath(collection edit.Value, keys []string, value edit.Value) edit.Value {
	if len(keys) == 0 {
		return value
	}
	if !collection.IsCollection() {
		if collection = edit.ObjectOf(); attrpath.IsIndex(keys[0]) {
			collection = edit.ListOf()
		}
	}
	inner, _ := collection.Field(keys[0])
	if index, err := strconv.Atoi(keys[0]); err == nil && collection.Type == edit.ListType && index >= 0 && index < len(collection.Members) {
		inner = collection.Members[index].Value
	}
	return withMember(collection, keys[0], withPath(inner, keys[1:], value))
}

// giveVMIDs replaces the stand-in of a required VMID.
func (d *draft) giveVMIDs() (*draft, error) {
	allocator, wanted := d.allocator(), map[string]string{}
	for _, guest := range d.added() {
		if guest.VMID == 1 {
			wanted[guest.Address] = strconv.Itoa(allocator.VMID(0))
		}
	}
	return d.reassign(wanted, func(guest model.Guest) string { return guest.FactPath(model.FactVMID) })
}

// withDHCP gives the new guests DHCP if they have no address, and that meets a rule of the root which they break.
func (d *draft) withDHCP() *draft {
	if d.added()[0].IP() != "" || !d.breaks(d.editor.newDraft()) {
		return d
	}
	next, err := d.assign(addresses(d.added()), Assignment{Field: string(model.FactIP), Text: "dhcp"})
	if err != nil || next.breaks(d) || !d.breaks(next) {
		return d
	}
	return next
}

// standIns returns the required fields of the first new guest that nobody has given a value.
func (d *draft) standIns(seeded *draft, assignments []Assignment) (missing []string) {
	guest := d.added()[0]
	entry, _ := d.root.Entry(guest.Address)
	before, _ := seeded.root.Entry(seeded.added()[0].Address)
	feeds, names := d.feeds(guest, entry), d.nameFields(guest, entry)
	for _, fields := range leaves(nil, entry.Fields) {
		path, field := fields.String(), fields.last()
		fact := meaningOf(guest, field, feeds[path]).fact
		assigned := slices.ContainsFunc(assignments, func(a Assignment) bool {
			target, _ := findField(entry.Fields, a.Field)
			return a.Field == string(fact) || len(target) > 0 && len(target) <= len(fields) && target.String() == fields[:len(target)].String()
		})
		old := follow(nil, before.Fields, fields.keys())
		isName := slices.ContainsFunc(names, func(r route) bool { return r.String() == path })
		if entry.Typed && field.Node != nil && isScalar(field) && !assigned && !isName && old != nil && valueOf(old.last()).Equal(valueOf(field)) {
			missing = append(missing, path)
		}
	}
	return missing
}
