package check

import (
	"cmp"
	"slices"
	"sync/atomic"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
)

// Fleet is what a root declares.
type Fleet struct {
	Guests []model.Guest
	// Resources may create the bridges, datastores and images that the guests need.
	Resources []model.Resource
	Reserved  Reserved

	// root is set when a whole root is checked.
	root *config.Root
}

// devices caches the results that need a scan of all of a guest's attributes.
type devices struct {
	disks  []provider.Disk
	claims []provider.Claim
	// sound is set once the checks that read nothing but the guest have passed.
	sound atomic.Bool
}

type devicesKey struct{}

// devicesOf reuses its result for a guest that an edit did not change. Callers must not change the result.
func (f *Fleet) devicesOf(guest *model.Guest) *devices {
	search := func() *devices {
		descriptor := provider.For(guest.Type)
		return &devices{disks: descriptor.DisksIn(guest.Attributes), claims: slices.Clip(descriptor.Claims(guest.Attributes))}
	}
	if f.root == nil {
		return search()
	}
	return config.RememberFor(f.root, guest.Address, devicesKey{}, search)
}

// Check runs every guardrail and returns the findings, worst first. Pass nil for a state or survey that is not available.
// If a missing state or a limited token leaves a finding uncertain, it is a warning instead of a blocker.
func (f Fleet) Check(state *model.State, survey *model.Survey) []model.Finding {
	all := newViews(f, state, survey)
	owners := all.indexOwners()
	var findings []model.Finding
	for i := range f.Guests {
		guest := &f.Guests[i]
		own := f.devicesOf(guest)
		c := guestCheck{views: all, guest: guest, declaredDisks: own.disks}
		c.name()
		if !own.sound.Load() {
			c.tags()
			c.sizes()
			c.slots()
			own.sound.Store(len(c.findings) == 0)
		}
		c.vmid()
		c.network()
		c.disks()
		c.shared(owners)
		c.placement()
		c.source()
		findings = append(findings, c.findings...)
	}
	Sort(findings)
	return findings
}

// Sort puts the worst findings first, and keeps the order within a severity.
func Sort(findings []model.Finding) {
	order := []model.Severity{model.Blocker, model.Warning, model.Note}
	slices.SortStableFunc(findings, func(a, b model.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
}

// Caused returns the findings that an edit introduced. An existing finding does not count as new when its guest is renamed
// or moved. The closest matches are paired first, so the unmatched findings are the new ones.
func Caused(before, after []model.Finding) []model.Finding {
	type identity struct {
		code, subject, address, message string
		severity                        model.Severity
	}
	for _, identify := range []func(model.Finding) identity{
		func(f model.Finding) identity { return identity{f.Code, f.Subject, f.Address, f.Message, f.Severity} },
		func(f model.Finding) identity { return identity{f.Code, f.Subject, f.Address, "", f.Severity} },
		func(f model.Finding) identity { return identity{f.Code, f.Subject, "", "", f.Severity} },
	} {
		unmatched := func(findings, others []model.Finding) []model.Finding {
			counts := map[identity]int{}
			for _, f := range others {
				counts[identify(f)]++
			}
			return slices.DeleteFunc(slices.Clone(findings), func(f model.Finding) bool {
				counts[identify(f)]--
				return counts[identify(f)] >= 0
			})
		}
		before, after = unmatched(before, after), unmatched(after, before)
	}
	return after
}
