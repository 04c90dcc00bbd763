package model

// The resource types that declare a guest.
const (
	TypeVM         = "proxmox_virtual_environment_vm"
	TypeContainer  = "proxmox_virtual_environment_container"
	TypeTelmateVM  = "proxmox_vm_qemu"
	TypeTelmateLXC = "proxmox_lxc"
)

// dialect is how one resource type spells a guest.
type dialect struct {
	kind Kind
	// paths lists, for each fact, the attributes that can hold it, preferred first.
	paths map[Fact][]string
	// devices is the block that repeats for each network device, and vlan its attribute for the VLAN.
	devices, vlan string
	// disks returns the attribute paths of each disk, the system disk first.
	disks func(Attributes) []diskPaths
	// fill reads what the paths and disks do not cover.
	fill func(Attributes, *Spec)
}

type diskPaths struct {
	slot, datastore, size, mountPath string
}

var dialects = map[string]dialect{
	TypeVM:         bpgVM,
	TypeContainer:  bpgContainer,
	TypeTelmateVM:  telmateVM,
	TypeTelmateLXC: telmateContainer,
}

// IsGuestType reports whether resources of this type are VMs or containers.
func IsGuestType(resourceType string) bool {
	_, ok := dialects[resourceType]
	return ok
}

// FactPath returns the attribute that holds a fact of this guest, or would
// hold it once set. It is "" when the resource has no place for the fact.
func (r Resource) FactPath(fact Fact) string {
	dialect, ok := dialects[r.Type]
	if !ok {
		return ""
	}
	if fact == FactDisk {
		if disks := dialect.disks(r.Attributes); len(disks) > 0 {
			return disks[0].size
		}
	}
	paths := dialect.paths[fact]
	if len(paths) == 0 {
		return ""
	}
	for _, path := range paths[1:] {
		if !r.Attributes.Has(paths[0]) && r.Attributes.Has(path) {
			return path
		}
	}
	return paths[0]
}

// SpecOf reads a guest off a resource. It reports false for any other resource.
func SpecOf(r Resource) (Spec, bool) {
	dialect, ok := dialects[r.Type]
	if !ok {
		return Spec{}, false
	}
	a := r.Attributes
	spec := Spec{
		Kind:       dialect.kind,
		Name:       a.Text(r.FactPath(FactName)),
		VMID:       a.Int(r.FactPath(FactVMID)),
		Node:       a.Text(r.FactPath(FactNode)),
		Cores:      a.Int(r.FactPath(FactCores)),
		MemoryMB:   a.Int(r.FactPath(FactMemory)),
		Tags:       append(a.Texts("tags"), SplitTags(a.Text("tags"))...),
		Template:   a.Bool("template", false),
		Protection: a.Bool("protection", false),
	}
	for _, paths := range dialect.disks(a) {
		size, _ := ParseSize(a.Text(paths.size), GiB)
		spec.Disks = append(spec.Disks, Disk{
			Slot:      paths.slot,
			Datastore: datastoreOf(a.Text(paths.datastore)),
			SizeGB:    size.In(GiB),
			MountPath: a.Text(paths.mountPath),
		})
	}
	dialect.fill(a, &spec)
	return spec, true
}
