package editing

import (
	"regexp"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

func TestAnEditFollowsThePinnedProvider(t *testing.T) {
	w := caseBench(t, "old-provider-not-flagged")
	enroll := func() (impact.Impact, string) {
		change := w.proposed(w.editor().Set(setRequest("uefi", "pre_enrolled_keys=true"))).Changes[0]
		return change.Impact, strings.Join(change.Loses, ", ")
	}
	if got, lost := enroll(); got != impact.Recreate {
		t.Errorf("under the constraint: got %s, losing %s", got, lost)
	}
	w.write(".terraform.lock.hcl", "provider \"registry.terraform.io/bpg/proxmox\" {\n  version = \"0.89.1\"\n}\n")
	if got, lost := enroll(); got != impact.Restart || lost != "efidisk0 (on local-lvm)" {
		t.Errorf("under the lock file: got %s, losing %s", got, lost)
	}
}

func TestAVMWithARawDeviceCannotMigrate(t *testing.T) {
	w := caseBench(t, "migrate-with-passthrough")
	change := w.proposed(w.editor().Set(setRequest("render", "node=pve2"))).Changes[0]
	if !change.Blocked() || !strings.Contains(change.Findings[0].Message, "hostpci0 (0000:01:00.0)") {
		t.Errorf("got %v", change.Findings)
	}
}

func TestARemovedCloneLosesItsTemplatesDisks(t *testing.T) {
	w := caseBench(t, "clone-boot-disk-not-in-loss")
	lost := func(editor Editor) string {
		return strings.Join(w.proposed(removeEdit("db")(editor)).Changes[0].Loses, ", ")
	}
	if got := lost(w.editor()); got != "scsi1 (200G on local-lvm), the disks from its template 9000" {
		t.Errorf("from the files: got %s", got)
	}
	w.write("template.tf", vmWith(`name = "base"`, "vm_id = 9000", "template = true", "disk {\ninterface = \"virtio0\"\nsize = 12\n}"))
	if got := lost(w.editor()); got != "scsi1 (200G on local-lvm), virtio0 (12G)" {
		t.Errorf("with the template declared: got %s", got)
	}
}

func TestAnEditSeesWhatOnlyTheStateAndTheClusterHold(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": vmWith(`name = "web"`, "vm_id = 101", "disk {\ninterface = \"scsi0\"\nsize = 20\n}")})
	grow := func(hotplug, drive string) impact.Impact {
		editor := w.editor()
		recorded := w.guestIn(w.editor().Root, "web")
		recorded.Attributes["hotplug"] = model.Value{Text: hotplug}
		editor.State = &model.State{Guests: []model.RecordedGuest{{Resource: recorded.Resource, Spec: recorded.Spec}}}
		editor.Survey = &model.Survey{Configs: map[int]model.GuestConfig{101: {"scsi0": drive}}}
		return w.proposed(editor.Set(setRequest("web", "disk_gb=30"))).Changes[0].Impact
	}
	const drive = "ceph:vm-101-disk-0,size=20G"
	if got := grow("disk", drive+",aio=io_uring"); got != impact.Update {
		t.Errorf("a hot-pluggable disk: got %s", got)
	}
	if got := grow("network", drive+",aio=io_uring"); got != impact.Restart {
		t.Errorf("hotplug leaves out disk: got %s", got)
	}
	if got := grow("disk", drive); got != impact.Restart {
		t.Errorf("no aio: got %s", got)
	}
}

const clonedVM = `resource "proxmox_cloned_vm" "app" {
  id        = 101
  name      = "app"
  node_name = "alder"
  clone     = { source_vm_id = 9000 }
  cpu       = { cores = 2 }
  disk      = { scsi0 = { datastore_id = "local-lvm", size_gb = 20 } }
  network   = { net0 = { bridge = "vmbr0" } }
}
`

func TestAClonedVMIsEditedLikeAnyGuest(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": clonedVM})
	proposal := w.proposed(w.editor().Set(setRequest("app", "cores=4", "disk_gb=40G", "memory_mb=4G", "tags+=web")))
	got := w.guestIn(proposal.After, "app")
	if got.Cores != 4 || got.DiskGB() != 40 || got.MemoryMB != 4096 || len(got.Tags) != 1 || proposal.Changes[0].Impact != impact.Update {
		t.Errorf("got %+v by\n%s", got.Spec, proposal.Diff)
	}
	if !regexp.MustCompile(`memory += \{`).MatchString(proposal.Diff) {
		t.Errorf("memory is no object:\n%s", proposal.Diff)
	}
	if _, err := w.editor().Set(setRequest("app", "ip=dhcp")); err == nil || !strings.Contains(err.Error(), "has no setting for") {
		t.Errorf("an address: got %v", err)
	}
}

func TestAClonedVMIsAdoptedOnce(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": clonedVM})
	editor := w.editor()
	editor.Survey = surveyWith(model.KindVM, nil)
	proposal := w.proposed(editor.Adopt(AdoptRequest{VMID: 777, Keep: true}))
	adopted := w.guestIn(proposal.After, proposal.Guests[0])
	if adopted.VMID != 777 || adopted.ImportID != "alder/777" || !adopted.Ignores("clone") || proposal.Changes[0].Impact == impact.Recreate {
		t.Errorf("got %v by\n%s", proposal.Changes, proposal.Diff)
	}
	blocks := regexp.MustCompile(`(?m)^\+ +(\w+) \{`).FindAllStringSubmatch(proposal.Diff, -1)
	if len(blocks) != 1 || blocks[0][1] != "lifecycle" {
		t.Errorf("lifecycle should be the only nested block:\n%s", proposal.Diff)
	}
	editor.State = &model.State{Guests: []model.RecordedGuest{{Resource: adopted.Resource, Spec: adopted.Spec}}}
	if _, err := editor.Adopt(AdoptRequest{VMID: 777}); err == nil {
		t.Error("a guest that is managed already was adopted again")
	}
}
