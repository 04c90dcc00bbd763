package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// limitFiles lets no file grow beyond 300 blocks, which fails Terraform's writes as a full disk does and needs no root.
const limitFiles = "ulimit -f 300"

// outgrowTheDisk declares web-03 after a resource that takes the state beyond that limit, and leaves the saved plan small.
func (l *lab) outgrowTheDisk() {
	l.t.Helper()
	l.declareWeb03("")
	l.write("large.tf", `resource "terraform_data" "large" { input = format("%400000s", "") }`)
}

func (l *lab) expectRecovery() {
	l.t.Helper()
	l.run("recover").ok().says("The state is pushed")
	l.expectWholeState()
	if report := decode[applyReport](l.run("plan", "--json").ok()); len(report.Changes) > 0 || report.hasFinding("errored-state") {
		l.t.Errorf("after the push, the plan is %+v", report)
	}
}

func TestStateThatTerraformCannotWriteIsSavedElsewhere(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.outgrowTheDisk()
	l.wrapTerraform(`if [ "$1" = apply ]; then ` + limitFiles + `; fi`)
	applied := l.run("apply", "--yes").exits(1)
	copies, _ := filepath.Glob(filepath.Join(l.home, "state/pvefleet/roots/*/state-copies/*"))
	if len(copies) != 1 {
		t.Fatalf("the copies are %q\n%s", copies, applied.output())
	}
	applied.says(copies[0]+" contains a state", "pvefleet recover", "web-03 is on the cluster (103 on pve1) but outside the state")
	if _, err := os.Stat(l.path("errored.tfstate")); err == nil || strings.Contains(applied.output(), "printed above") {
		t.Errorf("a state that is not there is left or named:\n%s", applied.output())
	}
	l.run("apply", "--yes").exits(3).says(copies[0], "pvefleet recover")
	l.expectRecovery()
}

func TestStateThatNoDiskTakesIsPrinted(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.outgrowTheDisk()
	applied := l.finish(l.program("/bin/sh", "-c", limitFiles+`; exec "$0" apply --yes --json`, binary)).exits(1).
		says("It contains secrets", "web-03 is on the cluster (103 on pve1) but outside the state")
	if report := l.expectResult(applied, "failed"); report.hasFinding("state-copy") || !report.hasFinding("errored-state") {
		t.Errorf("the account is %+v", report.Findings)
	}
	for line := range strings.Lines(applied.stderr) {
		if strings.HasPrefix(line, "{") {
			l.write("errored.tfstate", line)
		}
	}
	l.expectRecovery()
}
