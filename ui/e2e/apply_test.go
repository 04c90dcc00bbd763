package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/proxmox/sim"
)

// applyReport is what plan, apply and attach print with --json.
type applyReport struct {
	Errored        bool
	ClusterChecked bool `json:"cluster_checked"`
	Result         string
	Changes        []struct {
		Name, Impact string
		Loses        []string
	}
	Findings []struct{ Code, Message string }
	Steps    []struct{ Name, State, IP string }
}

func (r applyReport) impacts() map[string]string {
	impacts := map[string]string{}
	for _, change := range r.Changes {
		impacts[change.Name] = change.Impact
	}
	return impacts
}

func (r applyReport) hasFinding(code string) bool {
	return slices.ContainsFunc(r.Findings, func(f struct{ Code, Message string }) bool { return f.Code == code })
}

// declareWeb03 adds a VM to the files by hand.
func (l *lab) declareWeb03(more string) {
	l.t.Helper()
	entry := "\"web-03\" = {\nvm_id = 103\nip_address = \"10.0.0.103/24\"\ngateway = \"10.0.0.1\"\n" + more + "\n}"
	l.replace("terraform.tfvars", "\nworkloads = {", "\nworkloads = {\n"+entry)
}

func (l *lab) expectResult(r result, want string) applyReport {
	l.t.Helper()
	report := decode[applyReport](r)
	if report.Result != want {
		l.t.Fatalf("%s: the result is %q, want %q\n%s", r.line, report.Result, want, r.output())
	}
	return report
}

func TestScriptedJob(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetFaults(sim.Faults{AgentSilentFor: 200 * time.Millisecond, LinkLocalFor: 200 * time.Millisecond})
	must(t, os.RemoveAll(l.path(".terraform")))
	l.run("list").ok().says("web-01", "web-02", "db-01", "proxy-01")
	l.run("set", "db-01", "memory_mb=16384").ok()
	l.run("add", "web-03", "--like", "web-01", "vmid=103", "ip=10.0.0.13/24").ok()
	l.run("remove", "web-02").ok()

	planned := decode[applyReport](l.run("plan", "--json", "--fail-on", "destroy").exits(3).says("Initializing"))
	impacts := planned.impacts()
	got := []string{impacts["web-02"], impacts["db-01"], impacts["web-03"], impacts["web-01"]}
	if !slices.Equal(got, []string{"destroy", "restart", "create", ""}) || !planned.ClusterChecked {
		t.Errorf("the plan is %+v", planned)
	}
	l.expectResult(l.run("apply", "--json", "--yes").exits(3).says("--allow-downtime", "--allow-loss web-02"), "refused")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Fatalf("a plan and a refused apply wrote to the cluster: %v", writes)
	}

	applied := l.expectResult(l.run("apply", "--json", "--yes", "--allow-downtime", "--allow-loss", "web-02").ok().
		says("web-03: cloned → started → agent → 10.0.0.13", "db-01: restarted → agent → 10.0.0.21", "web-02: destroyed"), "applied")
	if diff := cmp.Diff(impacts, applied.impacts()); diff != "" {
		t.Errorf("what was applied is not what was planned:\n%s", diff)
	}
	if _, exists := l.cluster.Guest(102); exists || l.guest(121).Spec().MemoryMB != 16384 || !l.guest(103).Running {
		t.Errorf("the cluster holds %+v", l.cluster.Guests())
	}
	l.run("wait", "web-03").ok().says("10.0.0.13")
	l.run("status").ok().says("web-03", "10.0.0.13")
	l.expectResult(l.run("attach", "--json").ok(), "applied")
	l.run("history").ok().says("applied", "1 destroy · 1 restart · 1 create")
	l.run("history", "last").ok().says("workspace default", "web-02", "Apply complete!")
	l.run("apply").ok().says("no changes", "Nothing to apply")
}

func TestPlanExplainsBadInput(t *testing.T) {
	t.Parallel()
	const secrets = "secrets.auto.tfvars"
	for name, tc := range map[string]struct {
		spoil  func(*lab)
		args   []string
		status int
		says   []string
	}{
		"syntax error": {func(l *lab) { l.write("extra.tf", "locals {\n  a = \n") }, nil, 1, []string{"extra.tf:2"}},
		"missing variable": {
			func(l *lab) { l.write("extra.tf", `variable "owner" {}`) }, nil, 1, []string{"No value for required variable", "owner"},
		},
		"wrong token": {func(l *lab) { l.cluster.SetFaults(sim.Faults{Unauthorized: true}) }, nil, 1, []string{"401", "Fix:"}},
		"untrusted": {func(l *lab) { l.write("z.auto.tfvars", "proxmox_insecure = false\n") },
			nil, 1, []string{"certificate", "Fix:"}},
		"unreachable": {func(l *lab) { l.cluster.Close() }, nil, 1, []string{"connection refused", "Fix:"}},
		"no Terraform": {func(l *lab) { l.env = append(l.env, "PATH="+l.home, "PVEFLEET_TERRAFORM=") },
			nil, 1, []string{"on PATH: install", "--terraform"}},
		"offline":           {nil, []string{"--offline"}, 3, []string{"--offline"}},
		"another endpoint":  {nil, []string{"--endpoint", "https://127.0.0.1:1"}, 3, []string{"the provider will change"}},
		"another workspace": {func(l *lab) { l.env = append(l.env, "TF_WORKSPACE=prod") }, nil, 3, []string{"workspace select prod"}},
		"unknown guest":     {nil, []string{"--replace", "web-1"}, 1, []string{"web-1"}},
		"contradiction":     {nil, []string{"--destroy", "--refresh-only"}, 2, []string{"cannot be combined"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			if tc.spoil != nil {
				tc.spoil(l)
			}
			files := func() string { return l.read("terraform.tfvars") + l.read(secrets) + l.read("terraform.tfstate") }
			before := files()
			l.run(append([]string{"apply", "--yes"}, tc.args...)...).exits(tc.status).says(tc.says...)
			if files() != before {
				t.Error("a file has changed")
			}
		})
	}
}

func TestFailedApplyGivesAnAccountAndLeaksNoSecret(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	_, token, _ := strings.Cut(sim.Token, "=")
	const inMap, inEnvironment, inVariable = "Map&pa55 w/ord", "env-pa55-w0rd", "variable-s3cret-9"
	l.env = append(l.env, "TF_VAR_ci_password="+inEnvironment, "TF_LOG=DEBUG")
	l.declareWeb03(fmt.Sprintf("password = %q", inMap))
	l.replace("terraform.tfvars", "= 8192", "= 16384")
	l.write("extra.tf", `variable "join" { sensitive = true }
resource "terraform_data" "leak" {
  input = var.join
  provisioner "local-exec" { command = "echo ${nonsensitive(var.join)} $TF_VAR_ci_password; exit 1" }
}
resource "terraform_data" "later" { depends_on = [terraform_data.leak] }`)
	l.write("extra.auto.tfvars", fmt.Sprintf("join = %q", inVariable))
	l.cluster.SetFaults(sim.Faults{FailStart: []int{103, 121}})

	failed := l.run("apply", "--yes", "--allow-downtime", "--allow-loss", "all").exits(1).
		says("Result: failed", "failed web-03", "never started terraform_data.later",
			"web-03 is tainted", "db-01 was left powered off", "Debug log:")
	attached := l.run("attach", "--json").exits(1)
	if report := l.expectResult(attached, "failed"); !report.hasFinding("tainted") || !report.hasFinding("left-off") {
		t.Errorf("attach found %+v", report.Findings)
	}
	console := startTerminal(t, l.command(), 160, 45).expect("web-03")
	console.send("5").expect("Failed").send(keyEnter).expect("web-03 is tainted")
	console.send("o").expect("Log of apply", "(sensitive)").send("q").wait()

	shown := map[string]string{
		"apply": failed.output(), "attach": attached.output(), "the console": console.transcript(),
		"history": l.run("history", "last", "--json").ok().output(), "plan": l.run("plan", "--markdown").output(),
	}
	must(t, filepath.WalkDir(filepath.Join(l.home, "state"), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			shown[path] = string(content)
		}
		return err
	}))
	for place, text := range shown {
		// Parts of the map's password would survive an encoding that is not known.
		for _, secret := range []string{token, "pa55", inVariable} {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds %q: %s", place, secret, text[max(at-200, 0):min(at+50, len(text))])
			}
		}
	}
}

func TestOnlyTheReviewedPlanIsApplied(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		meanwhile func(*lab)
		says      string
	}{
		"files":   {func(l *lab) { l.replace("terraform.tfvars", "= 8192", "= 4096") }, "terraform.tfvars changed"},
		"cluster": {func(l *lab) { l.cluster.Add(sim.NewVM(103, "squatter", "pve3")) }, "the cluster has changed"},
		"state":   {func(l *lab) { l.terraform("taint", `proxmox_virtual_environment_vm.workload["db-01"]`).ok() }, "the state has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.declareWeb03("")
			term := startTerminal(t, l.command("apply"), 200, 50).expect("Apply this plan? [y/N]")
			tc.meanwhile(l)
			if status := term.send("y", keyEnter).expect(tc.says, "plan again").wait(); status != 3 || len(l.cluster.Writes()) > 0 {
				t.Errorf("exit status %d, after the writes %v", status, l.cluster.Writes())
			}
		})
	}
}

func TestLossNeedsTheTypedName(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	term := startTerminal(t, l.command("apply", "--replace", "db-01"), 80, 24)
	term.expect("Type its name").send("yes", keyEnter).expect("that is not db-01")
	if status := term.wait(); status != 3 || len(l.cluster.Writes()) > 0 {
		t.Errorf("exit status %d, after the writes %v", status, l.cluster.Writes())
	}
}
