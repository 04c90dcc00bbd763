package provider

import "strings"

// FacilityFor returns the descriptor of a type that guests depend on, or nil.
func FacilityFor(resourceType string) *Facility {
	// bpg has a long and a short name for most types.
	if name, long := strings.CutPrefix(resourceType, "proxmox_virtual_environment_"); long {
		resourceType = "proxmox_" + name
	}
	return facilities[resourceType]
}

var (
	deletesData = []Hazard{{Does: Deletes, Deleted: true}}
	neededToRun = []Hazard{{Does: BlocksStart, Removed: true}}
)

// facilities covers bpg 0.111.1 and Telmate 3.0.2. Their other types cause neither data loss nor downtime:
// access, ACME, APT, certificates, DNS, hosts, time, metrics, options and pools. Firewall rules and SDN fabrics
// can cause an outage, but that depends on the traffic, so it cannot be predicted.
var facilities = map[string]*Facility{
	"proxmox_ceph_pool":     {Noun: "all data in Ceph pool", Name: "name", Reach: ByCephPool, Force: "force_destroy", Hazards: deletesData},
	"proxmox_node_disk_zfs": {Noun: "all data in ZFS pool", Name: "name", Node: "node_name", Reach: ByZFSPool, Hazards: deletesData},

	"proxmox_storage_cifs": datastore(nil), "proxmox_storage_lvm": datastore(nil), "proxmox_storage_lvmthin": datastore(nil),
	"proxmox_storage_nfs": datastore(nil), "proxmox_storage_pbs": datastore(nil), "proxmox_storage_directory": datastore(nil),
	"proxmox_storage_zfspool": datastore(map[Reach]string{ByZFSPool: "zfs_pool"}),

	"proxmox_file": {Noun: "the file", Name: "id", Reach: ByVolume, Hazards: []Hazard{
		// Older releases call a backup "dump".
		{Does: Deletes, Deleted: true, Only: "content_type=backup|dump"},
		// A disk image that is replaced is uploaded again.
		{Does: Deletes, Removed: true, Only: "content_type=import"},
		{Does: BlocksStart, Removed: true, Only: "content_type=iso"},
	}},
	"proxmox_download_file": {Name: "id", Reach: ByVolume, Hazards: []Hazard{{Does: BlocksStart, Removed: true, Only: "content_type=iso"}}},

	"proxmox_haresource": {Name: "resource_id", Reach: ByID, Tie: HA, On: map[Reach]string{ByGroup: "group"}, Hazards: []Hazard{
		{Does: Stops, Becomes: "state=stopped|disabled"}, {Does: RestartsGuests, Changed: "group", Unless: "state=ignored"},
	}},
	"proxmox_harule": {Name: "resources", Reach: ByID, Priorities: "nodes", Hazards: []Hazard{
		{Does: RestartsGuests, Created: true, Changed: "nodes resources affinity strict disable", Unless: "disable=true"},
	}},
	"proxmox_hagroup": {Name: "group", Reach: ByGroup, Priorities: "nodes", Hazards: []Hazard{
		{Does: RestartsGuests, Changed: "nodes restricted no_failback"},
	}},
	// Deleting the job deletes the copy on the target node.
	"proxmox_replication": {Noun: "the replica made by job", Name: "id", Reach: ByID, Tie: Replication, Hazards: deletesData},
	"proxmox_backup_job": {Name: "vmid", Reach: ByID, Hazards: []Hazard{
		{Does: EndsBackups, Removed: true, Unless: "enabled=false"}, {Does: EndsBackups, Changed: "enabled", Only: "enabled=false"},
		{Does: PrunesBackups, Lowered: "prune_backups maxfiles"},
	}},
	"proxmox_pool_membership": {Name: "vm_id", Reach: ByID, Tie: PoolMember, Pool: "pool_id"},

	"proxmox_network_linux_bridge": network("name", "node_name", ByBridge, "ports vlan_aware vids", ByPort, "ports"),
	"proxmox_network_linux_bond":   network("name", "node_name", ByPort, "slaves bond_mode", ByPort, "slaves"),
	"proxmox_network_linux_vlan":   network("name", "node_name", ByPort, "interface vlan", ByPort, "interface"),
	"proxmox_sdn_vnet":             network("id", "", ByBridge, "zone tag isolate_ports vlan_aware", ByZone, "zone"),
	"proxmox_sdn_subnet": {
		Name: "vnet", Reach: ByBridge, Hazards: []Hazard{{Does: CutsOff, Deleted: true, Changed: "gateway snat"}},
	},
	"proxmox_sdn_zone_simple": zone, "proxmox_sdn_zone_vlan": zone, "proxmox_sdn_zone_qinq": zone,
	"proxmox_sdn_zone_vxlan": zone, "proxmox_sdn_zone_evpn": zone,

	"proxmox_hardware_mapping_pci": mapping, "proxmox_hardware_mapping_usb": mapping, "proxmox_hardware_mapping_dir": mapping,

	// Telmate types.
	"proxmox_lxc_disk": {
		Name: "container", Reach: ByID, Slot: "slot", Datastore: "storage", Size: "size", MountPath: "mp",
		Hazards: []Hazard{{Does: Deletes, Deleted: true, Changed: "slot volume"}},
	},
	"proxmox_storage_iso":     {Name: "id", Reach: ByVolume, Hazards: neededToRun},
	"proxmox_cloud_init_disk": {Name: "id", Reach: ByVolume, Hazards: neededToRun},
}

var (
	mapping = &Facility{Name: "name", Reach: ByMapping, Hazards: neededToRun}
	zone    = &Facility{Name: "id", Reach: ByZone, Hazards: []Hazard{
		{Does: CutsOff, Deleted: true, Changed: "nodes bridge peers service_vlan service_vlan_protocol controller vrf_vxlan exit_nodes"},
	}}
)

// datastore describes a storage entry. Deleting one keeps its data, but Proxmox can no longer reach it.
func datastore(on map[Reach]string) *Facility {
	return &Facility{Name: "id", Reach: ByDatastore, Nodes: "nodes", Content: "content", On: on, Hazards: []Hazard{
		{Does: CutsOff, Deleted: true}, {Does: CutsOff, Changed: "disable", Only: "disable=true"},
		{Does: CutsOff, Narrowed: true}, {Does: PrunesBackups, Lowered: "backups"},
	}}
}

func network(name, node string, reach Reach, disrupting string, base Reach, builtOn string) *Facility {
	return &Facility{
		Name: name, Node: node, Reach: reach, On: map[Reach]string{base: builtOn},
		Hazards: []Hazard{{Does: CutsOff, Deleted: true, Changed: disrupting}},
	}
}
