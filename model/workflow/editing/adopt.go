package editing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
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

// Adopt proposes an entry that describes a live guest, and an import block. The survey must hold the guest's configuration.
func (e Editor) Adopt(request AdoptRequest) (*Proposal, error) {
	live, err := e.adoptable(request.VMID)
	if err != nil {
		return nil, err
	}
	d, address, err := e.newDraft().describing(live, request)
	if err != nil {
		return nil, err
	}
	guest, _ := d.guest(address)
	if err := checkExpressed(guest, e.Survey.Configs[live.VMID].Spec(live)); err != nil {
		return nil, err
	}
	d, intent, err := d.imported(guest, live, request.Keep)
	if err != nil {
		return nil, err
	}
	intent.Kind, intent.Summary = kindAdopt, fmt.Sprintf("adopt %d as %s", live.VMID, label(guest))
	intent.Details = map[string]string{"address": address, "workspace": e.Root.Workspace()}
	return d.propose(intent), nil
}

// AdoptForm returns the fields of the entry that a request would write.
func (e Editor) AdoptForm(request AdoptRequest) (Form, error) {
	live, err := e.adoptable(request.VMID)
	if err != nil {
		return Form{}, err
	}
	d, address, err := e.newDraft().describing(live, request)
	if err != nil {
		return Form{}, err
	}
	guest, _ := d.guest(address)
	return d.form(guest)
}

func (e Editor) adoptable(vmid int) (model.LiveGuest, error) {
	if e.Survey == nil {
		return model.LiveGuest{}, fmt.Errorf("guest %d is adopted from its live configuration, and the cluster was not read: leave out --offline, or see pvefleet doctor", vmid)
	}
	live, found := e.Survey.Guest(vmid)
	switch {
	case !found:
		return live, fmt.Errorf("the cluster shows no guest %d: see the VMIDs with pvefleet status", vmid)
	case e.Survey.Configs[vmid] == nil:
		return live, fmt.Errorf("the configuration of guest %d could not be read: check that %s is online, and that the token has VM.Audit on it", vmid, live.Node)
	}
	for _, guest := range e.Root.Guests() {
		if strings.HasSuffix(guest.ImportID, fmt.Sprint("/", vmid)) || e.State != nil && mayBring(e.State, e.Root, guest.Address) && e.recordedSpec(guest).VMID == vmid {
			return live, model.Errorf(model.ErrRefused, "guest %d is already declared as %s, at %s", vmid, label(guest), guest.Location)
		}
	}
	if e.State != nil && slices.ContainsFunc(e.State.Guests, func(recorded model.RecordedGuest) bool { return recorded.VMID == vmid }) {
		return live, model.Errorf(model.ErrRefused, "the state still holds guest %d, though the files no longer declare it: undo the edit that took it out, or apply its release first", vmid)
	}
	return live, nil
}

// describing returns a draft that declares the live guest, with the fields that were asked for, and its address there.
func (d *draft) describing(live model.LiveGuest, request AdoptRequest) (*draft, string, error) {
	d, address, err := d.declaring(live, request)
	for i := 0; err == nil && i < len(request.Fields); i++ {
		d, err = d.assign([]string{address}, request.Fields[i])
	}
	if err != nil {
		return nil, "", err
	}
	d.notes = nil
	d, err = d.alignAdded(d.neighbourOf(address))
	return d, address, err
}

// neighbourOf returns the address of the guest that is written before another, or "".
func (d *draft) neighbourOf(address string) string {
	all := addresses(d.root.Guests())
	if at := slices.Index(all, address); at > 0 {
		return all[at-1]
	}
	return ""
}

// declaring writes an entry from the live configuration. One that was written by hand is taken as it is.
func (d *draft) declaring(live model.LiveGuest, request AdoptRequest) (_ *draft, address string, err error) {
	spec := d.editor.Survey.Configs[live.VMID].Spec(live)
	for _, guest := range d.root.Guests() {
		state := d.editor.State
		holdsVMID := guest.VMID == live.VMID || guest.VMID == 0 && state != nil && !mayBring(state, d.root, guest.Address)
		if holdsVMID && guest.Kind == live.Kind && strings.EqualFold(guest.Name, cmp.Or(request.Name, spec.Name)) {
			return d, guest.Address, nil
		}
	}
	add, err := d.additionFor(spec, request)
	if err != nil {
		return nil, "", err
	}
	if d, _, err = d.editor.draftAdd(add); err != nil {
		return nil, "", err
	}
	added := slices.DeleteFunc(d.added(), func(guest model.Guest) bool { return guest.Template })
	if len(added) != 1 || added[0].Kind != live.Kind || len(d.shifts()) > 0 {
		return nil, "", model.Errorf(model.ErrRefused, "a new entry there does not give one more %s and leave the others in place: name another collection with --into", kindWord(live.Kind))
	}
	address = added[0].Address
	d, err = d.matching(address, spec, d.editor.Survey.Configs[live.VMID])
	return d, address, err
}

func kindWord(kind model.Kind) string {
	return map[model.Kind]string{model.KindVM: "VM", model.KindLXC: "container"}[kind]
}

// additionFor picks where a guest of this kind is written: in a collection of its kind alone, or else beside another of its kind.
func (d *draft) additionFor(spec model.Spec, request AdoptRequest) (AddRequest, error) {
	add := AddRequest{Name: cmp.Or(strings.TrimSpace(request.Name), spec.Name), Into: request.Collection, vmid: spec.VMID}
	if add.Name == "" {
		return add, usage("guest %d has no name: give it one with --name", spec.VMID)
	}
	candidates := d.root.Guests()
	for _, into := range d.destinations() {
		fits := slices.Contains(into.Kinds, spec.Kind) || len(into.Kinds) == 0 && containerWord.MatchString(into.name) == (spec.Kind == model.KindLXC)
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
		return add, model.Errorf(model.ErrRefused, "guest %d is a %s, and this root declares none to model its entry on: write the first by hand", spec.VMID, kindWord(spec.Kind))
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
		return model.Errorf(model.ErrRefused, "the entry for %s cannot express %s, which the provider would detach, so nothing was adopted: give the resource at %s a place for that first",
			live.Name, nameList(missing), guest.Address)
	}
	if guest.VMID != 0 && guest.VMID != live.VMID {
		return model.Errorf(model.ErrRefused, "the root computes the VMID %d for this entry, and the provider would destroy guest %d to get it: give the entry a field for its VMID first", guest.VMID, live.VMID)
	}
	return nil
}

// imported adds the import block for a guest, and works out what the first apply will do to it.
func (d *draft) imported(guest model.Guest, live model.LiveGuest, keep bool) (_ *draft, intent editIntent, err error) {
	if d, err = d.retireLeftoversFor(guest.Address); err != nil {
		return nil, intent, err
	}
	if d, err = d.withImport(guest.Address, provider.For(guest.Type).ImportIDOf(live.Node, live.VMID)); err != nil {
		return nil, intent, err
	}
	var config model.GuestConfig
	if d.editor.Survey != nil {
		config = d.editor.Survey.Configs[live.VMID]
	}
	first := firstApply(guest, live, config)
	for _, path := range unreadableIn(first) {
		if !keep {
			break
		}
		if next, err := d.ignore(guest.Address, path); err == nil {
			d = next
			d.note(model.Finding{Code: "ignored-to-keep", Severity: model.Note, Address: guest.Address, Message: "changes to " + path + " are now ignored for every guest of this resource, as an import cannot read it"})
		}
	}
	guest, _ = d.guest(guest.Address)
	intent = editIntent{Guests: []string{guest.Address}, Imports: []string{guest.Address}, Findings: d.otherEnvironments()}
	if first = firstApply(guest, live, config); first.Impact != impact.None {
		first.Imported, first.PreviousAddress = true, ""
		intent.Known = []review.Change{first}
	}
	if first.Impact == impact.Recreate || len(unreadableIn(first)) > 0 {
		intent.Findings = append(intent.Findings, destroysWarning(guest, first, keep))
	}
	if live.Running() && slices.Contains([]impact.Impact{impact.None, impact.Update}, first.Impact) {
		d.note(model.Finding{
			Code: "import-may-restart", Severity: model.Note, Address: guest.Address,
			Message: "the first apply resets any setting of " + label(guest) + " that the resource leaves out, which may restart it: the plan says which",
		})
	}
	if survey := d.editor.Survey; survey != nil && survey.Addresses[live.VMID].State == model.AddressAgentSilent {
		d.note(model.Finding{
			Code: "agent-silent", Severity: model.Warning, Address: guest.Address,
			Message: fmt.Sprintf("the agent of %s is switched on and does not answer, so the plan that imports it will wait for 15 minutes", label(guest)),
			Fix:     "Start qemu-guest-agent in the guest first.",
		})
	}
	return d, intent, nil
}

// retireLeftoversFor also drops an earlier import into the address, since Terraform allows only one.
func (d *draft) retireLeftoversFor(address string) (_ *draft, err error) {
	if d, err = d.retireLeftovers(); err == nil && d.importOf(address) != nil {
		return d.withoutBlock(d.importOf(address))
	}
	return d, err
}

func destroysWarning(guest model.Guest, first review.Change, keep bool) model.Finding {
	finding := model.Finding{
		Code: "import-recreates", Severity: model.Warning, Address: guest.Address,
		Message: fmt.Sprintf("the next apply would DESTROY %s and create it anew, because of %s", label(guest), nameList(first.ReplacePaths)),
		Fix:     "Make the entry agree with the live guest before you apply.",
	}
	if paths := unreadableIn(first); len(paths) > 0 {
		verb := map[bool]string{true: "would", false: "may"}[first.Impact == impact.Recreate]
		finding.Message = fmt.Sprintf("the next apply %s DESTROY %s and create it anew, because its resource sets %s, which an import cannot read", verb, label(guest), nameList(paths))
		finding.Fix = "Add that to the resource's ignore_changes: adopt --keep does, and so does the plan's review."
	}
	if keep {
		finding.Severity = model.Blocker
	}
	return finding
}
