package model

import (
	"strconv"
	"strings"
)

var bpgVM = dialect{
	kind:    KindVM,
	devices: "network_device", vlan: "vlan_id",
	paths: map[Fact][]string{
		FactName:    {"name"},
		FactVMID:    {"vm_id"},
		FactNode:    {"node_name"},
		FactCores:   {"cpu.0.cores"},
		FactMemory:  {"memory.0.dedicated"},
		FactDisk:    {"disk.0.size"},
		FactIP:      {"initialization.0.ip_config.0.ipv4.0.address"},
		FactGateway: {"initialization.0.ip_config.0.ipv4.0.gateway"},
		FactTags:    {"tags"},
	},
	disks: func(a Attributes) (disks []diskPaths) {
		for _, disk := range a.Elements("disk") {
			disks = append(disks, diskPaths{slot: a.Text(disk + ".interface"), datastore: disk + ".datastore_id", size: disk + ".size"})
		}
		return disks
	},
	fill: func(a Attributes, spec *Spec) {
		spec.Sockets = a.Int("cpu.0.sockets")
		spec.BalloonMB = a.Int("memory.0.floating")
		spec.Agent = a.Bool("agent.0.enabled", false)
		spec.CloudInit = a.Has("initialization")
		spec.User = a.Text("initialization.0.user_account.0.username")
		for _, kind := range []string{"user", "vendor", "network", "meta"} {
			if id := a.Text("initialization.0." + kind + "_data_file_id"); id != "" {
				spec.Snippets = append(spec.Snippets, id)
			}
		}
		fillBPG(a, spec, "network_device")
	},
}

var bpgContainer = dialect{
	kind:    KindLXC,
	devices: "network_interface", vlan: "vlan_id",
	paths: map[Fact][]string{
		FactName:    {"initialization.0.hostname"},
		FactVMID:    {"vm_id"},
		FactNode:    {"node_name"},
		FactCores:   {"cpu.0.cores"},
		FactMemory:  {"memory.0.dedicated"},
		FactDisk:    {"disk.0.size"},
		FactIP:      {"initialization.0.ip_config.0.ipv4.0.address"},
		FactGateway: {"initialization.0.ip_config.0.ipv4.0.gateway"},
		FactTags:    {"tags"},
	},
	disks: func(a Attributes) []diskPaths {
		disks := []diskPaths{{slot: "rootfs", datastore: "disk.0.datastore_id", size: "disk.0.size"}}
		for i, mount := range a.Elements("mount_point") {
			disks = append(disks, diskPaths{slot: "mp" + strconv.Itoa(i), datastore: mount + ".volume", size: mount + ".size", mountPath: mount + ".path"})
		}
		return disks
	},
	fill: func(a Attributes, spec *Spec) { fillBPG(a, spec, "network_interface") },
}

// fillBPG reads what VMs and containers spell alike. Devices and their address
// settings are separate lists, paired by position, and a clone may inherit a device.
func fillBPG(a Attributes, spec *Spec, deviceList string) {
	spec.Started = a.Bool("started", true) && !spec.Template
	spec.CloneOf = a.Int("clone.0.vm_id")
	const settingsList = "initialization.0.ip_config"
	for i := range max(len(a.Elements(deviceList)), len(a.Elements(settingsList))) {
		device := deviceList + "." + strconv.Itoa(i)
		settings := settingsList + "." + strconv.Itoa(i)
		spec.NICs = append(spec.NICs, NIC{
			Bridge:   a.Text(device + ".bridge"),
			VLAN:     a.Int(device + ".vlan_id"),
			MAC:      a.Text(device + ".mac_address"),
			IPv4:     a.Text(settings + ".ipv4.0.address"),
			Gateway:  a.Text(settings + ".ipv4.0.gateway"),
			IPv6:     a.Text(settings + ".ipv6.0.address"),
			Gateway6: a.Text(settings + ".ipv6.0.gateway"),
		})
	}
}

// datastoreOf takes a datastore's name or a volume id. A bind mount has no datastore.
func datastoreOf(volume string) string {
	if strings.HasPrefix(volume, "/") {
		return ""
	}
	datastore, _, _ := strings.Cut(volume, ":")
	return datastore
}
