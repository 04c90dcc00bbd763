package review

import (
	"cmp"
	"slices"

	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
)

// findDrift returns what was really changed outside Terraform. Address lists,
// and other readings that move by themselves, are not changes.
func (r *reviewer) findDrift() (drifts []Drift) {
	for _, resource := range r.plan.drift {
		drift := Drift{Address: resource.address, Name: nameOf(resource), Deleted: resource.deletes(), resource: resource}
		// A create that failed was never read back, so the first refresh fills in much that nobody changed.
		if s := r.byAddress[resource.address]; !drift.Deleted && (s == nil || !s.tainted()) {
			drift.Differences = impact.Between(resource.old(), resource.next(), impact.Options{Sides: impact.Planned}).Differences
			for i := range drift.Differences {
				drift.Differences[i].Effect = impact.Live
			}
		}
		if drift.Deleted || len(drift.Differences) > 0 {
			r.drifted[resource.address] = &drift
			drifts = append(drifts, drift)
		}
	}
	slices.SortStableFunc(drifts, func(a, b Drift) int { return cmp.Compare(a.Name, b.Name) })
	return drifts
}

func (r *reviewer) driftOf(s *reviewedChange) *Drift {
	return cmp.Or(r.drifted[s.address], r.drifted[s.previousAddress])
}

// undoes returns the drift that a planned difference reverts.
func (r *reviewer) undoes(s *reviewedChange, planned impact.Difference) (impact.Difference, bool) {
	if drift := r.driftOf(s); drift != nil {
		for _, outside := range drift.Differences {
			if sameSetting(outside, planned) {
				return outside, true
			}
		}
	}
	return impact.Difference{}, false
}

// sameSetting pairs devices by slot, since a disk can have another index in the plan than in the drift.
func sameSetting(a, b impact.Difference) bool {
	if a.Slot == "" && b.Slot == "" {
		return a.Path == b.Path
	}
	return a.Slot == b.Slot && attrpath.Pattern(a.Path) == attrpath.Pattern(b.Path)
}
