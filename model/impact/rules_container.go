package impact

import (
	"strings"

	"pvefleet/model"
)

// containerTable describes proxmox_virtual_environment_container in bpg/proxmox 0.111.
var containerTable = &table{
	effects: byEffect(map[Effect]string{
		Replaces: `vm_id node_name clone disk.datastore_id initialization.user_account unprivileged template pool_id
			operating_system.template_file_id mount_point.size mount_point.volume`,
		NeedsRestart: `memory network_interface console environment_variables device_passthrough idmap mount_point
			initialization.ip_config initialization.hostname initialization.dns initialization.entrypoint
			disk.mount_options operating_system.type`,
		Live: `cpu features startup tags description protection start_on_boot hook_script_file_id started wait_for_ip
			disk.size disk.acl disk.quota disk.replicate
			timeout_clone timeout_create timeout_delete timeout_start timeout_update`,
	}),
	defaults: map[string]string{
		"started": "true", "start_on_boot": "true", "clone.full": "true", "timeout_clone": "1800",
		"timeout_create": "1800", "timeout_update": "1800", "timeout_delete": "60", "timeout_start": "300",
		"console.enabled": "true", "console.type": "tty", "console.tty_count": "2",
		"cpu.architecture": "amd64", "cpu.cores": "1", "memory.dedicated": "512",
		"disk.datastore_id": "local", "disk.size": "4", "mount_point.replicate": "true", "device_passthrough.mode": "0660",
		"network_interface.bridge": "vmbr0", "network_interface.enabled": "true", "operating_system.type": "unmanaged",
		"startup.order": "-1", "startup.up_delay": "-1", "startup.down_delay": "-1",
	},
	computed: strings.Fields(`vm_id cpu.units network_interface.mac_address`),
	readings: strings.Fields(`id ipv4 ipv6 disk.path_in_datastore mount_point.path_in_datastore`),
	freeText: []string{"environment_variables"},
	labels: withGuestLabels(map[string]string{
		"memory.swap": "swap", "initialization.hostname": "hostname", "clone.vm_id": "template",
		"operating_system.template_file_id": "OS template", "initialization.user_account": "root account",
		"network_interface.vlan_id": "VLAN", "network_interface.mac_address": "MAC",
	}),
	units: map[string]model.Size{"memory.dedicated": model.MiB, "memory.swap": model.MiB, "disk.size": model.GiB},
	equivalents: map[string]func(before, after string) bool{
		"tags":                          sameMembers(listSeparator),
		"disk.mount_options":            sameMembers(listSeparator),
		"description":                   sameTrimmed,
		"network_interface.mac_address": strings.EqualFold,
		passwordPattern:                 maskedByProxmox,
		"mount_point.path":              func(before, after string) bool { return "/"+before == after },
		// The files name a datastore, and the state the volume that was made there.
		"mount_point.volume": func(before, after string) bool {
			datastore, _, _ := strings.Cut(after, ":")
			return strings.HasPrefix(before, datastore+":")
		},
	},
	blocks: map[string]block{
		"mount_point":        {added: Replaces, removed: Replaces, slotPrefix: "mp"},
		"network_interface":  {added: NeedsRestart, removed: NeedsRestart, slotPrefix: "net"},
		"device_passthrough": {added: NeedsRestart, removed: NeedsRestart, slotPrefix: "dev"},
		"console":            {added: NeedsRestart, removed: NeedsRestart},
		"clone":              {added: Replaces, removed: Replaces},
		"operating_system":   {added: Replaces, removed: Replaces},
	},
}
