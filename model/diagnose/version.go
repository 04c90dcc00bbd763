package diagnose

import "github.com/hashicorp/go-version"

// ImportsSince is the first Proxmox VE that stores a disk image as the content type "import".
const ImportsSince = "8.4"

// IsOlder reports whether a cluster's version is known, and comes before a release.
func IsOlder(pveVersion, release string) bool {
	running, err := version.NewVersion(pveVersion)
	// What follows the hyphen in "7.4-3" is a build, not a prerelease.
	return err == nil && running.Core().LessThan(version.Must(version.NewVersion(release)))
}

// Asks reports whether a cluster is known to make a check that came with a release. With no release, all do.
func Asks(pveVersion, since string) bool {
	return since == "" || pveVersion != "" && !IsOlder(pveVersion, since)
}
