package review

import (
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/group"
	"pvefleet/model/impact"
)

// CodeGroupDown marks the warning that a group of guests goes down as one.
const CodeGroupDown = "group-down"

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
}

// FailsWithout reports whether the tier is out of service while this many of its running guests are down.
func (t Tier) FailsWithout(down int) bool {
	left := len(t.Running) - down
	return down > 0 && (left == 0 || t.ControlPlane && t.Size > 2 && 2*left <= t.Size)
}

// Tiers returns the groups among the guests that exist before the apply.
func (p *Plan) Tiers(context Context) (tiers []Tier) {
	var guests []group.Guest
	var running []bool
	live, inPlan := liveByVMID(context.Survey), map[string]bool{}
	add := func(address, name string, spec model.Spec) {
		if spec.Kind != "" && !spec.Template {
			guests, running = append(guests, group.Guest{Name: name, Address: address, Tags: spec.Tags}), append(running, runs(spec, live))
		}
	}
	for _, resource := range p.resources {
		if inPlan[resource.address] = true; !resource.deposed {
			add(resource.address, resource.was.Name, resource.was)
		}
	}
	if context.Root != nil {
		// A plan with targets leaves the other guests out.
		for _, guest := range context.Root.Guests() {
			if _, listed := live[guest.VMID]; !inPlan[guest.Address] && (listed || guest.VMID == 0 || context.Survey == nil) {
				add(guest.Address, guest.Name, guest.Spec)
			}
		}
	}
	for _, found := range group.Of(guests) {
		tier := Tier{Label: found.Label(), ControlPlane: found.ControlPlane, Loose: found.Kind == group.Resource, Size: len(found.Members)}
		for _, member := range found.Members {
			if running[member] {
				tier.Running = append(tier.Running, guests[member].Address)
			}
		}
		tiers = append(tiers, tier)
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
	reported, failing := map[string]bool{}, 0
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
		if failing++; failing <= groupsNamed {
			r.findings = append(r.findings, tier.finding(outages))
		}
	}
	if more := failing - groupsNamed; more > 0 {
		r.findings = append(r.findings, model.Finding{
			Code: CodeGroupDown, Severity: model.Warning, Message: "this apply takes down " + model.Count(more, "more group") + " as well",
		})
	}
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
	verb, names, returning := "takes", make([]string, len(outages)), 0
	for i, outage := range outages {
		if names[i] = outage.name; outage.unsure {
			verb = "may take"
		}
		if !outage.staysDown {
			returning++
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
		Code: CodeGroupDown, Severity: model.Warning,
		Message: fmt.Sprintf("this apply %s down %s %s (%s)%s", verb, which, t.Label, listNames(names), then),
	}
	switch {
	case returning == 0:
	case t.FailsWithout(1):
		finding.Fix = "Start the group's other guests first."
	default:
		finding.Fix = "To take down one at a time, run: pvefleet apply --rolling"
	}
	return finding
}
