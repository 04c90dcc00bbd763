// Package versions compares the versions of providers, of Terraform and of Proxmox VE, and matches them with constraints.
package versions

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// Meets reports whether a version meets every constraint. Invalid versions and constraints pass, and are left for Terraform to report.
func Meets(number string, constraints ...string) bool {
	parsed, err := version.NewVersion(number)
	return err != nil || !slices.ContainsFunc(constraints, func(text string) bool {
		terms, err := version.NewConstraint(text)
		return err == nil && slices.ContainsFunc(terms, func(term *version.Constraint) bool { return !meetsTerm(parsed, term) })
	})
}

// meetsTerm counts a prerelease as its release, unless the term names a prerelease of that same release.
func meetsTerm(number *version.Version, term *version.Constraint) bool {
	if strings.Contains(term.String(), number.Core().String()+"-") {
		return term.Check(number)
	}
	return term.Check(number.Core())
}

// IsOlder reports whether a version is valid and older than a release. A suffix, such as the build in "7.4-3", does not count.
func IsOlder(number, release string) bool { return !Meets(number, ">= "+release) }

// IsAtLeast reports whether a version is valid and no older than a release.
func IsAtLeast(number, release string) bool { return !Meets(number, "< "+release) }
