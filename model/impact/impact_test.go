package impact

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

// attributes reads "path=value" words. The value ? is unknown, and an empty one removes the path and all below it.
func attributes(base model.Attributes, words string) model.Attributes {
	result := model.Attributes{}
	maps.Copy(result, base)
	for word := range strings.FieldsSeq(words) {
		path, text, _ := strings.Cut(word, "=")
		maps.DeleteFunc(result, func(other string, _ model.Value) bool { return Within(other, path) })
		if text == "?" {
			result[path] = model.Value{Unknown: true}
		} else if text != "" {
			result[path] = model.Value{Text: text}
		}
	}
	return result
}

var bases = map[string]string{
	model.TypeVM: `name=web node_name=pve1 vm_id=101 agent.0.enabled=true cpu.0.cores=2 memory.0.dedicated=4096
		disk.0.interface=scsi0 disk.0.size=20 network_device.0.bridge=vmbr0 initialization.0.user_account.0.username=ops`,
	model.TypeContainer: `initialization.0.hostname=proxy node_name=pve1 vm_id=205 cpu.0.cores=1 memory.0.dedicated=512 disk.0.size=8`,
}

type scenario struct {
	name          string
	resourceType  string
	before, after string
	version       string
	options       Options
	want          Impact
	hardStop      bool
	codes, lost   string
}

func (s scenario) assess() Assessment {
	if s.resourceType == "" {
		s.resourceType = model.TypeVM
	}
	before := attributes(attributes(nil, bases[s.resourceType]), s.before)
	return Between(
		model.Resource{Type: s.resourceType, Attributes: before},
		model.Resource{Type: s.resourceType, Attributes: attributes(before, s.after), ProviderVersion: s.version}, s.options)
}

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			got := s.assess()
			var codes, lost []string
			for _, finding := range got.Findings {
				codes = append(codes, string(finding.Severity)+":"+finding.Code)
			}
			for _, disk := range got.Lost {
				lost = append(lost, disk.Slot)
			}
			if got.Impact != s.want || got.HardStop != s.hardStop || strings.Join(codes, " ") != s.codes || strings.Join(lost, " ") != s.lost {
				t.Errorf("got %q, hard stop %v, findings %v, lost %v, from %v", got.Impact, got.HardStop, codes, lost, got.Differences)
			}
		})
	}
}

func TestEdits(t *testing.T) {
	const container, noReboot = model.TypeContainer, "reboot_after_update=false "
	const password = "initialization.0.user_account.0.password"
	run(t, []scenario{
		{name: "nothing"},
		{name: "writing a default", after: "bios=seabios cpu.0.sockets=1 disk.0.cache=none protection=false"},
		{name: "falling back to the default", after: "memory.0.dedicated=", want: Restart},
		{name: "deleting the VMID", after: "vm_id="},
		{name: "turning vendor data off", before: "initialization.0.vendor_data_file_id=local:snippets/a",
			after: "initialization.0.vendor_data_file_id="},
		{name: "turning vendor data on", after: "initialization.0.vendor_data_file_id=?", want: Recreate, lost: "scsi0"},
		{name: "an id that stays unknown", before: "initialization.0.vendor_data_file_id=?", after: "description=x", want: Update},
		{name: "reordered tags", before: "tags.0=a tags.1=b", after: "tags.0=b tags.1=a"},
		{name: "no agent", before: "agent=", after: "cpu.0.cores=4", want: Restart, hardStop: true},
		{name: "agent turned off", after: "agent.0.enabled=false", want: Restart, hardStop: true},
		{name: "TPM stops before the agent is written", before: "agent=",
			after: "agent.0.enabled=true tpm_state.0.version=v2.0", want: Restart, hardStop: true},
		{name: "TPM removed", before: "tpm_state.0.version=v2.0", after: "tpm_state=", want: Restart, lost: "tpmstate0"},
		{name: "EFI disk added", after: "efi_disk.0.type=4m", want: Restart},
		{name: "stopped", before: "started=false", after: "cpu.0.cores=4", want: Update},
		{name: "stop", after: "started=false", want: Stop},
		{name: "a power state that is not known yet", after: "started=?", options: Options{Sides: Planned}, want: Unknown},
		{name: "start", before: "started=false", after: "started=", want: Update},
		{name: "hot memory grows", before: "hotplug=memory,disk", after: "memory.0.dedicated=8192", want: Update},
		{name: "hot memory shrinks", before: "hotplug=1", after: "memory.0.dedicated=2048", want: Restart},
		{name: "cold disk grows", before: "hotplug=0", after: "disk.0.size=30", want: Restart},
		{name: "cold NIC", before: "hotplug=disk", after: "network_device.0.vlan_id=5", want: Update, codes: "note:reboot-pending"},
		{name: "node", after: "node_name=pve2", want: Recreate, lost: "scsi0"},
		{name: "migration", after: "node_name=pve2 migrate=true", want: Update},
		{name: "migration with a device taken off", before: "usb.0.host=1-1",
			after: "node_name=pve2 migrate=true usb= " + noReboot, want: Update, codes: "blocker:reboot-forbidden"},
		{name: "protected", before: "protection=true", after: "vm_id=102", want: Recreate, lost: "scsi0", codes: "blocker:protected"},
		{name: "shrink", after: "disk.0.size=10", want: Update, codes: "blocker:disk-shrink"},
		{name: "shrink to the default", after: "disk.0.size=", want: Update, codes: "blocker:disk-shrink"},
		{name: "shrink with a recreation", after: "disk.0.size=10 vm_id=102", want: Recreate, lost: "scsi0"},
		{name: "unknown size", after: "disk.0.size=?", want: Update},
		{name: "disks swap places", before: "disk.1.interface=scsi1 disk.1.size=90",
			after: "disk.0.interface=scsi1 disk.0.size=90 disk.1.interface=scsi0 disk.1.size=20"},
		{name: "first disk removed", before: "disk.1.interface=scsi1 disk.1.size=5",
			after: "disk.0.interface=scsi1 disk.0.size=5 disk.1=", want: Update, lost: "scsi0"},
		{name: "boot disk removed", before: "boot_order.0=scsi0", after: "disk.0.interface=virtio0",
			want: Update, lost: "scsi0", codes: "blocker:boot-disk-removed"},
		{name: "NIC removed", before: "network_device.1.bridge=vmbr1", after: "network_device.1=", want: Update, codes: "warning:nic-removed"},
		{name: "restart withheld", after: noReboot + "cpu.0.cores=4", want: Update, codes: "warning:reboot-pending"},
		{name: "growth alone needs no restart", after: noReboot + "disk.0.size=30", want: Update},
		{name: "template back to VM", before: "template=true", after: "template=", want: Update, codes: "blocker:template-to-vm"},
		{name: "user", after: "initialization.0.user_account.0.username=admin", want: Restart, codes: "warning:cloud-init-reruns"},
		{name: "second password", before: password + "=one", after: password + "=two", want: Update, codes: "warning:password-not-sent"},
		{name: "ignored block", after: "initialization.0.user_account.0.username=admin",
			options: Options{IgnoreChanges: []string{"initialization"}}},
		{name: "ignored attribute", after: "node_name=pve2 cpu.0.cores=4", options: Options{IgnoreChanges: []string{"node_name"}}, want: Restart},
		{name: "all ignored", after: "vm_id=7", options: Options{IgnoreChanges: []string{"all"}}},
		{name: "attribute with no rule", after: "quantum=on cpu.0.cores=4", want: Unknown},
		{name: "disk field with no rule", after: "disk.0.quantum=on", want: Unknown},
		{name: "container cores", resourceType: container, after: "cpu.0.cores=2", want: Update},
		{name: "container memory", resourceType: container, after: "memory.0.dedicated=1024", want: Restart},
		{name: "container mount", resourceType: container,
			after: "mount_point.0.volume=ceph mount_point.0.path=/data", want: Recreate, lost: "rootfs"},
		{name: "bind mounts outlive", resourceType: container,
			before: "mount_point.0.volume=/srv mount_point.1.volume=ceph:vm-205-disk-1 mount_point.2.volume=ceph:vm-999-disk-0",
			after:  "unprivileged=true", want: Recreate, lost: "rootfs mp1"},
	})
}

func TestThePlanHasTheLastWordOnRecreation(t *testing.T) {
	run(t, []scenario{
		{name: "kept against the table", after: "vm_id=102", options: Options{Sides: Planned}, want: Unknown},
		{name: "replaced against the table", after: "description=x",
			options: Options{Sides: Planned, Replaced: true, ReplacePaths: []string{"description"}}, want: Recreate, lost: "scsi0"},
		{name: "an imported container", resourceType: model.TypeContainer, before: "id=205 vm_id=",
			after: "vm_id=205", options: Options{Sides: Planned}, want: Update},
		{name: "an imported container with another VMID", resourceType: model.TypeContainer, before: "id=205 vm_id=",
			after: "vm_id=206", options: Options{Sides: Planned}, want: Unknown},
		{name: "readings", after: "ipv4_addresses=? mac_addresses=?", options: Options{Sides: Planned}, want: Update},
		{name: "the first of two disks goes",
			before: "disk.0.path_in_datastore=vm-101-disk-0 disk.1.interface=scsi1 disk.1.size=5 disk.1.path_in_datastore=vm-101-disk-1",
			after:  "disk.0.interface=scsi1 disk.0.size=5 disk.1=", options: Options{Sides: Planned}, want: Update, lost: "scsi0"},
		{name: "unknown slot", before: "boot_order.0=scsi0", after: "disk.0.interface=?", options: Options{Sides: Planned}, want: Unknown},
		{name: "unknown disks", before: "boot_order.0=scsi0", after: "disk=?", options: Options{Sides: Planned}, want: Unknown},
		{name: "a mount point goes in place", resourceType: model.TypeContainer, options: Options{Sides: Planned}, want: Unknown, lost: "mp0",
			before: "mount_point.0.path=/a mount_point.0.volume=ceph:vm-205-disk-1 mount_point.1.path=/b mount_point.1.volume=ceph:vm-205-disk-2",
			after:  "mount_point.0.path=/b mount_point.1="},
		{name: "a block of defaults", after: "serial_device.0.device=socket", options: Options{Sides: Planned}, want: Restart},
	})
}

func TestStateAgainstFiles(t *testing.T) {
	const recorded = `id=101 acpi=true boot_order.0=scsi0 disk.0.path_in_datastore=vm-101-disk-0 disk.0.cache=none ipv4_addresses.0.0=10.0.0.1
		network_device.0.mac_address=BC:24:11:00:00:01 vga.0.type=qxl tags.0=a tags.1=b initialization.0.vendor_data_file_id=local:snippets/a
		initialization.0.user_account.0.password=********** `
	const declared = `id= acpi= boot_order= disk.0.path_in_datastore= disk.0.cache= ipv4_addresses= network_device.0.mac_address= vga=
		tags.0=B tags.1=a initialization.0.vendor_data_file_id=? initialization.0.user_account.0.password=secret `
	run(t, []scenario{
		{name: "in sync", before: recorded, after: declared, options: Options{Sides: Pending}},
		{name: "edited", before: recorded, after: declared + "memory.0.dedicated=8192", options: Options{Sides: Pending}, want: Restart},
		{name: "a template has no power state", before: "template=true", after: "started=false", options: Options{Sides: Pending}},
		{name: "inherited disks", before: recorded, after: declared + "disk=", options: Options{Sides: Pending}},
	})
}

func TestDifferencesAreReadable(t *testing.T) {
	got := scenario{
		before: "tags.0=old tags.1=web initialization.0.user_account.0.keys.0=one",
		after: `memory.0.dedicated=6144 disk.0.size=2048 disk.1.interface=scsi1 disk.1.size=10 network_device.0.vlan_id=20 tags.0=new
			initialization.0.ip_config.1.ipv4.0.address=dhcp initialization.0.user_account.0.password=hunter22 machine=?`,
	}.assess()
	var texts []string
	for _, difference := range got.Differences {
		texts = append(texts, difference.String())
	}
	slices.Sort(texts)
	want := []string{
		"machine (unset) → (known after apply)", "memory 4G → 6G", "net0 VLAN (unset) → 20", "net1 address (unset) → dhcp",
		"password (unset) → (sensitive)", "scsi0 size 20G → 2T", "scsi1 added: size 10G", "tags +new -old",
	}
	if diff := cmp.Diff(want, texts); diff != "" {
		t.Error(diff)
	}
}
