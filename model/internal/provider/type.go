// Package provider describes the resource types of the Proxmox providers: which attribute stores each setting,
// and how each release applies a change. Other packages use these descriptors instead of naming providers or
// attributes.
package provider

import (
	"strconv"
	"strings"
	"sync"
)

// Kind is what a resource represents.
type Kind string

// The kinds. VM and Container have the same values as in model.Kind.
const (
	VM        Kind = "vm"
	Container Kind = "lxc"
	// Upload is a file that the provider sends to a datastore, and Download one that a node fetches.
	Upload   Kind = "upload"
	Download Kind = "download"
)

// Type is the descriptor of one resource type.
type Type struct {
	// Names contains the type's name and its aliases.
	Names    []string
	Provider *Provider
	Kind     Kind

	Paths Paths
	// Disks lists where disks are declared. The first entry contains the system disk.
	Disks []DiskList
	NICs  NICPaths
	// OtherNICs is an alternative syntax for the NICs, if the type has one.
	OtherNICs *NICPaths
	// OffByDefault is set when guests are not started by default. An unset power attribute then does not mean the guest should be off.
	OffByDefault bool
	// TagsAsText is set when the tags are one string, not a list.
	TagsAsText bool
	// AllowsZeroCores is set when 0 cores means the default, or as many as the node has.
	AllowsZeroCores bool
	// IDIsVMID is set when the resource's id is the guest's VMID.
	IDIsVMID bool
	// ImportID is the ID format for an import block, with {node} and {vmid} placeholders.
	ImportID string
	Import   Import
	// Refresh is nil for a type that is not a guest.
	Refresh *Refresh
	// FailuresKnown is set when the type's apply failures have been verified, so a predicted failure is a blocker instead of a warning.
	FailuresKnown bool

	Privileges Privileges

	// Rules are those of the newest release, and Earlier says how older ones differ. A later entry overrides an earlier one.
	Rules   Rules
	Earlier []Revision

	// byRelease caches the result of At.
	byRelease sync.Map
}

var types = []*Type{
	bpgVM, bpgContainer, bpgBareVM, bpgClonedVM, bpgFile, bpgDownload,
	telmateVM, telmateContainer, telmateGuest,
}

var byName = func() map[string]*Type {
	index := map[string]*Type{}
	for _, t := range types {
		for _, name := range t.Names {
			index[name] = t
		}
	}
	return index
}()

// other describes every type that has no descriptor of its own.
var other = &Type{Provider: &Provider{}, Rules: Rules{Readings: []string{"id"}}}

// For returns the descriptor of a resource type. An unknown type gets one with no kind, paths or rules.
func For(resourceType string) *Type {
	if t, known := byName[resourceType]; known {
		return t
	}
	return other
}

// Types returns every descriptor.
func Types() []*Type { return types }

// IsGuest reports whether resources of this type are VMs or containers.
func (t *Type) IsGuest() bool { return t.Kind == VM || t.Kind == Container }

// IsFile reports whether resources of this type are files in a datastore.
func (t *Type) IsFile() bool { return t.Kind == Upload || t.Kind == Download }

// Started reports whether the attributes declare the guest as running.
func (t *Type) Started(values Values) bool {
	switch state := t.Paths.Started.Text(values); {
	case t.Paths.Template.Bool(values, false):
		return false
	case state == "":
		return !t.OffByDefault
	default:
		return state != "false" && state != "0" && state != "stopped"
	}
}

// VMIDIn returns the guest's VMID. Some releases do not store it, nor does the import of a container, so it is then the end of the id.
func (t *Type) VMIDIn(values Values) int {
	vmid := t.Paths.VMID.Int(values)
	if id := values.Text("id"); vmid == 0 && id != "" {
		vmid, _ = strconv.Atoi(id[strings.LastIndexByte(id, '/')+1:])
	}
	return vmid
}

// ImportIDOf returns the id by which a guest is imported.
func (t *Type) ImportIDOf(node string, vmid int) string {
	return strings.NewReplacer("{node}", node, "{vmid}", strconv.Itoa(vmid)).Replace(t.ImportID)
}
