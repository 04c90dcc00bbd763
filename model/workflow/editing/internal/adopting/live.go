package adopting

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/solve"
)

// unreadableIn returns the attributes that recreate an imported guest because an import cannot read them.
// If the provider's rules are unknown, it returns those that may.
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

// matchLive sets the fields of new entries to the values of their live guests, as far as they have fields for them.
func matchLive(d *draft.Draft, all []Adoptee) (*draft.Draft, error) {
	d = matchDeviceCounts(d, all)
	left := map[string][]setting{}
	for _, a := range all {
		guest, _ := d.Guest(a.Address)
		if _, err := d.Entry(guest); err != nil {
			return nil, err
		}
		left[a.Address] = liveSettings(guest, a.spec, a.config)
	}
	// What cannot be written shows as a difference, or refuses the adoption later.
	for wanted := takeNext(d, left); len(wanted) > 0; wanted = takeNext(d, left) {
		d = solve.Each(d, slices.Sorted(maps.Keys(wanted)), func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
			next, value := wanted[guest.Address], model.Attributes{}
			if next.text != "" {
				value[next.path] = model.Value{Text: next.text}
			}
			return solve.RestoreEdit(d, guest, next.path, value, false)
		})
	}
	tags := map[string]input.Assignment{}
	for _, a := range all {
		tags[a.Address] = input.Assignment{Field: string(model.FactTags), Text: strings.Join(a.spec.Tags, ";")}
	}
	return solve.AssignEach(withoutUnusedAddresses(withLiveAddresses(d, all), all), tags), nil
}

// takeNext pops from each guest's list the first setting that its entry does not have yet.
func takeNext(d *draft.Draft, left map[string][]setting) map[string]setting {
	wanted := map[string]setting{}
	for address, settings := range left {
		guest, _ := d.Guest(address)
		entry, _ := d.Root.Entry(address)
		at := slices.IndexFunc(settings, func(s setting) bool {
			return guest.Attributes.Text(s.path) != s.text && hasPlaceFor(guest, entry, s)
		})
		if at < 0 {
			delete(left, address)
		} else {
			wanted[address], left[address] = settings[at], settings[at+1:]
		}
	}
	return wanted
}

// withLiveAddresses handles an address that the entry stores in parts. As in solve.Assign, it sets the host before the prefix length.
func withLiveAddresses(d *draft.Draft, all []Adoptee) *draft.Draft {
	hosts, whole := map[string]input.Assignment{}, map[string]input.Assignment{}
	for _, a := range all {
		if guest, _ := d.Guest(a.Address); guest.IP() != a.spec.IP() {
			whole[a.Address] = input.Assignment{Field: string(model.FactIP), Text: cmp.Or(a.spec.IP(), "dhcp")}
			if steps := solve.AddressSteps(guest, whole[a.Address]); steps != nil {
				hosts[a.Address] = steps[0]
			}
		}
	}
	return solve.AssignEach(solve.AssignEach(d, hosts), whole)
}

// withoutUnusedAddresses removes the address from a new entry if the guest turns out to have no cloud-init.
func withoutUnusedAddresses(d *draft.Draft, all []Adoptee) *draft.Draft {
	unsets := map[string]map[string]input.Assignment{}
	for _, a := range all {
		if guest, _ := d.Guest(a.Address); guest.IP() != "" {
			continue
		}
		entry, _ := d.Root.Entry(a.Address)
		for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
			_, isAddress := iptext.Find(fieldtree.ValueOf(fields.Last()).Text)
			name, path := fields.Last().Name, fields.String()
			if !isAddress || !input.FactNames[model.FactIP].MatchString(name) && !input.FactNames[model.FactGateway].MatchString(name) {
				continue
			}
			if unsets[path] == nil {
				unsets[path] = map[string]input.Assignment{}
			}
			unsets[path][a.Address] = input.Assignment{Field: path, Operation: input.Unset}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(unsets)) {
		if next := solve.AssignEach(d, unsets[path]); !next.Differs(d) {
			d = next
		}
	}
	return d
}

// hasPlaceFor keeps a resource block from getting every default, and a MAC from being pinned unless the entry sets one.
func hasPlaceFor(guest model.Guest, entry config.Entry, wanted setting) bool {
	if entry.Shape != config.ResourceBlock {
		return true
	}
	isFact := slices.ContainsFunc(input.SettableFacts, func(fact model.Fact) bool { return guest.FactPath(fact) == wanted.path })
	return guest.Attributes.Has(wanted.path) || isFact || wanted.essential
}

// matchDeviceCounts grows and shrinks the entries' lists and toggles their switches, for as long as that
// brings the number of disks and NICs, and cloud-init, closer to the live guest.
func matchDeviceCounts(d *draft.Draft, all []Adoptee) *draft.Draft {
	failures := map[string]int{}
	for {
		tries := map[string]input.Assignment{}
		trying := slices.DeleteFunc(slices.Clone(all), func(a Adoptee) bool {
			if a.distance(d) == 0 {
				return true
			}
			entry, _ := d.Root.Entry(a.Address)
			choices := deviceCountEdits(nil, entry.Fields)
			if failures[a.Address] >= len(choices) {
				return true
			}
			tries[a.Address] = choices[failures[a.Address]]
			return false
		})
		if len(trying) == 0 {
			return d
		}
		next := solve.AssignEach(d, tries)
		for _, a := range trying {
			if a.distance(next) >= a.distance(d) {
				delete(tries, a.Address)
			}
		}
		if len(tries) < len(trying) {
			next = solve.AssignEach(d, tries)
		}
		for _, a := range trying {
			if failures[a.Address]++; a.distance(next) < a.distance(d) {
				failures[a.Address] = 0
			}
		}
		d = next
	}
}

// distance counts the disks and network devices, and cloud-init, in which a draft differs from the live guest.
func (a Adoptee) distance(d *draft.Draft) int {
	guest, _ := d.Guest(a.Address)
	apart := func(a, b int) int { return max(a-b, b-a) }
	total := apart(len(guest.Disks), len(a.spec.Disks)) + apart(len(guest.NICs), len(a.spec.NICs))
	if a.spec.Kind == model.KindVM && guest.CloudInit != a.spec.CloudInit {
		total++
	}
	return total
}

// deviceCountEdits lists the changes to lists of objects first, because a switch could hide a disk that should be removed from a list.
func deviceCountEdits(above fieldtree.Path, fields []config.Field) (assignments []input.Assignment) {
	var switches []input.Assignment
	for _, field := range fields {
		path := above.Then(field)
		switch kind := fieldtree.KindOf(field); {
		case kind == config.BoolType:
			switches = append(switches, input.Assignment{Field: path.String(), Text: strconv.FormatBool(fieldtree.ValueOf(field).Text != "true")})
		case kind == config.ListType && !fieldtree.IsScalarList(field):
			assignments = append(assignments, input.Assignment{Field: path.String(), Operation: input.Append})
			if n := len(fieldtree.Children(field)); n > 0 {
				assignments = append(assignments, input.Assignment{Field: path.String() + "." + strconv.Itoa(n-1), Operation: input.Unset})
			}
		case kind == config.ObjectType:
			assignments = append(assignments, deviceCountEdits(path, fieldtree.Children(field))...)
		}
	}
	return append(assignments, switches...)
}

// firstApply compares a declared guest with what its import will record.
// Without the live configuration, only the attributes that an import cannot read differ.
func firstApply(guest model.Guest, live model.LiveGuest, survey *model.Survey) review.Change {
	config := AdopteeOf(draft.Base{Survey: survey}, live).config
	recorded, spec := guest, config.Spec(live)
	recorded.Attributes = maps.Clone(guest.Attributes)
	t := provider.For(guest.Type)
	maps.DeleteFunc(recorded.Attributes, func(path string, value model.Value) bool {
		noCloudInit := t.Paths.CloudInit.Covering(path) != "" && config != nil && !spec.CloudInit
		unread := t.Import.Unreadable.Covering(path) != "" && !slices.Contains(spec.Snippets, value.Text)
		return noCloudInit || unread || t.Import.Unkept.Covering(path) != ""
	})
	if config != nil {
		if !t.Import.KeepsUndeclared {
			guest.Import(config, recorded.Attributes)
		}
		name := setting{path: guest.FactPath(model.FactName), text: spec.Name, recorded: spec.Kind == model.KindLXC}
		for _, actual := range append(liveSettings(guest, spec, config), name) {
			if actual.text == "" {
				delete(recorded.Attributes, actual.path)
			} else if guest.Attributes.Has(actual.path) || actual.recorded && !t.Import.KeepsUndeclared {
				recorded.Attributes[actual.path] = model.Value{Text: actual.text}
			}
		}
	}
	if config != nil && t.Rules.Defaults[t.Paths.Started.In(model.Attributes{})] == "running" {
		recorded.Attributes[t.Paths.Started.In(guest.Attributes)] = model.Value{Text: live.Status}
	}
	if t.Import.Extra != nil && config != nil {
		if path, text := t.Import.Extra(guest.Attributes, config); path != "" {
			recorded.Attributes[path] = model.Value{Text: text}
		}
	}
	recorded.Spec, _ = model.SpecOf(recorded.Resource)
	// The review finds a guest in the survey by the id in its state.
	entry := model.Resource{Address: guest.Address, Attributes: model.Attributes{"id": {Text: strconv.Itoa(live.VMID)}}}
	state := &model.State{Guests: []model.RecordedGuest{{Resource: entry}}}
	edit := review.Edit{State: state, Survey: survey, Imports: []string{guest.Address}}
	for _, change := range review.Declared([]model.Guest{recorded}, []model.Guest{guest}, edit) {
		return change
	}
	return review.Change{Impact: impact.None}
}

// AfterRefresh returns what an apply would do to a live guest, judged by the settings that the provider reads back.
func AfterRefresh(guest model.Guest, live model.LiveGuest, config model.GuestConfig) review.Change {
	recorded, spec := guest, config.Spec(live)
	recorded.Attributes = maps.Clone(guest.Attributes)
	settings := slices.DeleteFunc(liveSettings(guest, spec, config), func(s setting) bool { return !guest.Attributes.Has(s.path) })
	// A VM may have disks from its template that the files do not declare. A container has only the declared ones.
	if spec.Kind == model.KindLXC {
		for _, disk := range provider.For(guest.Type).DisksIn(guest.Attributes) {
			if !slices.ContainsFunc(spec.Disks, func(held model.Disk) bool { return held.Slot == disk.Slot }) {
				maps.DeleteFunc(recorded.Attributes, func(path string, _ model.Value) bool { return attrpath.Within(path, disk.Path) })
			}
		}
		if len(spec.Disks) > max(len(guest.Disks), 1) && !provider.For(guest.Type).Paths.Clone.Has(guest.Attributes) {
			settings = append(settings, diskSettings(guest, spec, config)...)
		}
	}
	for _, actual := range settings {
		if actual.text != "" && actual.path != "" && !guest.Attributes.Unknown(actual.path) {
			recorded.Attributes[actual.path] = model.Value{Text: actual.text}
		}
	}
	recorded.Spec, _ = model.SpecOf(recorded.Resource)
	for _, change := range review.Declared([]model.Guest{recorded}, []model.Guest{guest}, review.Edit{}) {
		return change
	}
	return review.Change{}
}
