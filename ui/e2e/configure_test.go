package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

// stub puts a shell script ahead of every program on the lab's PATH.
func (l *lab) stub(name, script string) {
	l.t.Helper()
	dir, err := os.MkdirTemp(l.home, "stub")
	must(l.t, err)
	must(l.t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	path := ""
	for _, variable := range l.env {
		if value, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			path = value
		}
	}
	l.env = append(l.env, "PATH="+dir+":"+path)
}

func TestConfigure(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	bare := l.command("configure")
	bare.Env = append(bare.Env, "PATH="+l.home)
	l.finish(bare).exits(1).says("ansible-playbook is not on PATH")

	l.stub("ansible-playbook", `case "$*" in
*--list-hosts) printf '    hosts (1):\n      web-02\n' ;;
*) echo "in ${PWD##*/}: ${3##*/} $4 $5"; cat "$2"; cat ../secrets.auto.tfvars ;;
esac`)
	l.run("configure").exits(2).says("found no playbook")
	must(t, os.Mkdir(l.path("playbooks"), 0o755))
	l.write("playbooks/web.yml", "- hosts: tag_role_web\n")
	l.run("configure", "--read-only").exits(3)
	l.run("configure", "--limit", "").exits(2)

	played := l.run("configure", "web", "--limit", "web-02", "--", "--check").ok().
		says("web-02: ready at 10.0.0.12", "in playbooks: web.yml --limit=web-02 --check",
			`ansible_host: "10.0.0.21"`, `ansible_user: "ops"`, "proxmox_api_token")
	for _, unwanted := range []string{"web-01: ready", "legacy-01", sim.TokenSecret} {
		if strings.Contains(played.output(), unwanted) {
			t.Errorf("the output holds %q:\n%s", unwanted, played.output())
		}
	}
}

func TestConfigureIsOfferedAfterAnApply(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.stub("ansible-playbook", `case "$*" in *--list-hosts) exit 1 ;; esac
echo "Password?"; read -r answer; test "$answer" = typed &&
grep -q web-03 "$2" && echo "web-03 : ok=2 changed=2 unreachable=0 failed=0"`)
	l.write("site.yml", "- hosts: all\n")
	l.run("add", "web-03", "--like", "web-01").ok()
	term := startTerminal(t, l.command(), 80, 24).expect("web-03").send("p").expect("CREATE").send("a").expect("Apply this plan?").send("y")
	term.expect("✓ Applied", "C configure").send("C").expect("▌site.yml").send(keyEnter)
	term.expect("Password?").send("typed", keyEnter).expect("site.yml finished on 1 host", "web-03  2 changes")
}
