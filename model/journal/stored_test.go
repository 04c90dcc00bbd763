package journal

import (
	"os"
	"strings"
	"testing"
)

// The files are from a roll with backups, a restore, a reboot, a snapshot and a drain. They are never rewritten.
func storedFolder(t *testing.T) Folder {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/stored/1/operations")); err != nil {
		t.Fatal(err)
	}
	return Folder(dir)
}

func TestStoredRestoreOfFormat1StillOpens(t *testing.T) {
	applies, err := storedFolder(t).Applies()
	if err != nil || len(applies) != 2 {
		t.Fatalf("%d applies: %v", len(applies), err)
	}
	var restored []string
	for _, apply := range applies {
		record, err := apply.Restore()
		if err != nil || apply.Outcome().Result != Applied {
			t.Errorf("%s is %s: %v", apply.ID, apply.Outcome().Result, err)
		}
		if record != nil && record.Restored && record.Managed && len(record.Steps) == 4 {
			restored = append(restored, record.VolID)
		}
	}
	if len(restored) != 1 || !strings.HasPrefix(restored[0], "nfs:backup/vzdump-qemu-121-") {
		t.Errorf("restored: %v", restored)
	}
}

func TestStoredEntriesDrainsAndActionsOfFormat1StillOpen(t *testing.T) {
	folder := storedFolder(t)
	kept, err := folder.AllKept()
	if err != nil || len(kept) != 1 || len(kept[0].Guests) != 2 || kept[0].Guests[0].VMID != 101 || kept[0].Lineage == "" {
		t.Errorf("kept entries: %+v, %v", kept, err)
	}
	drains, err := folder.Drains()
	if err != nil || len(drains) != 1 || drains[0].Node != "pve1" || len(drains[0].Guests) != 2 {
		t.Errorf("drains: %+v, %v", drains, err)
	}
	runs, err := folder.Actions().Applies()
	if err != nil || len(runs) != 2 {
		t.Fatalf("%d actions: %v", len(runs), err)
	}
	snapshots := ""
	for _, run := range runs {
		action, err := run.Action()
		if err != nil || len(action.Targets) != 1 {
			t.Errorf("%s: %+v, %v", run.ID, action, err)
		}
		snapshots += action.Snapshot
	}
	if snapshots != "before" {
		t.Errorf("snapshots: %q", snapshots)
	}
}
