package impact

import (
	"strings"

	"pvefleet/model"
)

// vmTable describes proxmox_virtual_environment_vm in bpg/proxmox 0.111.
// The rules that depend on a second attribute are in refine.
var vmTable = &table{
	effects: byEffect(map[Effect]string{
		Replaces: `vm_id node_name clone disk.file_id efi_disk.type tpm_state.version initialization.type
			initialization.user_data_file_id initialization.vendor_data_file_id
			initialization.network_data_file_id initialization.meta_data_file_id`,
		NeedsPowerOff: `template tpm_state disk.datastore_id efi_disk.datastore_id
			initialization.datastore_id initialization.interface initialization.file_format`,
		NeedsRestart: `cpu memory initialization agent acpi bios boot_order keyboard_layout kvm_arguments machine
			scsi_hardware tablet_device operating_system audio_device efi_disk hostpci usb numa rng serial_device
			vga virtiofs watchdog amd_sev disk.aio disk.queues`,
		// Disks are paired by this, so it differs only while it is unknown.
		NotKnown: `disk.interface`,
		Live: `name description tags on_boot protection hotplug hook_script_file_id startup smbios cdrom pool_id
			started migrate reboot reboot_after_update stop_on_destroy purge_on_destroy mac_addresses
			delete_unreferenced_disks_on_destroy timeout_clone timeout_create timeout_migrate timeout_move_disk
			timeout_reboot timeout_shutdown_vm timeout_start_vm timeout_stop_vm
			disk.size disk.cache disk.discard disk.ssd disk.iothread disk.backup disk.replicate disk.serial disk.speed
			disk.import_from disk.file_format disk.path_in_datastore
			network_device.bridge network_device.disconnected network_device.enabled network_device.firewall
			network_device.mac_address network_device.model network_device.mtu network_device.queues
			network_device.rate_limit network_device.trunks network_device.vlan_id`,
	}),
	defaults: map[string]string{
		"acpi": "true", "bios": "seabios", "keyboard_layout": "en-us", "on_boot": "true", "started": "true",
		"reboot_after_update": "true", "scsi_hardware": "virtio-scsi-pci", "tablet_device": "true",
		"purge_on_destroy": "true", "delete_unreferenced_disks_on_destroy": "true", "hotplug": defaultHotplug,
		"timeout_clone": "1800", "timeout_create": "1800", "timeout_migrate": "1800", "timeout_move_disk": "1800",
		"timeout_reboot": "1800", "timeout_shutdown_vm": "1800", "timeout_start_vm": "1800", "timeout_stop_vm": "300",
		"agent.timeout": "15m", "agent.type": "virtio", "amd_sev.type": "std", "amd_sev.allow_smt": "true",
		"audio_device.device": "intel-hda", "audio_device.driver": "spice", "audio_device.enabled": "true",
		"cdrom.interface": "ide3", "clone.full": "true", "clone.retries": "1",
		"cpu.cores": "1", "cpu.sockets": "1", "cpu.type": "qemu64", "memory.dedicated": "512",
		"disk.aio": "io_uring", "disk.backup": "true", "disk.cache": "none", "disk.datastore_id": "local-lvm",
		"disk.discard": "ignore", "disk.replicate": "true", "disk.size": "8",
		"efi_disk.datastore_id": "local-lvm", "efi_disk.type": "2m", "initialization.datastore_id": "local-lvm",
		"network_device.bridge": "vmbr0", "network_device.enabled": "true", "network_device.model": "virtio",
		"numa.policy": "preferred", "operating_system.type": "other", "serial_device.device": "socket",
		"startup.order": "-1", "startup.up_delay": "-1", "startup.down_delay": "-1",
		"tpm_state.datastore_id": "local-lvm", "tpm_state.version": "v2.0", "vga.memory": "16", "vga.type": "std",
		"virtiofs.cache": "auto", "watchdog.action": "none", "watchdog.model": "i6300esb",
	},
	computed: strings.Fields(`vm_id boot_order hotplug pool_id cpu.units disk.file_format disk.path_in_datastore
		efi_disk.file_format network_device.mac_address rng.max_bytes rng.period smbios.uuid
		initialization.file_format initialization.interface initialization.type initialization.upgrade
		initialization.user_data_file_id initialization.vendor_data_file_id
		initialization.network_data_file_id initialization.meta_data_file_id`),
	readings:  strings.Fields(`id ipv4_addresses ipv6_addresses mac_addresses network_interface_names`),
	firstBoot: strings.Fields(`initialization.user_account initialization.upgrade`),
	labels: withGuestLabels(map[string]string{
		"cpu.sockets": "sockets", "cpu.type": "CPU type", "memory.floating": "balloon minimum",
		"agent.enabled": "agent", "initialization": "cloud-init", "clone.vm_id": "template",
		"initialization.user_account.username": "user", "initialization.datastore_id": "cloud-init datastore",
		"initialization.user_data_file_id": "user data", "initialization.vendor_data_file_id": "vendor data",
		"initialization.network_data_file_id": "network data", "initialization.meta_data_file_id": "meta data",
		"network_device.vlan_id": "VLAN", "network_device.mac_address": "MAC", "disk.import_from": "image",
	}),
	units: map[string]model.Size{
		"memory.dedicated": model.MiB, "memory.floating": model.MiB, "memory.shared": model.MiB,
		"vga.memory": model.MiB, "numa.memory": model.MiB, "disk.size": model.GiB,
	},
	equivalents: map[string]func(before, after string) bool{
		"tags":                       sameMembers(listSeparator),
		"hotplug":                    sameMembers(","),
		"description":                sameTrimmed,
		"network_device.mac_address": strings.EqualFold,
		passwordPattern:              maskedByProxmox,
	},
	blocks: map[string]block{
		"disk":           {added: Live, removed: Live, slotField: "interface"},
		"network_device": {added: Live, removed: Live, slotPrefix: "net"},
		"hostpci":        {added: NeedsRestart, removed: NeedsRestart, slotField: "device"},
		"numa":           {added: NeedsRestart, removed: NeedsRestart, slotField: "device"},
		"usb":            {added: NeedsRestart, removed: NeedsRestart, slotPrefix: "usb"},
		"serial_device":  {added: NeedsRestart, removed: NeedsRestart, slotPrefix: "serial"},
		"virtiofs":       {added: NeedsRestart, removed: NeedsRestart, slotPrefix: "virtiofs"},
		"efi_disk":       {added: NeedsRestart, removed: NeedsRestart},
		"tpm_state":      {added: NeedsPowerOff, removed: NeedsPowerOff},
		"initialization": {added: NeedsPowerOff, removed: NeedsRestart},
		"clone":          {added: Replaces, removed: Replaces},
		"amd_sev":        {added: Replaces, removed: Replaces},
	},
}

const (
	defaultHotplug  = "network,disk,usb"
	keysPattern     = "initialization.user_account.keys"
	passwordPattern = "initialization.user_account.password"
)

// computedBlocks are read from the cluster when the files have none of them.
var computedBlocks = []string{"vga", "network_device"}

// nodeBound devices are taken off a VM, powered down, before it migrates.
var nodeBound = []string{"hostpci", "usb", "numa"}

// withGuestLabels adds the names that VMs and containers share.
func withGuestLabels(labels map[string]string) map[string]string {
	for pattern, label := range map[string]string{
		"vm_id": "VMID", "node_name": "node", "pool_id": "pool", "cpu.cores": "cores", "memory.dedicated": "memory",
		"disk.size": "disk size", "disk.datastore_id": "disk datastore",
		"initialization.ip_config.ipv4.address": "address", "initialization.ip_config.ipv4.gateway": "gateway",
		"initialization.ip_config.ipv6.address": "IPv6 address", "initialization.ip_config.ipv6.gateway": "IPv6 gateway",
		"initialization.dns.servers": "DNS servers", "initialization.dns.domain": "DNS domain",
		keysPattern: "SSH keys", passwordPattern: "password",
	} {
		labels[pattern] = label
	}
	return labels
}
