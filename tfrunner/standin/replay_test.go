package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

const (
	seededTemplate = "nfs:vztmpl/seeded.tar.zst"
	seededImage    = "nfs:import/seeded.qcow2"
	seededSnippet  = "nfs:snippets/seeded.yaml"
)

// Every recorded edit becomes a resource of one root, so that Terraform runs only three times.
func TestStandInDoesWhatTheRealProviderDid(t *testing.T) {
	t.Parallel()
	b, replays := newBench(t), recordedReplays(t)
	if len(replays) < 30 {
		t.Fatalf("only %d recorded edits are covered", len(replays))
	}
	if testing.Short() {
		all := replays
		replays = nil
		for group := range slices.Chunk(all, 12) {
			replays = append(replays, group[0])
		}
	}
	for _, id := range []string{seededTemplate, seededImage, seededSnippet} {
		b.cluster.PutFile("pve1", id, "")
	}
	b.cluster.PutFile("pve1", "nfs:vztmpl/other.tar.zst", "")
	var before, after strings.Builder
	for i, r := range replays {
		b.isolate(r, i)
		fmt.Fprintf(&before, "resource %q \"r%d\" {\n%s}\n", r.recorded.Type, i, body(r.before))
		fmt.Fprintf(&after, "resource %q \"r%d\" {\n%s}\n", r.recorded.Type, i, body(r.after))
	}
	b.declare(before.String())
	b.terraform("apply", "-auto-approve")
	b.cluster.ResetCounters()
	b.declare(after.String() + "resource \"terraform_data\" \"later\" {}\n")
	planned := b.plan()
	failures := failedResources(t, b.attempt("apply", "-json", "saved.plan"))

	for i, r := range replays {
		address := fmt.Sprintf("%s.r%d", r.recorded.Type, i)
		if got, want := planned[address].verdict(), r.recorded.verdict(); got != want {
			t.Errorf("%s: planned %s, recorded %s", r.title, got, want)
		}
		if r.outcome.Failed && r.outcome.Foreseeable && len(r.recorded.Change.Actions) == 1 && failures[address] == "" {
			t.Errorf("%s: applied, but the real provider failed", r.title)
		}
		if !slices.Contains([]string{"update", "restart", "stop"}, r.outcome.Impact) || r.outcome.Failed {
			continue
		}
		if got := observed(b.cluster.PowerCalls(), firstVMID(i)); got != r.outcome || failures[address] != "" {
			t.Errorf("%s: did %+v %s, recorded %+v", r.title, got, failures[address], r.outcome)
		}
	}
	t.Logf("replayed %d recorded edits", len(replays))
}

func firstVMID(index int) int { return 1000 + 4*index }

// isolate gives a replay VMIDs and file names of its own, and seeds what it is made from.
func (b *bench) isolate(r replay, index int) {
	rename := func(before, after block, name string, first, second any) {
		if before[name] == nil || after[name] == nil || before[name] == after[name] {
			second = first
		}
		if after[name] != nil && after[name] != unknownAtPlan {
			after[name] = second
		}
		if before != nil {
			before[name] = first
		}
	}
	both := func(name string) (block, block) {
		before, _ := r.before[name].([]block)
		after, _ := r.after[name].([]block)
		return blockAt(before, 0), blockAt(after, 0)
	}
	vmid, prefix := firstVMID(index), fmt.Sprint("r", index)
	switch r.recorded.Type {
	case "proxmox_download_file":
		rename(r.before, r.after, "file_name", fmt.Sprint(prefix, r.before["file_name"]), fmt.Sprint(prefix, "-", r.after["file_name"]))
	case "proxmox_virtual_environment_file":
		before, after := both("source_raw")
		rename(before, after, "file_name", prefix+".yaml", prefix+"-new.yaml")
	case "proxmox_virtual_environment_container":
		rename(r.before, r.after, "vm_id", vmid, vmid+1)
		before, after := both("operating_system")
		rename(before, after, "template_file_id", seededTemplate, "nfs:vztmpl/other.tar.zst")
	default:
		rename(r.before, r.after, "vm_id", vmid, vmid+1)
		before, after := both("clone")
		rename(before, after, "vm_id", vmid+2, vmid+3)
		disk, _ := both("disk")
		datastore, _ := disk["datastore_id"].(string)
		for _, template := range []int{vmid + 2, vmid + 3} {
			b.cluster.Add(sim.NewTemplate(template, "golden", "pve1", cmp.Or(datastore, "local-lvm")))
		}
		b.seedFiles(disk["import_from"])
		initialization, _ := both("initialization")
		b.seedFiles(initialization["vendor_data_file_id"])
	}
}

func (b *bench) seedFiles(id any) {
	if text, named := id.(string); named {
		for node := range b.cluster.SSHPorts() {
			b.cluster.PutFile(node, text, "")
		}
	}
}

// body writes a configuration as HCL.
func body(config block) string {
	later := map[string]string{"template_file_id": seededTemplate, "import_from": seededImage, "vendor_data_file_id": seededSnippet}
	var text strings.Builder
	for name, value := range config {
		if list, isBlock := value.([]block); isBlock {
			for _, content := range list {
				fmt.Fprintf(&text, "%s {\n%s}\n", name, body(content))
			}
		} else if value == unknownAtPlan {
			fmt.Fprintf(&text, "%s = substr(%q, 0, 99 + length(terraform_data.later.id))\n", name, later[name])
		} else {
			encoded, _ := json.Marshal(value)
			fmt.Fprintf(&text, "%s = %s\n", name, encoded)
		}
	}
	return text.String()
}

func failedResources(t *testing.T, stream string) map[string]string {
	failures := map[string]string{}
	for line := range strings.Lines(stream) {
		var message struct {
			Diagnostic struct{ Severity, Address, Summary, Detail string }
		}
		must(t, json.Unmarshal([]byte(line), &message))
		if d := message.Diagnostic; d.Severity == "error" {
			failures[d.Address] = d.Summary + " " + d.Detail
		}
	}
	return failures
}

// observed works an outcome out from the power calls, as the recordings do.
func observed(calls []sim.PowerCall, vmid int) outcome {
	result := outcome{Impact: "update"}
	for _, call := range calls {
		switch {
		case call.VMID != vmid:
		case call.Action == "stop" || call.Action == "shutdown":
			result = outcome{Impact: "stop", HardStop: call.Action == "stop"}
		case call.Action == "reboot" || (call.Action == "start" && result.Impact == "stop"):
			result.Impact = "restart"
		}
	}
	return result
}
