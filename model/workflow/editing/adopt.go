package editing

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
)

const kindAdopt editKind = "adopt"

// AdoptRequest brings a guest that is on the cluster under the root's management.
type AdoptRequest struct {
	VMID int
	// Name is the live guest's when it is empty. Collection is as AddRequest.Into.
	Name, Collection string
	// Fields are assigned after those that are read from the live guest.
	Fields []Assignment
	// Keep adds to the resource's ignore_changes whatever would make the import recreate the guest.
	Keep bool
}

// adoptee is a live guest on its way into the files.
type adoptee struct {
	live   model.LiveGuest
	config model.GuestConfig
	spec   model.Spec
	// name is the one that it gets, and address is "" until it is declared.
	name, address string
}

func (e Editor) adopteeOf(live model.LiveGuest) adoptee {
	a := adoptee{live: live}
	if e.Survey != nil {
		a.config = e.Survey.Configs[live.VMID]
	}
	a.spec = a.config.Spec(live)
	a.name = a.spec.Name
	return a
}

// Adopt proposes an entry that describes a live guest, and an import block. The survey must hold the guest's configuration.
func (e Editor) Adopt(request AdoptRequest) (*Proposal, error) {
	return e.AdoptMany([]int{request.VMID}, request)
}

// AdoptMany proposes one edit that adopts all the guests, or fails and names each one that stands in the way.
// The request holds for every guest, and its VMID is not read.
func (e Editor) AdoptMany(vmids []int, request AdoptRequest) (*Proposal, error) {
	d, all, err := e.describing(vmids, request)
	if err != nil {
		return nil, err
	}
	var refusals []error
	for _, a := range all {
		guest, _ := d.guest(a.address)
		refusals = append(refusals, checkExpressed(guest, a.spec))
	}
	if err := noneAdopted(refusals); err != nil {
		return nil, err
	}
	d, intent, err := d.imported(all, request.Keep)
	if err != nil {
		return nil, err
	}
	names := labels(d.guestsAt(intent.Guests))
	intent.Kind, intent.Summary = kindAdopt, fmt.Sprintf("adopt %d as %s", all[0].live.VMID, names[0])
	intent.Details = map[string]string{"address": all[0].address, "workspace": e.Root.Workspace()}
	if len(all) > 1 {
		// With no "address", an earlier release refuses the undo. It would keep only one of the guests.
		intent.Summary = "adopt " + nameList(names)
		intent.Details = map[string]string{"addresses": strings.Join(intent.Guests, "\n"), "workspace": e.Root.Workspace()}
	}
	return d.propose(intent), nil
}

// noneAdopted joins the errors, of which there is one for each guest, or nil.
func noneAdopted(refusals []error) error {
	err := errors.Join(refusals...)
	if err != nil && len(refusals) > 1 {
		return fmt.Errorf("none of the %d guests was adopted. Leave these out, or fix them first:\n%w", len(refusals), err)
	}
	return err
}

// AdoptForm returns the fields of the entry that a request would write.
func (e Editor) AdoptForm(request AdoptRequest) (Form, error) {
	d, all, err := e.describing([]int{request.VMID}, request)
	if err != nil {
		return Form{}, err
	}
	guest, _ := d.guest(all[0].address)
	return d.form(guest)
}

// adoptees checks that each guest can be adopted, and finds those whose entries have been written by hand.
func (e Editor) adoptees(vmids []int, name string) (all []adoptee, err error) {
	switch vmids = slices.Compact(slices.Sorted(slices.Values(vmids))); {
	case len(vmids) == 0 || len(vmids) > maxNewGuests:
		return nil, usage("adopt from 1 to %d guests at a time", maxNewGuests)
	case len(vmids) > 1 && name != "":
		return nil, usage("--name names one guest: adopt that one by itself")
	case e.Survey == nil:
		return nil, errors.New("a guest is adopted from its live configuration, and the cluster was not read: " +
			"leave out --offline, or see pvefleet doctor")
	}
	held, byName, named := e.heldVMIDs(), map[string][]model.Guest{}, map[string]int{}
	for _, guest := range e.Root.Guests() {
		byName[strings.ToLower(guest.Name)] = append(byName[strings.ToLower(guest.Name)], guest)
	}
	refusals := make([]error, len(vmids))
	for i, vmid := range vmids {
		live, found := e.Survey.Guest(vmid)
		a := e.adopteeOf(live)
		a.name = cmp.Or(name, a.name)
		key := strings.ToLower(a.name)
		a.address = e.writtenByHand(live, byName[key])
		switch {
		case !found:
			refusals[i] = fmt.Errorf("the cluster shows no guest %d: see the VMIDs with pvefleet status", vmid)
		case a.config == nil:
			refusals[i] = fmt.Errorf("the configuration of guest %d could not be read: "+
				"check that %s is online, and that the token has VM.Audit on it", vmid, live.Node)
		case held[vmid] != nil:
			refusals[i] = held[vmid]
		case a.name == "" && a.address == "":
			refusals[i] = usage("guest %d has no name: give it one with --name", vmid)
		case len(vmids) > 1 && (named[key] != 0 || a.address == "" && len(byName[key]) > 0):
			refusals[i] = model.Errorf(model.ErrRefused,
				"guest %d is named %s, as another guest is: adopt it by itself, with --name", vmid, a.name)
		}
		all, named[key] = append(all, a), vmid
	}
	return all, noneAdopted(refusals)
}

// heldVMIDs says why each guest that the root has already cannot be adopted.
func (e Editor) heldVMIDs() map[int]error {
	held, recorded := map[int]error{}, map[string]int{}
	if e.State != nil {
		for _, guest := range e.State.Guests {
			recorded[e.Root.MovedTo(guest.Address)] = guest.VMID
			held[guest.VMID] = model.Errorf(model.ErrRefused, "the state still holds guest %d, though the files no longer declare it: "+
				"undo the edit that took it out, or apply its release first", guest.VMID)
		}
	}
	for _, guest := range e.Root.Guests() {
		imported, _ := strconv.Atoi(path.Base(guest.ImportID))
		for _, vmid := range []int{imported, recorded[guest.Address]} {
			if vmid != 0 {
				held[vmid] = model.Errorf(model.ErrRefused, "guest %d is already declared as %s, at %s", vmid, label(guest), guest.Location)
			}
		}
	}
	return held
}

// writtenByHand returns the address of the namesake that stands for a live guest, or "". Such an entry is taken as it is.
func (e Editor) writtenByHand(live model.LiveGuest, namesakes []model.Guest) string {
	for _, guest := range namesakes {
		holdsVMID := guest.VMID == live.VMID || guest.VMID == 0 && e.State != nil && !mayBring(e.State, e.Root, guest.Address)
		if holdsVMID && guest.Kind == live.Kind {
			return guest.Address
		}
	}
	return ""
}

// describing returns a draft that declares the live guests, with the fields that were asked for.
func (e Editor) describing(vmids []int, request AdoptRequest) (*draft, []adoptee, error) {
	all, err := e.adoptees(vmids, strings.TrimSpace(request.Name))
	if err != nil {
		return nil, nil, err
	}
	d := e.newDraft()
	described := slices.DeleteFunc(slices.Clone(all), func(a adoptee) bool { return a.address == "" })
	for _, alike := range e.byPattern(all) {
		if d, err = d.declaring(alike, request.Collection); err != nil {
			return nil, nil, err
		}
		described = append(described, alike...)
	}
	first := described[0].address
	slices.SortFunc(described, func(a, b adoptee) int { return a.live.VMID - b.live.VMID })
	for _, assignment := range request.Fields {
		if d, err = d.assign(addressesOf(described), assignment); err != nil {
			return nil, nil, err
		}
	}
	d.notes = nil
	d, err = d.alignAdded(d.neighbourOf(first))
	return d, described, err
}

func addressesOf(all []adoptee) (list []string) {
	for _, a := range all {
		list = append(list, a.address)
	}
	return list
}

// byPattern groups the guests that need an entry by the one that it is copied from: a namesake's, or else the last of their kind.
func (e Editor) byPattern(all []adoptee) (groups [][]adoptee) {
	stems, index := map[string]string{}, map[string]int{}
	for _, guest := range e.Root.Guests() {
		for _, name := range []string{guest.Name, guest.Key} {
			stem := digits.ReplaceAllString(name, "")
			stems[stem] = stem
		}
	}
	for _, a := range all {
		if a.address != "" {
			continue
		}
		key := string(a.live.Kind) + " " + stems[digits.ReplaceAllString(a.name, "")]
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], a)
	}
	return groups
}

// neighbourOf returns the address of the guest that is written before another, or "".
func (d *draft) neighbourOf(address string) string {
	all := addresses(d.root.Guests())
	if at := slices.Index(all, address); at > 0 {
		return all[at-1]
	}
	return ""
}

// declaring writes entries from the live configurations, and fills in their addresses.
// What cannot be written at once, as when the copies would use up a subnet, is written in halves.
func (d *draft) declaring(alike []adoptee, collection string) (*draft, error) {
	next, err := d.declaringAtOnce(alike, collection)
	if err == nil || len(alike) == 1 {
		return next, err
	}
	for half := range slices.Chunk(alike, (len(alike)+1)/2) {
		if d, err = d.declaring(half, collection); err != nil && len(half) == 1 {
			return nil, fmt.Errorf("no guest was adopted, because of guest %d: %w", half[0].live.VMID, err)
		} else if err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *draft) declaringAtOnce(alike []adoptee, collection string) (*draft, error) {
	// To this editor, the guests that the draft has gained so far are old ones.
	stage := d.editor
	stage.Root, stage.Seen = d.root, nil
	add, err := d.additionFor(alike, collection)
	if err != nil {
		return nil, err
	}
	copied, _, err := stage.draftAdd(add)
	if err != nil {
		return nil, err
	}
	kind := alike[0].live.Kind
	added := slices.DeleteFunc(copied.added(), func(guest model.Guest) bool { return guest.Template })
	otherKind := slices.ContainsFunc(added, func(g model.Guest) bool { return g.Kind != kind })
	if len(added) != len(alike) || otherKind || len(copied.shifts()) > 0 {
		return nil, model.Errorf(model.ErrRefused,
			"a new entry there does not give one more %s and leave the others in place: name another collection with --into",
			kindWord(kind))
	}
	pair(alike, added)
	if copied, err = copied.matching(alike); err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for file, change := range copied.files {
		contents[file] = change.After
	}
	return d.withContents(contents)
}

// pair gives each live guest one of the new entries: by its name, by its key, or else in the order of the files.
func pair(alike []adoptee, added []model.Guest) {
	named, taken := map[string]string{}, map[string]bool{}
	for _, guest := range added {
		named[guest.Key] = guest.Address
	}
	for _, guest := range added {
		named[guest.Name] = guest.Address
	}
	for i := range alike {
		if alike[i].address = ""; !taken[named[alike[i].name]] {
			alike[i].address = named[alike[i].name]
			taken[alike[i].address] = true
		}
	}
	rest := slices.DeleteFunc(addresses(added), func(address string) bool { return taken[address] })
	for i := range alike {
		if alike[i].address == "" {
			alike[i].address, rest = rest[0], rest[1:]
		}
	}
}

func kindWord(kind model.Kind) string {
	return map[model.Kind]string{model.KindVM: "VM", model.KindLXC: "container"}[kind]
}

// additionFor picks where a guest of this kind is written: in a collection of its kind alone, or else beside another of its kind.
func (d *draft) additionFor(alike []adoptee, collection string) (AddRequest, error) {
	spec := alike[0].spec
	add := AddRequest{Name: alike[0].name, Into: collection, vmid: spec.VMID, adopted: alike}
	candidates := d.root.Guests()
	for _, into := range d.destinations() {
		fits := slices.Contains(into.Kinds, spec.Kind) ||
			len(into.Kinds) == 0 && containerWord.MatchString(into.name) == (spec.Kind == model.KindLXC)
		if !fits || add.Into != "" && !strings.HasSuffix("."+into.name, "."+strings.TrimPrefix(add.Into, "var.")) {
			continue
		}
		if add.Into, candidates = into.name, d.guestsAt(into.Guests); len(into.Kinds) < 2 {
			return add, nil
		}
		break
	}
	like := lastWhere(candidates, func(guest model.Guest) bool { return guest.Kind == spec.Kind && !guest.Template })
	if like == nil {
		return add, model.Errorf(model.ErrRefused,
			"guest %d is a %s, and this root declares none to model its entry on: write the first by hand",
			spec.VMID, kindWord(spec.Kind))
	}
	add.Like = like.Address
	return add, nil
}

// checkExpressed refuses an entry that leaves out a disk or a network device, since the provider would detach it.
func checkExpressed(guest model.Guest, live model.Spec) error {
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
			"so nothing was adopted: give the resource at %s a place for that first",
			live.Name, live.VMID, nameList(missing), guest.Address)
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
