package e2e

import (
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

type findingsDocument struct{ Findings []model.Finding }

func (d findingsDocument) codes(severity model.Severity) (codes []string) {
	for _, finding := range d.Findings {
		if finding.Severity == severity {
			codes = append(codes, finding.Code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

func TestCheckBlocksOnlyWhatItIsSureOf(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("check").ok().says("Nothing wrong", "against the cluster")

	l.replace("terraform.tfvars", "\nworkloads = {", `
workloads = {
  "new_01" = { vm_id = 500, node_name = "pve9", ip_address = "10.0.0.99", memroy = 4096 }`)
	found := decode[findingsDocument](l.run("check", "--json").exits(3))
	for _, code := range []string{"invalid-name", "foreign-vmid", "unknown-node", "address-no-prefix"} {
		if !slices.Contains(found.codes(model.Blocker), code) {
			t.Errorf("no blocker %s in %+v", code, found)
		}
	}
	offline := l.run("check", "--offline", "--force").ok().says("memroy", "lacks its prefix")
	if strings.Contains(offline.stdout, "no node") {
		t.Errorf("an offline check knows the nodes:\n%s", offline.stdout)
	}

	l.write("broken.tf", "resource {")
	l.run("check").exits(3).says("broken.tf:1")
}

func TestExplainNamesThisToken(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	token, _, _ := strings.Cut(l.cluster.Connection().Token, "=")
	l.write("run.log", "│ Error: received an HTTP 403 response - Reason: Permission check\n│ failed (/vms/101, VM.Monitor)\n")
	l.run("explain", "run.log").ok().says("--privs VM.GuestAgent.Audit", "--tokens '"+token+"'")

	explain := func(text string, args ...string) result {
		cmd := l.command(append([]string{"explain"}, args...)...)
		cmd.Stdin = strings.NewReader(text)
		return l.finish(cmd)
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split("Saved plan is stale", ""), "\x00") + "\x00"
	explain(utf16).ok().says("Plan again")
	if found := decode[findingsDocument](explain("Error: something new", "--json").ok()); len(found.Findings) > 0 {
		t.Errorf("an unknown error got a diagnosis: %+v", found)
	}
	explain("Error: Saved plan is stale\n\nError: cannot fetch https://ops:s3cr3t-pw@example.com/a\n").ok().
		says("│ Error: Saved plan is stale\nblocker: The state changed",
			"│ Error: cannot fetch https://ops:(sensitive)@example.com/a\npvefleet does not recognize")
	explain("").exits(2).says("2>&1")
	l.run("explain", "absent.log").exits(1).says("absent.log")
}
