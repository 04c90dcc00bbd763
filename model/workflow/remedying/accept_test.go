package remedying

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

// editorWith declares two VMs with one disk and one NIC, as they were applied. VM a has some more options in Proxmox.
func editorWith(t *testing.T, entry, blocks string, byHand model.GuestConfig) editing.Editor {
	dir := t.TempDir()
	files := fmt.Sprintf(`locals {
  vms = {
    a = { id = 101, %[1]s }
    b = { id = 102, %[1]s }
  }
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = local.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = "pve1"
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
%[2]s
}
`, entry, blocks)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(files), 0o600); err != nil {
		t.Fatal(err)
	}
	root := must[*config.Root](t)(config.Load(config.Options{Dir: dir}))
	guest := root.Guests()[0]
	live := model.GuestConfig{"scsi0": "ceph:vm-101-disk-0,size=8G", "net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0"}
	for key, value := range byHand {
		live[key] = value
	}
	return editing.Editor{
		Root: root, Folder: journal.Folder(t.TempDir()),
		State: &model.State{Guests: []model.RecordedGuest{{Resource: guest.Resource, Spec: guest.Spec}}},
		Survey: &model.Survey{
			Snapshot: model.Snapshot{Guests: []model.LiveGuest{
				{VMID: 101, Kind: model.KindVM, Name: "a", Node: "pve1", Status: "running"},
			}},
			Configs: map[int]model.GuestConfig{101: live},
		},
	}
}

func dynamic(block, forEach string, settings ...string) string {
	return fmt.Sprintf("dynamic %q {\nfor_each = %s\niterator = it\ncontent {\n%s\n}\n}", block, forEach, strings.Join(settings, "\n"))
}

func TestAnAddedDeviceGoesWhereverTheEntryHasAPlace(t *testing.T) {
	disk := model.GuestConfig{"scsi1": "ceph:vm-101-disk-1,size=5G"}
	nic := model.GuestConfig{"net1": "virtio=BC:24:11:00:00:02,bridge=vmbr1"}
	const onCeph = `datastore_id = "ceph"`
	for name, c := range map[string]struct {
		entry, blocks string
		byHand        model.GuestConfig
	}{
		"a list of names": {`bridges = []`, dynamic("network_device", "each.value.bridges", "bridge = it.value"), nic},
		"an unset value": {
			`second = null`, dynamic("network_device", "each.value.second == null ? [] : [1]", "bridge = each.value.second"), nic,
		},
		"a switch": {`storage_net = false`, dynamic("network_device", "each.value.storage_net ? [1] : []", `bridge = "vmbr1"`), nic},
		"a size of 0": {
			`data_gb = 0`,
			dynamic("disk", "each.value.data_gb > 0 ? [1] : []", `interface = "scsi1"`, onCeph, "size = each.value.data_gb"), disk,
		},
		"a list of objects": {
			`disks = [{ slot = "virtio0", gb = 9 }]`,
			dynamic("disk", "each.value.disks", "interface = it.value.slot", onCeph, "size = it.value.gb"),
			model.GuestConfig{"virtio0": "ceph:vm-101-disk-2,size=9G", "scsi1": disk["scsi1"]},
		},
		"a map by slot": {
			`disks = { sata0 = { gb = 9 } }`, dynamic("disk", "each.value.disks", "interface = it.key", onCeph, "size = it.value.gb"),
			model.GuestConfig{"sata0": "ceph:vm-101-disk-2,size=9G", "scsi1": disk["scsi1"]},
		},
	} {
		editor := editorWith(t, c.entry, c.blocks, c.byHand)
		proposal, err := AcceptLive(editor, []string{"a"})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		before, after := editor.Root.Guests(), proposal.After.Guests()
		hasDisk := after[0].Disks[len(after[0].Disks)-1] == model.Disk{Slot: "scsi1", Datastore: "ceph", SizeGB: 5}
		hasNIC := len(after[0].NICs) == 2 && after[0].NICs[1].Bridge == "vmbr1"
		// A refresh reads the NIC into the state, but not the disk: only that is left to plan.
		if hasDisk == hasNIC || len(after[1].Attributes) != len(before[1].Attributes) || (len(proposal.Changes) > 0) != hasDisk {
			t.Errorf("%s: %v\n%s", name, proposal.Changes, proposal.Diff)
		}
	}
}

func TestADeviceWithNoPlaceIsRefusedWithTheReason(t *testing.T) {
	disks := dynamic("disk", "each.value.disks", "interface = it.key", "size = it.value.gb")
	for want, byHand := range map[string]model.GuestConfig{
		"NIC net1 of a has no field in its entry: declare it by hand at main.tf:3": {"net1": "virtio=BC:24:11:00:00:02,bridge=vmbr1"},
		"NIC net2 of a does not follow the last one":                               {"net2": "virtio=BC:24:11:00:00:02,bridge=vmbr1"},
		"disk scsi1 of a is not of a kind":                                         {"scsi1": "/dev/disk/by-id/ata-one,size=5G"},
		// The entry cannot name a datastore, so an apply would move the disk.
		"disk scsi2 of a has no field": {"scsi2": "ceph:vm-101-disk-1,size=5G"},
	} {
		_, err := AcceptLive(editorWith(t, "disks = {}", disks, byHand), []string{"a"})
		if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatHasNoPlaceIsNamedBesideWhatIsAccepted(t *testing.T) {
	editor := editorWith(t, "bridges = []", dynamic("network_device", "each.value.bridges", "bridge = it.value"),
		model.GuestConfig{"net1": "virtio=BC:24:11:00:00:02,bridge=vmbr1,firewall=1", "machine": "q35"})
	proposal := must[*editing.Proposal](t)(AcceptLive(editor, []string{"a"}))
	for _, want := range []string{"firewall of NIC net1 is not accepted", "machine is not accepted"} {
		if !strings.Contains(fmt.Sprint(proposal.Findings), want) {
			t.Errorf("no %q in %v", want, proposal.Findings)
		}
	}
}

func TestAPlanThatRemovesANICAddedByHandOffersToAcceptIt(t *testing.T) {
	const (
		first  = `{"bridge": "vmbr0", "model": "virtio"}`
		second = `{"bridge": "vmbr1", "model": "virtio", "mac_address": "BC:24:11:00:00:02", "vlan_id": 0, "firewall": false}`
	)
	update := func(before, after string) string {
		const side = `{"id": "101", "vm_id": 101, "name": "a", "node_name": "pve1", "network_device": [%s]}`
		return fmt.Sprintf(`[{"address": "proxmox_virtual_environment_vm.vm[\"a\"]", "mode": "managed",
			"type": "proxmox_virtual_environment_vm",
			"name": "vm", "index": "a", "change": {"actions": ["update"], "before": `+side+`, "after": `+side+`}}]`, before, after)
	}
	document := `{"format_version": "1.2", "terraform_version": "1.11.4", "planned_values": {}, "resource_drift": ` +
		update(first, first+","+second) + `, "resource_changes": ` + update(first+","+second, first) + `}`
	change := review.Of(must[*review.Plan](t)(review.Parse(strings.NewReader(document))), review.Context{}).Changes[0]
	if change.Remedies[0].Kind != review.RemedyAccept {
		t.Fatalf("it offers %v", change.Remedies)
	}
	editor := editorWith(t, "bridges = []", dynamic("network_device", "each.value.bridges", "bridge = it.value"), nil)
	if diff := must[*editing.Proposal](t)(Propose(editor, change.Remedies[:1])).Diff; !strings.Contains(diff, `bridges = ["vmbr1"]`) {
		t.Error(diff)
	}
}

func TestOnlyAnExtraDiskIsLeftToPlanBesideAcceptedDrift(t *testing.T) {
	blocks := dynamic("disk", "each.value.disks", "interface = it.key", `datastore_id = "ceph"`, "size = it.value.gb")
	editor := editorWith(t, `machine = "pc", disks = { scsi1 = { gb = 9 } }`, blocks+"\nmachine = each.value.machine",
		model.GuestConfig{"machine": "q35", "scsi1": "ceph:vm-101-disk-1,size=9G", "scsi2": "ceph:vm-101-disk-2,size=5G"})
	proposal := must[*editing.Proposal](t)(AcceptLive(editor, []string{"a"}))
	if len(proposal.Changes) != 1 || !strings.Contains(proposal.Diff, "q35") {
		t.Fatalf("%v\n%s", proposal.Changes, proposal.Diff)
	}
	for _, difference := range proposal.Changes[0].Differences {
		if !strings.HasPrefix(difference.Path, "disk") {
			t.Errorf("%s is shown as a change", difference.Path)
		}
	}
}
