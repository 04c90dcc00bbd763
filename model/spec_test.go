package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func attributesOf(texts map[string]string) Attributes {
	attributes := Attributes{}
	for path, text := range texts {
		attributes[path] = Value{Text: text}
	}
	return attributes
}

func TestEveryViewReadsIntoTheSameSpec(t *testing.T) {
	want := Spec{
		Kind: KindVM, Name: "db", VMID: 121, Node: "pve1", Cores: 4, MemoryMB: 8192, Tags: []string{"a", "b"},
		Agent: true, Started: true, CloudInit: true, User: "ops",
		Disks: []Disk{{Slot: "scsi0", Datastore: "ceph", SizeGB: 50}},
		NICs:  []NIC{{Bridge: "vmbr0", VLAN: 20, MAC: "02:00:00:00:00:01", IPv4: "192.0.2.21/24", Gateway: "192.0.2.1"}},
	}
	bpg, _ := SpecOf(Resource{Type: TypeVM, Attributes: attributesOf(map[string]string{
		"name": "db", "vm_id": "121", "node_name": "pve1", "cpu.0.cores": "4", "memory.0.dedicated": "8192", "tags.0": "a", "tags.1": "b",
		"agent.0.enabled": "true", "initialization.0.user_account.0.username": "ops",
		"disk.0.interface": "scsi0", "disk.0.datastore_id": "ceph", "disk.0.size": "50",
		"network_device.0.bridge": "vmbr0", "network_device.0.vlan_id": "20", "network_device.0.mac_address": "02:00:00:00:00:01",
		"initialization.0.ip_config.0.ipv4.0.address": "192.0.2.21/24", "initialization.0.ip_config.0.ipv4.0.gateway": "192.0.2.1",
	})})
	telmate, _ := SpecOf(Resource{Type: TypeTelmateVM, Attributes: attributesOf(map[string]string{
		"name": "db", "vmid": "121", "target_node": "pve1", "cores": "4", "memory": "8192", "tags": "a; b", "agent": "1", "ciuser": "ops",
		"disks.0.scsi.0.scsi0.0.disk.0.size": "50G", "disks.0.scsi.0.scsi0.0.disk.0.storage": "ceph",
		"network.0.bridge": "vmbr0", "network.0.tag": "20", "network.0.macaddr": "02:00:00:00:00:01",
		"ipconfig0": "ip=192.0.2.21/24,gw=192.0.2.1",
	})})
	live := GuestConfig{
		"name": "db", "cores": "4", "memory": "current=8192", "tags": "a;b", "agent": "enabled=1,type=virtio", "ciuser": "ops",
		"scsi0": "ceph:vm-121-disk-0,size=50G", "ide2": "ceph:vm-121-cloudinit,media=cdrom", "ide0": "none,media=cdrom",
		"net0": "virtio=02:00:00:00:00:01,bridge=vmbr0,tag=20", "ipconfig0": "ip=192.0.2.21/24,gw=192.0.2.1",
	}.Spec(LiveGuest{Kind: KindVM, VMID: 121, Node: "pve1", Status: "running"})
	for name, got := range map[string]Spec{"bpg": bpg, "telmate": telmate, "live": live} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestParseSizeTakesWhatPeopleType(t *testing.T) {
	for text, want := range map[string]Size{"8G": 8 * GiB, "8 GiB": 8 * GiB, "8gb": 8 * GiB,
		"8Gi": 8 * GiB, "8192": 8 * GiB, "1.5g": 1536 * MiB, "1T": TiB} {
		if got, err := ParseSize(" "+text+" ", MiB); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "8 gigs", "1,5G", "99999999999T"} {
		if got, err := ParseSize(text, MiB); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestTheNearestACLDecides(t *testing.T) {
	permissions := Permissions{"/": {"Sys.Audit": false}, "/vms": {"VM.Audit": true}, "/vms/7": {"VM.Console": true}}
	for _, c := range []struct {
		path, privilege string
		want            bool
	}{
		{"/", "Sys.Audit", true}, {"/nodes/pve1", "Sys.Audit", false}, {"/vms/101", "VM.Audit", true}, {"/vms/7", "VM.Audit", false},
	} {
		if got := permissions.Allows(c.path, c.privilege); got != c.want {
			t.Errorf("%s on %s: got %v", c.privilege, c.path, got)
		}
	}
}
