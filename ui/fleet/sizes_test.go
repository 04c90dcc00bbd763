package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

func TestColumnsStandStill(t *testing.T) {
	const longName = "zz-kubernetes-worker-in-rack-12"
	many := func(_ *model.Views, live *watching.View) {
		for i := range 60 {
			live.Snapshot.Guests = append(live.Snapshot.Guests, model.LiveGuest{VMID: 600 + i, Name: fmt.Sprint("vm-", i), Node: "pve1"})
		}
		live.Snapshot.Guests = append(live.Snapshot.Guests, model.LiveGuest{VMID: 700, Name: longName, Node: "pve1"})
	}
	busy := func(views *model.Views, live *watching.View) {
		many(views, live)
		live.Tasks, live.Cover = []model.Task{{VMID: 121, Node: "pve1", Type: "qmdelsnapshot"}}, &model.Cover{}
		views.Edits["vm.db-01"] = "recreate"
	}
	for _, width := range []int{60, 80, 120, 160} {
		d, _ := open(t, shop(many))
		titles := func() string { return regexp.MustCompile(`NAME[A-Z ]*`).FindString(d.Screen(width, 24)) }
		first := titles()
		for step, change := range []func(){func() { d.Send(shop(busy)) }, func() { d.Press("G") }, func() { d.Send(shop(many)) }} {
			if change(); titles() != first {
				t.Errorf("at %d columns, step %d:\n%s\n%s", width, step, first, titles())
			}
		}
		if width >= 80 && (!strings.Contains(first, memoryTitle) || !strings.Contains(first, backupTitle)) {
			t.Errorf("at %d columns: %s", width, first)
		}
		if width >= 120 && !strings.Contains(d.Screen(width, 24), "▌"+longName) {
			t.Errorf("the name is cut:\n%s", d.Screen(width, 24))
		}
	}
}

func TestTheTagsThatTellGuestsApartComeFirst(t *testing.T) {
	_, tab := open(t, shop(func(_ *model.Views, live *watching.View) {
		for i := range live.Snapshot.Guests {
			live.Snapshot.Guests[i].Tags = append([]string{"all"}, live.Snapshot.Guests[i].Tags...)
		}
	}))
	if got := tab.all[0].tagsRarestFirst(); !slices.Equal(got, []string{"role-cache", "all"}) {
		t.Errorf("got %q", got)
	}
}
