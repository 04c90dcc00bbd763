package adopting

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/adding"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Request describes the entries to write. editing.AdoptRequest describes its fields.
type Request struct {
	Name, Collection string
	Fields           []input.Assignment
}

// ErrNoSurvey is the error of an adoption without the cluster.
var ErrNoSurvey = errors.New("a guest is adopted from its live configuration, and the cluster was not read: " +
	"leave out --offline, or see pvefleet doctor")

// Adoptee is a live guest that is being adopted.
type Adoptee struct {
	Live   model.LiveGuest
	config model.GuestConfig
	spec   model.Spec
	// Name is the name that it gets, and Address is "" until it is declared.
	Name, Address string
}

// AdopteeOf pairs a live guest with its configuration from the survey.
func AdopteeOf(base draft.Base, live model.LiveGuest) Adoptee {
	a := Adoptee{Live: live}
	if base.Survey != nil {
		a.config = base.Survey.Configs[live.VMID]
	}
	a.spec = a.config.Spec(live)
	a.Name = a.spec.Name
	return a
}

// CheckEntries returns an error that names each guest whose entry does not match the live guest closely enough to import it.
func CheckEntries(d *draft.Draft, all []Adoptee) error {
	var refusals []error
	for _, a := range all {
		guest, _ := d.Guest(a.Address)
		refusals = append(refusals, cmp.Or(checkEntry(guest, a.spec), checkNumbering(guest, a.config)))
	}
	return noneAdopted(refusals)
}

// noneAdopted joins the errors. It gets one for each guest, nil if that guest is fine.
func noneAdopted(refusals []error) error {
	err := errors.Join(refusals...)
	if err != nil && len(refusals) > 1 {
		return fmt.Errorf("none of the %d guests was adopted. Leave these out, or fix them first:\n%w", len(refusals), err)
	}
	return err
}

// adoptees checks that each guest can be adopted, and finds the entries that were already written by hand.
func adoptees(base draft.Base, vmids []int, name string) (all []Adoptee, err error) {
	switch vmids = lists.SortedSet(vmids); {
	case len(vmids) == 0 || len(vmids) > adding.MaxNewGuests:
		return nil, wording.Usagef("adopt from 1 to %d guests at a time", adding.MaxNewGuests)
	case len(vmids) > 1 && name != "":
		return nil, wording.Usagef("--name names one guest: adopt that one by itself")
	case base.Survey == nil:
		return nil, ErrNoSurvey
	}
	held, byName, named := managedVMIDs(base), map[string][]model.Guest{}, map[string]int{}
	for _, guest := range base.Root.Guests() {
		byName[strings.ToLower(guest.Name)] = append(byName[strings.ToLower(guest.Name)], guest)
	}
	refusals := make([]error, len(vmids))
	for i, vmid := range vmids {
		live, found := base.Survey.Guest(vmid)
		a := AdopteeOf(base, live)
		a.Name = cmp.Or(name, a.Name)
		key := strings.ToLower(a.Name)
		a.Address = writtenByHand(base, live, byName[key])
		switch {
		case !found:
			refusals[i] = fmt.Errorf("the cluster shows no guest %d: see the VMIDs with pvefleet status", vmid)
		case a.config == nil:
			refusals[i] = fmt.Errorf("the configuration of guest %d could not be read: "+
				"check that %s is online, and that the token has VM.Audit on it", vmid, live.Node)
		case held[vmid] != nil:
			refusals[i] = held[vmid]
		case a.Name == "" && a.Address == "":
			refusals[i] = wording.Usagef("guest %d has no name: give it one with --name", vmid)
		case len(vmids) > 1 && (named[key] != 0 || a.Address == "" && len(byName[key]) > 0):
			refusals[i] = model.Errorf(model.ErrRefused,
				"guest %d is named %s, and so is another guest: adopt it by itself, with --name", vmid, a.Name)
		}
		all, named[key] = append(all, a), vmid
	}
	return all, noneAdopted(refusals)
}

// managedVMIDs returns, for each guest that the root already manages, the error that refuses to adopt it.
func managedVMIDs(base draft.Base) map[int]error {
	held, recorded := map[int]error{}, map[string]int{}
	if base.State != nil {
		for _, guest := range base.State.Guests {
			recorded[base.Root.MovedTo(guest.Address)] = guest.VMID
			held[guest.VMID] = model.Errorf(model.ErrRefused, "the state still contains guest %d, but the files no longer declare it: "+
				"undo the edit that removed it, or apply its release first", guest.VMID)
		}
	}
	for _, guest := range base.Root.Guests() {
		imported, _ := strconv.Atoi(path.Base(guest.ImportID))
		for _, vmid := range []int{imported, recorded[guest.Address]} {
			if vmid != 0 {
				held[vmid] = model.Errorf(model.ErrRefused, "guest %d is already declared as %s, at %s", vmid, guest.Label(), guest.Location)
			}
		}
	}
	return held
}

// writtenByHand returns the address of an entry with the same name that matches a live guest, or "". Such an entry is used unchanged.
func writtenByHand(base draft.Base, live model.LiveGuest, namesakes []model.Guest) string {
	for _, guest := range namesakes {
		notCreated := guest.VMID == 0 && base.State != nil && !refactoring.MayBeInStateAfterMoves(base.State, base.Root, guest.Address)
		holdsVMID := guest.VMID == live.VMID || notCreated
		if holdsVMID && guest.Kind == live.Kind {
			return guest.Address
		}
	}
	return ""
}

// Declare returns a draft that declares the live guests, with the requested fields assigned.
func Declare(base draft.Base, vmids []int, request Request) (*draft.Draft, []Adoptee, error) {
	all, err := adoptees(base, vmids, strings.TrimSpace(request.Name))
	if err != nil {
		return nil, nil, err
	}
	d := base.NewDraft()
	described := slices.DeleteFunc(slices.Clone(all), func(a Adoptee) bool { return a.Address == "" })
	for _, alike := range groupByOriginal(base, all) {
		if d, err = declareAlike(d, alike, request.Collection); err != nil {
			return nil, nil, err
		}
		described = append(described, alike...)
	}
	first := described[0].Address
	slices.SortFunc(described, func(a, b Adoptee) int { return a.Live.VMID - b.Live.VMID })
	for _, assignment := range request.Fields {
		if d, err = solve.Assign(d, AddressesOf(described), assignment); err != nil {
			return nil, nil, err
		}
	}
	d.Notes = nil
	d, err = adding.AlignAdded(d, neighbourOf(d, first))
	return d, described, err
}

// AddressesOf returns the address of each adoptee.
func AddressesOf(all []Adoptee) (list []string) {
	for _, a := range all {
		list = append(list, a.Address)
	}
	return list
}

// groupByOriginal groups the guests that need an entry by the entry to copy: one with a similar name, or else the last of their kind.
func groupByOriginal(base draft.Base, all []Adoptee) (groups [][]Adoptee) {
	stems, index := map[string]string{}, map[string]int{}
	for _, guest := range base.Root.Guests() {
		for _, name := range []string{guest.Name, guest.Key} {
			stem := adding.NameStem(name)
			stems[stem] = stem
		}
	}
	for _, a := range all {
		if a.Address != "" {
			continue
		}
		key := string(a.Live.Kind) + " " + stems[adding.NameStem(a.Name)]
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], a)
	}
	return groups
}

// neighbourOf returns the address of the guest that is written before another, or "".
func neighbourOf(d *draft.Draft, address string) string {
	all := draft.Addresses(d.Root.Guests())
	if at := slices.Index(all, address); at > 0 {
		return all[at-1]
	}
	return ""
}

// declareAlike writes entries from the live configurations, and fills in their addresses.
// If they cannot be written together, for example because the copies would use up a subnet, it writes them in halves.
func declareAlike(d *draft.Draft, alike []Adoptee, collection string) (*draft.Draft, error) {
	next, err := declareTogether(d, alike, collection)
	if err == nil || len(alike) == 1 {
		return next, err
	}
	for half := range slices.Chunk(alike, (len(alike)+1)/2) {
		if d, err = declareAlike(d, half, collection); err != nil && len(half) == 1 {
			return nil, fmt.Errorf("no guest was adopted, because of guest %d: %w", half[0].Live.VMID, err)
		} else if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func declareTogether(d *draft.Draft, alike []Adoptee, collection string) (*draft.Draft, error) {
	// With this base, the guests that the draft has added so far count as existing ones.
	stage := d.Base
	stage.Root, stage.Seen = d.Root, nil
	specs := make([]model.Spec, len(alike))
	for i, a := range alike {
		specs[i] = a.spec
		specs[i].Name, specs[i].VMID = a.Name, a.Live.VMID
	}
	add, err := adding.RequestFor(d, specs, collection)
	if err != nil {
		return nil, err
	}
	copied, _, err := adding.Add(stage, add)
	if err != nil {
		return nil, err
	}
	kind := alike[0].Live.Kind
	added := slices.DeleteFunc(copied.Added(), func(guest model.Guest) bool { return guest.Template })
	otherKind := slices.ContainsFunc(added, func(g model.Guest) bool { return g.Kind != kind })
	if len(added) != len(alike) || otherKind || len(copied.ShiftWarnings()) > 0 {
		return nil, model.Errorf(model.ErrRefused,
			"a new entry there would not add exactly one %s without moving the others: name another collection with --into",
			kind.Noun())
	}
	pairEntries(alike, added)
	if copied, err = matchLive(copied, alike); err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for file, change := range copied.Files {
		contents[file] = change.After
	}
	return d.WithFiles(contents)
}

// pairEntries matches each live guest with a new entry: by name, by key, or else in file order.
func pairEntries(alike []Adoptee, added []model.Guest) {
	named, taken := map[string]string{}, map[string]bool{}
	for _, guest := range added {
		named[guest.Key] = guest.Address
	}
	for _, guest := range added {
		named[guest.Name] = guest.Address
	}
	for i := range alike {
		if alike[i].Address = ""; !taken[named[alike[i].Name]] {
			alike[i].Address = named[alike[i].Name]
			taken[alike[i].Address] = true
		}
	}
	rest := slices.DeleteFunc(draft.Addresses(added), func(address string) bool { return taken[address] })
	for i := range alike {
		if alike[i].Address == "" {
			alike[i].Address, rest = rest[0], rest[1:]
		}
	}
}

// checkEntry refuses an entry that leaves out a disk or a network device, because the provider would detach it.
func checkEntry(guest model.Guest, live model.Spec) error {
	var missing []string
	for _, disk := range live.Disks {
		at := slices.IndexFunc(guest.Disks, func(declared model.Disk) bool { return declared.Slot == disk.Slot })
		if at < 0 {
			missing = append(missing, fmt.Sprintf("%s (%gG on %s)", disk.Slot, disk.SizeGB, cmp.Or(disk.Datastore, "the host")))
		}
	}
	for i := len(guest.NICs); i < len(live.NICs); i++ {
		missing = append(missing, fmt.Sprintf("the network device on %s (%s)", live.NICs[i].Bridge, live.NICs[i].MAC))
	}
	if len(missing) > 0 && !provider.For(guest.Type).Import.KeepsUndeclared {
		return model.Errorf(model.ErrRefused, "the entry for %s (%d) cannot express %s, which the provider would detach, "+
			"so nothing was adopted: add that to the resource at %s first",
			live.Name, live.VMID, wording.List(missing), guest.Address)
	}
	if live.Template && !guest.Template {
		return model.Errorf(model.ErrRefused,
			"%s (%d) is a template, and its entry would declare a guest: write its resource by hand first", live.Name, live.VMID)
	}
	if guest.VMID != 0 && guest.VMID != live.VMID {
		return model.Errorf(model.ErrRefused, "the root computes the VMID %d for this entry, "+
			"and the provider would destroy guest %d to get it: give the entry a field for its VMID first",
			guest.VMID, live.VMID)
	}
	return nil
}
