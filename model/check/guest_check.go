package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// guestCheck collects the findings for one guest.
type guestCheck struct {
	*views
	guest         *model.Guest
	declaredDisks []provider.Disk
	findings      []model.Finding
}

// problem is a finding without its guest and message. An empty path is looked up from the value.
type problem struct {
	code        string
	severity    model.Severity
	path, value string
	fix         string
}

func (c *guestCheck) report(f problem, format string, args ...any) {
	c.findings = append(c.findings, model.Finding{
		Code: f.code, Severity: f.severity, Fix: f.fix,
		Message: fmt.Sprintf(format, args...),
		Address: c.guest.Address, Path: cmp.Or(f.path, c.pathOf(f.value)), Subject: f.value,
	}.Naming(c.guest.Label()))
}

// pathOf finds the attribute that contains a value, alone or inside a property string.
func (c *guestCheck) pathOf(value string, names ...string) string {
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

// ignores reports whether ignore_changes covers this attribute of an existing guest.
func (c *guestCheck) ignores(path string) bool {
	return !c.isNew(c.guest) && c.guest.Ignores(path)
}
