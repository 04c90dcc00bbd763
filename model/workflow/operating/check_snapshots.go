package operating

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
)

// hiddenSettings lists the settings that a rollback keeps, or that only describe the snapshot.
var hiddenSettings = strings.Fields(`description digest lock parent snapstate snaptime unused vmgenid vmstate
	runningcpu runningmachine running-nets-host-mtu lxc`)

func (c *check) checkSnapshot(ctx context.Context) error {
	snapshots, err := c.Snapshots(ctx, model.Member{Live: &c.Live})
	if err != nil {
		return err
	}
	name := c.Request.Snapshot.Name
	at := slices.IndexFunc(snapshots, func(s model.GuestSnapshot) bool { return s.Name == name })
	if c.Operation == journal.Snapshot {
		if at >= 0 {
			c.report(model.Blocker, "snapshot-exists", "it has a snapshot called "+name+" already", "Choose another name.")
		}
		return c.checkNewSnapshot(ctx)
	}
	if at < 0 {
		return fmt.Errorf("%s has no snapshot called %q: it has %s", c.Name, name, cmp.Or(namesOf(snapshots), "none"))
	}
	if c.Snapshot = snapshots[at]; c.Operation == journal.Rollback {
		return c.checkRollback(ctx, snapshots[at+1:])
	}
	return nil
}

func namesOf(snapshots []model.GuestSnapshot) string {
	return strings.Join(lists.Map(snapshots, func(snapshot model.GuestSnapshot) string { return snapshot.Name }), ", ")
}

func (c *check) storageType(disk model.Disk) string {
	storage, _ := c.survey.Storage(c.Live.Node, disk.Datastore)
	return storage.Type
}

func (c *check) checkNewSnapshot(ctx context.Context) error {
	can, err := c.cluster.CanSnapshot(ctx, c.Live)
	if err != nil {
		return err
	}
	if !can {
		var disks []string
		for _, disk := range c.config.Spec(c.Live).Disks {
			disks = append(disks, fmt.Sprintf("%s on %s", disk.Slot, cmp.Or(disk.Datastore, "the host")))
		}
		c.report(model.Blocker, "snapshot-unsupported", "not all of its volumes can be snapshotted: "+strings.Join(disks, ", "),
			"Back it up instead. Snapshots need ZFS, LVM-thin, Ceph RBD, Btrfs or qcow2, and no bind mount or passed-through disk.")
	}
	if c.Snapshot = c.Request.Snapshot; !c.Request.Snapshot.Memory {
		return nil
	}
	if c.Live.Kind != model.KindVM || !c.Runs {
		c.Snapshot.Memory = false
		c.report(model.Note, "no-memory", "only a running VM's memory can be saved, so this snapshot contains only its disks", "")
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(c.config)) {
		if slices.Contains([]string{"virtiofs", "amd-sev", "intel-tdx"}, strings.TrimRight(key, "0123456789")) {
			c.report(model.Blocker, "memory-unsupported", "the memory of a VM with "+key+" cannot be saved", "Leave the memory out.")
		}
	}
	return nil
}

func (c *check) checkRollback(ctx context.Context, newer []model.GuestSnapshot) error {
	snapshot := c.Snapshot
	saved, err := c.cluster.SnapshotConfig(ctx, c.Live, snapshot)
	if err != nil {
		return err
	}
	if c.config == nil {
		return fmt.Errorf("the configuration of %s could not be read, so the effect of a rollback is unknown: try again", c.Name)
	}
	if snapshot.Incomplete {
		c.report(model.Blocker, "snapshot-incomplete", "snapshot "+snapshot.Name+" is incomplete", "Delete it, and choose another.")
	}
	onZFS := slices.ContainsFunc(saved.Spec(c.Live).Disks, func(d model.Disk) bool { return strings.HasPrefix(c.storageType(d), "zfs") })
	if onZFS && len(newer) > 0 {
		c.report(model.Blocker, "snapshot-not-newest", "ZFS rolls back to the newest snapshot only", "First delete "+namesOf(newer)+".")
	}
	c.decideStart()
	c.noteSettings(saved)
	c.noteDrift(saved)
	return nil
}

func (c *check) decideStart() {
	memory := c.Snapshot.Memory
	if c.Runs = c.Runs || memory; c.Request.Start != nil {
		c.Runs = *c.Request.Start
	}
	switch {
	case memory && !c.Runs:
		c.report(model.Blocker, "snapshot-resumes", "the snapshot includes its memory, so Proxmox resumes it", "Shut it down afterwards.")
	case !c.Runs || memory && !c.Live.UnderHA():
	case c.Request.Start != nil || c.Live.UnderHA():
		c.requirePrivilege(powerPrivilege)
	case !c.hasPrivilege(powerPrivilege):
		c.Runs = false
		c.report(model.Warning, "stays-off", "it stays off afterwards, as starting it needs "+powerPrivilege, "")
	}
	c.Findings = slices.Compact(c.Findings)
}

// noteSettings lists what a rollback changes in the configuration, managed or not.
func (c *check) noteSettings(saved model.GuestConfig) {
	both := maps.Clone(c.config)
	maps.Copy(both, saved)
	var changes []model.PendingChange
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if c.config[key] != saved[key] && !slices.Contains(hiddenSettings, strings.TrimRight(key, "0123456789")) {
			changes = append(changes, model.PendingChange{Key: key, Current: c.config[key], Next: saved[key]})
		}
	}
	if len(changes) > 0 {
		c.report(model.Note, "settings-rolled-back", "its settings are rolled back too: "+c.describe(changes), "")
	}
	kept := map[string]bool{}
	for _, disk := range saved.Spec(c.Live).Disks {
		kept[model.VolumeIn(saved[disk.Slot])] = true
	}
	for _, disk := range c.config.Spec(c.Live).Disks {
		if disk.Datastore != "" && !kept[model.VolumeIn(c.config[disk.Slot])] {
			c.report(model.Warning, "disk-detached", disk.Slot+" is newer than the snapshot, so it is detached and kept as unused", "")
		}
	}
}

// noteDrift compares the state with the guest as it will be after the rollback, and reports only the new drift.
func (c *check) noteDrift(saved model.GuestConfig) {
	if c.member.Recorded == nil {
		return
	}
	now := c.member.DriftWith(c.config)
	c.Drift = slices.DeleteFunc(c.member.DriftWith(saved), func(d model.Difference) bool { return slices.Contains(now, d) })
	if len(c.Drift) == 0 {
		c.report(model.Note, "no-drift", "the rollback causes no drift", "")
	} else {
		texts := lists.Map(c.Drift, func(d model.Difference) string { return d.What + " " + d.Recorded + " → " + d.Live })
		c.report(model.Warning, "rollback-drift", "the rollback causes drift: "+c.Redactor.Text(strings.Join(texts, "; ")),
			"The next apply changes that back. To keep it, edit the files to match.")
	}
	was, will := c.config.Spec(c.Live), saved.Spec(c.Live)
	sameVolume := func(a, b model.Disk) bool {
		return a.Slot == b.Slot && a.Datastore == b.Datastore && a.MountPath == b.MountPath
	}
	if !slices.Equal(was.Snippets, will.Snippets) || c.Live.Kind == model.KindLXC && !slices.EqualFunc(was.Disks, will.Disks, sameVolume) {
		c.report(model.Warning, "rollback-replaces", "its snippets or mount points differ in the snapshot, so the next plan may replace it",
			"Edit the files to match before you apply.")
	}
}
