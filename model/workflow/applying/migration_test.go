package applying

import (
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

func TestAMigrationTellsItsProgress(t *testing.T) {
	step := Step{State: Running, operation: opUpdate, Change: review.Change{
		Type: model.TypeVM, Impact: impact.Update, Differences: []impact.Difference{{Path: "node_name", Before: "pve1", After: "pve2"}},
	}}
	var log []string
	for _, test := range [][2]string{
		{"starting migration of VM 101 to node 'pve2'", "migrating to pve2"},
		{"drive-scsi0: transferred 0.0 B of 20.0 GiB (0.00%) in 0s", "migrating to pve2: scsi0 0% of 20G"},
		{"mirror-scsi0: transferred 5.2 GiB of 20.0 GiB (26.00%) in 9s", "migrating to pve2: scsi0 25% of 20G"},
		{"migration active, transferred 512.0 MiB of 4.0 GiB VM-state, 110.0 MiB/s", "migrating to pve2: memory 10% of 4G"},
		{"migration active, transferred 4.6 GiB of 4.0 GiB VM-state, 110.0 MiB/s", "migrating to pve2: memory 99% of 4G"},
	} {
		log = append(log, "2026-01-05 10:00:00 "+test[0])
		if step.Migrated = migrationProgress(log); step.Trail() != test[1] {
			t.Errorf("got %q, want %q", step.Trail(), test[1])
		}
	}
	step.State, step.completed = Done, []string{opUpdate}
	if got := step.Trail(); got != "migrated to pve2" {
		t.Errorf("got %q", got)
	}
}
