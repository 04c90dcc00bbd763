package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

// repository has the roots prod and staging on one cluster, and edge on another.
// Both clusters have a web-01 with VMID 101, and the unmanaged legacy-01 with VMID 500.
type repository struct {
	t         *testing.T
	dir       string
	main, far *sim.Cluster
}

const rootOfVMs = `provider "proxmox" {
  endpoint  = %q
  api_token = %q
  insecure  = true
}
variable "vms" {}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = "pve1"
  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = 20
  }
  network_device {
    bridge = "vmbr0"
  }
  initialization {
    ip_config {
      ipv4 {
        address = each.value.ip
      }
    }
  }
}
`

func newRepository(t *testing.T) *repository {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	r := &repository{t: t, dir: t.TempDir()}
	for _, cluster := range []**sim.Cluster{&r.main, &r.far} {
		started, err := sim.Start(sim.Options{Guests: 1})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(started.Close)
		*cluster = started
	}
	r.write(".git/HEAD", "")
	r.addRoot("prod", r.main, "web-01", 101)
	r.addRoot("staging", r.main, "trial-01", 102)
	r.addRoot("edge", r.far, "web-01", 101)
	return r
}

func (r *repository) addRoot(name string, cluster *sim.Cluster, guest string, vmid int) {
	r.write(name+"/main.tf", fmt.Sprintf(rootOfVMs, cluster.Endpoint(), sim.Token))
	r.write(name+"/terraform.tfvars", fmt.Sprintf("vms = {\n  %s = { id = %d, ip = \"10.0.0.%[2]d/24\" }\n}\n", guest, vmid))
	r.write(name+"/terraform.tfstate", fmt.Sprintf(`{"version": 4, "resources": [{"mode": "managed",
		"type": "proxmox_virtual_environment_vm", "name": "vm",
		"instances": [{"index_key": %q, "attributes": {"name": %[1]q, "vm_id": %d, "node_name": "pve1"}}]}]}`, guest, vmid))
	cluster.Add(sim.NewVM(vmid, guest, "pve1"))
}

func (r *repository) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// run runs a command line in a folder of the repository, and wants a status and some texts in its output.
func (r *repository) run(folder, line string, status int, texts ...string) (stdout string) {
	r.t.Helper()
	var out, problems strings.Builder
	args := append(strings.Fields(line), "-C", filepath.Join(r.dir, folder))
	got := Run("test", args, Streams{In: strings.NewReader(""), Out: &out, Err: &problems})
	all := out.String() + problems.String()
	if got != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		r.t.Errorf("%s: status %d, want %d and %q in:\n%s", line, got, status, texts, all)
	}
	if strings.Contains(all, sim.TokenSecret) {
		r.t.Errorf("%s shows a token:\n%s", line, all)
	}
	return out.String()
}

func (r *repository) wantGuests(folder, line string, want ...string) {
	r.t.Helper()
	r.wantGuestsAndStatus(folder, line, 0, want...)
}

func (r *repository) wantGuestsAndStatus(folder, line string, status int, want ...string) {
	r.t.Helper()
	var document struct {
		Guests []struct{ Name, Root *string }
	}
	if err := json.Unmarshal([]byte(r.run(folder, line+" --json", status)), &document); err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for _, guest := range document.Guests {
		got = append(got, formatOrEmpty(guest.Root, strings.Clone)+":"+*guest.Name)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("%s gives %q, want %q", line, got, want)
	}
}

func TestCommandsOnAllRoots(t *testing.T) {
	r := newRepository(t)
	r.wantGuests(".", "list --all-roots", "edge:web-01", "prod:web-01", "staging:trial-01")
	r.wantGuests(".", "status --all-roots", "edge:web-01", ":legacy-01", "prod:web-01", ":legacy-01", "staging:trial-01")
	if main, far := r.main.Requests("/cluster/resources"), r.far.Requests("/cluster/resources"); main != far {
		t.Errorf("two roots cost their cluster %d listings, and one root %d", main, far)
	}
	r.run(".", "--all-roots list", 0, "ROOT", "staging  trial-01")
	r.run(".", "status --all-roots", 0, "ROOT", "CLUSTER", "unmanaged")
	r.run(".", "inventory --all-roots", 0, `"web-01_edge"`, `"web-01_prod"`, `"trial-01"`, `"root_staging"`, `"legacy-01_500_127_0_0_1_`)
	if hosts := r.run(".", "inventory --all-roots --managed --format ssh", 0); strings.Count(hosts, "Host ") != 3 {
		t.Errorf("the managed hosts are:\n%s", hosts)
	}
	r.run(".", "check --all-roots", 0, "Nothing wrong with 3 guests in 3 roots, in the files and against the cluster.")
	r.run(".", "list --all-roots --backend-config key=a", 2, "applies to one root")
	r.run(".git", "list --all-roots", 1, "there is no Proxmox root")
}

func TestCheckFindsClashesOnOneClusterOnly(t *testing.T) {
	r := newRepository(t)
	r.write("staging/terraform.tfvars", `vms = { trial-01 = { id = 102, ip = "10.0.0.101/24" }, trial-02 = { id = 101, ip = "dhcp" } }`)
	for _, line := range []string{"check --all-roots", "check --all-roots --offline"} {
		out := r.run(".", line, 3, "blocker: staging: trial-02: VMID 101 is also used by web-01 in the root prod",
			"blocker: prod: web-01: the address 10.0.0.101 is also used by trial-01 in the root staging")
		if strings.Contains(out, "edge") || strings.Contains(out, "pvefleet adopt") {
			t.Errorf("%s blames the other cluster, or advises to adopt:\n%s", line, out)
		}
	}
	r.run(".", "check --all-roots --json", 3, `"code": "vmid-in-other-root"`, `"root": "staging"`)
}

func TestABrokenRootSpoilsOnlyItself(t *testing.T) {
	r := newRepository(t)
	r.write("staging/main.tf", `provider "proxmox" {`)
	r.far.SetFaults(sim.Faults{Outage: true})
	r.wantGuestsAndStatus(".", "list --all-roots", 1, "edge:web-01", "prod:web-01")
	r.run(".", "list --all-roots", 1, "staging cannot be read", "incomplete: the guests of staging could not be read")
	r.run(".", "status --all-roots", 1, "prod  ", "edge: ", "staging: main.tf:1", "the guests of edge, staging could not")
	r.run(".", "inventory --all-roots --managed", 1, `"web-01"`, "incomplete")
	if out := r.run(".", "status --all-roots --json", 1, `"trial-01"`); strings.Contains(out, `"managed": false`) {
		t.Errorf("a guest that may be the broken root's is called unmanaged:\n%s", out)
	}
	r.run(".", "check --all-roots", 3, "blocker: staging: main.tf:1", "warning: edge: Nothing was checked against the cluster")
	r.run("prod", "adopt 500 --dry-run", 0, "the root ../staging cannot be read")
	r.run("prod", "status", 0, "The root ../staging cannot be read, so its guests show as unmanaged")
	r.run("edge", "adopt 500", 1, "Reading the cluster failed: ")
}

func TestTheShellsTokenReachesOnlyItsCluster(t *testing.T) {
	r := newRepository(t)
	r.write("prod/main.tf", fmt.Sprintf(rootOfVMs, r.main.Endpoint(), ""))
	r.write("edge/main.tf", fmt.Sprintf(rootOfVMs, r.far.Endpoint(), ""))
	t.Setenv("PROXMOX_VE_ENDPOINT", r.main.Endpoint())
	t.Setenv("PROXMOX_VE_API_TOKEN", sim.Token)
	r.run(".", "status --all-roots", 1, "prod  ", "edge: ", "PROXMOX_VE_API_TOKEN may be meant for another cluster")
	r.run(".", "check --all-roots", 0)
	if count := r.far.Requests(""); count > 0 {
		t.Errorf("the other cluster got %d requests", count)
	}
}

func TestEachVariableFileOfARootIsListed(t *testing.T) {
	r := newRepository(t)
	r.write("shop/main.tf", fmt.Sprintf(rootOfVMs, r.main.Endpoint(), sim.Token))
	r.write("shop/envs/live.tfvars", `vms = { shop-01 = { id = 111, ip = "dhcp" } }`)
	r.write("shop/envs/trial.tfvars", `vms = { shop-02 = { id = 102, ip = "dhcp" } }`)
	r.write("prod/unused.tfvars", `vms = { old-01 = { id = 102, ip = "dhcp" } }`)
	r.main.Add(sim.NewVM(111, "shop-01", "pve1"))
	r.run(".", "list --all-roots", 0, "shop (envs/live.tfvars)   shop-01", "shop (envs/trial.tfvars)  shop-02")
	r.wantGuests(".", "list --all-roots --var-file envs/live.tfvars", "edge:web-01", "prod:web-01", "shop:shop-01", "staging:trial-01")
	r.wantGuests(".", "status --all-roots",
		"edge:web-01", ":legacy-01", "prod:web-01", ":legacy-01", "shop:shop-01", "staging:trial-01")
	r.run(".", "check --all-roots --offline", 3, "VMID 102 is also used by shop-02 in the root shop (envs/trial.tfvars)")
	r.write("shop/terraform.tfstate", "not a state")
	r.run(".", "inventory --all-roots --managed", 1, "the guests of shop could not be read")
}

func TestInsideOneRootSiblingsAreRespected(t *testing.T) {
	r := newRepository(t)
	r.wantGuests("prod", "list", ".:web-01")
	r.wantGuests("prod", "status", ".:web-01", "../staging:trial-01", ":legacy-01")
	r.run("prod", "status", 0, "in ../staging")
	r.run("prod", "adopt 102", 3, "belongs to the root ../staging")
	r.run("prod", "add web-02 --like web-01 --offline", 0, `id = 103, ip = "10.0.0.103/24"`)
	r.run("edge", "add web-02 --like web-01 --offline", 0, `id = 102, ip = "10.0.0.102/24"`)
	r.run("prod", "set web-02 id=102 --offline", 3, "VMID 102 is also used by trial-01 in the root ../staging")
}

func TestASiblingWithAnotherEndpointMayBeOnTheSameCluster(t *testing.T) {
	r := newRepository(t)
	r.write("staging/main.tf", fmt.Sprintf(rootOfVMs, strings.Replace(r.main.Endpoint(), "127.0.0.1", "localhost", 1), sim.Token))
	r.run("prod", "adopt 102 --dry-run", 0, "warning: ", "the root ../staging also declares")
	r.run("prod", "add web-02 --like web-01 --offline", 0, `id = 103, ip = "10.0.0.103/24"`)
	if out := r.run("prod", "set web-02 id=102 --offline", 0); strings.Contains(out, "staging") {
		t.Errorf("a VMID on what may be another cluster is a clash:\n%s", out)
	}
}

func TestAllRootsNamesTerragrunt(t *testing.T) {
	r := newRepository(t)
	r.write("units/web/terragrunt.hcl", "")
	r.run("units", "list --all-roots", 1, "uses Terragrunt")
}
