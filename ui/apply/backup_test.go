package apply

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/ui/kit"
)

// losing returns a plan that recreates web-01 and so on, on a cluster with the storages pbs and nfs.
func losing(count int) *applying.Planned {
	survey := &model.Survey{
		Configs: map[int]model.GuestConfig{}, Permissions: model.Permissions{"/": {"VM.Backup": true, "Datastore.AllocateSpace": true}},
	}
	for _, name := range []string{"pbs", "nfs"} {
		survey.Storages = append(survey.Storages, model.Storage{
			Name: name, Type: name, Node: "pve1", Content: []string{"backup"}, Shared: true, Active: true, Total: model.TiB,
		})
	}
	planned := &applying.Planned{Workspace: "prod", Parallelism: 10, Review: &review.Review{}, Survey: survey}
	for vmid := 101; vmid <= 100+count; vmid++ {
		name := fmt.Sprintf("web-%02d", vmid-100)
		survey.Guests = append(survey.Guests, model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: "pve1"})
		survey.Configs[vmid] = model.GuestConfig{"scsi0": "ceph:disk,size=20G"}
		planned.Review.Changes = append(planned.Review.Changes, review.Change{
			Address: name, Name: name, Guest: true, VMID: vmid, Impact: impact.Recreate, Actions: []string{"delete", "create"},
			Before: model.Spec{VMID: vmid}, Loses: []string{"scsi0 (20G on ceph)"},
		})
	}
	return planned
}

func TestBackupIsOnUntilOneKeyTurnsItOff(t *testing.T) {
	planned := losing(3)
	var got []string
	open := func() tea.Cmd {
		return kit.Open(newConfirmation(planned, applying.Applier{}, func(applier applying.Applier, _ model.ApplyOptions) tea.Cmd {
			got = append(got, applier.Backup.Summary())
			return nil
		}))
	}
	driver := drive(t, open()).Golden("confirm-backup").Press("3", "enter")
	driver.Run(open()).Press("ctrl+t", "3", "enter")
	driver.Run(open()).Press("ctrl+k").Expect("[ ] Back up first", "lose data for good").Press("3", "enter")
	want := fmt.Sprint([]string{"3 guests to pbs, at most 60G", "3 guests to nfs, at most 60G", backingup.Plan{}.Summary()})
	if fmt.Sprint(got) != want {
		t.Errorf("got %q", got)
	}
	for vmid := range planned.Survey.Configs {
		planned.Survey.Configs[vmid]["scsi1"] = "ceph:data,size=1T,backup=0"
	}
	planned.Survey.Guests[2].Lock = "migrate"
	driver.Run(open()).Golden("confirm-backup-partly")
}

func TestBackingUpByHandAsksFirst(t *testing.T) {
	var got string
	prompt := newBackupPrompt(losing(1).BackupChoices(false), func(plan backingup.Plan) tea.Cmd { got = plan.Summary(); return nil })
	drive(t, kit.Open(prompt)).Golden("backup-by-hand").Press("ctrl+t", "y").Expect("Below")
	if got != "web-01 to nfs, at most 20G" {
		t.Errorf("got %q", got)
	}
}

func TestProgressOfBackups(t *testing.T) {
	s, planned := newSession(t), losing(3)
	backups := planned.BackupPlan(backingup.Options{}).Backups
	reviewed := journal.Reviewed{Backups: backups}
	reviewed.Review, _ = json.Marshal(planned.Review)
	folder, _ := journal.FolderFor(s.Dir)
	claim, err := folder.Begin(journal.Record{Started: started, User: "ops@desk", Workspace: "prod", Steps: "backup check apply"}, reviewed)
	if err != nil {
		t.Fatal(err)
	}
	tell := func(at int, state model.BackupState, problem string) {
		backup := backups[at]
		backup.State, backup.Started, backup.Percent, backup.Error = state, started, 42, problem
		if state == model.BackupDone {
			backup.VolID, backup.Size, backup.Ended = "pbs:backup/vm/101/2026-03-01T10:00:00Z", 3*model.GiB, started.Add(30*time.Second)
		}
		emit(claim, model.Event{Kind: model.EventBackup, Backup: &backup})
	}
	tell(0, model.BackupDone, "")
	tell(1, model.BackupRunning, "")
	unchanged := func(*applying.Progress) {}
	showProgress(t, s, claim.Apply, unchanged).Golden("backing-up").Press("c").Expect("Cancel the backups").Press("y").Expect("being stopped")
	tell(1, model.BackupFailed, "no space left on device")
	if err := claim.Finish(journal.Outcome{Result: journal.Failed, Ended: started.Add(42 * time.Second)}); err != nil {
		t.Fatal(err)
	}
	claim.Close()
	showProgress(t, s, claim.Apply, unchanged).Golden("backup-failed")
}
