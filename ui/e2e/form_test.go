package e2e

import (
	"strings"
	"testing"
)

func TestFormChecksAgainstTheClusterAndSaves(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	before := l.read("terraform.tfvars")
	term := startTerminal(t, l.command(), 80, 24).expect("db-01", "in sync", "running")

	// The keys come in one burst, as from a fast typist or a slow link.
	term.choose("web-02").send("c").expect("Add more like web-02", "web-03")
	term.send(keyDown, "2", keyEnter).expect("Save? add web-03 and web-04", "CREATE").send("y").expect("Saved terraform.tfvars")
	if added := l.read("terraform.tfvars"); !strings.Contains(added, "web-04") {
		t.Fatalf("web-04 was not written:\n%s", added)
	}
	term.expect("2 edits not applied").send("u").expect("Save? undo").send("y").expect("Saved")
	l.eventually("the undo is written", func() bool { return l.read("terraform.tfvars") == before })

	term.await("the undo is read", func(screen string) bool { return !strings.Contains(screen, "not applied") })
	term.send("e").expect("Edit web-02").expect("Size").send("/vm_id", keyEnter, "500").expect("VMID 500 belongs to")
	l.write("terraform.tfvars", "# Edited elsewhere.\n"+before)
	term.expect("changed elsewhere", "500").send(keyEscape).expect("Discard these changes?").send("y").expect("NAME")
	if got := l.read("terraform.tfvars"); got != "# Edited elsewhere.\n"+before {
		t.Errorf("the file was changed:\n%s", got)
	}
}
