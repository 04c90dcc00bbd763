package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/lists"
	"pvefleet/model/versions"

	"github.com/hashicorp/go-version"
)

// LockFile is where init records the version of each provider.
const LockFile = ".terraform.lock.hcl"

var lockEntry = regexp.MustCompile(`(?m)^[ \t\x{FEFF}]*provider\s+"([^"]+)"\s*\{(?:[^}]*?\n)??[ \t]*version\s*=\s*"([^"]+)"`)

// Locked returns this provider's version in a lock file, or else that of a fork, or "".
func (p *Provider) Locked(lockFile []byte) (number string) {
	for _, entry := range lockEntry.FindAllSubmatch(lockFile, -1) {
		if source := string(entry[1]); BySource(source) == p {
			return string(entry[2])
		} else if IsFork(source) {
			number = string(entry[2])
		}
	}
	return number
}

// Constraints collects the version constraints on each provider. Those on a fork are under nil.
type Constraints map[*Provider][]string

// Add records a constraint, which may be empty, if it is on a Proxmox provider.
func (c Constraints) Add(source, constraint string) {
	if p := BySource(source); p != nil || IsFork(source) {
		c[p] = append(c[p], constraint)
	}
}

// On returns the constraints on a provider, or those on a fork if the provider itself is not required.
func (c Constraints) On(p *Provider) []string {
	found, required := c[p]
	if !required {
		found = c[nil]
	}
	return slices.DeleteFunc(lists.SortedSet(found), func(constraint string) bool { return constraint == "" })
}

var mentionedVersion = regexp.MustCompile(`([<>!~]?)=?>?\s*v?(\d[\w.-]*)`)

// Assume returns the version that init would install: the newest known release that meets the constraints, or
// else a version close to one that they mention.
func (p *Provider) Assume(constraints []string) string {
	// Terraform selects a release candidate only if it is pinned exactly, so those come last.
	var candidates, prereleases []string
	for _, release := range slices.Backward(p.Releases) {
		if strings.Contains(release, "-") {
			prereleases = append(prereleases, release)
		} else {
			candidates = append(candidates, release)
		}
	}
	candidates = append(candidates, prereleases...)
	var nearest []*version.Version
	for _, mention := range mentionedVersion.FindAllStringSubmatch(strings.Join(constraints, ","), -1) {
		if named, err := version.NewVersion(mention[2]); err == nil && named.Prerelease() != "" && mention[1] == "" {
			return mention[2]
		} else if err == nil {
			nearest = append(nearest, neighbours(named)...)
		}
	}
	for _, near := range nearest {
		candidates = append(candidates, near.String())
	}
	at := slices.IndexFunc(candidates, func(candidate string) bool { return versions.Meets(candidate, constraints...) })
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
	// Telmate pads the number of some release candidates, and not of others.
	unpadded := strings.NewReplacer("-rc0", "-rc").Replace
	for _, release := range telmate.Releases {
		if unpadded(release) == unpadded(parsed.String()) {
			return release, true
		}
	}
	return parsed.String(), true
}
