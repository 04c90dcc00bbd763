package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

// threeTiers is a root's settings as people commonly write them: no VMID, no node, and an image named .img.
const threeTiers = `
template = {
  image_url       = "https://images.example.invalid/jammy-server-cloudimg-amd64.img"
  image_file_name = "jammy-server-cloudimg-amd64.qcow2"
}
use_cloud_config = true
cloud_config     = { timezone = "Europe/Berlin", packages = ["htop"], runcmd = ["echo 'up: #1' > /etc/motd"] }

workloads = {
  "web-01" = { cores = 2, memory = 4096, ip_address = "10.0.0.11/24", gateway = "10.0.0.1", tags = ["role-web"] }
  "web-02" = { cores = 2, memory = 4096, ip_address = "10.0.0.12/24", gateway = "10.0.0.1", tags = ["role-web"] }
  "db-01"  = { cores = 4, memory = 8192, ip_address = "10.0.0.21/24", gateway = "10.0.0.1", tags = ["Role-DB", "role-db", "backup"] }
}
lxc_workloads = {
  "proxy-01" = { cores = 1, memory = 512, ip_address = "10.0.0.5/24", gateway = "10.0.0.1", tags = ["role-proxy"] }
}
`

// Terraform alone does all of this, since a starter must work without pvefleet.
func TestStarterFromFirstApplyToDestroy(t *testing.T) {
	t.Parallel()
	l := newLab(t, withUnmanaged(0), withRoot(func(o *starter.Options) { o.Datastore, o.FileDatastore = "local-lvm", "local" }))
	l.write("tiers.auto.tfvars", threeTiers)
	l.terraform("init").ok()
	l.terraform("apply", "-auto-approve").ok()
	l.terraform("plan", "-detailed-exitcode").ok()

	const snippet = "local:snippets/shop-dev-vendor-data.yaml"
	db := l.guestNamed("db-01").Spec()
	sameAs(t, "db-01's tags", db.Tags, []string{"backup", "environment-dev", "managed_by-terraform", "project-shop", "role-db"})
	sameAs(t, "db-01's snippets", db.Snippets, []string{snippet})
	content, _ := l.cluster.File("pve1", snippet)
	for _, part := range []string{"#cloud-config\n", "qemu-guest-agent", "Europe/Berlin", "htop", `"echo 'up: #1' > /etc/motd"`} {
		if !strings.Contains(content, part) {
			t.Errorf("the snippet on the node lacks %q:\n%s", part, content)
		}
	}
	sameAs(t, "the reported addresses", l.reportedAddresses(), map[string]string{
		"web-01": "10.0.0.11", "web-02": "10.0.0.12", "db-01": "10.0.0.21", "proxy-01": "10.0.0.5",
	})

	// One guest goes, two come that use the other fields, and one moves to a node that has neither template nor snippet yet.
	l.cluster.Add(sim.NewTemplate(800, "by-hand", "pve3", "local-lvm"))
	l.replace("tiers.auto.tfvars", `"web-01" = {`, `"web-03" = {
    vm_id = 150, template_vm_id = 800, ip_address = "dhcp", ipv6_address = "fd00::13/64", ipv6_gateway = "fd00::1"
    bridge = "vmbr1", vlan_id = 30
    sockets = 2, balloon_minimum = 1024, password = "its-own-password", started = false
    extra_disks = [{ interface = "scsi1", size = 5, datastore = "ceph" }]
  } # `)
	const filesGuest = `"files-01" = { vm_id = 151, swap = 0, unprivileged = false, extra_disks = [{ path = "/srv", size = 5 }] }`
	l.replace("tiers.auto.tfvars", `"proxy-01" = {`, filesGuest+"\n"+`"proxy-01" = {`)
	l.replace("tiers.auto.tfvars", `"web-02" = {`, `"web-02" = { node_name = "pve2",`)
	sameAs(t, "the plan", l.guestActions(), map[string]string{
		"web-01": "delete", "web-02": "update", "web-03": "create", "files-01": "create",
	})
	l.terraform("apply", "saved.tfplan").ok()
	_, uploaded := l.cluster.File("pve2", snippet)
	if !uploaded || l.guestNamed("web-02").Node != "pve2" || !l.guestNamed("shop-dev-template-pve2").Template() {
		t.Errorf("pve2 has not got web-02 with its snippet and a template: %v", l.cluster.Files())
	}
	outputs := decode[map[string]guestOutput](l.terraform("output", "-json", "vms").ok())
	sameAs(t, "db-01's output", outputs["db-01"], guestOutput{db.VMID, "pve1", new("10.0.0.21"), nil})
	sameAs(t, "web-03's output", outputs["web-03"], guestOutput{150, "pve1", nil, new("fd00::13")})

	l.cluster.Edit(db.VMID, func(g *sim.Guest) { g.Config["cores"] = "8" })
	sameAs(t, "the plan after a change by hand", l.guestActions(), map[string]string{"db-01": "update"})

	l.terraform("destroy", "-auto-approve").ok()
	l.cluster.Remove(800)
	if guests, files := l.cluster.Guests(), l.cluster.Files(); len(guests)+len(files) > 0 {
		t.Errorf("left behind: %v %v", guests, files)
	}
}

func TestStarterRecreatesNoGuest(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetFaults(sim.Faults{UpstreamSize: 700 * model.MiB, AllAgents: sim.AgentSilent})
	l.terraform("plan", "-detailed-exitcode").ok()
	if asked := l.cluster.Requests("/agent/"); asked > 0 {
		t.Errorf("a plan asked the agents %d times, so a dead one could stall it", asked)
	}

	// An import has no settings to go by, so it does wait for an agent.
	l.cluster.SetFaults(sim.Faults{})
	// legacy-02 has no cloud-init, and hardware that no entry describes.
	l.cluster.Edit(501, func(g *sim.Guest) {
		delete(g.Config, "ide2")
		delete(g.Config, "ipconfig0")
		g.Config["bios"], g.Config["machine"], g.Config["efidisk0"] = "ovmf", "q35", "local-lvm:vm-501-disk-1,efitype=4m,size=4M"
	})
	l.write("changes.auto.tfvars", `
cloud_config    = { packages = ["htop"] }
ssh_public_keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB new@example.invalid"]
ci_user         = "admin"
ci_password     = "a-first-password"
template        = {
  vm_id = 9100, image_url = "https://images.example.invalid/newer.img", image_datastore = "nfs", checksum = "0123456789abcdef"
}
lxc_template    = { url = "https://images.example.invalid/newer.tar.zst", datastore = "nfs" }
`)
	l.replace("terraform.tfvars", `"db-01"`, `"db-main"`)
	l.replace("terraform.tfvars", `"pve2"`+"\n", `"pve3"`+"\n")
	l.replace("terraform.tfvars", "\nworkloads = {", `
workloads = {
  legacy-01 = { vm_id = 500, disk_datastore = "local-lvm", ip_address = "10.20.0.10/16", gateway = "10.20.0.1" }
  legacy-02 = { vm_id = 501, disk_datastore = "local-lvm", node_name = "pve2", cloud_init = false, agent_enabled = true, bios = "ovmf" }`)
	l.replace("terraform.tfvars", "lxc_workloads = {", `lxc_workloads = {
  legacy-04 = {
    vm_id = 503, disk_datastore = "local-lvm", disk_size = 20, cores = 2, memory = 2048
    ip_address = "10.20.0.13/16", gateway = "10.20.0.1"
  }`)
	l.write("changes.tf", importBlock("vm", "legacy-01", "pve1/500")+importBlock("vm", "legacy-02", "pve2/501")+
		importBlock("container", "legacy-04", "pve1/503")+`
moved {
  from = proxmox_virtual_environment_vm.workload["db-01"]
  to   = proxmox_virtual_environment_vm.workload["db-main"]
}`)
	sameAs(t, "the plan", l.guestActions(), map[string]string{
		"db-main": "update", "web-02": "update", "legacy-01": "update", "legacy-02": "update", "legacy-04": "update",
	})
	l.terraform("apply", "saved.tfplan").ok()
	for _, call := range l.cluster.PowerCalls() {
		if call.VMID < 500 && call != (sim.PowerCall{VMID: 102, Action: "migrate"}) {
			t.Errorf("a guest was disturbed: %+v", call)
		}
	}
	if !l.guest(9100).Template() || l.guest(501).Config["efidisk0"] == "" || l.guest(501).Config["machine"] != "q35" {
		t.Errorf("the new template is %v, and the adopted VM %v", l.guest(9100).Config, l.guest(501).Config)
	}

	// VMs read their snippet at every start, so it must outlive the setting.
	l.write("off.auto.tfvars", "use_cloud_config = false\nqemu_agent_enabled = true\n")
	l.terraform("plan", "-detailed-exitcode").ok()
}

func TestStarterGuardrailsFailThePlan(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(502, func(g *sim.Guest) { g.Config["tags"] = "environment-prod;managed_by-terraform;project-shop" })
	l.write("retired.tf", "# "+strings.ReplaceAll(importBlock("vm", "a", "pve1/500"), "\n", "\n# "))
	l.write("mistakes.auto.tfvars", `
vm_clone_template_id = 9000
lxc_template_file_id = "nfs:vztmpl/debian.tar.zst"
proxmox_ssh          = null
reserved_addresses   = { kubernetes_api = "10.0.0.50" }
workloads = {
  a      = { vm_id = 500, ip_address = "10.0.0.5/24", ipv6_address = "fd00::1/64" }
  b      = { vm_id = 502, ip_address = "10.0.0.50/24", ipv6_address = "FD00:0::1/64" }
  c      = { vm_id = 503, ip_address = "10.0.0.7" }
  d      = { vm_id = 205, ip_address = "dhcp", memory = 1024, balloon_minimum = 2048 }
  e      = { vm_id = 9000 }
  f      = { vm_id = 101, ip_address = "dhcp" }
  web-01 = { ip_address = "dhcp" }
}
`)
	l.terraform("plan").exits(1).says(
		"A VMID is used more than once: 101 (f, web-01); 205 (d, proxy-01); 9000 (e, the template on pve1).",
		"500 (wanted by a, held by legacy-01 on pve1); 502 (wanted by b, held by legacy-03 on pve3); "+
			"503 (wanted by c, held by legacy-04 on pve1).",
		"10.0.0.5 (a, proxy-01); 10.0.0.50 (b, reserved for kubernetes_api); fd00::1 (a, b).",
		"not in CIDR form: 10.0.0.7 (c).",
		"Both template and vm_clone_template_id", "Both lxc_template and lxc_template_file_id",
		"use_cloud_config needs proxmox_ssh", "balloon_minimum is above memory for d.", "Cloud-init has no address for e.",
	)
	l.write("mistakes.auto.tfvars", "template = null\nlxc_template = null\n")
	l.terraform("plan").exits(1).says("There is no template for db-01, web-01, web-02.", "There is no container template for proxy-01.")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("the cluster was changed: %v", writes)
	}
}

type guestOutput struct {
	VMID int     `json:"vm_id"`
	Node string  `json:"node_name"`
	IPv4 *string `json:"ip_address"`
	IPv6 *string `json:"ipv6_address"`
}

func sameAs[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (l *lab) guestNamed(name string) sim.Guest {
	l.t.Helper()
	guests := l.cluster.Guests()
	at := slices.IndexFunc(guests, func(g sim.Guest) bool { return g.Name() == name })
	if at < 0 {
		l.t.Fatalf("the cluster has no guest named %s", name)
	}
	return guests[at]
}

// guestActions plans into saved.tfplan, and returns what it does to each entry of the two maps of guests.
func (l *lab) guestActions() map[string]string {
	l.t.Helper()
	l.terraform("plan", "-out=saved.tfplan").ok()
	actions := map[string]string{}
	for _, change := range decode[tfjson.Plan](l.terraform("show", "-json", "saved.tfplan").ok()).ResourceChanges {
		if change.Name == "workload" && !change.Change.Actions.NoOp() {
			actions[fmt.Sprint(change.Index)] = strings.Trim(fmt.Sprint(change.Change.Actions), "[]")
		}
	}
	return actions
}

// reportedAddresses returns what the wait command reports, by guest.
func (l *lab) reportedAddresses() map[string]string {
	l.t.Helper()
	addresses := map[string]string{}
	for _, guest := range decode[struct{ Guests []struct{ Name, IP string } }](l.run("wait", "--json").ok()).Guests {
		addresses[guest.Name] = guest.IP
	}
	return addresses
}
