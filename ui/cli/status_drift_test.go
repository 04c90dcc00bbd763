package cli

import (
	"testing"

	"pvefleet/model"
)

func TestAnExtraDiskIsNamedWhateverElseHasChanged(t *testing.T) {
	member := model.Member{Drift: []model.Difference{{What: "cores"}}, ExtraDisks: []model.Difference{{What: "scsi1"}}}
	for sync, want := range map[model.Sync]string{
		model.InSync: "extra disk: scsi1", model.Drifted: "drifted: cores; extra disk: scsi1", model.Edited: "edited; extra disk: scsi1",
	} {
		member.Sync = sync
		if got := syncText(member, model.GuestConfig{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
