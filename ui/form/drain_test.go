package form

import (
	"testing"

	"pvefleet/model/workflow/editing"
)

func TestATargetOfADrainCanBeChanged(t *testing.T) {
	d := newShop(t)
	home := d.guest("web-01").Node
	d.Run(Drain(d.session, d.fleet, editing.DrainRequest{Node: home})).Expect("without migrate = true").Press("m").Golden("drain")
	d.Press("enter").Expect("Where should web-01", "free").Press("j", "j", "enter").Expect("you chose to leave it")
	d.Press("enter", "enter").Press("s").Expect("Save? drain "+home, "MIGRATE").Press("y")
	if _, open := d.Top().(*drainScreen); open || d.guest("web-01").Node != "pve2" {
		t.Fatalf("web-01 is on %s:\n%s", d.guest("web-01").Node, d.Screen(80, 24))
	}
	d.Run(Drain(d.session, d.fleet, editing.DrainRequest{Node: home, Return: true})).Expect("Move guests back").Press("s", "y")
	if node := d.guest("web-01").Node; node != home {
		t.Errorf("web-01 is on %s", node)
	}
}
