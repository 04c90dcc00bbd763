//go:build ansible

package e2e

import (
	"os"
	"os/exec"
	"testing"
)

func TestAnsibleRunsTheInventoryCommand(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	ansible, err := exec.LookPath("ansible-inventory")
	must(t, err)
	l.env = append(l.env, "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1")
	must(t, os.WriteFile(l.path("hosts"), []byte("#!/bin/sh\nexec '"+binary+"' inventory \"$@\"\n"), 0o700))
	graph := l.finish(l.program(ansible, "-i", "hosts", "--graph")).ok().
		says("@kind_lxc: | |--proxy-01 | |--legacy-04", "@managed:", "@node_pve1:", "@tag_legacy:")
	if graph.stderr != "" {
		t.Errorf("Ansible warns: %s", graph.stderr)
	}
	l.finish(l.program(ansible, "-i", "hosts", "--host", "legacy-01")).ok().says(`"ansible_host": "10.20.0.10"`)
	l.run("inventory", "--host", "legacy-01").ok().says(`"ansible_host": "10.20.0.10"`)
	l.run("inventory", "--host", "nobody").ok().says("{}")
}
