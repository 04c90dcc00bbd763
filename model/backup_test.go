package model

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhatABackupLeavesOut(t *testing.T) {
	vm := GuestConfig{
		"scsi0": "a:vm-1-disk-0", "scsi1": "a:vm-1-disk-1,backup=0", "ide2": "none,media=cdrom,backup=0", "unused0": "a:vm-1-disk-2",
	}
	if got := fmt.Sprint(vm.NotInBackup(KindVM)); got != "[scsi1 (backup=0) unused0 (unused disk)]" {
		t.Error(got)
	}
	container := GuestConfig{"rootfs": "a:x", "mp0": "a:y,mp=/a,backup=1", "mp1": "a:z,mp=/b", "mp2": "/tank,mp=/c,backup=1"}
	if got := fmt.Sprint(container.NotInBackup(KindLXC)); got != "[mp1 at /b (mount point without backup=1) mp2 at /c (bind mount)]" {
		t.Error(got)
	}
}

func TestANoteStaysText(t *testing.T) {
	template := BackupRequest{Note: "a\n{{node}} \\n"}.NotesTemplate()
	backup := Backup{Notes: strings.Replace(template, "{{guestname}}", "db-01", 1)}
	if !backup.Own() || backup.GuestName() != "db-01" || backup.Note() != "a ((node)) /n" {
		t.Errorf("the notes are %q", backup.Notes)
	}
}

func TestOnlyTheRestoredGuestsBackupsCount(t *testing.T) {
	at := func(hour int64) time.Time { return time.Unix(hour*3600, 0) }
	births := []Birth{{At: at(2)}, {At: at(4), From: at(1)}}
	for hour, want := range map[int64]bool{1: true, 3: false, 5: true} {
		if descends(births, at(hour)) != want {
			t.Errorf("a backup at hour %d counts: %t", hour, !want)
		}
	}
}
