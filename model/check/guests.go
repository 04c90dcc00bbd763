package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
)

// Fleet is what a root declares.
type Fleet struct {
	Guests []model.Guest
	// Resources may make the bridges, datastores and images that the guests need.
	Resources []model.Resource
	Reserved  Reserved

	// root is set for a check of all that a root declares.
	root *config.Root
}

// devices is what takes a search of all a guest's attributes.
type devices struct {
	disks  []provider.Disk
	claims []provider.Claim
}

type devicesKey struct{}

// devicesOf does not search a guest again that an edit has left alone. Callers must not change the result.
func (f *Fleet) devicesOf(guest *model.Guest) *devices {
	search := func() *devices {
		descriptor := provider.For(guest.Type)
		return &devices{descriptor.DisksIn(guest.Attributes), slices.Clip(descriptor.Claims(guest.Attributes))}
	}
	if f.root == nil {
		return search()
	}
	return config.RememberFor(f.root, guest.Address, devicesKey{}, search)
}

// Check runs every guardrail, and returns the findings worst first. A nil state or survey is not available. It blocks
// only where it is sure: what a missing state or a narrow token leaves open is a warning.
func (f Fleet) Check(state *model.State, survey *model.Survey) []model.Finding {
	all := newViews(f, state, survey)
	owners := all.indexOwners()
	var findings []model.Finding
	for i := range f.Guests {
		guest := &f.Guests[i]
		c := inspection{views: all, guest: guest, declaredDisks: f.devicesOf(guest).disks}
		c.name()
		c.tags()
		c.sizes()
		c.vmid()
		c.network()
		c.disks()
		c.slots()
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

// Caused returns the findings that an edit brought about. An old finding stays old when its guest is renamed, or
// its line or its place in a list moves. The closest matches are paired first, so that the one left over is the new one.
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

// inspection gathers the findings on one guest.
type inspection struct {
	*views
	guest         *model.Guest
	declaredDisks []provider.Disk
	findings      []model.Finding
}

// flaw is a finding before it is tied to its guest. An empty path is found from the value.
type flaw struct {
	code        string
	severity    model.Severity
	path, value string
	fix         string
}

func (c *inspection) report(f flaw, format string, args ...any) {
	c.findings = append(c.findings, model.Finding{
		Code: f.code, Severity: f.severity, Fix: f.fix,
		Message: fmt.Sprintf(format, args...),
		Address: c.guest.Address, Path: cmp.Or(f.path, c.pathOf(f.value)), Subject: f.value,
	}.Naming(label(c.guest)))
}

// pathOf finds the attribute that holds a value, alone or inside a property string.
func (c *inspection) pathOf(value string, names ...string) string {
	for _, path := range slices.Sorted(maps.Keys(c.guest.Attributes)) {
		if len(names) > 0 && !slices.Contains(names, attrpath.Last(path)) {
			continue
		}
		if text := c.guest.Attributes.Text(path); value != "" && (text == value || strings.Contains(text+",", "="+value+",")) {
			return path
		}
	}
	return ""
}

// ignores reports whether Terraform leaves this attribute of an existing guest alone.
func (c *inspection) ignores(path string) bool {
	return !c.isNew(c.guest) && c.guest.Ignores(path)
}

func label(guest *model.Guest) string { return cmp.Or(guest.Name, guest.Key, guest.Address) }

func blockerIf(sure bool) model.Severity {
	if sure {
		return model.Blocker
	}
	return model.Warning
}
