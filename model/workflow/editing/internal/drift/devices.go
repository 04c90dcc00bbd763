package drift

import (
	"errors"
	"maps"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/writing"
)

func withDevice(d *draft.Draft, guest model.Guest, list *provider.DeviceList, restore review.Restore, what string) (*draft.Draft, error) {
	refuse := func(why string) error {
		return model.Errorf(model.ErrRefused, "%s of %s %s: declare it by hand at %s, or remove it in Proxmox",
			what, guest.Label(), why, guest.Location)
	}
	fields := provider.For(guest.Type).FieldsOf(list, restore.Value, restore.Path)
	slot := list.SlotAt(restore.Value, restore.Path)
	path, declared := list.In(guest.Attributes)[slot]
	if !declared {
		path = list.PathFor(guest.Attributes, restore.Path)
	}
	switch {
	case len(fields) == 0:
		return nil, refuse("is not of a kind that pvefleet can write")
	case path == "":
		return nil, refuse("does not follow the last one in the files, and the provider numbers them by position")
	}
	entry, err := d.Entry(guest)
	if err != nil {
		return nil, err
	}
	// Each way makes room for one more device. The first writes it straight into the resource.
	ways := []func() *draft.Draft{func() *draft.Draft { return d }}
	if !declared {
		ways = append(ways, waysToGrow(d, guest, entry, entry.Fields, nil, slot, fields)...)
	}
	for i, way := range ways {
		next := way()
		if grown, _ := next.Guest(guest.Address); i > 0 && !grown.Attributes.Has(path) {
			continue
		}
		if next = withFields(next, guest.Address, path, fields, what); next != nil && (declared || keepsAllOf(next, guest)) {
			return next, nil
		}
	}
	return nil, refuse("has no field in its entry")
}

// waysToGrow lists the edits that may add a device: one more element of a list or a map, a switch, or a value that is unset.
func waysToGrow(d *draft.Draft,
	guest model.Guest, entry config.Entry, fields []config.Field, above fieldtree.Path, slot string, device []provider.DeviceField,
) (ways []func() *draft.Draft) {
	var scalars []func() *draft.Draft
	assigning := func(assignment input.Assignment) func() *draft.Draft {
		return func() *draft.Draft { return solve.TryAssign(d, guest.Address, assignment) }
	}
	for _, field := range fields {
		path := above.Then(field)
		switch kind, text := fieldtree.KindOf(field), fieldtree.ValueOf(field).Text; {
		case kind == config.ListType && !fieldtree.IsScalarList(field):
			ways = append(ways, assigning(input.Assignment{Field: path.String(), Operation: input.Append}))
		case kind == config.MapType || kind == config.ObjectType:
			ways = append(ways, waysToGrow(d, guest, entry, fieldtree.Children(field), path, slot, device)...)
			ways = append(ways, func() *draft.Draft { return withMapElement(d, entry, path, slot) })
		case kind == config.BoolType && text != "true":
			scalars = append(scalars, assigning(input.Assignment{Field: path.String(), Text: "true"}))
		case kind == config.ListType || text == "" || text == "0":
			for _, own := range device {
				operation := map[bool]input.Operation{true: input.Append, false: input.Put}[kind == config.ListType]
				if own.Essential && own.Text != "" {
					scalars = append(scalars, assigning(input.Assignment{Field: path.String(), Operation: operation, Text: own.Text}))
				}
			}
		}
	}
	return append(ways, scalars...)
}

// withMapElement adds an element to a map of objects, under the slot's name. It returns d if that cannot be done.
func withMapElement(d *draft.Draft, entry config.Entry, collection fieldtree.Path, slot string) *draft.Draft {
	fresh, existing := fieldtree.Element(collection.Last(), slot), fieldtree.Children(collection.Last())
	value := fieldtree.Blank(fresh, slot)
	if len(existing) > 0 {
		value = fieldtree.ValueOf(existing[len(existing)-1])
	}
	where, err := writing.PlaceIn(d, entry, collection.Then(fresh))
	if err != nil || value.Type != edit.ObjectType {
		return d
	}
	splices, err := where.Put(value)
	if err != nil {
		return d
	}
	if next, err := d.With(splices); err == nil {
		return next
	}
	return d
}

var errNoField = errors.New("the entry has no field for it")

// withFields writes a device's fields. It returns nil if an essential one cannot be written.
func withFields(d *draft.Draft, address, device string, fields []provider.DeviceField, what string) *draft.Draft {
	var warnings []model.Finding
	for _, field := range fields {
		guest, _ := d.Guest(address)
		path := device + "." + field.Name
		suits, exists := agrees(guest, path, field.Text, field.Form) && !field.Form.Pinned, guest.Attributes.Has(device)
		// A field that identifies the device is written even if it has its default.
		telling := (field.Essential || !exists) && !guest.Attributes.Has(path) && field.Text != "" && field.Text != "0"
		if suits && !telling {
			continue
		}
		switch next, err := withField(d, guest, path, field); {
		case err == nil:
			d = next
		case suits && exists:
		case field.Essential:
			return nil
		default:
			warnings = append(warnings, notAccepted(guest, attrpath.Pattern(field.Name)+" of "+what, errNoField))
		}
	}
	if guest, _ := d.Guest(address); !guest.Attributes.Has(device) {
		return nil
	}
	d.AddNotes(warnings...)
	return d
}

func withField(d *draft.Draft, guest model.Guest, path string, field provider.DeviceField) (*draft.Draft, error) {
	restore := review.Restore{Path: path, Value: model.Attributes{}}
	for i, text := range strings.Split(field.Text, provider.ListSeparator) {
		if field.Form.List && text != "" {
			restore.Value[path+"."+strconv.Itoa(i)] = model.Value{Text: text}
		} else if text != "" {
			restore.Value[path] = model.Value{Text: text}
		}
	}
	if field.Form.Pinned {
		return solve.Restore(d, guest, restore, false)
	}
	return acceptValue(d, guest, restore)
}

// keepsAllOf reports whether a guest still has every value that it had.
func keepsAllOf(d *draft.Draft, before model.Guest) bool {
	after, kept := d.Guest(before.Address)
	for path, value := range before.Attributes {
		kept = kept && after.Attributes[path] == value
	}
	return kept
}

func withoutDevice(d *draft.Draft, guest model.Guest, list *provider.DeviceList, path, what string) (*draft.Draft, error) {
	entry, err := d.Entry(guest)
	if err != nil {
		return nil, err
	}
	wanted := devicesOf(guest, list)
	delete(wanted, list.SlotAt(guest.Attributes, path))
	for _, candidate := range elementsOf(nil, entry.Fields) {
		next := solve.TryAssign(d, guest.Address, input.Assignment{Field: candidate.String(), Operation: input.Unset})
		if after, _ := next.Guest(guest.Address); maps.EqualFunc(wanted, devicesOf(after, list), maps.Equal) {
			return next, nil
		}
	}
	return nil, model.Errorf(model.ErrRefused, "%s of %s cannot be removed from its entry by itself: "+
		"remove it by hand at %s, or apply to add it again",
		what, guest.Label(), guest.Location)
}

// devicesOf returns the values of each device by its slot, wherever in the list it is.
func devicesOf(guest model.Guest, list *provider.DeviceList) map[string]model.Attributes {
	devices := map[string]model.Attributes{}
	for slot, own := range list.In(guest.Attributes) {
		devices[slot] = model.Attributes{}
		for path, value := range guest.Attributes {
			if field, below := strings.CutPrefix(path, own+"."); below {
				devices[slot][field] = value
			}
		}
	}
	return devices
}

// elementsOf lists the objects in an entry, the inner ones first.
func elementsOf(above fieldtree.Path, fields []config.Field) (routes []fieldtree.Path) {
	for _, field := range fields {
		if path := above.Then(field); !fieldtree.IsScalar(field) && !fieldtree.IsScalarList(field) {
			routes = append(append(routes, elementsOf(path, fieldtree.Children(field))...), path)
		}
	}
	return routes
}
