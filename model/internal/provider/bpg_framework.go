package provider

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

// The provider's newer VM resources use objects and maps instead of blocks, and never restart a guest.

var bpgBareVM = &Type{
	Names: []string{"proxmox_vm", "proxmox_virtual_environment_vm2"}, Provider: bpg, Kind: VM, Import: bpgNewerImport,
	Paths: Paths{
		Name: "name", VMID: "id", Node: "node_name", Tags: "tags", Cores: "cpu.cores", Sockets: "cpu.sockets", Template: "template",
		Clone: "clone", CloneOf: "clone.id", StopOnDestroy: "stop_on_destroy",
	},
	OffByDefault: true, ImportID: "{node}/{vmid}", FailuresKnown: true, Refresh: bpgBareVMRefresh,
	Rules: Rules{
		NoBlocks: true,
		Effects:  byEffect(map[Effect]string{Replaces: `id template clone`, Live: bpgNewerSettings + ` node_name`}),
		Defaults: map[string]string{
			"purge_on_destroy": "true", "delete_unreferenced_disks_on_destroy": "true", "cpu.cores": "1", "cpu.sockets": "1",
		},
		Computed:    strings.Fields(`id cdrom tags`),
		Labels:      bpgNewerLabels,
		Equivalents: map[string]func(before, after string) bool{"tags": sameMembers(ListSeparator), "description": sameTrimmed},
		Power:       Power{StopsProtected: true},
		Checks: []Rule{
			{On: "node_name", Each: func(u *Update, d *Difference) {
				u.Refuse(d, "cannot-migrate", "this resource neither migrates nor replaces the VM, so the apply fails",
					"Keep the node. To move the VM, migrate it in Proxmox and import it again.")
			}},
			{On: "cdrom", Each: mountOverDisk},
			{Once: warnOfPendingHardware},
		},
	},
	Earlier: []Revision{{Span: Span{Before: "0.104.0"}, Computed: strings.Fields(`cpu vga rng`)}},
}

var bpgClonedVM = &Type{
	Names: []string{"proxmox_cloned_vm", "proxmox_virtual_environment_cloned_vm"}, Provider: bpg, Kind: VM, Import: bpgNewerImport,
	Paths: Paths{
		Name: "name", VMID: "id", Node: "node_name", Pool: "clone.pool_id", Tags: "tags", Started: "started",
		Cores: "cpu.cores", Sockets: "cpu.sockets", Memory: "memory.size", Balloon: "memory.balloon",
		Datastores: "clone.target_datastore", StopOnDestroy: "stop_on_destroy",
		Clone: "clone", CloneOf: "clone.source_vm_id", CloneNode: "clone.source_node_name", CloneFull: "clone.full",
	},
	Disks: []DiskList{{At: "disk.*", Datastore: "datastore_id", Size: "size_gb", Volume: "file", ImportFrom: "import_from"}},
	NICs: NICPaths{
		Device: "network.net#", Bridge: "network.net#.bridge", VLAN: "network.net#.tag", MAC: "network.net#.mac_address",
		Model: "network.net#.model", Firewall: "network.net#.firewall",
	},
	ImportID: "{node}/{vmid}", FailuresKnown: true, Refresh: bpgClonedVMRefresh,
	Rules: Rules{
		NoBlocks: true,
		Effects:  byEffect(map[Effect]string{Replaces: `id node_name clone`, Live: bpgNewerSettings + ` started memory network disk delete`}),
		Defaults: map[string]string{
			"started": "true", "purge_on_destroy": "true", "clone.full": "true", "clone.retries": "3",
		},
		// Settings that are removed from the files stay as they are.
		Computed: strings.Fields(`id name description tags cpu memory vga rng cdrom network disk`),
		Labels: merged(bpgNewerLabels, bySlot("disk.%s.size_gb", func(slot string) string { return slot + " size" }), map[string]string{
			"memory.size": "memory", "memory.balloon": "balloon minimum", "clone.source_vm_id": "template", "delete.disk": "disks to delete",
		}),
		Units: merged(bySlot("disk.%s.size_gb", func(string) Unit { return GiB }),
			map[string]Unit{"memory.size": MiB, "memory.balloon": MiB}),
		Equivalents: map[string]func(before, after string) bool{"tags": sameMembers(ListSeparator), "description": sameTrimmed},
		Power: Power{
			Cuts: func(u *Update) bool { return u.After.Bool("stop_on_destroy", false) }, StopsProtected: true,
		},
		Checks: []Rule{
			{Once: deleteListedDisks},
			{On: "disk", Each: changeClonedDisk},
			{On: "cdrom", Each: mountOverDisk},
			{Once: doubtRepeatedImport},
			{Once: warnOfPendingHardware},
		},
	},
}

const bpgNewerSettings = `name description tags cpu vga rng cdrom timeouts
	stop_on_destroy purge_on_destroy delete_unreferenced_disks_on_destroy`

var bpgNewerLabels = map[string]string{
	"id": "VMID", "node_name": "node", "cpu.cores": "cores", "cpu.sockets": "sockets", "cpu.type": "CPU type",
}

// bySlot returns an entry for each slot that a VM's disk can have.
func bySlot[V any](pattern string, value func(slot string) V) map[string]V {
	entries := map[string]V{}
	for bus, count := range map[string]int{"ide": 4, "sata": 6, "scsi": 31, "virtio": 16} {
		for i := range count {
			slot := fmt.Sprint(bus, i)
			entries[fmt.Sprintf(pattern, slot)] = value(slot)
		}
	}
	return entries
}

// keyIn returns the map key in a path: "scsi0" for "disk.scsi0.size_gb".
func keyIn(path string) string {
	_, rest, _ := strings.Cut(path, ".")
	key, _, _ := strings.Cut(rest, ".")
	return key
}

func warnOfPendingHardware(u *Update) {
	if u.Running && !u.Stops && u.Changed("cpu.cores cpu.sockets cpu.type cpu.flags cpu.numa cpu.architecture memory.size vga rng") {
		u.Report(Warning, "reboot-pending", "", "the change is written, but may wait for a restart, which this resource never does",
			"Restart the VM when convenient.")
	}
}

// deleteListedDisks records the disks in delete.disk as lost. The provider sends that list with every update, not only when it changes.
func deleteListedDisks(u *Update) {
	if u.After.Unknown("delete.disk") {
		u.Doubt()
	}
	for _, slot := range u.After.Texts("delete.disk") {
		config := u.Config()
		if holdsData(config, slot) || config == nil && !slices.Contains(u.Before.Texts("delete.disk"), slot) {
			u.Lose(slot, "")
			refuseProtectedDrive(u, "delete.disk", slot)
		}
	}
}

func changeClonedDisk(u *Update, d *Difference) {
	slot := keyIn(d.Path)
	switch field := attrpath.Last(d.Path); {
	case u.After.Unknown("disk." + slot):
		d.Effect = NotKnown
	case field == "size_gb":
		refuseShrinking(u, d)
	case field == "file":
		config := u.Config()
		if config == nil && u.Before.Has("disk."+slot) || holdsData(config, slot) && Properties(config[slot])[""] != u.After.Text(d.Path) {
			u.Lose(slot, "")
		}
	case field == "datastore_id" && !d.WasUnset:
		u.Report(Warning, "disk-not-moved", d.Path, slot+" stays where it is, since this resource does not move a disk",
			"Move it in Proxmox, then write the same datastore in the files.")
	}
}

func mountOverDisk(u *Update, d *Difference) {
	if slot := keyIn(d.Path); d.WasUnset && !u.After.Has("disk."+slot) && holdsData(u.Config(), slot) {
		takeSlot(u, d.Path, "the CD-ROM", slot)
	}
}

// doubtRepeatedImport marks the update as unknown if an existing disk has import_from, because the provider
// resends it with every update.
func doubtRepeatedImport(u *Update) {
	for path := range u.After.Paths() {
		if attrpath.Last(path) == "import_from" && u.Before.Has(attrpath.Parent(path)) {
			u.Doubt()
			u.Report(Warning, "image-imported-again", "", "each update sends import_from again, which may replace the disk with the image",
				"Remove import_from once the disk exists.")
			return
		}
	}
}
