package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// startDemo runs the demo in a lab, which plays the user's own root and cluster. It returns the demo's temporary folder.
func startDemo(l *lab, args ...string) (*terminal, string) {
	temporary, err := os.MkdirTemp(scratch, "")
	must(l.t, err)
	l.env = append(l.env, "TMPDIR="+temporary, "PROXMOX_VE_ENDPOINT="+l.cluster.Endpoint(),
		"TF_WORKSPACE=production", "TF_CLI_ARGS=-no-such-flag")
	if realProvider {
		args = append(args, "--real-provider")
	}
	return startTerminal(l.t, l.command(append([]string{"demo", "--endpoint", l.cluster.Endpoint()}, args...)...), 80, 24), temporary
}

func expectNoTraceOfTheDemo(l *lab, temporary string) {
	l.t.Helper()
	left, err := os.ReadDir(temporary)
	must(l.t, err)
	kept, err := filepath.Glob(filepath.Join(l.home, "*", "pvefleet"))
	must(l.t, err)
	if len(left)+len(kept)+l.cluster.Requests("") > 0 {
		l.t.Errorf("left %v and %v, and made %d requests to the user's cluster", left, kept, l.cluster.Requests(""))
	}
}

func TestDemoCleansUpAfterAHangUpInMidApply(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	term, temporary := startDemo(l, "--guests", "20")
	term.expect("Welcome", "simulated", "Restore", "Press esc to begin").send(keyEscape)
	term.expectMatch(`db-01 +121 +pve1 .*10\.0\.0\.21 .*in sync`).expect("unmanaged", "29 guests", "simulated")
	term.act("Show the tour").expect("Welcome").send(keyEscape).expect("29 guests")

	files, err := filepath.Glob(filepath.Join(temporary, "*", "shop", "terraform.tfvars"))
	must(t, err)
	content, err := os.ReadFile(files[0])
	must(t, err)
	moved := strings.NewReplacer(
		`node_name  = "pve3"`, `node_name  = "pve2"`,
		"\nworkloads = {", "\nworkloads = {\nweb-03 = { ip_address = \"dhcp\" }",
	)
	must(t, os.WriteFile(files[0], []byte(moved.Replace(string(content))), 0o600))
	term.expect("edited: recreate", "to create").send("p").expect("RECREATE", "CREATE", "a apply").send("a")
	term.expect("Type its name").send("proxy-01", keyEnter).expect("cloning")
	term.hangUp()
	term.wait()
	expectNoTraceOfTheDemo(l, temporary)
}

func TestDemoCleansUpWhenStoppedAsItStarts(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.run("demo").exits(2).says("needs a terminal")
	l.run("demo", "--guests", "-1").exits(2).says("--guests")
	term, temporary := startDemo(l)
	l.eventually("Terraform has begun", func() bool {
		found, _ := filepath.Glob(filepath.Join(temporary, "*", "shop", ".terraform"))
		return len(found) > 0
	})
	must(t, term.process.Process.Signal(syscall.SIGTERM))
	term.wait()
	expectNoTraceOfTheDemo(l, temporary)
}
