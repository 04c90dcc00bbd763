package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/lists"
)

// Status is the result of a check.
type Status string

// A check with only notes has passed.
const (
	Passed  Status = "ok"
	Warned  Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	// Unknown marks a guest step that could not read the data it needs.
	Unknown Status = "unknown"
)

// Check is one part of the set-up.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Summary describes the result, or why the check was skipped.
	Summary  string          `json:"summary"`
	Findings []model.Finding `json:"-"`
}

// Report lists every check, each after those that it depends on.
type Report struct {
	Checks []Check
}

// Findings returns the findings of all checks.
func (r Report) Findings() []model.Finding {
	var findings []model.Finding
	for _, check := range r.Checks {
		findings = append(findings, check.Findings...)
	}
	return findings
}

func (r Report) count(status Status) int {
	return len(lists.Keep(r.Checks, func(c Check) bool { return c.Status == status }))
}

// Summary counts the checks by status.
func (r Report) Summary() string {
	words := map[Status]string{Failed: "failed", Warned: "with warnings", Passed: "passed", Skipped: "skipped"}
	var parts []string
	for _, status := range []Status{Failed, Warned, Passed, Skipped} {
		if count := r.count(status); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, words[status]))
		}
	}
	return strings.Join(parts, ", ")
}

// Verdict returns ErrRefused if a check failed, unless force is set.
func (r Report) Verdict(force bool) error {
	if failed := r.count(Failed); failed > 0 && !force {
		return model.Errorf(model.ErrRefused, "%s failed", model.Count(failed, "check"))
	}
	return nil
}

func (c *Check) add(severity model.Severity, code, fix, format string, args ...any) {
	c.Findings = append(c.Findings, model.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// failWith reports an error unchanged. A diagnosis, if there is one, overrides fix.
func (c *Check) failWith(err error, code, fix string, context diagnose.Context) {
	if known := diagnose.Text(err.Error(), context); len(known) > 0 {
		fix = cmp.Or(known[0].Fix, fix)
	}
	c.add(model.Blocker, code, fix, "%v", err)
}

func (c *Check) skip(reason string) { c.Status, c.Summary = Skipped, reason }

func (c Check) withStatus() Check {
	switch {
	case model.HasBlocker(c.Findings):
		c.Status = Failed
	case slices.ContainsFunc(c.Findings, func(f model.Finding) bool { return f.Severity == model.Warning }):
		c.Status = Warned
	case c.Status == "":
		c.Status = Passed
	}
	return c
}

// listSome joins the first few distinct names, and counts the rest.
func listSome(names []string) string { return model.FirstNames(lists.SortedSet(names), 3) }
