package diagnose

import "github.com/hashicorp/go-version"

// ImportsSince is the first Proxmox VE that stores a disk image as the content type "import".
const ImportsSince = "8.4"

// IsOlder reports whether a cluster's version is known and older than release.
func IsOlder(pveVersion, release string) bool {
	running, err := version.NewVersion(pveVersion)
	// What follows the hyphen in "7.4-3" is a build, not a prerelease.
	return err == nil && running.Core().LessThan(version.Must(version.NewVersion(release)))
}

// Enforces reports whether a cluster is known to make a check that was added in release since. An empty since means always.
func Enforces(pveVersion, since string) bool {
	return since == "" || pveVersion != "" && !IsOlder(pveVersion, since)
}
