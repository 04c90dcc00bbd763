package model

import (
	"strconv"
	"strings"
)

// Permissions maps a path to the caller's privileges there, and each privilege
// to whether it also holds below that path.
type Permissions map[string]map[string]bool

// GuestACL returns the path on which privileges for a guest are granted.
func GuestACL(vmid int) string { return "/vms/" + strconv.Itoa(vmid) }

// StorageACL returns the path on which privileges for a datastore are granted.
func StorageACL(name string) string { return "/storage/" + name }

// Hide records a guest that exists but is not listed. Proxmox leaves a path
// with no privileges out of its answer, where it looks like one that inherits.
func (p Permissions) Hide(vmid int) {
	if p != nil {
		p[GuestACL(vmid)] = map[string]bool{}
	}
}

// Allows reports whether the caller has a privilege on a path. The nearest
// listed path decides, as an ACL lower in the tree replaces those above it.
func (p Permissions) Allows(path, privilege string) bool {
	for at := path; ; {
		if privileges, listed := p[at]; listed {
			propagates, held := privileges[privilege]
			return held && (propagates || at == path)
		}
		if at == "/" {
			return false
		}
		at = at[:max(strings.LastIndexByte(at, '/'), 0)]
		if at == "" {
			at = "/"
		}
	}
}

// Sees reports whether the cluster would list a guest to the caller, so that its absence means that it is gone.
func (p Permissions) Sees(vmid int) bool { return p.Allows(GuestACL(vmid), "VM.Audit") }

// SeesAll reports whether the caller may list guests in general, and not only single ones.
func (p Permissions) SeesAll() bool { return p.Allows("/vms", "VM.Audit") }

// MissingForBackup lists the privileges that the caller lacks to back a guest up to a storage, each as "PRIVILEGE on PATH".
func (p Permissions) MissingForBackup(storage string, vmid int) (missing []string) {
	for _, need := range [][2]string{{"VM.Backup", GuestACL(vmid)}, {"Datastore.AllocateSpace", StorageACL(storage)}} {
		if !p.Allows(need[1], need[0]) {
			missing = append(missing, need[0]+" on "+need[1])
		}
	}
	return missing
}
