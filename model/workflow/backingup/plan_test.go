package backingup

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

var db = []Guest{{Name: "db", VMID: 101}}

// cluster has the VM db (101, 20G) on pve1 and the container dns (102, 8G) on pve2. Each storage has 100G free.
func cluster(storages ...string) *model.Survey {
	survey := &model.Survey{
		Snapshot: model.Snapshot{Guests: []model.LiveGuest{
			{VMID: 101, Kind: model.KindVM, Node: "pve1", Status: "running"}, {VMID: 102, Kind: model.KindLXC, Node: "pve2", Status: "running"},
		}},
		Configs: map[int]model.GuestConfig{
			101: {"scsi0": "ceph:vm-101-disk-0,size=20G", "ide2": "ceph:vm-101-cloudinit,media=cdrom"},
			102: {"rootfs": "ceph:vm-102-disk-0,size=8G"},
		},
		Permissions: model.Permissions{"/": {"VM.Backup": true, "Datastore.AllocateSpace": true}},
		Cover:       &model.Cover{},
	}
	for _, node := range []string{"pve1", "pve2"} {
		survey.Storages = append(survey.Storages, model.Storage{Name: "ceph", Node: node, Type: "rbd", Content: []string{"images"}, Active: true})
		for _, name := range storages {
			survey.Storages = append(survey.Storages, model.Storage{
				Name: name, Node: node, Type: name, Content: []string{"backup"}, Shared: name != "dir", Active: true, Total: 100 * model.GiB,
			})
		}
	}
	return survey
}

func edit(survey *model.Survey, name string, change func(*model.Storage)) {
	for i := range survey.Storages {
		if survey.Storages[i].Name == name {
			change(&survey.Storages[i])
		}
	}
}

func leave(survey *model.Survey, name string, free model.Size) {
	edit(survey, name, func(s *model.Storage) { s.Used = s.Total - free })
}

func said(plan Plan) (text string) {
	for _, finding := range plan.Findings {
		text += finding.Message + "\n"
	}
	return text
}

func protectFive(survey *model.Survey, storage string) {
	survey.Backings = map[string]model.Backing{storage: {}}
	for range 5 {
		survey.Cover.Backups = append(survey.Cover.Backups, model.Backup{VMID: 101, Kind: model.KindVM, Storage: storage, Protected: true})
	}
}

func TestStorageIsChosenAsAnOperatorWould(t *testing.T) {
	job := func(storage string, enabled bool, vmid int) func(*model.Survey) {
		return func(s *model.Survey) {
			s.Cover.Jobs = []model.BackupJob{{Storage: storage, Enabled: enabled, VMIDs: []int{vmid}}}
		}
	}
	for name, tc := range map[string]struct {
		change func(*model.Survey)
		want   string
	}{
		"PBS":                    {func(*model.Survey) {}, "pbs"},
		"its own job":            {job("dir", true, 101), "dir"},
		"a disabled job":         {job("dir", false, 101), "pbs"},
		"another guest's job":    {job("dir", true, 102), "pbs"},
		"backups not read":       {func(s *model.Survey) { s.Cover = nil }, "pbs"},
		"PBS is down":            {func(s *model.Survey) { edit(s, "pbs", func(s *model.Storage) { s.Active = false }) }, "nfs"},
		"PBS is full":            {func(s *model.Survey) { leave(s, "pbs", 19*model.GiB) }, "nfs"},
		"no right to PBS":        {func(s *model.Survey) { s.Permissions["/storage/pbs"] = map[string]bool{} }, "nfs"},
		"too many are protected": {func(s *model.Survey) { protectFive(s, "pbs") }, "nfs"},
		"a higher limit": {func(s *model.Survey) {
			protectFive(s, "pbs")
			s.Backings["pbs"] = model.Backing{MaxProtected: new(6)}
		}, "pbs"},
		"no limit":               {func(s *model.Survey) { protectFive(s, "pbs"); s.Permissions["/"]["Datastore.Allocate"] = true }, "pbs"},
		"only its node has room": {func(s *model.Survey) { leave(s, "pbs", 0); leave(s, "nfs", 0) }, "dir"},
	} {
		survey := cluster("dir", "nfs", "pbs")
		tc.change(survey)
		if plan := Choose(survey, db, Options{}); plan.Err() != nil || plan.Summary() != "db to "+tc.want+", at most 20G" || !plan.Whole() {
			t.Errorf("%s: got %q and %q", name, plan.Summary(), said(plan))
		}
	}
}

func TestRefusalNamesItsCause(t *testing.T) {
	for want, tc := range map[string]struct {
		storage string
		change  func(*model.Survey)
	}{
		`pve1 has no storage "nsf"`:                        {"nsf", func(*model.Survey) {}},
		"ceph is not a backup storage\n  Name one of: nfs": {"ceph", func(*model.Survey) {}},
		"nfs has 5G free, and the backup may take 20G":     {"", func(s *model.Survey) { leave(s, "nfs", 5*model.GiB) }},
		"lack VM.Backup on /vms/101":                       {"", func(s *model.Survey) { delete(s.Permissions["/"], "VM.Backup") }},
		"the privileges could not be read":                 {"", func(s *model.Survey) { s.Permissions = nil }},
		"it has 5 protected backups on nfs":                {"", func(s *model.Survey) { protectFive(s, "nfs") }},
		"it is locked (migrate)":                           {"", func(s *model.Survey) { s.Guests[0].Lock = "migrate" }},
		"its node pve1 is down":                            {"", func(s *model.Survey) { s.Guests[0].NodeDown = true }},
		"the cluster does not list it":                     {"", func(s *model.Survey) { s.Guests = nil }},
		"its configuration could not be read":              {"", func(s *model.Survey) { s.Configs = nil }},
		"no backup storage on pve1":                        {"", func(s *model.Survey) { s.Storages = nil }},
	} {
		survey := cluster("nfs")
		tc.change(survey)
		plan := Choose(survey, db, Options{Storage: tc.storage})
		if err := plan.Err(); !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), want) || len(plan.Backups) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if plans := Choices(nil, db, false); len(plans) != 1 || !strings.Contains(said(plans[0]), "the cluster could not be read") {
		t.Errorf("with no survey: %+v", plans)
	}
}

func TestRoomIsCountedOverAllGuests(t *testing.T) {
	both := append(slices.Clone(db), Guest{Name: "dns", VMID: 102})
	survey := cluster("nfs", "dir")
	leave(survey, "nfs", 25*model.GiB)
	leave(survey, "dir", 25*model.GiB)
	if plan := Choose(survey, both, Options{}); plan.Summary() != "2 guests to dir and nfs, at most 28G" {
		t.Errorf("a shared storage: %s", plan.Summary())
	}
	if err := Choose(survey, both, Options{Storage: "dir"}).Err(); err != nil {
		t.Errorf("each node has its own directory: %v", err)
	}
	forced := Choose(survey, both, Options{Storage: "nfs", Force: true})
	if forced.Err() != nil || forced.Recheck(survey) != nil || !strings.Contains(said(forced), "nfs has 5G free") {
		t.Errorf("forced: %s", said(forced))
	}
	plan := Choose(survey, db, Options{})
	if leave(survey, "nfs", 0); plan.Recheck(survey) == nil {
		t.Error("a storage that has filled since passes")
	}
}

func TestLastBackupTellsThatADiskIsMostlyEmpty(t *testing.T) {
	survey := cluster("nfs")
	leave(survey, "nfs", 10*model.GiB)
	survey.Cover.Backups = []model.Backup{{VMID: 101, Kind: model.KindVM, Storage: "nfs", Size: 2 * model.GiB}}
	if plan := Choose(survey, db, Options{}); plan.Err() != nil || !strings.Contains(said(plan), "may take up to 20G") {
		t.Errorf("got %s", said(plan))
	}
}

func TestWhatFallsOutsideIsSaid(t *testing.T) {
	survey := cluster("nfs")
	survey.Configs[101]["scsi1"] = "ceph:vm-101-disk-1,size=500G,backup=0"
	survey.Configs[102] = model.GuestConfig{"rootfs": "nfs:102/vm-102-disk-0.raw,size=8G", "mp0": "/tank,mp=/srv"}
	survey.GuestSnapshots = map[int][]string{101: {"upgrade"}}
	plan := Choose(survey, append(slices.Clone(db), Guest{Name: "dns", VMID: 102}), Options{})
	want := `Not in the backup: db's scsi1 (backup=0)
Not in the backup: db's snapshots (upgrade)
Not in the backup: dns's mp0 at /srv (bind mount)
dns is paused for part of its backup, as nfs cannot take snapshots
`
	if said(plan) != want || plan.Summary() != "2 guests to nfs, at most 28G" || plan.Whole() || plan.Err() != nil {
		t.Errorf("got %s and\n%s", plan.Summary(), said(plan))
	}
}

func TestChoicesHoldEachStorageThatWillDoOnce(t *testing.T) {
	survey := cluster("dir", "nfs", "pbs")
	leave(survey, "dir", 0)
	var storages []string
	for _, plan := range Choices(survey, db, false) {
		storages = append(storages, plan.Backups[0].Storage)
	}
	if fmt.Sprint(storages) != "[pbs nfs]" {
		t.Errorf("got %v", storages)
	}
}
