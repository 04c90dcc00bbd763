package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

var telmateVM = dialect{
	kind:    KindVM,
	devices: "network", vlan: "tag",
	paths: map[Fact][]string{
		FactName:    {"name"},
		FactVMID:    {"vmid"},
		FactNode:    {"target_node", "target_nodes.0"},
		FactCores:   {"cpu.0.cores", "cores"},
		FactMemory:  {"memory"},
		FactIP:      {"ipconfig0"},
		FactGateway: {"ipconfig0"},
		FactTags:    {"tags"},
	},
	disks: telmateDisks,
	fill: func(a Attributes, spec *Spec) {
		spec.Sockets = cmp.Or(a.Int("cpu.0.sockets"), a.Int("sockets"))
		spec.BalloonMB = a.Int("balloon")
		spec.Agent = a.Bool("agent", false)
		spec.Started = a.Text("vm_state") != "stopped"
		spec.CloudInit = a.Has("ipconfig0") || a.Has("ciuser")
		spec.User = a.Text("ciuser")
		spec.CloneOf = a.Int("clone_id")
		for i := 0; ; i++ {
			device, settings := "network."+strconv.Itoa(i), "ipconfig"+strconv.Itoa(i)
			if !a.Has(device) && a.Text(settings) == "" {
				return
			}
			addresses := Properties(a.Text(settings))
			spec.NICs = append(spec.NICs, NIC{
				Bridge: a.Text(device + ".bridge"), VLAN: max(a.Int(device+".tag"), 0), MAC: a.Text(device + ".macaddr"),
				IPv4: addresses["ip"], Gateway: addresses["gw"], IPv6: addresses["ip6"], Gateway6: addresses["gw6"],
			})
		}
	},
}

var telmateDiskSize = regexp.MustCompile(`^(disks\.0\.\w+\.0\.(\w+)\.0\.disk\.0)\.size$`)

// telmateDisks reads both spellings: repeated disk blocks, and the disks tree.
func telmateDisks(a Attributes) (disks []diskPaths) {
	for path := range a {
		if match := telmateDiskSize.FindStringSubmatch(path); match != nil {
			disks = append(disks, diskPaths{slot: match[2], datastore: match[1] + ".storage", size: path})
		}
	}
	slices.SortFunc(disks, func(a, b diskPaths) int { return cmp.Compare(a.slot, b.slot) })
	for _, disk := range a.Elements("disk") {
		if a.Has(disk + ".size") {
			disks = append(disks, diskPaths{slot: a.Text(disk + ".slot"), datastore: disk + ".storage", size: disk + ".size"})
		}
	}
	return disks
}

var telmateContainer = dialect{
	kind:    KindLXC,
	devices: "network", vlan: "tag",
	paths: map[Fact][]string{
		FactName:    {"hostname"},
		FactVMID:    {"vmid"},
		FactNode:    {"target_node"},
		FactCores:   {"cores"},
		FactMemory:  {"memory"},
		FactIP:      {"network.0.ip"},
		FactGateway: {"network.0.gw"},
		FactTags:    {"tags"},
	},
	disks: func(a Attributes) []diskPaths {
		disks := []diskPaths{{slot: "rootfs", datastore: "rootfs.0.storage", size: "rootfs.0.size"}}
		for _, mount := range a.Elements("mountpoint") {
			disks = append(disks, diskPaths{slot: "mp" + a.Text(mount+".slot"), datastore: mount + ".storage", size: mount + ".size", mountPath: mount + ".mp"})
		}
		return disks
	},
	fill: func(a Attributes, spec *Spec) {
		spec.Started = a.Bool("start", false)
		for _, device := range a.Elements("network") {
			spec.NICs = append(spec.NICs, NIC{
				Bridge: a.Text(device + ".bridge"), VLAN: a.Int(device + ".tag"), MAC: a.Text(device + ".hwaddr"),
				IPv4: a.Text(device + ".ip"), Gateway: a.Text(device + ".gw"),
				IPv6: a.Text(device + ".ip6"), Gateway6: a.Text(device + ".gw6"),
			})
		}
	},
}
