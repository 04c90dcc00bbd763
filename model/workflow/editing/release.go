package editing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
)

const kindRelease editKind = "release"

// Release proposes to stop managing a guest, and to leave it on the cluster as it is.
func (e Editor) Release(name string) (*Proposal, error) {
	guest, err := e.find(name)
	if err != nil {
		return nil, err
	}
	if !mayBring(e.state(), e.Root, guest.Address) && guest.ImportID == "" {
		return nil, model.Errorf(model.ErrRefused, "%s has not been created yet, so there is nothing to keep: use pvefleet remove", label(guest))
	}
	d, err := e.newDraft().without([]model.Guest{guest})
	if err != nil {
		return nil, err
	}
	d, kept, err := d.forget(guest, e.state())
	if err != nil {
		return nil, err
	}
	recorded, err := json.Marshal(kept)
	if err != nil {
		return nil, err
	}
	spec := e.recordedSpec(guest)
	return d.propose(editIntent{
		Kind: kindRelease, Summary: "release " + label(guest), Guests: []string{guest.Address}, Releases: kept, Findings: d.otherEnvironments(),
		Details: map[string]string{
			"address": guest.Address, "kept": string(recorded), "node": spec.Node, "vmid": strconv.Itoa(spec.VMID),
			"recorded": strconv.FormatBool(mayBring(e.State, e.Root, guest.Address)), "workspace": e.Root.Workspace(),
		},
	}), nil
}

// recordedSpec prefers the state's word on a guest, since the files may leave its VMID to Proxmox.
func (e Editor) recordedSpec(guest model.Guest) model.Spec {
	if e.State != nil {
		for _, recorded := range e.State.Guests {
			if e.Root.MovedTo(recorded.Address) == guest.Address {
				return recorded.Spec
			}
		}
	}
	return guest.Spec
}

// forget makes Terraform drop a guest that the draft no longer declares, with
// what belongs to it, and destroy none of it. It returns their addresses.
func (d *draft) forget(guest model.Guest, state *model.State) (_ *draft, kept []string, err error) {
	lost := onlyIn(d.editor.Root, d.root)
	if !slices.Contains(lost, guest.Address) || len(d.shifts()) > 0 {
		return nil, nil, model.Errorf(model.ErrRefused, "%s is addressed by its position, so a later guest would take its place, and Terraform cannot forget an address that is still declared: "+
			"key these guests by name with for_each first", label(guest))
	}
	var destroyed []string
	for _, address := range lost {
		switch {
		case !mayBring(state, d.editor.Root, address):
		case d.belongsTo(guest, address):
			if d, err = d.withRelease(address, guest); err != nil {
				return nil, nil, err
			}
			kept = append(kept, address)
		default:
			destroyed = append(destroyed, address)
		}
	}
	if len(kept) > 1 {
		others := slices.DeleteFunc(slices.Clone(kept), func(address string) bool { return address == guest.Address })
		d.note(model.Finding{Code: "released-with", Severity: model.Note, Address: guest.Address, Message: fmt.Sprintf("%s may need %s, which is kept and released with it", label(guest), nameList(others))})
	}
	if len(destroyed) > 0 {
		d.note(model.Finding{
			Code: "destroyed-with", Severity: model.Warning, Address: guest.Address,
			Message: fmt.Sprintf("no other guest uses %s, so the next apply destroys that", nameList(destroyed)),
			Fix:     fmt.Sprintf("If %s needs it, as a linked clone needs its template, release that too.", label(guest)),
		})
	}
	d, err = d.retireLeftovers()
	return d, kept, err
}

// belongsTo reports whether a resource that goes with a guest is its own, or a snippet without which it would not start.
func (d *draft) belongsTo(guest model.Guest, address string) bool {
	steps := tfaddr.Steps(guest.Address)
	inSameModule := len(steps) > 1 && under(address, strings.Join(steps[:len(steps)-1], ".")) && !d.declaresUnder(strings.Join(steps[:len(steps)-1], "."))
	if _, key, _ := strings.Cut(address, "["); address == guest.Address || inSameModule || strings.Contains(key, guest.Key) {
		return true
	}
	return slices.ContainsFunc(d.editor.Root.Resources(), func(resource model.Resource) bool {
		return resource.Address == address && impact.IsFile(resource.Type) &&
			provider.For(resource.Type).Paths.ContentType.Text(resource.Attributes) == "snippets"
	})
}

// withRelease writes the blocks that forget one instance. A removed block can name
// no key, so a keyed instance is first moved to an address that nothing declares.
func (d *draft) withRelease(address string, guest model.Guest) (_ *draft, err error) {
	if address == tfaddr.Block(address) {
		return d.withRemoved(address)
	}
	steps := tfaddr.Steps(address)
	resourceType, _, _ := strings.Cut(steps[len(steps)-1], ".")
	stem := resourceType + ".released_" + notInLabels.ReplaceAllString(cmp.Or(guest.Name, guest.Key), "_")
	spare := stem
	for n := 2; d.isInUse(spare); n++ {
		spare = stem + "_" + strconv.Itoa(n)
	}
	if d, err = d.withMoved(address, spare); err != nil {
		return nil, err
	}
	return d.withRemoved(spare)
}

func (d *draft) isInUse(address string) bool {
	_, moved := d.moveTo(address)
	return moved || d.declaresUnder(address) || slices.ContainsFunc(d.root.Removals(), func(removal config.Removal) bool { return removal.From == address })
}

// withoutRelease deletes the blocks that forget an address.
func (d *draft) withoutRelease(address string) (_ *draft, err error) {
	if move, found := d.moveFrom(address); found && d.root.Releases(address) {
		if d, err = d.withoutBlock(move.Node); err != nil {
			return nil, err
		}
		address = move.To
	}
	for _, removal := range d.root.Removals() {
		if removal.From == address {
			return d.withoutBlock(removal.Node)
		}
	}
	return d, nil
}
