//go:build ansible

package e2e

import (
	"testing"

	"pvefleet/model/workflow/configuring"
)

// The real Ansible runs here. Its tasks need no connection, or meet an ssh that is a stub.
func TestAnsibleRunsWithTheLiveInventory(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.env = append(l.env, "LC_ALL=C.UTF-8")
	l.stub("ssh", `echo "ops@guest: Permission denied (publickey)." >&2; exit 255`)
	l.write("site.yml", `
- hosts: tag_role_web
  gather_facts: false
  tasks:
    - ansible.builtin.debug: { msg: "{{ ansible_user }} at {{ ansible_host }}" }
    - name: Insist on the first
      ansible.builtin.assert: { that: inventory_hostname == 'web-01' }
`)
	l.write("login.yml", "- hosts: db-01\n  gather_facts: false\n  tasks:\n    - ansible.builtin.raw: 'true'\n")

	l.run("configure", "--limit", "all:!web-02").ok().says("ops at 10.0.0.11", "site.yml finished on 1 host")
	failed := l.run("configure", "--json").exits(1).says(`web-02 failed at the task "Insist on the first"`)
	results := decode[struct{ Hosts []configuring.HostResult }](failed).Hosts
	sameAs(t, "the hosts", results, []configuring.HostResult{{Name: "web-01"}, {Name: "web-02", Failed: true}})
	l.run("configure", "login").exits(1).says("db-01 is unreachable: it refused the login")
	for _, limit := range []string{"db-01", "nobody"} {
		l.run("configure", "--limit", limit).exits(1).says("would run on no host", "tag_role_web")
	}
}

// The roles get as far as the first login, so the inventory has given them their groups and the virtual address.
func TestAnsibleFromAMapEntryToThePlaybooks(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.env = append(l.env, "LC_ALL=C.UTF-8")
	l.stub("ssh", `echo "ops@guest: Permission denied (publickey)." >&2; exit 255`)
	l.initRoot("k8s", append(l.nodeLogin(), "--starter", "kubernetes", "--virtual-address", "10.0.0.50/24")...)
	l.run("add", "worker-04", "--like", "worker-01").ok()
	l.run("apply", "--yes").ok()
	l.run("configure", "--", "--syntax-check").ok().says("ansible/site.yml finished")
	l.run("configure", "workers", "--limit", "worker-04").exits(1).
		says("worker-04: ready at 10.0.0.57", "control-01, control-02, control-03 did not answer", "ansible/workers.yml did not finish")
}
