package model

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func specIn(resourceType, words string) (Resource, Spec) {
	texts := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		path, text, _ := strings.Cut(word, "=")
		texts[path] = text
	}
	resource := Resource{Type: resourceType, Attributes: attributesOf(texts)}
	spec, _ := SpecOf(resource)
	return resource, spec
}

func TestBothSpellingsOfTelmatesNewerContainerAreOneGuest(t *testing.T) {
	const common = "name=proxy guest_id=205 target_node=pve1 cpu.0.cores=2 memory=1024 tags.0=a " +
		"root_mount.0.storage=ceph root_mount.0.size=8G "
	want := Spec{
		Kind: KindLXC, Name: "proxy", VMID: 205, Node: "pve1", Cores: 2, MemoryMB: 1024, Tags: []string{"a"}, Started: true,
		Disks: []Disk{{Slot: "rootfs", Datastore: "ceph", SizeGB: 8}, {Slot: "mp2", Datastore: "ceph", SizeGB: 4, MountPath: "/data"}},
		NICs:  []NIC{{Bridge: "vmbr0", VLAN: 20, IPv4: "dhcp"}},
	}
	for address, words := range map[string]string{
		"network.0.ipv4_address": `mount.0.slot=mp2 mount.0.storage=ceph mount.0.size=4G mount.0.guest_path=/data
			network.0.id=0 network.0.bridge=vmbr0 network.0.vlan_native=20 network.0.ipv4_dhcp=true`,
		"networks.0.net0.0.ipv4.0.address": `mounts.0.mp2.0.data.0.storage=ceph mounts.0.mp2.0.data.0.size=4G
			mounts.0.mp2.0.data.0.guest_path=/data
			networks.0.net0.0.bridge=vmbr0 networks.0.net0.0.vlan_native=20 networks.0.net0.0.ipv4.0.dhcp=true`,
	} {
		resource, got := specIn("proxmox_lxc_guest", common+words)
		if diff := cmp.Diff(want, got); diff != "" || resource.FactPath(FactIP) != address {
			t.Errorf("its address is at %s, want %s: %s", resource.FactPath(FactIP), address, diff)
		}
	}
}

func TestATelmateStateReadsAsItsGuest(t *testing.T) {
	want := Spec{Kind: KindVM, VMID: 310, Node: "pve2", Cores: 4, Disks: []Disk{{Slot: "scsi1", Datastore: "ceph", SizeGB: 20}}}
	const common = "id=pve2/qemu/310 vmid=0 "
	for name, words := range map[string]string{
		"the spellings that are not used are empty": `target_node= current_node=pve2 target_nodes.0=pve1 cores=0 cpu.0.cores=4
			vm_state= power_state=stopped disks.0.scsi.0.scsi1.0.disk.0.size=20G disks.0.scsi.0.scsi1.0.disk.0.storage=ceph`,
		"other drives are no disks": `target_node=pve2 cores=4 vm_state=stopped disk.0.slot=ide2 disk.0.type=cloudinit disk.0.size=20G
			disk.1.slot=scsi1 disk.1.size=20G disk.1.storage=ceph disk.2.slot=scsi2 disk.2.passthrough=true disk.2.size=1T`,
		"2.9 numbers disks by position": `target_node=pve2 cores=4 vm_state=stopped disk.0.type=ide disk.0.media=cdrom
			disk.1.type=scsi disk.1.slot=1 disk.1.size=20G disk.1.storage=ceph`,
	} {
		_, got := specIn(TypeTelmateVM, common+words)
		if got.Tags = nil; !cmp.Equal(want, got) {
			t.Errorf("%s: %s", name, cmp.Diff(want, got))
		}
	}
}
