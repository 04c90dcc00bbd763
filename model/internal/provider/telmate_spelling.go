package provider

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
)

// telmateNames maps an attribute's older and newer names to the one that the rules use.
var (
	telmateNames    = map[string]string{"desc": "description", "onboot": "start_at_node_boot", "power_state": "vm_state"}
	telmateCPUNames = map[string]string{
		"cores": "cpu.0.cores", "sockets": "cpu.0.sockets", "numa": "cpu.0.numa", "vcpus": "cpu.0.vcores",
		"cpu_type": "cpu.0.type", "cpu": "cpu.0.type",
	}
)

// telmateTree is the nested syntax for a device list, with one block per slot: disks.0.scsi.0.scsi1.0.disk.0.size.
type telmateTree struct {
	// root is the tree's attribute, and list the equivalent flat list. depth is the number of path steps through the slot's index.
	root, list string
	depth      int
	// slotField is the list's field for the slot name, or for the slot number if numbered is set.
	slotField string
	numbered  bool
	// kinds maps each block type that a slot can contain to the equivalent fields in the flat list.
	kinds map[string]map[string]string
}

var telmateTrees = []telmateTree{
	{root: "disks", list: "disk", depth: 6, slotField: "slot", kinds: map[string]map[string]string{
		"disk": {}, "cdrom": {"type": "cdrom"}, "cloudinit": {"type": "cloudinit"}, "passthrough": {"passthrough": "true"},
	}},
	{root: "pcis", list: "pci", depth: 4, slotField: "id", numbered: true, kinds: map[string]map[string]string{"mapping": {}, "raw": {}}},
	{root: "usbs", list: "usb", depth: 4, slotField: "id", numbered: true, kinds: map[string]map[string]string{
		"device": {}, "mapping": {}, "port": {}, "spice": {},
	}},
	{root: "mounts", list: "mount", depth: 4, slotField: "slot", kinds: map[string]map[string]string{"data": {}, "bind": {"type": "bind"}}},
	{root: "networks", list: "network", depth: 4, slotField: "id", numbered: true},
}

var driveBuses = []string{"ide", "sata", "scsi", "virtio"}

func busOf(slot string) string { return strings.TrimRight(slot, "0123456789") }

func (t telmateTree) respell(values Values, path string) Spelling {
	steps := strings.Split(path, ".")
	if len(steps) <= t.depth {
		if values.Unknown(path) {
			return Spelling{From: path, To: t.list}
		}
		return Spelling{From: path}
	}
	slot, field := steps[t.depth-2], steps[t.depth]
	number, _ := strconv.Atoi(slot[len(busOf(slot)):])
	// Give each slot a unique index, high enough not to collide with the flat list.
	element := t.list + "." + strconv.Itoa(1000*(2+slices.Index(driveBuses, busOf(slot)))+number)
	spelling := Spelling{From: strings.Join(steps[:t.depth], "."), To: element, Implies: map[string]string{t.slotField: slot}}
	if t.numbered {
		spelling.Implies[t.slotField] = strconv.Itoa(number)
	}
	implied, isKind := t.kinds[field]
	switch {
	case field == "ignore" && values.Bool(path, false):
		spelling.Implies["type"], spelling.Drop = "ignore", true
	case field == "ignore" && !values.Unknown(path):
		return Spelling{From: path}
	case field == "ignore", isKind && len(steps) <= t.depth+2 && values.Unknown(path):
		return Spelling{From: path, To: t.list}
	case isKind:
		spelling.From, spelling.Implies = spelling.From+"."+field+".0", merged(spelling.Implies, implied)
		// The size of a passed-through device is read-only.
		spelling.Drop = len(steps) <= t.depth+2 || field == "passthrough" && attrpath.Last(path) == "size"
	}
	return spelling
}

func respellTrees(values Values, path string) Spelling {
	for _, tree := range telmateTrees {
		if attrpath.Within(path, tree.root) {
			return tree.respell(values, path)
		}
	}
	return Spelling{}
}

func respellTelmateNames(values Values, path string) Spelling {
	// A plan has 0 for an older CPU setting that the files omit, and the provider then uses the default.
	if telmateCPUNames[path] != "" && values.Text(path) == "0" {
		return Spelling{From: path}
	}
	// Since 3.0.1-rc9, cpu is a block. If the whole block is unknown, do not mistake it for the old cpu attribute.
	if usual := cmp.Or(telmateNames[path], telmateCPUNames[path]); usual != "" && (path != "cpu" || !values.Unknown(path)) {
		return Spelling{From: path, To: usual}
	}
	return Spelling{}
}

func respellTelmateVM(values Values, path string) Spelling {
	if renamed := respellTelmateNames(values, path); renamed.From != "" {
		return renamed
	}
	return respellTelmateDevices(values, path)
}

func respellTelmateDevices(values Values, path string) Spelling {
	if usual := telmateNames[path]; usual != "" {
		return Spelling{From: path, To: usual}
	}
	if CountsWhenEmpty(path) && !values.Unknown(path) {
		return Spelling{From: path}
	}
	// Terraform keeps values by index, so a CD-ROM or cloud-init drive may have leftover fields from the disk that had its index.
	if disk := attrpath.Parent(path); attrpath.Parent(disk) == "disk" && !values.Unknown(disk+".type") {
		used, limited := telmateDriveFields[values.Text(disk+".type")]
		field := attrpath.Last(path)
		if limited && !slices.Contains(used, field) || field == "size" && values.Bool(disk+".passthrough", false) {
			return Spelling{From: path}
		}
	}
	return respellTrees(values, path)
}

var telmateDriveFields = map[string][]string{
	"cdrom": {"slot", "type", "iso", "passthrough"}, "cloudinit": {"slot", "type", "storage"}, "ignore": {"slot", "type"},
}

// CountsWhenEmpty reports whether an empty block at path still declares a device. Flattening keeps such a block as an empty value.
func CountsWhenEmpty(path string) bool {
	return strings.HasSuffix(path, ".cdrom.0") && strings.HasPrefix(path, "disks.")
}

// respellWithEmptyDrives is for the releases that create a drive for an empty cdrom block. Later ones ignore the block.
func respellWithEmptyDrives(values Values, path string) Spelling {
	if CountsWhenEmpty(path) {
		return respellTrees(values, path)
	}
	return respellTelmateVM(values, path)
}

func respellWithoutDiskBlocks(values Values, path string) Spelling {
	if attrpath.Within(path, "disk") {
		return Spelling{From: path}
	}
	return respellWithEmptyDrives(values, path)
}

// DriveSlot matches the slot of a VM's drive, such as scsi0.
var DriveSlot = regexp.MustCompile(`^(ide|sata|scsi|virtio)\d+$`)

// telmateDiskSlot returns the slot of a disk block. Before 3.0, type is the bus and the block's index is the slot number.
func telmateDiskSlot(values Values, disk string) (slot string, isDisk bool) {
	kind := values.Text(disk + ".type")
	if slices.Contains(driveBuses, kind) {
		return kind + attrpath.Last(disk), values.Text(disk+".media") != "cdrom"
	}
	return values.Text(disk + ".slot"), telmateDriveFields[kind] == nil && !values.Bool(disk+".passthrough", false)
}
