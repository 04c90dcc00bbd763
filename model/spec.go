package model

import (
	"strconv"
)

// Kind tells a virtual machine from a container.
type Kind string

// The kinds of guest, as written in the JSON output.
const (
	KindVM  Kind = "vm"
	KindLXC Kind = "lxc"
)

// Noun returns "VM" or "container".
func (k Kind) Noun() string { return map[Kind]string{KindVM: "VM", KindLXC: "container"}[k] }

// DiskContent returns the content type that a datastore needs for this kind's disks.
func (k Kind) DiskContent() string {
	if k == KindLXC {
		return "rootdir"
	}
	return "images"
}

// NodeCommand returns a command line for a node's shell, such as "qm unlock 101" or "pct unlock 101".
func (k Kind) NodeCommand(verb string, vmid int) string {
	tool := "qm"
	if k == KindLXC {
		tool = "pct"
	}
	return tool + " " + verb + " " + strconv.Itoa(vmid)
}

// HAService returns a guest's ID in the HA manager, such as "ct:101".
func (k Kind) HAService(vmid int) string {
	return map[Kind]string{KindVM: "vm", KindLXC: "ct"}[k] + ":" + strconv.Itoa(vmid)
}

// Fact names a property of a guest, whatever the provider or the user calls it.
type Fact string

// The facts that can be traced to the user's files.
const (
	FactName    Fact = "name"
	FactVMID    Fact = "vmid"
	FactNode    Fact = "node"
	FactCores   Fact = "cores"
	FactMemory  Fact = "memory_mb"
	FactDisk    Fact = "disk_gb"
	FactIP      Fact = "ip"
	FactGateway Fact = "gateway"
	FactTags    Fact = "tags"
)

// Spec describes a guest in the same terms for all three views. A zero number
// or an empty string means that the value is unset or cannot be known.
type Spec struct {
	Kind      Kind
	Name      string
	VMID      int
	Node      string
	Template  bool
	Cores     int
	Sockets   int
	MemoryMB  int
	BalloonMB int
	// Disks starts with the system disk, and includes mount points.
	Disks      []Disk
	NICs       []NIC
	Tags       []string
	Agent      bool
	Started    bool
	Protection bool
	CloudInit  bool
	// User is the account that cloud-init creates.
	User string
	// Snippets contains the volume ids of custom cloud-init files.
	Snippets []string
	// CloneOf is the VMID of the template that the guest is cloned from.
	CloneOf int
}

// Disk is a VM's disk, or a container's root volume or mount point.
type Disk struct {
	// Slot is Proxmox's name for it: scsi0, rootfs, mp0.
	Slot      string
	Datastore string
	SizeGB    float64
	// MountPath is set for a container's mount point.
	MountPath string
}

// NIC is a network device with the addresses configured for it.
type NIC struct {
	Bridge string
	VLAN   int
	MAC    string
	// IPv4 and IPv6 are as written: a CIDR, "dhcp" or "auto".
	IPv4, Gateway  string
	IPv6, Gateway6 string
}

// IP returns the first IPv4 setting as written, or the first IPv6 one.
func (s Spec) IP() string {
	for _, nic := range s.NICs {
		if nic.IPv4 != "" {
			return nic.IPv4
		}
	}
	for _, nic := range s.NICs {
		if nic.IPv6 != "" {
			return nic.IPv6
		}
	}
	return ""
}

// VCPUs returns the cores of all sockets.
func (s Spec) VCPUs() int { return s.Cores * max(s.Sockets, 1) }

// Memory returns MemoryMB as a size.
func (s Spec) Memory() Size { return Size(s.MemoryMB) * MiB }

// DiskGB returns the size of the system disk.
func (s Spec) DiskGB() float64 {
	if len(s.Disks) == 0 {
		return 0
	}
	return s.Disks[0].SizeGB
}
