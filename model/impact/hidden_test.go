package impact

import (
	"testing"

	"pvefleet/model"
)

func live(config model.GuestConfig) Options {
	return Options{Sides: Planned, Cluster: Cluster{Config: config}}
}

func TestVerdictsThatRestOnTheLiveConfig(t *testing.T) {
	const grow, system = "disk.0.size=30", "ceph:vm-101-disk-0,aio=io_uring,size=20G"
	noAIO := live(model.GuestConfig{"scsi0": "ceph:vm-101-disk-0,size=20G"})
	byHand := live(model.GuestConfig{
		"scsi0": system, "ide0": "ceph:vm-101-disk-1,size=9G", "ide2": "ceph:vm-101-cloudinit,media=cdrom", "ide3": "none,media=cdrom",
	})
	failed := Options{Sides: Planned, Cluster: Cluster{Failed: true}}
	run(t, []scenario{
		{name: "aio is set", after: grow, options: live(model.GuestConfig{"scsi0": system}), want: Update},
		{name: "no aio", before: "agent=", after: grow, options: noAIO, want: Restart, hardStop: true, codes: "note:aio-restarts"},
		{name: "no aio on another disk", after: "disk.1.interface=scsi1", options: noAIO, want: Restart, codes: "note:aio-restarts"},
		{name: "a clone gains a disk block", before: "disk= clone.0.vm_id=9000", after: "disk.0.interface=scsi0 " + grow, options: noAIO,
			want: Restart, codes: "note:aio-restarts"},
		{name: "no aio, and no reboot", after: grow + " reboot_after_update=false", options: noAIO, want: Update,
			codes: "note:aio-restarts blocker:reboot-forbidden"},
		{name: "no aio, stopped", before: "started=false", after: grow, options: noAIO, want: Update},
		{name: "no aio, no disk change", after: "description=x", options: noAIO, want: Update},
		{name: "a disk attached by hand", after: grow, options: byHand, want: Update, lost: "ide0", codes: "warning:undeclared-disk"},
		{name: "an older release leaves it", version: "0.96.0", after: grow, options: byHand, want: Update},
		{name: "a CD-ROM onto it", after: "cdrom.0.interface=ide0", options: byHand, want: Update, lost: "ide0", codes: "warning:slot-taken"},
		{name: "a CD-ROM onto a CD-ROM", after: "cdrom.0.file_id=none", options: byHand, want: Update},
		{name: "an inherited EFI disk", before: "clone.0.vm_id=9000", after: "efi_disk.0.type=4m",
			options: live(model.GuestConfig{"efidisk0": "ceph:vm-101-disk-2"}), want: Restart, lost: "efidisk0", codes: "warning:volume-replaced"},
		{name: "the read failed", after: grow, options: failed, want: Unknown, codes: "warning:config-unread"},
		{name: "the read is not needed", after: "description=x cpu.0.cores=4", options: failed, want: Restart},
		{name: "no cluster access", after: grow, options: Options{Sides: Planned}, want: Update},
	})
}

func TestHarmThatAPlanDoesNotShow(t *testing.T) {
	const data, cloudInit = "disk.1.interface=ide0 disk.1.size=50 ", "initialization.0."
	const migrate, reruns = "node_name=pve2 migrate=true ", "warning:cloud-init-reruns"
	run(t, []scenario{
		{name: "CD-ROM onto a disk", before: data + "cdrom.0.interface=ide3", after: "cdrom.0.interface=ide0",
			want: Update, lost: "ide0", codes: "warning:slot-taken"},
		{name: "CD-ROM onto a free slot", before: data + "cdrom.0.interface=ide3", after: "cdrom.0.interface=ide1", want: Update},
		{name: "cloud-init onto a disk", before: data, after: cloudInit + "interface=ide0",
			want: Restart, lost: "ide0", codes: "warning:slot-taken"},
		{name: "cloud-init added onto a disk", before: "initialization= disk.1.interface=ide2", after: cloudInit + "datastore_id=ceph",
			want: Restart, lost: "ide2", codes: "warning:slot-taken"},
		{name: "a protected VM's disk", before: data + "protection=true", after: "disk.1=",
			want: Update, lost: "ide0", codes: "blocker:protected"},
		{name: "protection goes too late", before: data + "protection=true", after: "disk.1= protection=", want: Update, lost: "ide0",
			codes: "blocker:protected"},
		{name: "hotplug is unset, and stays", before: "hotplug=network", after: "hotplug= disk.0.size=30", want: Restart},
		{name: "a container's memory block goes", resourceType: model.TypeContainer, after: "memory=", want: Restart},
		{name: "the same against the state", resourceType: model.TypeContainer, after: "memory=", options: Options{Sides: Pending},
			want: Restart},
		{name: "a sound card of defaults", after: "audio_device.0.device=intel-hda", want: Restart},
		{name: "host node 0", before: "numa.0.device=numa0", after: "numa.0.hostnodes=0", want: Restart},
		{name: "raw PCI", before: "hostpci.0.device=hostpci0 hostpci.0.id=0000:01:00.0", after: migrate,
			want: Update, codes: "blocker:cannot-migrate"},
		{name: "raw PCI is taken off", before: "hostpci.0.device=hostpci0 hostpci.0.id=0000:01:00.0", after: migrate + "hostpci=", want: Restart},
		{name: "raw USB, taken off too late", version: "0.107.0", before: "usb.0.host=1-1", after: migrate + "usb=", want: Restart,
			codes: "blocker:cannot-migrate"},
		{name: "mapped PCI", before: "hostpci.0.device=hostpci0 hostpci.0.mapping=gpu", after: migrate,
			want: Update, codes: "warning:cannot-migrate"},
		{name: "a new name", after: "name=www", want: Update, codes: reruns},
		{name: "a new address", after: cloudInit + "ip_config.0.ipv4.0.address=dhcp", want: Restart, codes: reruns},
		{name: "a new name with no cloud-init", before: "initialization=", after: "name=www", want: Update},
		{name: "a new name under a user snippet", before: cloudInit + "user_data_file_id=a", after: "name=www", want: Update},
		{name: "a fixed instance ID", before: cloudInit + "meta_data_file_id=a", after: cloudInit + "dns.0.domain=lab", want: Restart},
	})
}

func TestTheNewerVMResources(t *testing.T) {
	const cloned, bare = "proxmox_cloned_vm", "proxmox_vm"
	const clone = "id=130 name=app node_name=pve1 clone.source_vm_id=9000 cpu.cores=2 disk.scsi0.size_gb=20 disk.scsi1.file=ceph:vm-130-disk-1"
	var scenarios []scenario
	for _, s := range []scenario{
		{name: "cores", after: "cpu.cores=4", want: Update, codes: "warning:reboot-pending"},
		{name: "VLAN", after: "network.net0.tag=20", want: Update},
		{name: "node", after: "node_name=pve2", want: Recreate, lost: "scsi0 scsi1"},
		{name: "template", after: "clone.source_vm_id=9001", want: Recreate, lost: "scsi0 scsi1"},
		{name: "shrink", after: "disk.scsi0.size_gb=10", want: Update, codes: "blocker:disk-shrink"},
		{name: "a disk that is no longer named stays", after: "disk.scsi1="},
		{name: "a disk is deleted", after: "disk.scsi1= delete.disk.0=scsi1", want: Update, lost: "scsi1"},
		{name: "another volume", after: "disk.scsi1.file=ceph:vm-130-disk-7", want: Update, lost: "scsi1"},
		{name: "a volume in place of the template's", after: "disk.scsi0.file=ceph:vm-130-disk-7", want: Update, lost: "scsi0"},
		{name: "stop", after: "started=false stop_on_destroy=true", want: Stop, hardStop: true},
	} {
		s.resourceType, s.before = cloned, clone
		scenarios = append(scenarios, s)
	}
	run(t, append(scenarios,
		scenario{name: "bare node", resourceType: bare, before: "node_name=pve1", after: "node_name=pve2",
			want: Update, codes: "blocker:cannot-migrate"},
		scenario{name: "bare template", resourceType: bare, before: "node_name=pve1", after: "template=true", want: Recreate},
	))
}
