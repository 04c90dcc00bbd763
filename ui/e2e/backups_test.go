package e2e

import (
	"slices"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

func TestLookingEditingAndPlanningShowBackupsAndSendNoWrite(t *testing.T) {
	l := newLab(t)
	guests := slices.DeleteFunc(l.cluster.Guests(), func(g sim.Guest) bool { return g.Template() || g.Config["scsi0"] == "" })
	guest := guests[0]
	l.cluster.Edit(guest.VMID, func(g *sim.Guest) { g.Config["scsi5"] = "ceph:vm-1-disk-5,backup=0,size=1G" })
	nightly := l.cluster.AddBackup(guest.VMID, "nfs", time.Now().Add(-7*time.Hour-time.Minute))
	own := l.cluster.AddBackup(guest.VMID, "nfs", time.Now().Add(-9*time.Hour))
	l.cluster.EditBackup(own, func(b *sim.Backup) { b.Notes, b.Protected = "pvefleet (v1) "+guest.Name()+": by hand", true })
	l.cluster.ResetCounters()

	l.run("status", "--json").ok().says(nightly, `"unprotected": true`, `"unprotected": false`)
	l.run("backups", guest.Name()).ok().says(nightly, "7h", "by pvefleet, protected")
	l.run("doctor", "--force").says("2 backups, 1 by pvefleet")
	l.run("remove", guest.Name()).ok().says("newest backup 7h old")
	l.run("plan").says("newest backup 7h old", "a backup leaves out scsi5 (backup=0)")
	l.run("backups", "delete", own).exits(3).says("--yes")
	l.run("backups", "delete", own, nightly, "--yes").exits(3).says("did not create")
	l.run("backups", "delete", own, "--yes", "--read-only").exits(3)
	l.run("backups", "delete", own, "--yes", "--offline").exits(1)
	l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"Datastore.Allocate", "VM.Backup"}})
	l.run("backups", "--json").ok().says(`"backups": null`, "Cannot tell")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("sent %q", writes)
	}

	l.cluster.SetFaults(sim.Faults{})
	l.run("backups", "delete", own, "--yes").ok().says("Deleted")
	if left := l.cluster.Backups(); len(left) != 1 || left[0].VolID != nightly {
		t.Errorf("left %+v", left)
	}
}
