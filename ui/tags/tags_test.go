package tags

import (
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/kit/kittest"
)

func shop() (fleet event.Fleet) {
	for i, guest := range []struct{ name, tags string }{
		{"web-01", "environment-dev project-shop role-web managed_by-terraform"},
		{"web-02", "environment-dev project-shop role-web managed_by-terraform"},
		{"db-01", "environment-dev project-shop role-db managed_by-terraform backup"},
		{"cache-01", "environment-dev project-shop managed_by-terraform"},
		{"stray-01", "environment-prod managed_by-terraform backup"},
	} {
		member := model.Member{Sync: model.Unmanaged, Live: &model.LiveGuest{
			VMID: 101 + i, Name: guest.name, Tags: model.SplitTags(guest.tags), Cores: 2, Memory: 4 * model.GiB, Disk: 20 * model.GiB,
		}}
		if i < 4 {
			member.Sync, member.Recorded = model.InSync,
				&model.RecordedGuest{Resource: model.Resource{Address: `vm.workload["` + guest.name + `"]`}}
		}
		fleet.Members = append(fleet.Members, member)
	}
	return fleet
}

func TestListsTagsAndFiltersTheFleet(t *testing.T) {
	d := kittest.Drive(t, New()).Expect("No guest has a tag").Send(shop()).Golden("tags")
	d.Press("/").Type("role").Press("enter", "j").Send(shop()).Press("enter")
	if !slices.Contains(d.Sent, tea.Msg(event.FilterFleet{Query: "tag:role-web"})) {
		t.Errorf("sent %v", d.Sent)
	}
	d.Press("i").Golden("warnings")
}
