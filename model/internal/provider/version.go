package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// LockFile is where init records the version of each provider.
const LockFile = ".terraform.lock.hcl"

var lockEntry = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]*provider\s+"([^"]+)"\s*\{(?:[^}]*?\n)??[ \t]*version\s*=\s*"([^"]+)"`)

// Locked returns this provider's version in a lock file, or "".
func (p *Provider) Locked(lockFile []byte) string {
	for _, entry := range lockEntry.FindAllSubmatch(lockFile, -1) {
		if BySource(string(entry[1])) == p {
			return string(entry[2])
		}
	}
	return ""
}

// Allows reports whether a version meets every constraint. Invalid versions and constraints pass, and are left for Terraform to report.
func Allows(constraints []string, number string) bool {
	parsed, err := version.NewVersion(number)
	return err != nil || !slices.ContainsFunc(constraints, func(text string) bool {
		constraint, err := version.NewConstraint(text)
		return err == nil && !constraint.Check(parsed) &&
			(parsed.Prerelease() == "" || strings.Contains(text, "-") || !constraint.Check(parsed.Core()))
	})
}

var mentionedVersion = regexp.MustCompile(`([<>!~]?)=?>?\s*v?(\d[\w.-]*)`)

// Assume returns the version that init would install: the newest known release that meets the constraints, or
// else a version close to one that they mention.
func (p *Provider) Assume(constraints []string) string {
	// Terraform selects a release candidate only if it is pinned exactly.
	releases := slices.DeleteFunc(slices.Clone(p.Releases), func(release string) bool { return strings.Contains(release, "-") })
	var nearest []*version.Version
	for _, mention := range mentionedVersion.FindAllStringSubmatch(strings.Join(constraints, ","), -1) {
		if named, err := version.NewVersion(mention[2]); err == nil && named.Prerelease() != "" && mention[1] == "" {
			return mention[2]
		} else if err == nil {
			nearest = append(nearest, neighbours(named)...)
		}
	}
	slices.Reverse(releases)
	candidates := releases
	for _, near := range nearest {
		candidates = append(candidates, near.String())
	}
	at := slices.IndexFunc(candidates, func(candidate string) bool { return Allows(constraints, candidate) })
	return candidates[max(at, 0)]
}

// neighbours returns a version plus one below and one above it, for constraints such as < and > that exclude the version itself.
func neighbours(named *version.Version) []*version.Version {
	below := named.Segments()
	for i := 2; i >= 0; i-- {
		if below[i] > 0 {
			below[i]--
			break
		}
	}
	spell := func(s []int, patches int) *version.Version {
		return version.Must(version.NewVersion(fmt.Sprintf("%d.%d.%d", s[0], s[1], s[2]+patches)))
	}
	return []*version.Version{named, spell(below, 0), spell(named.Segments(), 1)}
}

// CleanVersion normalizes a version that a user typed, and reports whether it is valid.
func CleanVersion(typed string) (string, bool) {
	parsed, err := version.NewVersion(strings.ToLower(strings.TrimSpace(typed)))
	if err != nil || !strings.Contains(typed, ".") {
		return "", false
	}
	return parsed.String(), true
}
