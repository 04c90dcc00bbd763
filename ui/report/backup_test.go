package report

import (
	"testing"

	"pvefleet/model/review"
)

func TestALossSaysWhatCouldBringItBack(t *testing.T) {
	for want, backup := range map[string]*review.Backup{
		"":                        nil,
		" · newest backup 7h old": {State: review.BackupFound, AgeSeconds: 7 * 3600},
		" · backup: unknown (the login lacks VM.Backup)": {State: review.BackupUnknown, Unknown: "the login lacks VM.Backup"},
		" · no backup (only of an earlier guest with this VMID; its backup job is disabled)": {
			State: review.BackupNone, Earlier: 2, JobDisabled: true,
		},
	} {
		if got := Headline(review.Change{Guest: true, Loses: []string{"scsi0"}, Backup: backup}); got != "loses scsi0"+want {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
