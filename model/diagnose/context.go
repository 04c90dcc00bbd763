package diagnose

import (
	"regexp"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/versions"
)

// Context supplies the values that a fix names. Every field may be empty.
type Context struct {
	// Principal is the token ID (user@realm!id) or the user, never the secret.
	Principal string
	// PVEVersion is the cluster's version, such as "9.0.3".
	PVEVersion string
	// ProviderVersion is the version in the lock file.
	ProviderVersion string
	// CLI is "terraform" or "tofu".
	CLI string
	// CLIVersion is the version of the CLI that reported the error.
	CLIVersion string
}

// age is whether a CLI version has the fix for a bug.
type age int

const (
	ageUnknown age = iota
	ageOld
	ageFixed
)

// ageFor compares the CLI with fixedIn, which maps each CLI to its first fixed version.
func (c Context) ageFor(fixedIn map[string]string) age {
	switch fixed := fixedIn[c.CLI]; {
	case versions.IsOlder(c.CLIVersion, fixed):
		return ageOld
	case versions.IsAtLeast(c.CLIVersion, fixed):
		return ageFixed
	}
	return ageUnknown
}

// PrincipalOf returns the token ID or user that a connection logs in as, or "" for a malformed token.
func PrincipalOf(connection model.Connection) string {
	if connection.Token == "" {
		return connection.Username
	}
	if id, _, cut := strings.Cut(strings.TrimSpace(connection.Token), "="); cut && tokenID.MatchString(id) {
		return id
	}
	return ""
}

var tokenID = regexp.MustCompile(`^[^\s@]\S*@[\w.-]+![\w.-]+$`)

// LockedProviderVersion returns the Proxmox provider's version in the content of a lock file, or "".
func LockedProviderVersion(lockFile []byte) string {
	for _, known := range provider.Providers {
		if version := known.Locked(lockFile); version != "" {
			return version
		}
	}
	return ""
}
