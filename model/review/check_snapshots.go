package review

import (
	"slices"
	"strings"

	"pvefleet/model"
)

// movedDisks returns the slots of the disks that an update moves to another datastore.
func (c *resourceChange) movedDisks() (slots []string) {
	for _, old := range c.was.Disks {
		if old.Datastore != "" && slices.ContainsFunc(c.will.Disks, func(next model.Disk) bool {
			return next.Slot == old.Slot && next.Datastore != "" && next.Datastore != old.Datastore
		}) {
			slots = append(slots, old.Slot)
		}
	}
	return slots
}

func (c *resourceChange) migrates() bool {
	return c.was.Kind == model.KindVM && c.was.Node != "" && c.will.Node != "" && c.was.Node != c.will.Node
}

func (c *resourceChange) becomesTemplate() bool { return c.will.Template && !c.was.Template }

// snapshotsMayBlock reports whether an update does something that Proxmox refuses for a guest with snapshots.
func (c *resourceChange) snapshotsMayBlock() bool {
	return c.isGuest() && c.actions.Update() && (len(c.movedDisks()) > 0 || c.migrates() || c.becomesTemplate())
}

// checkSnapshots finds what a guest's snapshots block. Growing a disk is allowed.
func (r *reviewer) checkSnapshots(s *reviewedChange, live model.LiveGuest, sure bool) {
	snapshots := r.Survey.GuestSnapshots[live.VMID]
	if len(snapshots) == 0 || !s.actions.Update() {
		return
	}
	block := func(severity model.Severity, code, what string) {
		message := "it has snapshots (" + strings.Join(snapshots, ", ") + "), so Proxmox " + what
		s.Findings = append(s.Findings, model.Finding{Code: code, Severity: severity, Message: message, Address: s.address}.Advising(model.Advice{
			Before: "Delete each first, and plan again. To delete one, ", After: ".",
			Command: model.CommandDeleteSnapshot, Guest: s.Name, Snapshot: snapshots[0],
		}))
	}
	if slots := s.movedDisks(); len(slots) > 0 {
		block(model.BlockerIf(sure), "snapshots-block-move", "refuses to move "+strings.Join(slots, ", ")+" to another datastore")
	}
	if s.becomesTemplate() {
		block(model.BlockerIf(sure), "snapshots-block-template", "refuses to convert it to a template")
	}
	if local := r.stuckDatastore(live); s.migrates() && local != "" && len(r.Survey.Replications[live.VMID]) == 0 {
		block(model.BlockerIf(sure && r.Survey.Replications != nil), "snapshots-block-migration",
			"cannot migrate its disks on "+local+", which is local")
	}
	if slices.ContainsFunc(s.Lost, func(loss Loss) bool { return loss.Kind == LostDisk }) {
		block(model.Note, "snapshots-keep-disk", "will not delete a detached disk that one of them uses")
	}
}

// stuckDatastore returns a local datastore whose snapshots cannot migrate. Only a stopped VM's can, and only on some storage types.
func (r *reviewer) stuckDatastore(live model.LiveGuest) string {
	config := r.Survey.Configs[live.VMID]
	for _, disk := range config.Spec(live).Disks {
		storage, known := r.Survey.Storage(live.Node, disk.Datastore)
		travels := storage.Type == "zfspool" || storage.Type == "btrfs" || strings.Contains(config[disk.Slot], ".qcow2")
		if known && !storage.Shared && (live.Running() || !travels) {
			return disk.Datastore
		}
	}
	return ""
}
