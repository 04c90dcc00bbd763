package restoring

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/tfaddr"
	"pvefleet/model/tfstate"
)

// subject is the guest to restore, as the files, the state and the kept entries know it.
type subject struct {
	name string
	// address is "" for a guest that only its backups know.
	address string
	// names and vmids hold all that it has had.
	names []string
	vmids []int
	// past holds its kept entries, oldest first.
	past []*keptGuest
}

// entry is a guest's state entry, with what it says.
type entry struct {
	tfstate.Entry
	resource model.Resource
	spec     model.Spec
	tainted  bool
}

// keptGuest is a guest as it was before one apply.
type keptGuest struct {
	entry
	pool string
	from *journal.Kept
}

func (r *reading) entryOf(raw tfstate.Entry) entry {
	resource := raw.Resource(r.Planner.Redactor)
	spec, _ := model.SpecOf(resource)
	spec.VMID = cmp.Or(spec.VMID, resource.Attributes.Int("id"))
	return entry{Entry: raw, resource: resource, spec: spec}
}

// identify looks in the files, then in the state, then among the kept entries.
func (r *reading) identify(word string) error {
	word = strings.TrimSpace(word)
	if word == "" {
		return model.Errorf(model.ErrUsage, "name the guest to restore: `pvefleet backups` lists those that have a backup")
	}
	number, _ := strconv.Atoi(word)
	var found []subject
	offer := func(address string, spec model.Spec) {
		meant := word == address || strings.EqualFold(word, spec.Name) || number == 0 && word == tfaddr.Key(address) ||
			number > 0 && number == spec.VMID || word == strings.ReplaceAll(address, `"`, "")
		if meant && !slices.ContainsFunc(found, func(other subject) bool { return other.address == address }) {
			found = append(found, subject{name: cmp.Or(spec.Name, address), address: address})
		}
	}
	for _, guest := range r.root.Guests() {
		offer(guest.Address, guest.Spec)
	}
	if len(found) == 0 {
		for _, guest := range r.state.Guests {
			offer(r.root.MovedTo(guest.Address), guest.Spec)
		}
	}
	for i := len(r.kept) - 1; i >= 0 && len(found) == 0; i-- {
		for _, guest := range r.kept[i].Guests {
			offer(r.root.MovedTo(guest.Entry.Address), model.Spec{Name: guest.Name, VMID: guest.VMID})
		}
	}
	switch {
	case len(found) > 1:
		return model.Errorf(model.ErrUsage, "%q fits %d guests: name one by its address, such as %s", word, len(found), found[0].address)
	case len(found) == 1:
		r.subject = found[0]
		r.gatherPast()
	case number > 0:
		r.subject = subject{name: word, vmids: []int{number}}
	default:
		r.subject = subject{name: word, names: []string{word}}
	}
	return nil
}

func (r *reading) gatherPast() {
	r.names = []string{r.name}
	note := func(spec model.Spec) { r.names, r.vmids = append(r.names, spec.Name), append(r.vmids, spec.VMID) }
	if declared := r.declaredIn(r.root); declared != nil {
		note(declared.Spec)
	}
	if current := r.recordedAt(r.root, r.address); current != nil {
		note(current.spec)
	}
	// A backup from before a rename has the old name.
	for _, move := range r.root.Moves() {
		if r.root.MovedTo(move.From) == r.address && tfaddr.Index(move.From) < 0 {
			r.names = append(r.names, strings.Replace(r.name, tfaddr.Key(r.address), tfaddr.Key(move.From), 1))
		}
	}
	guests := r.root.Guests()
	for i := range r.kept {
		for _, guest := range r.kept[i].Guests {
			address := r.root.MovedTo(guest.Entry.Address)
			namesake := address != r.address && slices.ContainsFunc(guests, func(other model.Guest) bool {
				return other.Address == address && other.Name == guest.Name
			})
			if r.is(address, model.Spec{Name: guest.Name, VMID: guest.VMID}) || guest.Name == r.name && !namesake {
				r.past = append(r.past, &keptGuest{entry: r.entryOf(guest.Entry), pool: guest.Pool, from: &r.kept[i]})
				note(r.past[len(r.past)-1].spec)
			}
		}
	}
	r.vmids = slices.DeleteFunc(r.vmids, func(vmid int) bool { return vmid == 0 })
}

// is reports whether what stands at an address is the subject. A count index passes to a neighbour, so it proves nothing alone.
func (s *subject) is(address string, spec model.Spec) bool {
	return address == s.address && (tfaddr.Index(address) < 0 || spec.Name == "" || s.hasName(spec.Name))
}

func (s *subject) hasName(name string) bool {
	return name != "" && slices.ContainsFunc(s.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// declaredIn returns the subject as a reading of the files declares it, or nil.
func (s *subject) declaredIn(root *config.Root) *model.Guest {
	guests := root.Guests()
	if at := slices.IndexFunc(guests, func(guest model.Guest) bool { return s.is(guest.Address, guest.Spec) }); at >= 0 {
		return &guests[at]
	}
	if guests = slices.DeleteFunc(guests, func(guest model.Guest) bool { return guest.Name != s.name }); len(guests) == 1 {
		return &guests[0]
	}
	return nil
}

// recordedAt returns the state's entry that the files' moves lead to an address, or nil.
func (r *reading) recordedAt(root *config.Root, address string) *entry {
	for _, guest := range r.state.Guests {
		if root.MovedTo(guest.Address) == address && (tfaddr.Index(address) < 0 || r.hasName(guest.Name)) {
			current := r.entryOf(r.file.Entries()[guest.Address])
			current.tainted = guest.Tainted
			return &current
		}
	}
	return nil
}

// marks tell a guest from another with its VMID. A restore keeps them, and a new guest gets its own unless the files fix them.
type marks struct {
	UUID string
	MACs []string
}

func marksOf(config model.GuestConfig) marks {
	found := macsOf(config.Spec(model.LiveGuest{}))
	found.UUID = model.Properties(config["smbios1"])["uuid"]
	return found
}

func macsOf(spec model.Spec) (found marks) {
	for _, nic := range spec.NICs {
		if nic.MAC != "" {
			found.MACs = append(found.MACs, strings.ToUpper(nic.MAC))
		}
	}
	return found
}

// compare says whether two sets of marks are one guest's, and whether they tell at all.
func (m marks) compare(other marks) (same, known bool) {
	if m.UUID != "" && other.UUID != "" {
		return strings.EqualFold(m.UUID, other.UUID), true
	}
	shared := slices.ContainsFunc(m.MACs, func(mac string) bool { return slices.Contains(other.MACs, mac) })
	return shared, len(m.MACs) > 0 && len(other.MACs) > 0
}

func (m marks) match(other marks) bool {
	same, _ := m.compare(other)
	return same
}

func (m marks) differ(other marks) bool {
	same, known := m.compare(other)
	return known && !same
}
