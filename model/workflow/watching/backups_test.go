package watching

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestCoverFollowsAGuestThroughAReplacementAndARestore(t *testing.T) {
	cluster, client := simulate(t, sim.Options{}, (*sim.Cluster).Connection)
	cluster.Add(sim.NewVM(101, "db", "pve1"), sim.NewVM(102, "web", "pve2"))
	cluster.AddBackupJobs(sim.BackupJob{ID: "off", All: true, Disabled: true})
	old := cluster.AddBackup(101, "nfs", time.Now().Add(-7*time.Hour))
	cluster.AddBackup(102, "local", time.Now().Add(-2*model.StaleBackup))
	ctx, db := t.Context(), model.LiveGuest{VMID: 101, Kind: model.KindVM, Node: "pve1"}
	w := watch(t, monitorOf(client))
	expect := func(what string, holds func(*model.Cover) bool) {
		t.Helper()
		w.Refresh()
		w.until(t, what, func(v View) bool { return v.Cover != nil && holds(v.Cover) })
	}
	expect("a recent backup protects, and a stale one with a disabled job does not", func(c *model.Cover) bool {
		return len(c.Of(db).Backups) == 1 && !c.Of(db).Unprotected() && c.Of(model.LiveGuest{VMID: 102, Kind: model.KindVM}).Unprotected()
	})
	cluster.Edit(101, func(g *sim.Guest) { g.Running = false })
	if _, err := client.DeleteGuest(ctx, db); err != nil {
		t.Fatal(err)
	}
	replacement := sim.NewVM(101, "db", "pve1")
	replacement.Running = false
	cluster.Add(replacement)
	expect("the replacement has no backup", func(c *model.Cover) bool { return len(c.Of(db).Earlier) == 1 && c.Of(db).Unprotected() })
	request := model.RestoreRequest{Backup: model.Backup{VolID: old, Node: "pve1", VMID: 101, Kind: model.KindVM}, Force: true}
	if _, err := client.Restore(ctx, request); err != nil {
		t.Fatal(err)
	}
	expect("the restored guest has its old backup", func(c *model.Cover) bool { return len(c.Of(db).Backups) == 1 })
	for _, faults := range []sim.Faults{
		{MissingPrivileges: []string{"Datastore.Allocate", "VM.Backup"}}, {UnreadableStorages: []string{"nfs"}},
		{MissingPrivileges: []string{"Datastore.Audit"}},
	} {
		cluster.SetFaults(faults)
		survey, err := client.Survey(ctx, model.SurveyRequest{Backups: true})
		if err != nil || survey.Cover.Of(db).Unknown == "" || survey.Cover.Of(db).Unprotected() {
			t.Errorf("with %+v it can tell: %v", faults, err)
		}
	}
}

func TestBackupsAreListedByStorageAndFoundByName(t *testing.T) {
	cluster, client := simulate(t, sim.Options{Guests: 20}, (*sim.Cluster).Connection)
	cluster.Add(sim.NewVM(101, "db", "pve1"), sim.NewContainer(102, "cache", "pve2"))
	nightly, own := cluster.AddBackup(101, "nfs", time.Now().Add(-time.Hour)), cluster.AddBackup(102, "local", time.Now())
	cluster.EditBackup(own, func(b *sim.Backup) { b.Notes = "pvefleet (v1) cache: by hand" })
	cluster.Remove(102)
	directory := NewDirectory(client, func(context.Context) Written { return Written{} })
	list, err := directory.Backups(t.Context(), nil)
	if err != nil || cluster.Requests("/nfs/content") != 1 || cluster.Requests("/content") != 4 {
		t.Fatalf("%d listings: %v", cluster.Requests("/content"), err)
	}
	for name, want := range map[string]string{"DB": "db false", "cache": "cache true", "102": "cache true", "500": ""} {
		found, err := directory.Backups(t.Context(), []string{name})
		got := ""
		for _, backup := range found.Backups {
			got += fmt.Sprint(backup.Name, " ", backup.Gone)
		}
		if err != nil || got != want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	if _, err := directory.Backups(t.Context(), []string{"typo"}); err == nil {
		t.Error("an unknown name has no backups, and no error")
	}
	if _, err := list.Deletable([]string{own, nightly}); !errors.Is(err, model.ErrRefused) {
		t.Errorf("deleting a job's backup: %v", err)
	}
	if chosen, err := list.Deletable([]string{own, own + " "}); err != nil || len(chosen) != 1 {
		t.Errorf("chose %v: %v", chosen, err)
	}
}
