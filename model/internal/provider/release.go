package provider

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// Provider is one Terraform provider for Proxmox.
type Provider struct {
	// Source is the lower-case address from the lock file. Name keeps the original capitalization.
	Source, Name string
	// Releases lists the releases that pvefleet has rules for, oldest first.
	Releases []string
	Login    Login
}

// Providers lists the providers that have descriptors, the most used first.
var Providers = []*Provider{bpg, telmate}

// MapArguments returns the provider and resource arguments that are maps, and could be mistaken for blocks.
func MapArguments() []string { return []string{"environment_variables", "pm_log_levels"} }

// BySource returns the provider with a source address, with or without the registry's host, or nil.
func BySource(source string) *Provider {
	for _, p := range Providers {
		if strings.HasSuffix("/"+strings.ToLower(source), "/"+p.Source) {
			return p
		}
	}
	return nil
}

// IsFork reports whether a source address is of a Proxmox provider that has no descriptor. A fork or a private copy keeps the
// resource types and the version numbers of its original, so it gets those rules.
func IsFork(source string) bool {
	return BySource(source) == nil && strings.HasSuffix(strings.ToLower(source), "/proxmox")
}

// Oldest returns the oldest release whose rules are known.
func (p *Provider) Oldest() string { return p.Releases[0] }

// Newest returns the newest release whose rules are known.
func (p *Provider) Newest() string { return p.Releases[len(p.Releases)-1] }

// tooOld is the release index of a version older than every known release.
const tooOld = -1

// place returns the index of the release whose rules apply to a version. An empty version means the newest.
func (p *Provider) place(number string) int {
	if number == "" {
		return len(p.Releases) - 1
	}
	// Look for an exact match first, because version comparison sorts rc10 before rc9.
	if at := slices.Index(p.Releases, number); at >= 0 {
		return at
	}
	parsed, err := version.NewVersion(number)
	if err != nil {
		return tooOld
	}
	for at, release := range slices.Backward(p.Releases) {
		if !parsed.LessThan(version.Must(version.NewVersion(release))) {
			return at
		}
	}
	return tooOld
}

// IsTooOld reports whether a version comes before every release whose rules are known.
func (p *Provider) IsTooOld(number string) bool { return p.place(number) == tooOld }

// IsNewer reports whether a version comes after every release whose rules are known.
func (p *Provider) IsNewer(number string) bool {
	parsed, err := version.NewVersion(number)
	return err == nil && !slices.Contains(p.Releases, number) && parsed.GreaterThan(version.Must(version.NewVersion(p.Newest())))
}

// Span is a range of releases. From is inclusive and Before is exclusive. An empty bound is open.
type Span struct{ From, Before string }

func (s Span) holds(p *Provider, place int) bool {
	return (s.From == "" || place >= p.place(s.From)) && (s.Before == "" || place < p.place(s.Before))
}
