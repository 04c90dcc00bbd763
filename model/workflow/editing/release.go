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
	d, kept, err := d.forget([]model.Guest{guest}, e.state())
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

// forget makes Terraform drop guests that the draft no longer declares, with
// what belongs to them, and destroy none of it. It returns their addresses.
func (d *draft) forget(guests []model.Guest, state *model.State) (_ *draft, kept []string, err error) {
	lost, owners := onlyIn(d.editor.Root, d.root), map[string]int{}
	isLost, shifted := setOf(lost), len(d.shifts()) > 0
	for i, guest := range guests {
		if owners[guest.Address] = i; !isLost[guest.Address] || shifted {
			return nil, nil, model.Errorf(model.ErrRefused, "%s is addressed by its position, so a later guest would take its place, and "+
				"Terraform cannot forget an address that is still declared: key these guests by name with for_each first", label(guest))
		}
	}
	var others, destroyed []string
	var blocks []newBlock
	spares := map[string]bool{}
	for _, address := range mayBringOf(state, d.editor.Root, lost) {
		owner, isGuest := owners[address]
		if !isGuest {
			if owner = slices.IndexFunc(guests, func(guest model.Guest) bool { return d.belongsTo(guest, address) }); owner < 0 {
				destroyed = append(destroyed, address)
				continue
			}
			others = append(others, address)
		}
		kept, blocks = append(kept, address), append(blocks, d.releaseBlocks(address, guests[owner], spares)...)
	}
	if d, err = d.withBlocks(movedFile, blocks...); err != nil {
		return nil, nil, err
	}
	names := nameList(labels(guests))
	if len(others) > 0 {
		d.note(model.Finding{
			Code: "released-with", Severity: model.Note, Address: onlyAddress(guests),
			Message: fmt.Sprintf("%s may need %s, which is kept and released with it", names, nameList(others)),
		})
	}
	if len(destroyed) > 0 {
		d.note(model.Finding{
			Code: "destroyed-with", Severity: model.Warning, Address: onlyAddress(guests),
			Message: fmt.Sprintf("no other guest uses %s, so the next apply destroys that", nameList(destroyed)),
			Fix:     fmt.Sprintf("If %s needs it, as a linked clone needs its template, release that too.", names),
		})
	}
	d, err = d.retireLeftovers()
	return d, kept, err
}

// mayBringOf returns those of some resources' addresses for which mayBring holds.
func mayBringOf(state *model.State, root *config.Root, addresses []string) []string {
	if state == nil {
		return addresses
	}
	recorded := map[string]bool{}
	for _, address := range recordedAddresses(state) {
		recorded[address], recorded[root.MovedTo(address)] = true, true
	}
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		return !recorded[address] && !mayBring(state, root, address)
	})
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

// releaseBlocks returns the blocks that forget one instance. A removed block can name no key, so
// a keyed instance is first moved to an address that nothing declares, which is added to spares.
func (d *draft) releaseBlocks(address string, guest model.Guest, spares map[string]bool) []newBlock {
	if address == tfaddr.Block(address) {
		return []newBlock{removedBlock(address)}
	}
	steps := tfaddr.Steps(address)
	resourceType, _, _ := strings.Cut(steps[len(steps)-1], ".")
	stem := resourceType + ".released_" + notInLabels.ReplaceAllString(cmp.Or(guest.Name, guest.Key), "_")
	spare := stem
	for n := 2; spares[spare] || d.isInUse(spare); n++ {
		spare = stem + "_" + strconv.Itoa(n)
	}
	spares[spare] = true
	return []newBlock{movedBlock(address, spare), removedBlock(spare)}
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
