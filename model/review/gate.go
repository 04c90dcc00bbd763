package review

import (
	"errors"
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
)

// Empty reports whether an apply would do nothing. Moves, imports and outputs count as something.
func (r *Review) Empty() bool { return len(r.Changes) == 0 && len(r.Outputs) == 0 }

// Losses returns the guests that are destroyed, are recreated or lose a disk, and the other resources whose data is deleted.
func (r *Review) Losses() []Change { return r.where(Change.LosesData) }

// Downtime returns the guests that are restarted or stopped, or whose impact is unknown, and the other resources that take guests down.
func (r *Review) Downtime() []Change { return r.where(Change.HasDowntime) }

func (r *Review) where(wanted func(Change) bool) []Change { return lists.Keep(r.Changes, wanted) }

// Blockers returns every blocker. A change's blocker has the guest's name before its message.
func (r *Review) Blockers() []model.Finding {
	blockers := model.Blockers(r.Findings)
	for _, change := range r.Changes {
		for _, finding := range change.Findings {
			if finding.Severity == model.Blocker {
				blockers = append(blockers, finding.Naming(change.Name))
			}
		}
	}
	return blockers
}

// Summary counts the guests by impact, the worst first: "1 recreate · 2 restart · 3 other resources".
func (r *Review) Summary() string { return strings.Join(r.Counts(), " · ") }

// Counts returns the parts of Summary. Each change is in one of them.
func (r *Review) Counts() (parts []string) {
	counts := map[impact.Impact]int{}
	var detaching, detachingDown, deleting, disrupting, others int
	for _, change := range r.Changes {
		switch {
		case change.Guest && change.LosesData() && !change.Impact.Deletes():
			if detaching++; change.HasDowntime() {
				detachingDown++
			}
		case change.Guest:
			counts[change.Impact]++
		case change.LosesData():
			deleting++
		case change.HasDowntime():
			disrupting++
		default:
			others++
		}
	}
	add := func(count int, words string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, words))
		}
	}
	add(deleting, "deleting data")
	if detachingDown > 0 {
		add(detaching, fmt.Sprintf("losing a disk (%d with downtime)", detachingDown))
	} else {
		add(detaching, "losing a disk")
	}
	add(disrupting, "taking guests down")
	for _, what := range impact.WorstFirst {
		add(counts[what], string(what))
	}
	if others > 0 {
		parts = append(parts, model.Count(others, "other resource"))
	}
	if len(r.Outputs) > 0 {
		parts = append(parts, model.Count(len(r.Outputs), "output"))
	}
	if parts == nil {
		return []string{"no changes"}
	}
	return parts
}

// Threshold is the impact that --fail-on names. The zero value lets every impact pass.
// It implements pflag.Value.
type Threshold impact.Impact

var severityOf = map[impact.Impact]int{impact.Restart: 1, impact.Stop: 2, impact.Unknown: 3, impact.Recreate: 4, impact.Destroy: 4}

var impactOfHarm = map[Harm]impact.Impact{Restarts: impact.Restart, Stops: impact.Stop, CutsOff: impact.Stop}

// Set reads the flag's value.
func (t *Threshold) Set(text string) error {
	named := impact.Impact(strings.ToLower(strings.TrimSpace(text)))
	if severityOf[named] == 0 {
		return model.Errorf(model.ErrUsage, "use restart, stop, unknown, recreate or destroy")
	}
	*t = Threshold(named)
	return nil
}

func (t *Threshold) String() string { return string(*t) }

// Type names the flag's value in the help.
func (*Threshold) Type() string { return "IMPACT" }

func (t *Threshold) metBy(change Change) bool {
	limit := severityOf[impact.Impact(*t)]
	what := change.Impact
	if !change.Guest {
		what = impactOfHarm[change.Harm]
	}
	return limit > 0 && (change.LosesData() || severityOf[what] >= limit)
}

// Verdict is the outcome of `plan` and `review`: a plain error for a plan that failed, and
// model.ErrRefused for a guest that meets the threshold, or for a blocker that is not forced.
func (r *Review) Verdict(failOn Threshold, force bool) error {
	blockers, met := r.Blockers(), r.where(failOn.metBy)
	switch {
	case r.Errored:
		return errors.New("the plan failed, so it cannot be applied")
	case len(blockers) > 0 && !force:
		return model.Errorf(model.ErrRefused, "the plan has %s: %s", model.Count(len(blockers), "blocker"), blockers[0].Message)
	case len(met) > 0:
		return model.Errorf(model.ErrRefused, "--fail-on %s is met by %s", failOn, Names(met))
	}
	return nil
}

// Names lists the names of some changes, and counts the rest of a long list.
// A resource that harms guests is followed by theirs.
func Names(changes []Change) string {
	names := make([]string, len(changes))
	for i, change := range changes {
		if names[i] = change.Name; len(change.Affects) > 0 {
			names[i] += " (" + change.AffectedNames() + ")"
		}
	}
	return listNames(names)
}

// AffectedNames lists the guests in Affects, and counts the rest of a long list.
func (c Change) AffectedNames() string { return namesOf(c.Affects) }

func namesOf(guests []Affected) string {
	return listNames(lists.Map(guests, func(guest Affected) string { return guest.Name }))
}

func listNames(names []string) string { return model.FirstNames(names, 6) }
