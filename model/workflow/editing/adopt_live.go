package editing

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
)

// unreadableIn returns what recreates an imported guest because an import cannot read it, or may, where the provider's rules are not known.
func unreadableIn(first review.Change) (found []string) {
	paths := slices.Clone(first.ReplacePaths)
	for _, difference := range first.Differences {
		if first.Impact == impact.Unknown {
			paths = append(paths, difference.Path)
		}
	}
	for _, path := range paths {
		if outer := provider.For(first.Type).Import.Unreadable.Covering(path); outer != "" && !slices.Contains(found, outer) {
			found = append(found, outer)
		}
	}
	return found
}

// matching makes a new entry say what the live guest is, as far as the entry has fields for it.
func (d *draft) matching(address string, spec model.Spec, live model.GuestConfig) (*draft, error) {
	d = d.reshaped(address, spec)
	guest, _ := d.guest(address)
	entry, err := d.entry(guest)
	if err != nil {
		return nil, err
	}
	for _, wanted := range liveSettings(guest, spec, live) {
		guest, _ = d.guest(address)
		if guest.Attributes.Text(wanted.path) == wanted.text || !d.hasPlaceFor(guest, entry, wanted) {
			continue
		}
		value := model.Attributes{}
		if wanted.text != "" {
			value[wanted.path] = model.Value{Text: wanted.text}
		}
		// What cannot be written shows as a difference, or refuses the adoption later.
		if next, err := d.solve([]string{address}, false, func(d *draft, guest model.Guest) (goal, error) {
			return d.restoreGoal(guest, wanted.path, value, false)
		}); err == nil {
			d = next
		}
	}
	if guest, _ = d.guest(address); guest.IP() != spec.IP() {
		d = d.tryAssigning(address, Assignment{Field: string(model.FactIP), Text: cmp.Or(spec.IP(), "dhcp")})
	}
	if guest, _ = d.guest(address); guest.IP() == "" {
		d = d.withoutUnusedAddress(guest)
	}
	return d.tryAssigning(address, Assignment{Field: string(model.FactTags), Text: strings.Join(spec.Tags, ";")}), nil
}

// withoutUnusedAddress takes out the address that a new entry was given, where the guest turns out to have no cloud-init.
func (d *draft) withoutUnusedAddress(guest model.Guest) *draft {
	entry, _ := d.root.Entry(guest.Address)
	for _, fields := range leaves(nil, entry.Fields) {
		_, isAddress := addressIn(valueOf(fields.last()).Text)
		if name := fields.last().Name; !isAddress || !factNames[model.FactIP].MatchString(name) && !factNames[model.FactGateway].MatchString(name) {
			continue
		}
		if next := d.tryAssigning(guest.Address, Assignment{Field: fields.String(), Operation: Unset}); !next.differs(d) {
			d = next
		}
	}
	return d
}

// hasPlaceFor keeps a resource block from gaining every default, and a MAC from being pinned unasked.
func (d *draft) hasPlaceFor(guest model.Guest, entry config.Entry, wanted setting) bool {
	if entry.Shape != config.ResourceBlock {
		return true
	}
	isFact := slices.ContainsFunc(settableFacts, func(fact model.Fact) bool { return guest.FactPath(fact) == wanted.path })
	return guest.Attributes.Has(wanted.path) || isFact || wanted.essential
}

func (d *draft) tryAssigning(address string, assignment Assignment) *draft {
	if next, err := d.assign([]string{address}, assignment); err == nil {
		if _, kept := next.guest(address); kept {
			return next
		}
	}
	return d
}

// reshaped grows and shrinks the entry's lists, and flips its switches, for as long as
// that brings the number of disks and network devices, and cloud-init, closer to the live guest's.
func (d *draft) reshaped(address string, live model.Spec) *draft {
	distance := func(d *draft) int {
		guest, _ := d.guest(address)
		apart := func(a, b int) int { return max(a-b, b-a) }
		total := apart(len(guest.Disks), len(live.Disks)) + apart(len(guest.NICs), len(live.NICs))
		if live.Kind == model.KindVM && guest.CloudInit != live.CloudInit {
			total++
		}
		return total
	}
	for progress := true; progress && distance(d) > 0; {
		guest, _ := d.guest(address)
		entry, _ := d.root.Entry(guest.Address)
		progress = false
		for _, assignment := range reshapings(nil, entry.Fields) {
			if next := d.tryAssigning(address, assignment); distance(next) < distance(d) {
				d, progress = next, true
				break
			}
		}
	}
	return d
}

// reshapings lists the changes to lists of objects first, as a switch could hide a disk that a list should lose.
func reshapings(above route, fields []config.Field) (assignments []Assignment) {
	var switches []Assignment
	for _, field := range fields {
		path := above.then(field)
		switch kind := kindOf(field); {
		case kind == config.BoolType:
			switches = append(switches, Assignment{Field: path.String(), Text: strconv.FormatBool(valueOf(field).Text != "true")})
		case kind == config.ListType && !isScalarList(field):
			assignments = append(assignments, Assignment{Field: path.String(), Operation: Append})
			if n := len(children(field)); n > 0 {
				assignments = append(assignments, Assignment{Field: path.String() + "." + strconv.Itoa(n-1), Operation: Unset})
			}
		case kind == config.ObjectType:
			assignments = append(assignments, reshapings(path, children(field))...)
		}
	}
	return append(assignments, switches...)
}

// firstApply compares a declared guest with what its import will record. Without the live configuration, only what no import can read differs.
func firstApply(guest model.Guest, live model.LiveGuest, config model.GuestConfig) review.Change {
	recorded, spec := guest, config.Spec(live)
	recorded.Attributes = maps.Clone(guest.Attributes)
	t := provider.For(guest.Type)
	maps.DeleteFunc(recorded.Attributes, func(path string, value model.Value) bool {
		noCloudInit := t.Paths.CloudInit.Covering(path) != "" && config != nil && !spec.CloudInit
		unread := t.Import.Unreadable.Covering(path) != "" && !slices.Contains(spec.Snippets, value.Text)
		return noCloudInit || unread || t.Import.Unkept.Covering(path) != ""
	})
	if config != nil {
		name := setting{path: guest.FactPath(model.FactName), text: spec.Name, recorded: spec.Kind == model.KindLXC}
		for _, actual := range append(liveSettings(guest, spec, config), name) {
			if actual.text == "" {
				delete(recorded.Attributes, actual.path)
			} else if guest.Attributes.Has(actual.path) || actual.recorded && !t.Import.KeepsUndeclared {
				recorded.Attributes[actual.path] = model.Value{Text: actual.text}
			}
		}
	}
	if t.Import.Extra != nil && config != nil {
		if path, text := t.Import.Extra(guest.Attributes, config); path != "" {
			recorded.Attributes[path] = model.Value{Text: text}
		}
	}
	recorded.Spec, _ = model.SpecOf(recorded.Resource)
	for _, change := range review.Declared([]model.Guest{recorded}, []model.Guest{guest}, review.Edit{}) {
		return change
	}
	return review.Change{Impact: impact.None}
}
