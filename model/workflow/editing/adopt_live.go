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

// matching makes new entries say what their live guests are, as far as they have fields for it.
func (d *draft) matching(all []adoptee) (*draft, error) {
	d = d.reshaped(all)
	left := map[string][]setting{}
	for _, a := range all {
		guest, _ := d.guest(a.address)
		if _, err := d.entry(guest); err != nil {
			return nil, err
		}
		left[a.address] = liveSettings(guest, a.spec, a.config)
	}
	// What cannot be written shows as a difference, or refuses the adoption later.
	for wanted := d.takeNext(left); len(wanted) > 0; wanted = d.takeNext(left) {
		d = d.solveEach(slices.Sorted(maps.Keys(wanted)), func(d *draft, guest model.Guest) (goal, error) {
			next, value := wanted[guest.Address], model.Attributes{}
			if next.text != "" {
				value[next.path] = model.Value{Text: next.text}
			}
			return d.restoreGoal(guest, next.path, value, false)
		})
	}
	tags := map[string]Assignment{}
	for _, a := range all {
		tags[a.address] = Assignment{Field: string(model.FactTags), Text: strings.Join(a.spec.Tags, ";")}
	}
	return d.withLiveAddresses(all).withoutUnusedAddresses(all).assignEach(tags), nil
}

// takeNext takes from each guest's list the first setting that its entry lacks.
func (d *draft) takeNext(left map[string][]setting) map[string]setting {
	wanted := map[string]setting{}
	for address, settings := range left {
		guest, _ := d.guest(address)
		entry, _ := d.root.Entry(address)
		at := slices.IndexFunc(settings, func(s setting) bool {
			return guest.Attributes.Text(s.path) != s.text && d.hasPlaceFor(guest, entry, s)
		})
		if at < 0 {
			delete(left, address)
		} else {
			wanted[address], left[address] = settings[at], settings[at+1:]
		}
	}
	return wanted
}

// withLiveAddresses is for an address that the entry holds in parts. The host comes before its prefix, as in assign.
func (d *draft) withLiveAddresses(all []adoptee) *draft {
	hosts, whole := map[string]Assignment{}, map[string]Assignment{}
	for _, a := range all {
		if guest, _ := d.guest(a.address); guest.IP() != a.spec.IP() {
			whole[a.address] = Assignment{Field: string(model.FactIP), Text: cmp.Or(a.spec.IP(), "dhcp")}
			if steps := inSteps(guest, whole[a.address]); steps != nil {
				hosts[a.address] = steps[0]
			}
		}
	}
	return d.assignEach(hosts).assignEach(whole)
}

// withoutUnusedAddresses takes out the address that a new entry was given, where the guest turns out to have no cloud-init.
func (d *draft) withoutUnusedAddresses(all []adoptee) *draft {
	unsets := map[string]map[string]Assignment{}
	for _, a := range all {
		if guest, _ := d.guest(a.address); guest.IP() != "" {
			continue
		}
		entry, _ := d.root.Entry(a.address)
		for _, fields := range leaves(nil, entry.Fields) {
			_, isAddress := addressIn(valueOf(fields.last()).Text)
			name, path := fields.last().Name, fields.String()
			if !isAddress || !factNames[model.FactIP].MatchString(name) && !factNames[model.FactGateway].MatchString(name) {
				continue
			}
			if unsets[path] == nil {
				unsets[path] = map[string]Assignment{}
			}
			unsets[path][a.address] = Assignment{Field: path, Operation: Unset}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(unsets)) {
		if next := d.assignEach(unsets[path]); !next.differs(d) {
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

// reshaped grows and shrinks the entries' lists, and flips their switches, for as long as
// that brings the number of disks and network devices, and cloud-init, closer to the live guest's.
func (d *draft) reshaped(all []adoptee) *draft {
	failures := map[string]int{}
	for {
		tries := map[string]Assignment{}
		trying := slices.DeleteFunc(slices.Clone(all), func(a adoptee) bool {
			if a.distance(d) == 0 {
				return true
			}
			entry, _ := d.root.Entry(a.address)
			choices := reshapings(nil, entry.Fields)
			if failures[a.address] >= len(choices) {
				return true
			}
			tries[a.address] = choices[failures[a.address]]
			return false
		})
		if len(trying) == 0 {
			return d
		}
		next := d.assignEach(tries)
		for _, a := range trying {
			if a.distance(next) >= a.distance(d) {
				delete(tries, a.address)
			}
		}
		if len(tries) < len(trying) {
			next = d.assignEach(tries)
		}
		for _, a := range trying {
			if failures[a.address]++; a.distance(next) < a.distance(d) {
				failures[a.address] = 0
			}
		}
		d = next
	}
}

// distance counts the disks and network devices, and cloud-init, in which a draft differs from the live guest.
func (a adoptee) distance(d *draft) int {
	guest, _ := d.guest(a.address)
	apart := func(a, b int) int { return max(a-b, b-a) }
	total := apart(len(guest.Disks), len(a.spec.Disks)) + apart(len(guest.NICs), len(a.spec.NICs))
	if a.spec.Kind == model.KindVM && guest.CloudInit != a.spec.CloudInit {
		total++
	}
	return total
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

// firstApply compares a declared guest with what its import will record.
// Without the live configuration, only what no import can read differs.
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
