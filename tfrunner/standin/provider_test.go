package standin

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner"
)

func TestMain(m *testing.M) {
	if StartedAsProvider() {
		Serve()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a root whose provider is this test binary.
type bench struct {
	t        *testing.T
	cluster  *sim.Cluster
	dir, cli string
	env      []string
}

func newBench(t *testing.T) *bench {
	cluster, err := sim.Start(sim.Options{})
	must(t, err)
	t.Cleanup(cluster.Close)
	self, err := os.Executable()
	must(t, err)
	cliConfig, err := Install(t.TempDir(), self)
	must(t, err)
	cli, err := tfrunner.Find("", false)
	must(t, err)
	b := &bench{t: t, cluster: cluster, dir: t.TempDir(), cli: cli, env: []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "TF_CLI_CONFIG_FILE=" + cliConfig, "TF_CLI_ARGS=-no-color",
		"CHECKPOINT_DISABLE=1", "GOGC=400", "AWS_EC2_METADATA_DISABLED=true",
		"PROXMOX_VE_ENDPOINT=" + cluster.Endpoint(), "PROXMOX_VE_INSECURE=true",
		"PROXMOX_VE_USERNAME=" + sim.Username, "PROXMOX_VE_PASSWORD=" + sim.Password,
	}}
	b.declare("")
	b.terraform("init")
	return b
}

func (b *bench) declare(resources string) {
	root := "terraform {\nrequired_providers {\nproxmox = { source = \"bpg/proxmox\" }\n}\n}\n"
	root += fmt.Sprintf("provider \"proxmox\" {\nssh {\npassword = %q\n", sim.Password)
	for node, port := range b.cluster.SSHPorts() {
		root += fmt.Sprintf("node {\nname = %q\naddress = \"127.0.0.1\"\nport = %d\n}\n", node, port)
	}
	must(b.t, os.WriteFile(filepath.Join(b.dir, "main.tf"), []byte(root+"}\n}\n"+resources), 0o600))
}

func (b *bench) run(args ...string) (string, error) {
	cmd := exec.CommandContext(b.t.Context(), b.cli, args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// attempt runs a command that may fail.
func (b *bench) attempt(args ...string) string {
	output, _ := b.run(args...)
	return output
}

func (b *bench) terraform(args ...string) string {
	b.t.Helper()
	output, err := b.run(args...)
	if err != nil {
		b.t.Fatalf("%v: %v\n%s", args, err, output[max(strings.Index(output, "Error:"), 0):])
	}
	return output
}

func (b *bench) plan() map[string]resourceChange {
	b.terraform("plan", "-out=saved.plan")
	var plan recordedPlan
	must(b.t, json.Unmarshal([]byte(b.terraform("show", "-json", "saved.plan")), &plan))
	changes := map[string]resourceChange{}
	for _, change := range plan.Changes {
		changes[change.Address] = change
	}
	return changes
}

func TestSchemaIsValid(t *testing.T) {
	must(t, newProvider().InternalValidate())
}

func TestOnlyLoopbackIsAccepted(t *testing.T) {
	for endpoint, accepted := range map[string]bool{
		"https://127.0.0.1:8006/": true, "https://[::1]:8006": true,
		"https://pve.example.invalid:8006/": false, "https://192.0.2.1:8006/": false, "https://127.0.0.1.example.invalid/": false, "": false,
	} {
		// With a token, making a client sends nothing.
		settings := block{"endpoint": endpoint, "api_token": sim.Token}
		if _, err := newClient(func(path string) any { return settings[path] }); (err == nil) != accepted {
			t.Errorf("%q: %v", endpoint, err)
		}
	}
}

func TestChangesOutsideTheRoot(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.cluster.Add(sim.NewTemplate(9000, "golden", "pve1", "local-lvm"))
	b.cluster.SetFaults(sim.Faults{FailStart: []int{103}})
	b.declare(`
resource "proxmox_download_file" "image" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "import"
  url          = "https://images.example.invalid/current.qcow2"
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = { moved = 101, deleted = 102, tainted = 103, stopped = 104 }
  vm_id     = each.value
  node_name = "pve1"
  clone {
    vm_id = 9000
  }
}`)
	if output := b.attempt("apply", "-auto-approve"); !strings.Contains(output, "QEMU exited with code 1") {
		t.Fatalf("the start did not fail:\n%s", output)
	}
	b.cluster.SetFaults(sim.Faults{UpstreamSize: 700 * model.MiB})
	b.cluster.Edit(101, func(g *sim.Guest) { g.Node = "pve2" })
	b.cluster.Remove(102)
	b.cluster.Edit(104, func(g *sim.Guest) { g.Running = false })
	planned := b.plan()
	for address, want := range map[string]string{
		"proxmox_download_file.image":                  "[create delete] [[size]]",
		`proxmox_virtual_environment_vm.vm["moved"]`:   "[create delete] [[node_name]]",
		`proxmox_virtual_environment_vm.vm["deleted"]`: "[create] []",
		`proxmox_virtual_environment_vm.vm["tainted"]`: "[create delete] []",
		`proxmox_virtual_environment_vm.vm["stopped"]`: "[update] []",
	} {
		if got := planned[address].verdict(); got != want {
			t.Errorf("%s: %s, want %s", address, got, want)
		}
	}
}
