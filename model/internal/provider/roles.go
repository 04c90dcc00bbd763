package provider

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"pvefleet/model/attrpath"
)

// Role is the kind of value in a guest attribute, independent of the resource type.
type Role int

// The roles. A user's own field gets the role of the attribute that it is passed to.
const (
	NoRole Role = iota
	NameRole
	NodeRole
	DatastoreRole
	BridgeRole
	TemplateRole
	TagsRole
	AddressRole
	// MemoryRole values are in MiB, and DiskSizeRole values in GiB.
	MemoryRole
	DiskSizeRole
)

// PathsFor returns the paths that have a role in some guest type, with * or # for a step that varies.
func PathsFor(role Role) (paths []string) {
	for _, t := range types {
		if t.IsGuest() {
			paths = append(paths, t.PathsFor(role)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// PathsFor returns the paths that have a role in this type.
func (t *Type) PathsFor(role Role) []string {
	own := map[Role]Path{
		NameRole: t.Paths.Name, NodeRole: t.Paths.Node, DatastoreRole: t.Paths.Datastores, TagsRole: t.Paths.Tags,
		TemplateRole: t.Paths.CloneOf + " " + t.Paths.CloneName, MemoryRole: t.Paths.Memory + " " + t.Paths.Balloon,
	}
	paths := own[role].All()
	for _, list := range t.Disks {
		if field := map[Role]string{DatastoreRole: list.Datastore, DiskSizeRole: list.Size}[role]; field != "" {
			paths = append(paths, list.At+"."+field)
		}
	}
	for _, nics := range []*NICPaths{&t.NICs, t.OtherNICs} {
		if nics == nil {
			continue
		}
		for _, setting := range map[Role][]NICPath{BridgeRole: {nics.Bridge}, AddressRole: {nics.IPv4, nics.IPv6}}[role] {
			if path, _, _ := strings.Cut(string(setting), ":"); path != "" {
				paths = append(paths, path)
			}
		}
	}
	for pattern, unit := range t.Rules.Units {
		if role == MemoryRole && unit == MiB {
			paths = append(paths, pattern)
		}
	}
	return paths
}

var rolePatterns = sync.OnceValue(func() map[Role]*regexp.Regexp {
	loose := strings.NewReplacer(`\.\*`, `(?:\.[^.]+)?`, `\.#`, "", "#", `\d+`)
	patterns := map[Role]*regexp.Regexp{}
	for role := NameRole; role <= DiskSizeRole; role++ {
		var alternatives []string
		for _, path := range PathsFor(role) {
			alternatives = append(alternatives, loose.Replace(regexp.QuoteMeta(attrpath.Pattern(path))))
		}
		patterns[role] = regexp.MustCompile("^(?:" + strings.Join(alternatives, "|") + ")$")
	}
	return patterns
})

// Has reports whether an attribute, with or without its indexes, has this role in some guest type.
func (r Role) Has(path string) bool { return rolePatterns()[r].MatchString(attrpath.Pattern(path)) }

// Images returns the volume ids of the images that a new guest is made from.
func (t *Type) Images(values Values) []string {
	images := t.Paths.Image.Texts(values)
	for _, disk := range t.DisksIn(values) {
		images = append(images, Path(disk.Field(disk.ImportFrom)+" "+disk.Field(disk.UploadFrom)).Texts(values)...)
	}
	return images
}

// ImportsOverSSH reports whether the provider needs SSH access to the node to create one of the guest's disks.
func (t *Type) ImportsOverSSH(values Values) bool {
	return slices.ContainsFunc(t.DisksIn(values), func(disk Disk) bool { return Path(disk.Field(disk.UploadFrom)).Has(values) })
}

// WaitsForAgent reports whether the provider waits for the guest agent, both for an address and to shut the VM down.
func (t *Type) WaitsForAgent() bool { return t.Paths.AgentWaitOff != "" }

// Every resource type of the providers starts with typePrefix, and the older names with longPrefix.
const (
	typePrefix = "proxmox_"
	longPrefix = "proxmox_virtual_environment_"
)

// IsProxmoxType reports whether a resource type belongs to a Proxmox provider, with a descriptor or not.
func IsProxmoxType(resourceType string) bool { return strings.HasPrefix(resourceType, typePrefix) }

// ShortAddress removes the long type prefix from an address.
func ShortAddress(address string) string { return strings.Replace(address, longPrefix, "", 1) }
