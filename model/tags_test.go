package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func tagged(address, name string, vmid int, tags string) Member {
	member := Member{Sync: Unmanaged, Live: &LiveGuest{VMID: vmid, Name: name, Tags: SplitTags(tags), Cores: 1.5, Memory: GiB, Disk: 10 * GiB}}
	if address != "" {
		member.Sync, member.Recorded = InSync, &RecordedGuest{Resource: Resource{Address: address}}
	}
	return member
}

func TestTagsAreTotalledAndGroupedByPrefix(t *testing.T) {
	members := []Member{tagged("", "a", 101, "backup role-web Role-Web"),
		tagged("", "b", 102, "role-web project_shop"), tagged("", "c", 103, "")}
	configs := map[int]GuestConfig{102: {"scsi0": "local:a,size=10G", "scsi1": "local:b,size=5G"}}
	want := []TagUse{
		{Tag: "project_shop", Guests: []string{"b"}, Cores: 1.5, Memory: GiB, Disk: 15 * GiB},
		{Tag: "role-web", Guests: []string{"a", "b"}, Cores: 3, Memory: 2 * GiB, Disk: 25 * GiB},
		{Tag: "backup", Guests: []string{"a"}, Cores: 1.5, Memory: GiB, Disk: 10 * GiB},
	}
	if diff := cmp.Diff(want, TagUses(members, configs)); diff != "" {
		t.Error(diff)
	}
}

func TestTagFindings(t *testing.T) {
	var got []string
	for _, finding := range TagFindings([]Member{
		tagged(`vm.app["a]"]`, "a", 101, "env-dev role-web team-x"),
		tagged(`vm.app["b"]`, "b", 102, "env-dev role-db"), tagged(`vm.app["c"]`, "c", 103, "env-dev"),
		tagged(`ct.dns`, "dns", 104, "terraform"),
		tagged("", "stray", 500, "managed-by-terraform"), tagged("", "runner", 501, "terraform-runner no-terraform"),
	}) {
		got = append(got, finding.Message)
	}
	want := []string{
		"c has no role- tag, which all its siblings have.",
		"dns has no env- tag, which all its siblings have.",
		"stray (500) is tagged managed-by-terraform, but it is not in this state.",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
