package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

// initRoot runs init on the lab's cluster, with the token in the environment, and moves the lab into the new root.
func (l *lab) initRoot(name string, flags ...string) result {
	l.t.Helper()
	l.env = append(l.env, "PROXMOX_VE_API_TOKEN="+sim.Token)
	dir := filepath.Join(l.home, name)
	written := l.run(append([]string{"init", dir, "--yes", "--endpoint", l.cluster.Endpoint(), "--insecure"}, flags...)...).ok()
	l.dir = dir
	return written
}

// nodeLogin returns the flags that send snippets to the simulated nodes.
func (l *lab) nodeLogin() []string {
	var addresses []string
	for node, port := range l.cluster.SSHPorts() {
		addresses = append(addresses, fmt.Sprintf("%s=127.0.0.1:%d", node, port))
	}
	return []string{"--node-ssh", "~/node-key", "--node-addresses", strings.Join(addresses, ",")}
}

// convergesCleanly checks the root's form, applies it, and plans again.
func (l *lab) convergesCleanly() {
	l.t.Helper()
	l.terraform("fmt", "-check", "-diff").ok()
	l.terraform("init").ok()
	type diagnostics []struct{ Summary string }
	validation := decode[struct{ Diagnostics diagnostics }](l.terraform("validate", "-json").ok())
	sameAs(l.t, "validation's warnings", validation.Diagnostics, diagnostics{})
	l.terraform("apply", "-auto-approve").ok()
	l.terraform("plan", "-detailed-exitcode").ok()
}

func TestInitCloud(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.run("init", "new").exits(2).says("pass --yes")
	l.run("init", ".", "--yes").exits(3).says("never overwrites")
	l.run("init", "new", "--yes", "--read-only").exits(3)
	l.run("init", "remote", "--yes", "--offline", "--s3-endpoint", "http://127.0.0.1:9").ok().says("cluster was not read", "AWS_ACCESS_KEY_ID")
	l.terraform("fmt", "-check", "-diff", "remote").ok()

	l.env = append(l.env, "PROXMOX_VE_API_TOKEN=terraform@pve!fleet=wrong")
	l.run("init", "new", "--yes", "--endpoint", l.cluster.Endpoint(), "--insecure").exits(1).says("Nothing was written", "--offline")
	if _, err := os.Stat(l.path("new")); err == nil {
		t.Error("a refused init made its directory")
	}

	l.cluster.Add(sim.NewVM(9000, "in-the-way", "pve2"))
	written := l.initRoot("cloud").says("pveum role add", "Sys.AccessNetwork", "pveum user token add")
	leaked := strings.Contains(written.output()+l.read("terraform.tfvars"), sim.TokenSecret)
	if _, err := os.Stat(l.path("secrets.auto.tfvars")); err == nil || leaked {
		t.Error("the token has left the environment")
	}
	l.convergesCleanly()
	if !l.guest(9001).Template() {
		t.Error("the template is not on the first free VMID")
	}
}

func TestInitAsksOnATerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	canceled := startTerminal(t, l.command("init", "asked"), 80, 24).expect("No token yet?")
	if status := canceled.send(keyEscape).expect("pveum user token add", "nothing was written").wait(); status != 3 {
		t.Errorf("leaving the form gives exit status %d", status)
	}
	term := startTerminal(t, l.command("init", "asked"), 80, 24).expect("1 of 2")
	term.send(l.cluster.Endpoint(), keyEnter, sim.Token, keyEnter, keyEnter).expect("is not trusted", "choose yes")
	term.send("yes", keyEnter).expect("3 nodes", "local-lvm").send(keyDown, keyDown, "prod", keyCtrlS)
	if status := term.expect("pvefleet apply").wait(); status != 0 || strings.Contains(term.transcript(), sim.TokenSecret) {
		t.Errorf("exit status %d, after:\n%s", status, term.transcript())
	}
	l.dir = l.path("asked")
	l.run("add", "web-01", "ip_address=dhcp").ok()
	l.run("list").ok().says("web-01", "environment-prod")
	sameAs(t, "the findings", decode[struct{ Findings []model.Finding }](l.run("check", "--json").ok()).Findings, []model.Finding{})
}

func TestInitWindows(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	template := sim.NewTemplate(105, "server-2025", "pve2", "local-lvm")
	delete(template.Config, "scsi0")
	for key, value := range map[string]string{
		"ostype": "win11", "bios": "ovmf", "machine": "q35", "boot": "order=sata0",
		"sata0": "local-lvm:base-105-disk-1,size=64G", "efidisk0": "local-lvm:base-105-disk-0,efitype=4m,size=4M",
	} {
		template.Config[key] = value
	}
	l.cluster.Add(template)
	l.initRoot("desktops", "--starter", "windows")
	l.cluster.SetFaults(sim.Faults{AllAgents: sim.AgentLinkLocal})
	l.convergesCleanly()

	clone := l.guest(200)
	spec := clone.Spec()
	if spec.CloudInit || !spec.Agent || spec.BalloonMB != 4096 || len(spec.Disks) != 1 || spec.DiskGB() != 64 || spec.Node != "pve2" ||
		clone.Config["bios"] != "ovmf" || clone.Config["efidisk0"] == "" || !strings.Contains(clone.Config["net0"], "firewall=1") {
		t.Errorf("the clone is %v", clone.Config)
	}
	l.run("wait", "--timeout", "3s").exits(4).says("169.254.")
	l.cluster.SetFaults(sim.Faults{})
	if address := l.reportedAddresses()["windows-02"]; strings.Count(address, ".") != 3 || strings.HasPrefix(address, "169.254.") {
		t.Errorf("wait reports %q", address)
	}

	l.cluster.ResetCounters()
	l.terraform("destroy", "-auto-approve").ok()
	if stops := l.cluster.Requests("/status/stop"); stops != 2 || !l.guest(105).Template() {
		t.Errorf("destroy cut the power of %d guests, not 2", stops)
	}
}

func TestInitKubernetes(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.initRoot("k8s", append(l.nodeLogin(), "--starter", "kubernetes", "--virtual-address", "10.0.0.50/24", "--ipv6", "fd00::51/64")...)
	l.convergesCleanly()

	perNode := map[string][]string{}
	for _, guest := range l.cluster.Guests() {
		if spec := guest.Spec(); strings.Contains(guest.Config["tags"], "project-k8s") {
			perNode[guest.Node] = append(perNode[guest.Node], strings.TrimSpace(spec.Name+" "+spec.IP()))
		}
	}
	sameAs(t, "the guests of each node", perNode, map[string][]string{
		"pve1": {"control-01 10.0.0.51/24", "worker-01 10.0.0.54/24", "k8s-dev-template"},
		"pve2": {"control-02 10.0.0.52/24", "worker-02 10.0.0.55/24", "k8s-dev-template-pve2"},
		"pve3": {"control-03 10.0.0.53/24", "worker-03 10.0.0.56/24", "k8s-dev-template-pve3"},
	})

	// The playbooks read these through the starter's inventory script.
	script := l.program(l.path("ansible/inventory"), "--list")
	script.Env = append(script.Env, "PATH="+filepath.Dir(binary)+":/usr/bin:/bin")
	l.finish(script).ok().says(`"kubernetes_api": "10.0.0.50"`, `"declared_ipv6": "fd00::56"`,
		`"tag_role_control_plane": { "hosts": [ "control-01", "control-02", "control-03" ] }`,
		`"tag_role_worker": { "hosts": [ "worker-01", "worker-02", "worker-03" ] }`)
}
