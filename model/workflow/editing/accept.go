package editing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
)

// AcceptDrift proposes to write values and devices that were changed outside Terraform into each guest's entry.
// What has no place there is a warning, or the error if nothing has.
func (e Editor) AcceptDrift(restores []review.Restore) (*Proposal, error) {
	d := e.newDraft()
	var targets, accepted []string
	var firstRefusal error
	var warnings []model.Finding
	for _, restore := range devicesFirst(e.Root, restores) {
		guest, err := d.root.Find(restore.Address)
		if err != nil {
			return nil, err
		}
		next, what, err := d.accept(guest, restore)
		if err != nil {
			firstRefusal, warnings = cmp.Or(firstRefusal, err), append(warnings, notAccepted(guest, what, err))
			continue
		}
		d, targets, accepted = next, append(targets, guest.Address), append(accepted, what+" of "+label(guest))
	}
	if firstRefusal != nil && len(d.changes()) == 0 {
		return nil, firstRefusal
	}
	return d.propose(editIntent{
		Kind: kindSet, Summary: "accept the cluster's " + nameList(accepted), Guests: slices.Compact(targets), Findings: warnings,
	}), nil
}

func notAccepted(guest model.Guest, what string, err error) model.Finding {
	return model.Finding{
		Code: "not-accepted", Severity: model.Warning, Address: guest.Address,
		Message: fmt.Sprintf("%s is not accepted, so an apply would change it: %v", what, err),
	}
}

// devicesFirst puts new devices before their settings, and removals after, from the end of each list.
func devicesFirst(root *config.Root, restores []review.Restore) []review.Restore {
	var added, settings, removed []review.Restore
	for _, restore := range restores {
		switch guest, _ := root.Find(restore.Address); {
		case provider.For(guest.Type).DeviceAt(restore.Path) == nil:
			settings = append(settings, restore)
		case len(restore.Value) > 0:
			added = append(added, restore)
		default:
			removed = append(removed, restore)
		}
	}
	byPath := func(a, b review.Restore) int {
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	}
	slices.SortStableFunc(added, byPath)
	slices.SortStableFunc(removed, func(a, b review.Restore) int { return byPath(b, a) })
	return slices.Concat(added, settings, removed)
}

// accept writes one value or device, and names it.
func (d *draft) accept(guest model.Guest, restore review.Restore) (next *draft, what string, err error) {
	switch list := provider.For(guest.Type).DeviceAt(restore.Path); {
	case list == nil:
		next, err = d.acceptValue(guest, restore)
		return next, impact.Label(guest.Type, restore.Path), err
	case len(restore.Value) == 0 && guest.Attributes.Has(restore.Path):
		what = list.Noun + " " + list.SlotAt(guest.Attributes, restore.Path)
		next, err = d.withoutDevice(guest, list, restore.Path, what)
		return next, "removal of " + what, err
	default:
		what = strings.TrimSpace(list.Noun + " " + list.SlotAt(restore.Value, restore.Path))
		next, err = d.withDevice(guest, list, restore, what)
		return next, what, err
	}
}

// acceptValue leaves a setting out rather than write 0 for none.
func (d *draft) acceptValue(guest model.Guest, restore review.Restore) (*draft, error) {
	if restore.Value.Text(restore.Path) == "0" {
		if next, err := d.restore(guest, review.Restore{Path: restore.Path}, false); err == nil {
			if cleared, _ := next.guest(guest.Address); agrees(cleared, restore.Path, "0", &provider.Form{}) {
				return next, nil
			}
		}
	}
	return d.restore(guest, restore, false)
}

// agrees reports whether a plan would leave a value as Proxmox has it.
func agrees(guest model.Guest, path, text string, form *provider.Form) bool {
	comparison := provider.Comparison{
		Type: provider.For(guest.Type), Version: guest.ProviderVersion,
		Recorded: guest.Attributes, Declared: guest.Attributes, Ignores: guest.Ignores,
	}
	return comparison.Judge(path, text, form) != provider.Undone
}

func (d *draft) withDevice(guest model.Guest, list *provider.DeviceList, restore review.Restore, what string) (*draft, error) {
	refuse := func(why string) error {
		return model.Errorf(model.ErrRefused, "%s of %s %s: declare it by hand at %s, or remove it in Proxmox",
			what, label(guest), why, guest.Location)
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
	entry, err := d.entry(guest)
	if err != nil {
		return nil, err
	}
	// Each way makes room for one more device. The first writes it straight into the resource.
	ways := []func() *draft{func() *draft { return d }}
	if !declared {
		ways = append(ways, d.waysToGrow(guest, entry, entry.Fields, nil, slot, fields)...)
	}
	for i, way := range ways {
		next := way()
		if grown, _ := next.guest(guest.Address); i > 0 && !grown.Attributes.Has(path) {
			continue
		}
		if next = next.withFields(guest.Address, path, fields, what); next != nil && (declared || next.keepsAllOf(guest)) {
			return next, nil
		}
	}
	return nil, refuse("has no place in its entry")
}

// waysToGrow lists the edits that may add a device: one more element of a list or a map, a switch, or a value that is unset.
func (d *draft) waysToGrow(
	guest model.Guest, entry config.Entry, fields []config.Field, above route, slot string, device []provider.DeviceField,
) (ways []func() *draft) {
	var scalars []func() *draft
	assigning := func(assignment Assignment) func() *draft {
		return func() *draft { return d.tryAssigning(guest.Address, assignment) }
	}
	for _, field := range fields {
		path := above.then(field)
		switch kind, text := kindOf(field), valueOf(field).Text; {
		case kind == config.ListType && !isScalarList(field):
			ways = append(ways, assigning(Assignment{Field: path.String(), Operation: Append}))
		case kind == config.MapType || kind == config.ObjectType:
			ways = append(ways, d.waysToGrow(guest, entry, children(field), path, slot, device)...)
			ways = append(ways, func() *draft { return d.withMember(entry, path, slot) })
		case kind == config.BoolType && text != "true":
			scalars = append(scalars, assigning(Assignment{Field: path.String(), Text: "true"}))
		case kind == config.ListType || text == "" || text == "0":
			for _, own := range device {
				if operation := map[bool]Operation{true: Append, false: Put}[kind == config.ListType]; own.Essential && own.Text != "" {
					scalars = append(scalars, assigning(Assignment{Field: path.String(), Operation: operation, Text: own.Text}))
				}
			}
		}
	}
	return append(ways, scalars...)
}

// withMember adds an element to a map of objects, under the slot's name. It returns d if that cannot be done.
func (d *draft) withMember(entry config.Entry, collection route, slot string) *draft {
	fresh, existing := element(collection.last(), slot), children(collection.last())
	value := blank(fresh, slot)
	if len(existing) > 0 {
		value = valueOf(existing[len(existing)-1])
	}
	where, err := d.placeIn(entry, collection.then(fresh))
	if err != nil || value.Type != edit.ObjectType {
		return d
	}
	splices, err := where.put(value)
	if err != nil {
		return d
	}
	if next, err := d.With(splices); err == nil {
		return next
	}
	return d
}

var errNoField = errors.New("the entry has no field for it")

// withFields writes a device's fields. It returns nil if an essential one has no place.
func (d *draft) withFields(address, device string, fields []provider.DeviceField, what string) *draft {
	var warnings []model.Finding
	for _, field := range fields {
		guest, _ := d.guest(address)
		path := device + "." + field.Name
		suits, exists := agrees(guest, path, field.Text, field.Form) && !field.Form.Pinned, guest.Attributes.Has(device)
		// What tells the device is written even at its default.
		telling := (field.Essential || !exists) && !guest.Attributes.Has(path) && field.Text != "" && field.Text != "0"
		if suits && !telling {
			continue
		}
		switch next, err := d.withField(guest, path, field); {
		case err == nil:
			d = next
		case suits && exists:
		case field.Essential:
			return nil
		default:
			warnings = append(warnings, notAccepted(guest, attrpath.Pattern(field.Name)+" of "+what, errNoField))
		}
	}
	if guest, _ := d.guest(address); !guest.Attributes.Has(device) {
		return nil
	}
	d.note(warnings...)
	return d
}

func (d *draft) withField(guest model.Guest, path string, field provider.DeviceField) (*draft, error) {
	restore := review.Restore{Path: path, Value: model.Attributes{}}
	for i, text := range strings.Split(field.Text, provider.ListSeparator) {
		if field.Form.List && text != "" {
			restore.Value[path+"."+strconv.Itoa(i)] = model.Value{Text: text}
		} else if text != "" {
			restore.Value[path] = model.Value{Text: text}
		}
	}
	if field.Form.Pinned {
		return d.restore(guest, restore, false)
	}
	return d.acceptValue(guest, restore)
}

// keepsAllOf reports whether a guest still has every value that it had.
func (d *draft) keepsAllOf(before model.Guest) bool {
	after, kept := d.guest(before.Address)
	for path, value := range before.Attributes {
		kept = kept && after.Attributes[path] == value
	}
	return kept
}

func (d *draft) withoutDevice(guest model.Guest, list *provider.DeviceList, path, what string) (*draft, error) {
	entry, err := d.entry(guest)
	if err != nil {
		return nil, err
	}
	wanted := devicesOf(guest, list)
	delete(wanted, list.SlotAt(guest.Attributes, path))
	for _, candidate := range elementsOf(nil, entry.Fields) {
		next := d.tryAssigning(guest.Address, Assignment{Field: candidate.String(), Operation: Unset})
		if after, _ := next.guest(guest.Address); maps.EqualFunc(wanted, devicesOf(after, list), maps.Equal) {
			return next, nil
		}
	}
	return nil, model.Errorf(model.ErrRefused, "%s of %s cannot be taken out of its entry alone: remove it by hand at %s, or apply to add it again",
		what, label(guest), guest.Location)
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
func elementsOf(above route, fields []config.Field) (routes []route) {
	for _, field := range fields {
		if path := above.then(field); !isScalar(field) && !isScalarList(field) {
			routes = append(append(routes, elementsOf(path, children(field))...), path)
		}
	}
	return routes
}
