package doctor

import (
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

func backedUp(notes string, ages ...time.Duration) func(*setup) {
	return func(s *setup) {
		s.cluster.Add(sim.NewVM(700, "gone", "pve1"))
		for _, age := range ages {
			s.cluster.EditBackup(s.cluster.AddBackup(700, "nfs", time.Now().Add(-age)), func(b *sim.Backup) { b.Notes = notes })
		}
		s.cluster.Remove(700)
	}
}

func TestBackups(t *testing.T) {
	const own = "pvefleet (v1) gone: by hand"
	run(t, []scenario{
		{"a few recent ones", backedUp(own, time.Hour, 2*time.Hour), nil, nil},
		{"a job's", backedUp("gone", time.Hour, 2*time.Hour, 2*pileUpAge), nil, nil},
		{"many of one guest", backedUp(own, time.Hour, 2*time.Hour, 3*time.Hour),
			list("warning backups-pile-up"),
			list("VMID 700", "7.5G in total")},
		{"an old one", backedUp(own, 2*pileUpAge), list("warning backups-pile-up"), list("backups delete")},
		{"no snapshots", lacking("VM.Snapshot"), list("note action-role"), list("optional", "--privs VM.Snapshot")},
		{"no privilege", lacking("VM.Backup"), list("note backup-role"), list("optional", "pveum role add", "--privs VM.Backup")},
	})
}
