package model

import (
	"cmp"
	"strconv"
)

// written returns the declared and recorded specs. An absent one is empty.
func (m Member) written() (declared, recorded Spec) {
	if m.Declared != nil {
		declared = m.Declared.Spec
	}
	if m.Recorded != nil {
		recorded = m.Recorded.Spec
	}
	return declared, recorded
}

func (m Member) live() LiveGuest {
	if m.Live == nil {
		return LiveGuest{}
	}
	return *m.Live
}

// Identity names the member for as long as it stays in the files, the state or the cluster.
func (m Member) Identity() string {
	return cmp.Or(m.Address(), strconv.Itoa(m.VMID()))
}

// Address returns the member's Terraform address, or "" when it has none.
func (m Member) Address() string {
	switch {
	case m.Declared != nil:
		return m.Declared.Address
	case m.Recorded != nil:
		return m.Recorded.Address
	default:
		return ""
	}
}

// Name returns the name that the user gave it, or else the one that it has.
func (m Member) Name() string {
	declared, recorded := m.written()
	name := cmp.Or(declared.Name, m.live().Name, recorded.Name)
	if name == "" && m.Declared != nil {
		return m.Declared.Key
	}
	return name
}

// Label returns its name for a message, or its Identity if it has none.
func (m Member) Label() string { return cmp.Or(m.Name(), m.Identity()) }

// VMID returns the id that it has, or else the one that it is to get, or 0.
func (m Member) VMID() int {
	declared, recorded := m.written()
	return cmp.Or(m.live().VMID, recorded.VMID, declared.VMID)
}

// Node returns where it is, or else where it is to be.
func (m Member) Node() string {
	declared, recorded := m.written()
	return cmp.Or(m.live().Node, recorded.Node, declared.Node)
}

// Kind returns whether it is a VM or a container.
func (m Member) Kind() Kind {
	declared, recorded := m.written()
	return cmp.Or(m.live().Kind, recorded.Kind, declared.Kind)
}

// Template reports whether it is a template in any view.
func (m Member) Template() bool {
	declared, recorded := m.written()
	return m.live().Template || recorded.Template || declared.Template
}

// Tags returns the tags that it has, or else those that it is to get.
func (m Member) Tags() []string {
	declared, recorded := m.written()
	switch {
	case m.Live != nil:
		return m.Live.Tags
	case m.Declared != nil:
		return declared.Tags
	default:
		return recorded.Tags
	}
}

// Cores returns the virtual CPUs that it has, or else those that it is to get.
func (m Member) Cores() float64 {
	declared, recorded := m.written()
	return cmp.Or(m.live().Cores, float64(declared.VCPUs()), float64(recorded.VCPUs()))
}

// Memory returns the memory that it has, or else what it is to get.
func (m Member) Memory() Size {
	declared, recorded := m.written()
	return cmp.Or(m.live().Memory, declared.Memory(), recorded.Memory())
}

// Disk returns the size of its system disk.
func (m Member) Disk() Size {
	declared, recorded := m.written()
	return cmp.Or(m.live().Disk, Gigabytes(cmp.Or(declared.DiskGB(), recorded.DiskGB())))
}

// DeclaredIP returns its address setting as written.
func (m Member) DeclaredIP() string {
	declared, recorded := m.written()
	return cmp.Or(declared.IP(), recorded.IP())
}
