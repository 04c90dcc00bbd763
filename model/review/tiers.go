package review

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/group"
	"pvefleet/model/impact"
)

// The warnings that a group of guests goes down as one. A roll avoids only the first.
const (
	CodeGroupDown       = "group-down"
	codeGroupDownAnyway = "group-down-anyway"
)

// IsGroupDown reports whether a finding is either of them.
func IsGroupDown(f model.Finding) bool {
	return f.Code == CodeGroupDown || f.Code == codeGroupDownAnyway
}

// groupsNamed is how many groups get a warning of their own.
const groupsNamed = 4

// Tier is a group of the root's guests as it runs now. Guests of other roots may share its tag, and do not count.
type Tier struct {
	// Label follows the word "guests": "tagged role-web".
	Label        string
	ControlPlane bool
	// Loose is set when the guests share only their resource, and so may do different jobs.
	Loose bool
	// Size counts the stopped members too, and Running holds the addresses of the others.
	Size    int
	Running []string
	// joining counts the guests that the apply creates or starts in the group.
	joining int
}

// FailsWithout reports whether the tier is out of service while this many of its running guests are down.
func (t Tier) FailsWithout(down int) bool {
	left := len(t.Running) - down
	return down > 0 && (left == 0 || t.ControlPlane && t.Size > 2 && 2*left <= t.Size)
}

// membership says what a guest adds to its groups, before the apply and after it.
type membership struct{ exists, runs, joins bool }

// possibleMembers returns the guests that exist before the apply or after it, each with its membership at the same index.
func (p *Plan) possibleMembers(context Context) (guests []group.Guest, members []membership) {
	live, inPlan := liveByVMID(context.Survey), map[string]bool{}
	add := func(address string, was, will model.Spec) {
		m, spec := membership{exists: was.Kind != "", runs: runs(was, live)}, was
		if m.joins = will.Started && !m.runs; !m.exists {
			spec = will
		}
		if spec.Kind != "" && !spec.Template {
			guests, members = append(guests, group.Guest{Name: spec.Name, Address: address, Tags: spec.Tags}), append(members, m)
		}
	}
	for _, resource := range p.resources {
		if inPlan[resource.address] = true; !resource.deposed {
			add(resource.address, resource.was, resource.will)
		}
	}
	if context.Root != nil {
		// A plan with targets leaves the other guests out.
		for _, guest := range context.Root.Guests() {
			if _, listed := live[guest.VMID]; !inPlan[guest.Address] && (listed || guest.VMID == 0 || context.Survey == nil) {
				add(guest.Address, guest.Spec, model.Spec{})
			}
		}
	}
	return guests, members
}

// Tiers returns the groups among the guests that exist before the apply.
func (p *Plan) Tiers(context Context) (tiers []Tier) {
	guests, members := p.possibleMembers(context)
	for _, found := range group.Of(guests) {
		tier := Tier{Label: found.Label(), ControlPlane: found.ControlPlane, Loose: found.Kind == group.Resource}
		for _, at := range found.Members {
			if members[at].exists {
				tier.Size++
			}
			if members[at].runs {
				tier.Running = append(tier.Running, guests[at].Address)
			} else if members[at].joins {
				tier.joining++
			}
		}
		if tier.Size > 1 {
			tiers = append(tiers, tier)
		}
	}
	return tiers
}

func liveByVMID(survey *model.Survey) map[int]model.LiveGuest {
	live := map[int]model.LiveGuest{}
	if survey != nil {
		for _, guest := range survey.Guests {
			live[guest.VMID] = guest
		}
	}
	return live
}

// runs trusts either source: the cluster's list lags after a start, and a plan with no refresh does not see one.
func runs(spec model.Spec, live map[int]model.LiveGuest) bool {
	guest := live[spec.VMID]
	return !spec.Template && (guest.Running() || spec.Started && guest.Status != "stopped")
}

// checkTiers warns of each group that the apply takes out of service.
func (r *reviewer) checkTiers() {
	down := r.goingDown()
	if len(down) == 0 || !r.keepsSomething {
		return
	}
	reported := map[string]bool{}
	var findings []model.Finding
	for _, tier := range r.plan.Tiers(r.Context) {
		hit := slices.DeleteFunc(slices.Clone(tier.Running), func(address string) bool { return down[address].name == "" })
		unreported := len(slices.DeleteFunc(slices.Clone(hit), func(address string) bool { return reported[address] }))
		if !tier.FailsWithout(len(hit)) || unreported == 0 || tier.Loose && !tier.ControlPlane && unreported < len(hit) {
			continue
		}
		outages := make([]outage, len(hit))
		for i, address := range hit {
			outages[i], reported[address] = down[address], true
		}
		findings = append(findings, tier.finding(outages))
	}
	if more := len(findings) - groupsNamed; more > 0 {
		// Those that a roll cannot keep up are named first.
		slices.SortStableFunc(findings, func(a, b model.Finding) int { return cmp.Compare(b.Code, a.Code) })
		findings = findings[:groupsNamed+1]
		findings[groupsNamed].Message, findings[groupsNamed].Fix = "this apply takes down "+model.Count(more, "more group")+" as well", ""
	}
	r.findings = append(r.findings, findings...)
}

// StaysDown reports whether a guest is meant to be off, or gone, after the change. With some
// resource types a guest runs whatever its power setting says, so a restart never counts.
func (c Change) StaysDown() bool {
	return c.Guest && !c.After.Started && (c.Impact == impact.Stop || c.Impact.Deletes())
}

// outage is one guest's downtime.
type outage struct {
	name              string
	unsure, staysDown bool
}

// goingDown returns, by address, the guests that the apply takes down if they run.
func (r *reviewer) goingDown() map[string]outage {
	down := map[string]outage{}
	for _, s := range r.changes {
		switch {
		case s.deposed:
		case s.Guest && (s.HasDowntime() || s.Impact.Deletes()):
			down[s.address] = outage{name: s.Name, unsure: s.Uncertain || s.Impact == impact.Unknown, staysDown: s.StaysDown()}
		case s.HasDowntime():
			for _, affected := range s.Affects {
				for _, holder := range r.withVMID[affected.VMID] {
					if _, known := down[holder.address]; !known {
						down[holder.address] = outage{name: affected.Name, staysDown: s.Harm == Stops}
					}
				}
			}
		}
	}
	return down
}

func (t Tier) finding(outages []outage) model.Finding {
	verb, names, leaving := "takes", make([]string, len(outages)), 0
	for i, outage := range outages {
		if names[i] = outage.name; outage.unsure {
			verb = "may take"
		}
		if outage.staysDown {
			leaving++
		}
	}
	slices.Sort(names)
	which, then := fmt.Sprintf("all %d running guests", len(names)), ""
	switch {
	case len(t.Running) == 1:
		which = "the only running guest"
	case len(names) < len(t.Running):
		which, then = fmt.Sprintf("%d of the %d guests", len(names), t.Size), ", so that control plane loses its quorum"
	}
	finding := model.Finding{
		Code: codeGroupDownAnyway, Severity: model.Warning,
		Message: fmt.Sprintf("this apply %s down %s %s (%s)%s", verb, which, t.Label, listNames(names), then),
	}
	avoidable := func(how string) model.Finding {
		finding.Code = CodeGroupDown
		return finding.Advising(model.Advice{Before: how, Command: model.CommandRoll, After: "."})
	}
	switch {
	case !t.FailsWithout(max(leaving, 1)):
		return avoidable("To take down one at a time, ")
	case t.joining > 0:
		return avoidable("To start its other guests first, ")
	case !t.FailsWithout(leaving):
		finding.Fix = "Start the group's other guests first."
	}
	return finding
}
