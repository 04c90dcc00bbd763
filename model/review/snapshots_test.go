package review

import (
	"slices"
	"testing"

	"pvefleet/model"
)

func TestWhatSnapshotsBlock(t *testing.T) {
	vm := func(node, datastore, more string) string {
		return `"id":"205","vm_id":205,"name":"db","migrate":true,"node_name":"` + node + `",` +
			`"disk":[{"interface":"scsi0","size":8,"datastore_id":"` + datastore + `"}]` + more
	}
	for name, c := range map[string]struct {
		datastore, after string
		replicated       bool
		want             string
	}{
		"a disk's move":          {"ceph", vm("pve1", "local-lvm", ""), false, "snapshots-block-move"},
		"a template":             {"ceph", vm("pve1", "ceph", `,"template":true`), false, "snapshots-block-template"},
		"a local migration":      {"local-lvm", vm("pve2", "local-lvm", ""), false, "snapshots-block-migration"},
		"a replicated migration": {"local-lvm", vm("pve2", "local-lvm", ""), true, ""},
		"a shared migration":     {"ceph", vm("pve2", "ceph", ""), false, ""},
	} {
		plan := planOf(t, planned(model.TypeVM, "db", "update", vm("pve1", c.datastore, ""), c.after))
		if !slices.Contains(plan.SurveyRequest().GuestSnapshots, 205) {
			t.Errorf("%s: the snapshots are not asked for", name)
		}
		survey := soundCluster(plan)
		survey.Storages = []model.Storage{
			{Name: "ceph", Node: "pve1", Type: "rbd", Shared: true}, {Name: "local-lvm", Node: "pve1", Type: "lvmthin"},
		}
		survey.Configs[205] = model.GuestConfig{"scsi0": c.datastore + ":vm-205-disk-0,size=8G"}
		if c.replicated {
			survey.Replications[205] = []string{"205-0"}
		}
		without := len(Of(plan, Context{Survey: survey}).Blockers())
		survey.GuestSnapshots[205] = []string{"clean"}
		blockers := Of(plan, Context{Survey: survey}).Blockers()
		found := slices.ContainsFunc(blockers, func(f model.Finding) bool { return f.Code == c.want })
		if found != (c.want != "") || !found && len(blockers) != without {
			t.Errorf("%s: got %+v", name, blockers)
		}
	}
}
