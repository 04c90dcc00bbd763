package impact

import (
	"strings"
	"testing"

	"pvefleet/model"
)

// byRelease runs one change under several releases. A key lists the versions that share an outcome.
func byRelease(t *testing.T, base scenario, outcomes map[string]scenario) {
	t.Helper()
	var scenarios []scenario
	for versions, outcome := range outcomes {
		for version := range strings.FieldsSeq(versions) {
			s := base
			s.name, s.version = base.name+" in "+version, version
			s.want, s.hardStop, s.codes, s.lost = outcome.want, outcome.hardStop, outcome.codes, outcome.lost
			scenarios = append(scenarios, s)
		}
	}
	run(t, scenarios)
}

var (
	updates   = scenario{want: Update}
	restarts  = scenario{want: Restart}
	recreates = scenario{want: Recreate, lost: "scsi0"}
)

func TestVMRulesByRelease(t *testing.T) {
	byRelease(t, scenario{name: "VLAN", after: "network_device.0.vlan_id=20"}, map[string]scenario{
		"0.59.1 0.9.0 nonsense": {want: Unknown}, "0.60.0 0.83.0 0.89.0": restarts, "0.89.1 0.95.1-rc1 0.111.1 0.200.0 1.0.0": updates,
	})
	byRelease(t, scenario{name: "a second NIC", after: "network_device.1.bridge=vmbr1"}, map[string]scenario{
		"0.59.1": {want: Unknown}, "0.89.0": restarts, "0.89.1": updates,
	})
	byRelease(t, scenario{name: "more cores", after: "cpu.0.cores=4"}, map[string]scenario{
		"0.89.0 0.94.0": restarts, "0.89.1 0.93.1": {want: Update, codes: "warning:reboot-pending"},
	})
	byRelease(t, scenario{name: "fewer cores", after: "cpu.0.cores=1"}, map[string]scenario{"0.89.1": restarts})
	byRelease(t, scenario{name: "more memory", after: "memory.0.dedicated=8192"}, map[string]scenario{
		"0.89.0 0.95.0": restarts, "0.89.1 0.94.0": {want: Update, codes: "warning:reboot-pending"},
	})
	byRelease(t, scenario{name: "no agent", before: "agent=", after: "bios=ovmf"}, map[string]scenario{
		"0.89.0": restarts, "0.89.1 0.100.0": {want: Restart, hardStop: true},
	})
	byRelease(t, scenario{name: "stop with no agent", before: "agent=", after: "started=false"}, map[string]scenario{
		"0.99.0": {want: Stop}, "0.100.0": {want: Stop, hardStop: true},
	})
	byRelease(t, scenario{name: "a move with no reboot", after: "reboot_after_update=false disk.0.datastore_id=ceph"}, map[string]scenario{
		"0.73.0 0.99.0": {want: Restart, codes: "warning:reboot-anyway"}, "0.100.0": {want: Update, codes: "blocker:reboot-forbidden"},
	})
	byRelease(t, scenario{name: "template", after: "template=true"}, map[string]scenario{"0.99.0": recreates, "0.100.0": {want: Stop}})
	byRelease(t, scenario{name: "user", after: "initialization.0.user_account.0.username=admin"}, map[string]scenario{
		"0.74.1": recreates, "0.75.0": {want: Restart, codes: "warning:cloud-init-reruns"},
	})
	byRelease(t, scenario{name: "no cloud-init", after: "initialization="}, map[string]scenario{"0.74.1": recreates, "0.75.0": restarts})
	byRelease(t, scenario{name: "DNS", after: "initialization.0.dns.0.domain=lab"}, map[string]scenario{
		"0.87.0 0.99.0": {want: Restart, codes: "warning:cloud-init-reruns"},
		"0.88.0 0.98.1": {want: Restart, codes: "blocker:cloud-init-while-running warning:cloud-init-reruns"},
	})
	const vendor = "initialization.0.vendor_data_file_id="
	byRelease(t, scenario{name: "no vendor data", before: vendor + "local:snippets/a", after: vendor}, map[string]scenario{
		"0.76.0": recreates, "0.76.1": {},
	})
	byRelease(t, scenario{name: "default CPU units", before: "cpu.0.units=1024", after: "cpu.0.units="}, map[string]scenario{
		"0.84.1 0.89.0": {}, "0.85.0": restarts,
	})
}

func TestDiskRulesByRelease(t *testing.T) {
	byRelease(t, scenario{name: "growth", after: "disk.0.size=30"}, map[string]scenario{"0.66.1": restarts, "0.66.3": updates})
	byRelease(t, scenario{name: "cold growth", before: "hotplug=0", after: "disk.0.size=30"}, map[string]scenario{
		"0.98.1": updates, "0.99.0": restarts,
	})
	byRelease(t, scenario{name: "an imported disk grows", before: "disk.0.import_from=local:import/a.qcow2", after: "disk.0.size=30"},
		map[string]scenario{
			"0.79.0 0.82.0 0.88.0": {want: Restart, lost: "scsi0", codes: "warning:image-imported-again"}, "0.82.1 0.87.0 0.89.0": updates,
		})
	byRelease(t, scenario{name: "removal", before: "disk.1.interface=scsi1", after: "disk.1="}, map[string]scenario{
		"0.83.1":        {want: Update, codes: "blocker:disk-removal-unsupported"},
		"0.83.2 0.96.0": {want: Update, codes: "warning:disk-stays"},
		"0.97.0":        {want: Update, lost: "scsi1"},
	})
	const efi, replaced = "efi_disk.0.type=4m efi_disk.0.datastore_id=a", "warning:volume-replaced"
	byRelease(t, scenario{name: "pre-enrolled keys", before: efi, after: "efi_disk.0.pre_enrolled_keys=true"}, map[string]scenario{
		"0.63.0 0.89.0": recreates, "0.89.1 0.111.1": {want: Restart, lost: "efidisk0", codes: replaced},
	})
	byRelease(t, scenario{name: "EFI disk moved", before: efi, after: "efi_disk.0.datastore_id=b"}, map[string]scenario{
		"0.100.0": {want: Restart, lost: "efidisk0", codes: replaced}, "0.101.0": restarts,
	})
	byRelease(t, scenario{name: "EFI disk added", after: efi}, map[string]scenario{"0.97.0": recreates, "0.97.1": restarts})
	byRelease(t, scenario{name: "TPM added", after: "tpm_state.0.version=v2.0"}, map[string]scenario{"0.90.0": recreates, "0.91.0": restarts})
}

func TestContainerRulesByRelease(t *testing.T) {
	container := func(name, before, after string) scenario {
		return scenario{name: name, resourceType: model.TypeContainer, before: before, after: after}
	}
	recreates := scenario{want: Recreate, lost: "rootfs"}
	const mount = "mount_point.0.volume=ceph:vm-205-disk-1 mount_point.0.path=/data mount_point.0.size=4G"
	byRelease(t, container("cores", "", "cpu.0.cores=2"), map[string]scenario{"0.76.1": restarts, "0.77.0": updates})
	byRelease(t, container("growth", "", "disk.0.size=16"), map[string]scenario{"0.60.0 0.92.0": recreates, "0.93.0": updates})
	byRelease(t, container("quota", "", "disk.0.quota=true"), map[string]scenario{"0.82.0 0.92.0": restarts, "0.93.0": updates})
	byRelease(t, container("a mount point", "", mount), map[string]scenario{"0.92.0": restarts, "0.93.0": recreates})
	byRelease(t, container("another volume", mount, "mount_point.0.volume=local"), map[string]scenario{
		"0.92.0": {want: Restart, lost: "mp0"}, "0.93.0": {want: Recreate, lost: "rootfs mp0"},
	})
	byRelease(t, container("no mount point", mount, "mount_point="), map[string]scenario{
		"0.92.0": {want: Restart, codes: "warning:disk-stays"},
	})
}
