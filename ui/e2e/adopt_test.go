package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestFiftyGuestsAreAdoptedInOneStepAndNoneIsRecreated(t *testing.T) {
	t.Parallel()
	l := newLab(t, withUnmanaged(50))
	// As in most roots, nothing keeps an imported VM from being cloned again.
	l.replace("vms.tf", "      clone,\n", "")
	adopt := []string{"adopt", "--json"}
	for vmid := 500; vmid < 550; vmid++ {
		adopt = append(adopt, strconv.Itoa(vmid))
	}
	before := l.read("terraform.tfvars") + l.read("vms.tf")

	l.run(append(slices.Clone(adopt), "101")...).exits(3).says("none of the 51 guests", "already declared as web-01")
	if l.read("terraform.tfvars")+l.read("vms.tf") != before {
		t.Fatal("a refused adoption changed the files")
	}
	foreseen := decode[applyReport](l.run(adopt...).ok()).impacts()
	planned := decode[applyReport](l.run("plan", "--json", "--fail-on", "recreate").ok()).impacts()
	if len(planned) != 50 {
		t.Errorf("the plan changes %d guests: %v", len(planned), planned)
	}
	for name, impact := range planned {
		if !slices.Contains([]string{"import", "update"}, impact) && (impact != "restart" || foreseen[name] != "restart") {
			t.Errorf("%s: the plan says %s, and the edit said %s", name, impact, foreseen[name])
		}
	}

	l.run("undo").ok()
	if l.read("terraform.tfvars")+l.read("vms.tf") != before {
		t.Errorf("one undo leaves\n%s", l.read("terraform.tfvars"))
	}
}

func TestMarkedGuestsAreAdoptedTogetherAndReleasedByOneUndo(t *testing.T) {
	t.Parallel()
	k := markDisks(newLab(t), 500, 501, 502, 503)
	term := startTerminal(t, k.command(), 80, 24).expect("legacy-04", "in sync")
	// The marks take in the managed guests too, which are passed over.
	term.send("*").expect("marked").send("A").expect("Save? adopt legacy-01, legacy-02", "RESTART").send("y").expect("Saved")
	term.send("q").wait()
	k.apply()
	if list := k.terraform("state", "list").ok().stdout; strings.Count(list, "legacy-0") != 4 {
		t.Fatalf("the state holds\n%s", list)
	}

	k.run("undo").ok().says("FORGET")
	k.apply()
	k.wantRecorded("legacy-0", false)
	k.wantConverged()
}

func TestAdoptingOneGuestThatCannotBeKeptWarnsUnlessKeepIsAskedFor(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	// The override's list wins, so adding to the resource's own has no effect.
	l.write("vms_override.tf", `resource "proxmox_virtual_environment_vm" "workload" {
  lifecycle {
    ignore_changes = [description]
  }
}
`)
	l.run("adopt", "500", "--keep").exits(3).says("DESTROY")
	l.run("adopt", "500", "503").exits(3).says("DESTROY")
	l.run("adopt", "500").ok().says("DESTROY")
}
