package model

import (
	"strings"

	"pvefleet/model/internal/provider"
)

// Some of the resource types that declare a guest. IsGuestType knows them all.
const (
	TypeVM         = "proxmox_virtual_environment_vm"
	TypeContainer  = "proxmox_virtual_environment_container"
	TypeTelmateVM  = "proxmox_vm_qemu"
	TypeTelmateLXC = "proxmox_lxc"
)

// Provider is the release of a Proxmox provider that a root runs.
type Provider struct {
	// Source is in lower case, without the registry's host.
	Source  string `json:"source"`
	Version string `json:"version"`
	// Assumed is set when nothing named the version, and it is the newest known release that the constraints allow.
	Assumed bool `json:"assumed"`
}

// Name returns the source as the provider's authors write it.
func (p Provider) Name() string {
	if known := provider.BySource(p.Source); known != nil {
		return known.Name
	}
	return p.Source
}

// IsGuestType reports whether resources of this type are VMs or containers.
func IsGuestType(resourceType string) bool { return provider.For(resourceType).IsGuest() }

// FactPath returns the attribute that sets a fact of this guest, even if it is unset. It is "" if the resource has none.
func (r Resource) FactPath(fact Fact) string {
	t := provider.For(r.Type)
	if !t.IsGuest() {
		return ""
	}
	var path provider.Path
	switch fact {
	case FactName:
		path = t.Paths.Name
	case FactVMID:
		path = t.Paths.VMID
	case FactNode:
		path = t.Paths.Node
	case FactCores:
		path = t.Paths.Cores
	case FactMemory:
		path = t.Paths.Memory
	case FactTags:
		path = t.Paths.Tags
	case FactIP:
		return t.NICsIn(r.Attributes).IPv4.Attribute(0)
	case FactGateway:
		return t.NICsIn(r.Attributes).Gateway.Attribute(0)
	case FactDisk:
		if disks := t.DisksIn(r.Attributes); len(disks) > 0 {
			return disks[0].Field(disks[0].Size)
		}
		path = t.Paths.Disk
	}
	return path.In(r.Attributes)
}

// SpecOf reads a guest off a resource. It reports false for any other resource.
func SpecOf(r Resource) (Spec, bool) {
	t := provider.For(r.Type)
	if !t.IsGuest() {
		return Spec{}, false
	}
	a, paths := r.Attributes, &t.Paths
	tags := paths.Tags.In(a)
	spec := Spec{
		Kind: Kind(t.Kind), Name: paths.Name.Text(a), VMID: t.VMIDIn(a), Node: paths.Node.Text(a),
		Cores: paths.Cores.Int(a), Sockets: paths.Sockets.Int(a), MemoryMB: paths.Memory.Int(a), BalloonMB: paths.Balloon.Int(a),
		Tags:     append(a.Texts(tags), SplitTags(a.Text(tags))...),
		Template: paths.Template.Bool(a, false), Protection: paths.Protection.Bool(a, false),
		Started: t.Started(a), Agent: paths.Agent.Bool(a, false), CloneOf: paths.CloneOf.Int(a),
		CloudInit: paths.CloudInit.Has(a), User: paths.User.Text(a), Snippets: paths.Snippets.Texts(a),
	}
	for _, disk := range t.DisksIn(a) {
		size, _ := ParseSize(disk.Text(a, disk.Size), GiB)
		spec.Disks = append(spec.Disks, Disk{
			Slot: disk.Slot, Datastore: datastoreOf(disk.Text(a, disk.Datastore)), SizeGB: size.In(GiB), MountPath: disk.Text(a, disk.MountPath),
		})
	}
	nics := t.NICsIn(a)
	for i := range nics.Count(a) {
		spec.NICs = append(spec.NICs, NIC{
			Bridge: nics.Bridge.Text(a, i), VLAN: max(a.Int(nics.VLAN.Attribute(i)), 0), MAC: nics.MAC.Text(a, i),
			IPv4: nics.IPv4Of(a, i), Gateway: nics.Gateway.Text(a, i),
			IPv6: nics.IPv6.Text(a, i), Gateway6: nics.Gateway6.Text(a, i),
		})
	}
	return spec, true
}

// datastoreOf takes a datastore's name or a volume id. A bind mount has no datastore.
func datastoreOf(volume string) string {
	if strings.HasPrefix(volume, "/") {
		return ""
	}
	datastore, _, _ := strings.Cut(volume, ":")
	return datastore
}
