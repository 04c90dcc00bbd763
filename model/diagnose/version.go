package diagnose

import "pvefleet/model/versions"

// ImportsSince is the first Proxmox VE that stores a disk image as the content type "import".
const ImportsSince = "8.4"

// Enforces reports whether a cluster is known to make a check that was added in release since. An empty since means always.
func Enforces(pveVersion, since string) bool {
	return since == "" || versions.IsAtLeast(pveVersion, since)
}
