package provider

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

// ClaimKind is a kind of value that only one guest should use, such as a MAC address. The string appears in messages.
type ClaimKind string

// The kinds of claim. Addresses are found through a type's NICs.
const (
	OwnVolume ClaimKind = "volume"
	OwnMount  ClaimKind = "mount point"
	OwnDevice ClaimKind = "device"
	OwnMAC    ClaimKind = "MAC address"
	OwnUUID   ClaimKind = "UUID"
	OwnSerial ClaimKind = "serial number"
)

// unique is an attribute whose value two guests must not share.
type unique struct {
	what ClaimKind
	// at is the attribute's path, with * for an index or key.
	// device is the path of the whole disk or device, if that is not the attribute's parent block.
	at, device string
	// only and except limit the rule to values that refer to an existing volume or device.
	only, except *regexp.Regexp
	// unless is a sibling attribute that makes sharing safe, such as read_only.
	unless string
	// datastore is the sibling attribute with the volume's datastore, and usualDatastore is its default.
	datastore, usualDatastore string
	// allocates is set when the attribute also accepts a datastore name, which creates a new volume there.
	allocates bool
	// shareable is set when guests may share the value on purpose.
	shareable bool
}

var (
	existingVolume = regexp.MustCompile(`^/dev/|^[^/]+:.*[^\d.]`)
	hostFolder     = regexp.MustCompile(`^/`)
	hostDevice     = regexp.MustCompile(`^/dev/`)
	readOnlyMedium = regexp.MustCompile(`(^|:)iso/|^(none|cdrom)$|(^|:)cloudinit$`)
	// Any number of containers can open these.
	commonDevice = regexp.MustCompile(`^/dev/(dri|net|fuse|kvm|kfd|nvidia|vhost)`)
	// An SMBIOS serial can set cloud-init's data source. Guests can share it if it has no hostname or instance ID.
	cloudInitSource = regexp.MustCompile(`^ds=[^;]*(;s(eedfrom)?=[^;]*)?;?$`)
)

// uniques contains the unique attributes of each type, under its first name.
var uniques = map[string][]unique{
	"proxmox_virtual_environment_vm": {
		{what: OwnVolume, at: "disk.*.path_in_datastore", except: readOnlyMedium, datastore: "datastore_id", usualDatastore: "local-lvm"},
		{what: OwnMount, at: "virtiofs.*.mapping", shareable: true},
		{what: OwnDevice, at: "hostpci.*.id", unless: "mdev"},
		{what: OwnDevice, at: "hostpci.*.mapping", unless: "mdev", shareable: true},
		{what: OwnDevice, at: "usb.*.host", except: regexp.MustCompile(`^spice$`)},
		{what: OwnDevice, at: "usb.*.mapping"},
		{what: OwnDevice, at: "serial_device.*.device", only: hostDevice},
		{what: OwnMAC, at: "network_device.*.mac_address"},
		{what: OwnUUID, at: "smbios.*.uuid"},
		{what: OwnSerial, at: "smbios.*.serial", except: cloudInitSource, shareable: true},
		{what: OwnSerial, at: "disk.*.serial", shareable: true},
	},
	"proxmox_virtual_environment_container": {
		{what: OwnVolume, at: "mount_point.*.volume", only: existingVolume, unless: "read_only", allocates: true},
		{what: OwnMount, at: "mount_point.*.volume", only: hostFolder, except: hostDevice, unless: "read_only", shareable: true},
		{what: OwnDevice, at: "device_passthrough.*.path", except: commonDevice, shareable: true},
		{what: OwnMAC, at: "network_interface.*.mac_address"},
	},
	"proxmox_cloned_vm": {
		{what: OwnVolume, at: "disk.*.file", only: existingVolume, except: readOnlyMedium},
		{what: OwnMAC, at: "network.*.mac_address"},
		{what: OwnSerial, at: "disk.*.serial", shareable: true},
	},
	"proxmox_vm_qemu": {
		{what: OwnVolume, at: "disk.*.volume", only: existingVolume, except: readOnlyMedium},
		{what: OwnVolume, at: "disk.*.file", except: readOnlyMedium, datastore: "storage"},
		{what: OwnVolume, at: "disk.*.disk_file", device: "disk.*", unless: "readonly"},
		{what: OwnVolume, at: "disks.0.*.0.*.0.passthrough.0.file", device: "disks.0.*.0.*.0", unless: "readonly"},
		{what: OwnDevice, at: "hostpci.*.host"},
		{what: OwnDevice, at: "pci.*.raw_id", unless: "mdev"},
		{what: OwnDevice, at: "pci.*.mapping_id", unless: "mdev", shareable: true},
		{what: OwnDevice, at: "pcis.0.*.0.raw.0.raw_id", device: "pcis.0.*.0", unless: "mdev"},
		{what: OwnDevice, at: "pcis.0.*.0.mapping.0.mapping_id", device: "pcis.0.*.0", unless: "mdev", shareable: true},
		{what: OwnDevice, at: "usb.*.host", except: regexp.MustCompile(`^spice$`)},
		{what: OwnDevice, at: "usb.*.device_id"},
		{what: OwnDevice, at: "usb.*.port_id"},
		{what: OwnDevice, at: "usb.*.mapping_id"},
		{what: OwnDevice, at: "usbs.0.*.0.device.0.device_id", device: "usbs.0.*.0"},
		{what: OwnDevice, at: "usbs.0.*.0.port.0.port_id", device: "usbs.0.*.0"},
		{what: OwnDevice, at: "usbs.0.*.0.mapping.0.mapping_id", device: "usbs.0.*.0"},
		{what: OwnDevice, at: "serial.*.type", only: hostDevice},
		{what: OwnMAC, at: "network.*.macaddr"},
		{what: OwnUUID, at: "smbios.*.uuid"},
		{what: OwnSerial, at: "smbios.*.serial", except: cloudInitSource, shareable: true},
		{what: OwnSerial, at: "disk.*.serial", shareable: true},
		{what: OwnSerial, at: "disk.*.wwn", shareable: true},
		{what: OwnSerial, at: "disks.0.*.0.*.0.*.0.serial", shareable: true},
		{what: OwnSerial, at: "disks.0.*.0.*.0.*.0.wwn", shareable: true},
	},
	"proxmox_lxc": {
		{what: OwnVolume, at: "mountpoint.*.volume", only: existingVolume},
		{what: OwnMount, at: "mountpoint.*.storage", only: hostFolder, except: hostDevice, shareable: true},
		{what: OwnMAC, at: "network.*.hwaddr"},
	},
	"proxmox_lxc_guest": {
		{what: OwnMount, at: "mount.*.host_path", unless: "read_only", shareable: true},
		{what: OwnMount, at: "mounts.0.*.0.bind.0.host_path", device: "mounts.0.*.0", unless: "read_only", shareable: true},
		{what: OwnMAC, at: "network.*.mac"},
		{what: OwnMAC, at: "networks.0.*.0.mac"},
	},
}

// ProvisionerHost is the attribute from which a provisioner takes its host, in the types that have one.
const ProvisionerHost = "ssh_forward_ip"

var (
	qemuArguments   Path = "kvm_arguments args"
	uniqueArguments      = regexp.MustCompile(`vfio-pci|usb-host|-uuid |uuid=|mac=|hostfwd=|=/dev/(disk|[sv]d|nvme|tty)`)
)

// OpaqueClaims returns the attributes that seem to belong to one guest, but that cannot be taken apart: raw QEMU arguments
// with a device or an identifier, and snippets that match ownName.
func (t *Type) OpaqueClaims(values Values, ownName *regexp.Regexp) []string {
	paths := slices.DeleteFunc(slices.Concat(t.Paths.Snippets.All(), t.Paths.NetworkSnippet.All()), func(path string) bool {
		_, file, _ := strings.Cut(values.Text(path), "/")
		return !ownName.MatchString(file)
	})
	if uniqueArguments.MatchString(qemuArguments.Text(values)) {
		paths = append(paths, qemuArguments.In(values))
	}
	return paths
}

// Claim is a volume, device or identifier that a guest uses exclusively.
type Claim struct {
	What ClaimKind
	// Path is the attribute that names it, and Device the block of the disk or device.
	Path, Device string
	// ID is normalized, so that it can be compared between guests. It is "" while the value is unknown.
	ID string
	// Shareable is set when guests may share it on purpose.
	Shareable bool
	// Attached is set when the block only attaches an existing volume or device, so it is useless without the attribute.
	Attached bool
	// Datastore is the value that makes the attribute create a new volume. If it is "", omitting the attribute does that.
	Datastore string
}

// OnOneNode reports whether the ID is local to a node, so that guests on different nodes do not conflict.
func (c Claim) OnOneNode() bool { return c.What == OwnDevice || strings.HasPrefix(c.ID, "/") }

// Claims returns a guest's claims, sorted by path.
func (t *Type) Claims(values Values) (claims []Claim) {
	if len(t.Names) == 0 {
		return nil
	}
	rules := uniques[t.Names[0]]
	for path := range values.Paths() {
		last := path[max(strings.LastIndexByte(path, '.'), 0):]
		for i := range rules {
			if rule := &rules[i]; strings.HasSuffix(rule.at, last) && rule.covers(values, path) {
				claims = append(claims, rule.claim(values, path))
			}
		}
	}
	slices.SortFunc(claims, func(a, b Claim) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.What, b.What)) })
	return claims
}

func (u *unique) covers(values Values, path string) bool {
	if start, _, matches := matchSteps(path, u.at); !matches || start != path {
		return false
	}
	if harmless := values.Text(attrpath.Parent(path) + "." + u.unless); harmless != "" && harmless != "false" {
		return false
	}
	if values.Unknown(path) {
		return u.what != OwnMount
	}
	text := values.Text(path)
	return text != "" && (u.only == nil || u.only.MatchString(text)) && (u.except == nil || !u.except.MatchString(text))
}

func (u *unique) claim(values Values, path string) Claim {
	block, text := attrpath.Parent(path), values.Text(path)
	claim := Claim{What: u.what, Path: path, Device: block, ID: text, Shareable: u.shareable}
	if u.device != "" {
		claim.Device, _, _ = matchSteps(path, u.device)
	}
	switch u.what {
	case OwnMAC, OwnUUID:
		claim.ID = strings.ToLower(text)
	case OwnDevice, OwnMount:
		claim.Attached = true
	case OwnVolume:
		claim.Attached = u.device != "" || strings.HasPrefix(text, "/") || u.allocates && (text == "" || !values.Has(block+".size"))
		if u.allocates {
			claim.Datastore, _, _ = strings.Cut(text, ":")
		}
		if u.datastore != "" && !claim.Attached && text != "" {
			claim.ID = cmp.Or(values.Text(block+"."+u.datastore), u.usualDatastore) + ":" + text
		}
	}
	return claim
}

// AddressPaths returns the attributes that may hold a guest's own addresses.
func (t *Type) AddressPaths(values Values) (paths []string) {
	for device := range t.NICs.Count(values) {
		for _, path := range []string{t.NICs.IPv4.Attribute(device), t.NICs.IPv6.Attribute(device)} {
			if (values.Text(path) != "" || values.Unknown(path)) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
