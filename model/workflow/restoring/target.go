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

// target is the guest to restore, as found in the files, the state and the saved entries.
type target struct {
	name string
	// address is "" for a guest that exists only as backups.
	address string
	// names and vmids list every name and VMID that it has had.
	names []string
	vmids []int
	// history has its saved entries, oldest first.
	history []*keptGuest
}

// entry is a guest's state entry, both raw and decoded.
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

func (r *preparation) entryOf(raw tfstate.Entry) entry {
	resource := raw.Resource(r.Planner.Redactor)
	spec, _ := model.SpecOf(resource)
	return entry{Entry: raw, resource: resource, spec: spec}
}

// identify looks in the files, then in the state, then among the kept entries.
func (r *preparation) identify(word string) error {
	word = strings.TrimSpace(word)
	if word == "" {
		return model.Errorf(model.ErrUsage, "name the guest to restore: `pvefleet backups` lists the guests that have a backup")
	}
	number, _ := strconv.Atoi(word)
	var found []target
	consider := func(address string, spec model.Spec) {
		matches := word == address || strings.EqualFold(word, spec.Name) || number == 0 && word == tfaddr.Key(address) ||
			number > 0 && number == spec.VMID || word == strings.ReplaceAll(address, `"`, "")
		if matches && !slices.ContainsFunc(found, func(other target) bool { return other.address == address }) {
			found = append(found, target{name: cmp.Or(spec.Name, address), address: address})
		}
	}
	for _, guest := range r.root.Guests() {
		consider(guest.Address, guest.Spec)
	}
	if len(found) == 0 {
		for _, guest := range r.state.Guests {
			consider(r.root.MovedTo(guest.Address), guest.Spec)
		}
	}
	for i := len(r.kept) - 1; i >= 0 && len(found) == 0; i-- {
		for _, guest := range r.kept[i].Guests {
			consider(r.root.MovedTo(guest.Entry.Address), model.Spec{Name: guest.Name, VMID: guest.VMID})
		}
	}
	switch {
	case len(found) > 1:
		return model.Errorf(model.ErrUsage, "%q matches %d guests: name one by its address, such as %s", word, len(found), found[0].address)
	case len(found) == 1:
		r.target = found[0]
		r.collectHistory()
	case number > 0:
		r.target = target{name: word, vmids: []int{number}}
	default:
		r.target = target{name: word, names: []string{word}}
	}
	return nil
}

func (r *preparation) collectHistory() {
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
				r.history = append(r.history, &keptGuest{entry: r.entryOf(guest.Entry), pool: guest.Pool, from: &r.kept[i]})
				note(r.history[len(r.history)-1].spec)
			}
		}
	}
	r.vmids = slices.DeleteFunc(r.vmids, func(vmid int) bool { return vmid == 0 })
}

// is reports whether the guest at an address is the target. A count index can shift to another guest, so the name must match too.
func (s *target) is(address string, spec model.Spec) bool {
	return address == s.address && (tfaddr.Index(address) < 0 || spec.Name == "" || s.hasName(spec.Name))
}

func (s *target) hasName(name string) bool {
	return name != "" && slices.ContainsFunc(s.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// declaredIn returns the target's declaration in a root, or nil.
func (s *target) declaredIn(root *config.Root) *model.Guest {
	guests := root.Guests()
	if at := slices.IndexFunc(guests, func(guest model.Guest) bool { return s.is(guest.Address, guest.Spec) }); at >= 0 {
		return &guests[at]
	}
	if guests = slices.DeleteFunc(guests, func(guest model.Guest) bool { return guest.Name != s.name }); len(guests) == 1 {
		return &guests[0]
	}
	return nil
}

// recordedAt returns the state entry that ends up at an address after the root's moved blocks, or nil.
func (r *preparation) recordedAt(root *config.Root, address string) *entry {
	for _, guest := range r.state.Guests {
		if root.MovedTo(guest.Address) == address && (tfaddr.Index(address) < 0 || r.hasName(guest.Name)) {
			current := r.entryOf(r.file.Entries()[guest.Address])
			current.tainted = guest.Tainted
			return &current
		}
	}
	return nil
}
