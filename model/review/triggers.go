package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/tfaddr"
)

// revision is a resource that an edit changes.
type revision struct{ before, after model.Resource }

// revisions is computed only for an edit whose guests have triggers.
func revisions(edit Edit) (changed []revision) {
	before := map[string]model.Resource{}
	for _, resource := range edit.Before.Resources() {
		before[cmp.Or(edit.Moves[resource.Address], resource.Address)] = resource
	}
	for _, after := range edit.After.Resources() {
		if old, existed := before[after.Address]; existed && !maps.Equal(old.Attributes, after.Attributes) {
			changed = append(changed, revision{old, after})
		}
	}
	return changed
}

// fires assumes that an attribute which the files do not set, such as an id, changes with any other.
func (r revision) fires(trigger model.Trigger) bool {
	if !trigger.Covers(r.after.Address) {
		return false
	}
	isSet := false
	for _, side := range []model.Attributes{r.before.Attributes, r.after.Attributes} {
		for path := range side {
			if within := attrpath.Within(path, trigger.Attribute); within && r.before.Attributes[path] != r.after.Attributes[path] {
				return true
			} else if within {
				isSet = true
			}
		}
	}
	return !isSet
}

// triggeredBy returns the changed resources that a guest's replace_triggered_by names.
func (e editReview) triggeredBy(guest model.Guest) (addresses []string) {
	if e.Before == nil || e.After == nil {
		return nil
	}
	triggers := e.After.Triggers(guest.Address)
	if len(triggers) == 0 {
		return nil
	}
	for _, changed := range e.revisions() {
		if slices.ContainsFunc(triggers, changed.fires) {
			addresses = append(addresses, changed.after.Address)
		}
	}
	return addresses
}

// triggerCause can only guess without the files, as a plan does not record replace_triggered_by.
func (r *reviewer) triggerCause(s *reviewedChange) Cause {
	trigger, guessed := r.declaredTrigger(s), false
	if trigger == nil {
		trigger, guessed = r.likelyTrigger(s), true
	}
	if trigger == nil {
		return Cause{Kind: CauseReason, Reason: string(s.reason)}
	}
	r.explain(trigger)
	s.upstream = append(s.upstream, trigger)
	return Cause{Kind: CauseTrigger, Resource: tfaddr.Block(trigger.address), Guessed: guessed, Upstream: trigger.firstCause()}
}

func (r *reviewer) declaredTrigger(s *reviewedChange) *reviewedChange {
	if r.Root == nil {
		return nil
	}
	for _, trigger := range r.Root.Triggers(s.address) {
		for _, other := range r.instances[tfaddr.Block(trigger.Address)] {
			if trigger.Covers(other.address) && other.writes() {
				return other
			}
		}
	}
	return nil
}

// likelyTrigger returns the one resource of the same module and key that changes and is not a guest, or nil.
func (r *reviewer) likelyTrigger(s *reviewedChange) (trigger *reviewedChange) {
	moduleOf := func(other *reviewedChange) string {
		module, _, _ := strings.Cut(other.address, other.resourceType+".")
		return module
	}
	for block := range r.instances {
		other := cmp.Or(r.keyed[instanceOf{block, s.key}], r.keyed[instanceOf{block, ""}])
		if other == nil || other == s || other.isGuest() || other.after == nil || !other.writes() || moduleOf(other) != moduleOf(s) {
			continue
		}
		if trigger != nil {
			return nil
		}
		trigger = other
	}
	return trigger
}
