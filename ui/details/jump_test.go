package details

import (
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/ui/kit/kittest"
)

func TestSectionsCanBeJumpedTo(t *testing.T) {
	member := model.Member{Live: &model.LiveGuest{VMID: 101, Name: "web-01", Kind: model.KindVM}}
	d := kittest.Drive(t, &screen{member: member})
	d.Press("tab").Expect("▌Terraform").Press("tab").Expect("▌State").Press("shift+tab", "shift+tab").Expect("▌Recent tasks")
	if d.Choose("Jump to State"); !strings.Contains(strings.Split(d.Screen(80, 24), "\n")[1], "▌State") {
		t.Errorf("the section is not at the top:\n%s", d.Screen(80, 24))
	}
	// After scrolling, it goes on from what is in view.
	d.Press("g", "tab").Expect("▌Terraform")
}
