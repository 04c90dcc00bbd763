package editing

import (
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/wording"
)

// ignoredChanges warns about changed attributes that have no effect because ignore_changes lists them.
func ignoredChanges(d *draft.Draft, touched []string) (findings []model.Finding) {
	original, state := d.Base.NewDraft(), d.Base.TrustedState()
	guestsOf := map[string][]model.Guest{}
	var recorded map[string]bool
	if state != nil {
		recorded = lists.Set(refactoring.RecordedAddresses(state))
	}
	for _, address := range touched {
		before, existed := original.Guest(address)
		after, kept := d.Guest(address)
		if !existed || !kept || len(after.IgnoreChanges) == 0 || state != nil && !recorded[address] {
			continue
		}
		for _, path := range ignoredPaths(before, after) {
			guestsOf[path] = append(guestsOf[path], after)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(guestsOf)) {
		guests := guestsOf[path]
		findings = append(findings, model.Finding{
			Code: "ignored-change", Severity: model.Warning, Address: guests[0].Address, Path: path,
			Message: fmt.Sprintf("ignore_changes covers %s, so the change applies only to a guest that is created or recreated",
				impact.Label(guests[0].Type, path)),
		}.Naming(wording.Guests(guests)))
	}
	return findings
}

// ignoredPaths returns the changed attributes that ignore_changes covers. A list of values counts as one attribute.
func ignoredPaths(before, after model.Guest) (paths []string) {
	for _, side := range []model.Attributes{before.Attributes, after.Attributes} {
		for path := range side {
			if before.Attributes[path] == after.Attributes[path] || !after.Ignores(path) {
				continue
			}
			if attrpath.Within(path, "clone") && before.Node != after.Node {
				// The template only follows the guest to its node.
				continue
			}
			if list := attrpath.Parent(path); attrpath.IsIndex(attrpath.Last(path)) {
				path = list
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
