package restoring

import (
	"cmp"
	"fmt"
	"maps"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// place chooses the VMID and node: the ones in the files, or else the guest's current or former ones.
func (w *Way) place() {
	var declared, current, old model.Spec
	if w.declared != nil {
		declared = w.declared.Spec
	}
	if w.current != nil {
		current = w.current.spec
	}
	if w.old != nil {
		old = w.old.spec
	}
	var earlier attempt
	if w.earlier != nil && w.earlier.Asked {
		earlier = *w.earlier
	}
	if w.VMID = cmp.Or(declared.VMID, earlier.VMID, current.VMID); w.VMID == 0 {
		w.VMID = w.formerOrFreeVMID()
	}
	w.Node = cmp.Or(declared.Node, current.Node, old.Node, w.backup.Node)
	// A guest that has migrated stays where it is, and a backup on local storage is restored there.
	if live, listed := w.survey.Guest(w.VMID); listed && w.mayBeOn(live.Node) {
		w.Node = live.Node
	}
	if !w.backupReaches(w.Node) && w.mayBeOn(w.backup.Node) {
		w.Node = w.backup.Node
	}
	if earlier.VMID == w.VMID && earlier.Node == w.Node {
		w.continued = earlier
	}
}

// formerOrFreeVMID returns the backup's VMID, unless another guest has it and the files leave the choice to
// Proxmox. That is common, because Proxmox gives the lowest free VMID to the next new guest.
func (w *Way) formerOrFreeVMID() int {
	vmid := w.backup.VMID
	if w.declared == nil || w.declared.Attributes.Unknown(w.declared.FactPath(model.FactVMID)) {
		return vmid
	}
	taken := maps.Clone(w.survey.TakenVMIDs)
	for _, live := range w.survey.Guests {
		// A guest with its name or its identity may be the guest itself, of which there must not be two.
		if taken[live.VMID] = true; w.hasName(live.Name) || identityOf(w.survey.Configs[live.VMID]).match(identityOf(w.saved)) {
			return vmid
		}
	}
	for _, guest := range w.state.Guests {
		taken[guest.VMID] = true
	}
	for _, guest := range w.files.Guests() {
		taken[guest.VMID] = true
	}
	if !taken[vmid] {
		return vmid
	}
	// Under a VMID with backups, those of two guests would mix.
	for taken[vmid] || len(w.survey.Cover.OfVMID(vmid)) > 0 {
		vmid++
	}
	w.warn("vmid-changed", fmt.Sprintf("VMID %d now belongs to another guest, so %s is restored as %d", w.backup.VMID, w.name, vmid), "")
	return vmid
}

func (w *Way) backupReaches(node string) bool {
	storage, found := w.survey.Storage(node, w.backup.Storage)
	return node == w.backup.Node || found && storage.SameOnAllNodes()
}

// mayBeOn reports whether the files would keep the guest if it were on a node.
func (w *Way) mayBeOn(node string) bool {
	if w.declared == nil || w.declared.Node == "" || w.declared.Node == node {
		return true
	}
	there := w.declared.Resource
	there.Attributes = maps.Clone(there.Attributes)
	there.Attributes[there.FactPath(model.FactNode)] = model.Value{Text: node}
	return compare(entry{resource: there}, *w.declared).Impact != impact.Recreate
}

func (w *Way) findOccupants() {
	w.over = w.occupantOf(w.VMID)
	if w.current != nil && w.current.spec.VMID != w.VMID {
		// An unrelated guest at the replacement's VMID is left alone.
		if live, listed := w.survey.Guest(w.current.spec.VMID); listed && w.isOwn(live) {
			w.replacement = w.occupantOf(live.VMID)
		}
	}
	if w.over == nil {
		w.continued.Restored, w.continued.underway = false, false
	}
	// The user already confirmed a guest that an earlier attempt began to overwrite, unless it has been started since.
	if w.over != nil && !w.dataRestored() && (!w.continued.Asked || w.continued.used || w.over.Guest.Running()) {
		w.Losses = append(w.Losses, w.over.Guest)
	}
	if w.replacement != nil {
		w.Losses = append(w.Losses, w.replacement.Guest)
	}
}

// dataRestored reports whether an earlier attempt has restored the data or is still doing so.
func (w *Way) dataRestored() bool { return w.continued.Restored || w.continued.underway }

func (w *Way) occupantOf(vmid int) *occupant {
	fix := "That guest is never overwritten. Declare " + w.name + " with another VMID, and run the restore again."
	live, listed := w.survey.Guest(vmid)
	for _, other := range w.state.Guests {
		if other.VMID == vmid && (w.current == nil || other.Address != w.current.Address) {
			w.refuse("vmid-taken", fmt.Sprintf("VMID %d now belongs to %s", vmid, cmp.Or(other.Name, other.Address)), fix)
			return nil
		}
	}
	switch {
	case !listed && w.survey.TakenVMIDs[vmid]:
		w.refuse("vmid-taken", fmt.Sprintf("VMID %d now belongs to a guest that this login cannot see", vmid), fix)
	case !listed:
	case w.survey.Configs[vmid] == nil && !w.continued.underway:
		w.refuse("vmid-unread", fmt.Sprintf("The configuration of %d could not be read, so it may be another guest", vmid),
			"Check that "+live.Node+" is online, and run `pvefleet doctor`.")
	case !w.isOwn(live) && w.declared == nil && w.hasName(live.Name):
		w.refuse("not-managed", fmt.Sprintf("%s (%d) is on the cluster, and this root does not manage it", live.Name, vmid),
			fmt.Sprintf("To restore over it, first run `pvefleet adopt %d` and apply.", vmid))
	case !w.isOwn(live):
		name := cmp.Or(live.Name, "with no name")
		w.refuse("vmid-taken", fmt.Sprintf("VMID %d now belongs to another guest, %s on %s", vmid, name, live.Node), fix)
	default:
		return &occupant{Guest: live, Name: w.survey.Configs[vmid].Name(), Marks: identityOf(w.survey.Configs[vmid])}
	}
	return nil
}

// isOwn reports whether a live guest is the one in the backup, or the one that the state has in its place.
func (w *Way) isOwn(live model.LiveGuest) bool {
	config := w.survey.Configs[live.VMID]
	has, saved := identityOf(config), identityOf(w.saved)
	recorded := w.current != nil && w.current.spec.VMID == live.VMID
	// Many roots derive the MAC addresses from the VMID, so those prove nothing without the name.
	named := w.hasName(config.Name()) || config.Name() == w.saved.Name()
	switch {
	case live.Kind != w.backup.Kind:
		return false
	case recorded && named && !has.differ(macsOf(w.current.spec)):
		return true
	case w.continued.Asked && live.VMID == w.VMID:
		// A restore that is under way, or has failed, leaves a guest with hardly any settings.
		return w.continued.underway || !has.differ(saved) && (named || config.Name() == "")
	}
	claimed := recorded || w.declared != nil && (w.declared.VMID == live.VMID || w.old != nil && w.old.spec.VMID == live.VMID)
	return claimed && has.match(saved) && (named || has.UUID != "" && saved.UUID != "")
}
