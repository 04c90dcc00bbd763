package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
)

// Fleet is what a root declares.
type Fleet struct {
	Guests []model.Guest
	// Resources may make the bridges, datastores and images that the guests need.
	Resources []model.Resource
	Reserved  Reserved
}

// Check runs every guardrail, and returns the findings worst first. A nil state or survey is not available. It blocks
// only where it is sure: what a missing state or a narrow token leaves open is a warning.
func (f Fleet) Check(state *model.State, survey *model.Survey) []model.Finding {
	all := newViews(f, state, survey)
	var findings []model.Finding
	for i := range f.Guests {
		c := inspection{views: all, guest: &f.Guests[i]}
		c.name()
		c.tags()
		c.sizes()
		c.vmid()
		c.network()
		c.disks()
		c.slots()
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

var lineNumber = regexp.MustCompile(`(:|\blines? |\band )\d+(,[\d-]+)?`)

// Caused returns the findings that an edit brought about. An old finding stays
// old when its guest is renamed or its line moves.
func Caused(before, after []model.Finding) []model.Finding {
	type identity struct {
		code, subject, address string
		severity               model.Severity
	}
	identify := func(f model.Finding, address string) identity {
		return identity{f.Code, cmp.Or(f.Subject, lineNumber.ReplaceAllString(f.Message, "")), address, f.Severity}
	}
	here, anywhere := map[identity]int{}, map[identity]int{}
	for _, f := range before {
		here[identify(f, f.Address)]++
		anywhere[identify(f, "")]++
	}
	take := func(counts map[identity]int, id identity) bool {
		counts[id]--
		return counts[id] >= 0
	}
	caused := slices.DeleteFunc(slices.Clone(after), func(f model.Finding) bool {
		return take(here, identify(f, f.Address)) && take(anywhere, identify(f, ""))
	})
	return slices.DeleteFunc(caused, func(f model.Finding) bool { return take(anywhere, identify(f, "")) })
}

// inspection gathers the findings on one guest.
type inspection struct {
	*views
	guest    *model.Guest
	findings []model.Finding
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
