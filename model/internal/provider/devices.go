package provider

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/lists"
)

// DiskList describes where a resource type declares disks.
type DiskList struct {
	// At is the path of one disk, with * for an index or key. Without a *, every guest has this disk.
	At string
	// The slot name is SlotPrefix plus the value of SlotField. Without SlotField, the step that matches the last * is used.
	SlotPrefix, SlotField string
	// These are field names relative to At. The Datastore field contains a datastore name or a volume ID.
	Datastore, Size, MountPath, Volume string
	// ImportFrom and UploadFrom are the fields for a new disk's source image. The provider imports UploadFrom over SSH.
	ImportFrom, UploadFrom string
	// Positional is set when a disk can be appended at the next free index. SizeUnit is the suffix for its size in GiB.
	Positional bool
	SizeUnit   string
	// SlotOf returns the slot for lists that mix disks with other drives, such as CD-ROMs.
	SlotOf func(values Values, path string) (slot string, isDisk bool)
}

// Disk is one disk of a resource.
type Disk struct {
	*DiskList
	Path, Slot string
}

// Field returns the path of one of the disk's fields, or "" if the list has no such field.
func (d Disk) Field(name string) string {
	if name == "" {
		return ""
	}
	return d.Path + "." + name
}

// Text returns the value of one of the disk's fields.
func (d Disk) Text(values Values, name string) string { return values.Text(d.Field(name)) }

// DisksIn returns the disks of a resource, the system disk first.
func (t *Type) DisksIn(values Values) (disks []Disk) {
	for i := range t.Disks {
		disks = append(disks, t.Disks[i].disksIn(values)...)
	}
	return disks
}

// NamesDiskSlot reports whether the resource specifies the slot of its system disk.
func (t *Type) NamesDiskSlot(values Values) bool {
	disks := t.DisksIn(values)
	return len(disks) > 0 && (disks[0].SlotField == "" || values.Has(disks[0].Field(disks[0].SlotField)))
}

func (l *DiskList) disksIn(values Values) (disks []Disk) {
	prefix, _, varies := strings.Cut(l.At, "*")
	if !varies {
		return []Disk{{DiskList: l, Path: l.At, Slot: l.SlotPrefix}}
	}
	for path := range values.Paths() {
		if !strings.HasPrefix(path, prefix) {
			continue
		}
		own, step, matches := matchSteps(path, l.At)
		if matches && !slices.ContainsFunc(disks, func(d Disk) bool { return d.Path == own }) && l.holdsDisk(values, own) {
			disks = append(disks, Disk{DiskList: l, Path: own, Slot: step})
		}
	}
	slices.SortFunc(disks, func(a, b Disk) int { return lists.CompareNumbered(a.Slot, b.Slot) })
	for i, disk := range disks {
		if l.SlotField != "" {
			disk.Slot = disk.Text(values, l.SlotField)
		} else if l.SlotOf != nil {
			disk.Slot, _ = l.SlotOf(values, disk.Path)
		}
		disks[i].Slot = l.SlotPrefix + disk.Slot
	}
	return disks
}

func (l *DiskList) holdsDisk(values Values, path string) bool {
	if l.SlotOf == nil {
		return true
	}
	_, isDisk := l.SlotOf(values, path)
	return isDisk
}

// matchSteps returns the prefix of path that matches a pattern with * wildcards, and the step that matched the last *.
func matchSteps(path, pattern string) (start, starred string, matches bool) {
	rest, length := path, -1
	for pattern != "" {
		var step, wanted string
		step, rest, _ = strings.Cut(rest, ".")
		wanted, pattern, _ = strings.Cut(pattern, ".")
		if step == "" || wanted != "*" && wanted != step {
			return "", "", false
		}
		if length += len(step) + 1; wanted == "*" {
			starred = step
		}
	}
	return path[:length], starred, true
}

// NICPath is the path of a setting of each network device, with # for the device's number.
// If the attribute is a property string, the key follows a colon: "ipconfig#:ip".
type NICPath string

// At returns the attribute for one device, and the key in it.
func (p NICPath) At(device int) (path, key string) {
	path, key, _ = strings.Cut(strings.Replace(string(p), "#", strconv.Itoa(device), 1), ":")
	return path, key
}

// Attribute returns the attribute for one device.
func (p NICPath) Attribute(device int) string {
	path, _ := p.At(device)
	return path
}

// Text returns the setting of one device.
func (p NICPath) Text(values Values, device int) string {
	path, key := p.At(device)
	if key != "" {
		return Properties(values.Text(path))[key]
	}
	return values.Text(path)
}

// Device returns the number of the device that an attribute at or below this path belongs to.
func (p NICPath) Device(path string) (device int, found bool) {
	prefix, _, numbered := strings.Cut(string(p), "#")
	rest, below := strings.CutPrefix(path, prefix)
	if !numbered || !below {
		return 0, false
	}
	number, _, _ := strings.Cut(rest, ".")
	device, err := strconv.Atoi(number)
	return device, err == nil && device >= 0
}

// NICPaths lists the paths of a resource type's NIC settings. Some types keep the addresses in a separate list.
type NICPaths struct {
	Device, Bridge, VLAN, MAC, Model, Firewall NICPath
	Addresses, IPv4, Gateway, IPv6, Gateway6   NICPath
	// DHCP is the boolean for types that do not accept "dhcp" as an address.
	DHCP NICPath
}

// NICsIn returns the NIC paths for the syntax that the resource uses.
func (t *Type) NICsIn(values Values) *NICPaths {
	if t.OtherNICs != nil && t.OtherNICs.Count(values) > 0 {
		return t.OtherNICs
	}
	return &t.NICs
}

// IPv4Of returns one device's address, or "dhcp".
func (n *NICPaths) IPv4Of(values Values, device int) string {
	if values.Bool(n.DHCP.Attribute(device), false) {
		return "dhcp"
	}
	return n.IPv4.Text(values, device)
}

// maxNICs is Proxmox's limit.
const maxNICs = 32

// Count returns the number of network devices. A clone may have an address for a device that it inherits.
func (n *NICPaths) Count(values Values) (count int) {
	for path := range values.Paths() {
		device, found := n.Device.Device(path)
		if !found {
			device, found = n.Addresses.Device(path)
			found = found && (values.Text(path) != "" || values.Unknown(path))
		}
		if found && device < maxNICs {
			count = max(count, device+1)
		}
	}
	return count
}
