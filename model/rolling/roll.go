// Package rolling cuts a reviewed plan into batches that take few guests down,
// and proves that the plan of each batch is part of the reviewed one.
package rolling

import (
	"cmp"
	"net/netip"
	"slices"

	"pvefleet/model"
	"pvefleet/model/guestip"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/review"
)

// Roll is a reviewed plan and how much of it is left. It contains secrets in plain text.
type Roll struct {
	// Size is how many guests may be down at once.
	Size int
	// Left contains the reviewed changes that are not applied yet, and Applied the addresses of the others.
	Left    []Item
	Applied []string
	Tiers   []review.Tier
	// Queue contains the work that takes guests down, in order.
	Queue []Unit
	// Quiet contains the sets of addresses that are still to be tried before any guest goes down.
	Quiet [][]string
	// Needed contains what the last batch turned out to depend on. It goes next.
	Needed []Unit
	// Targeted contains the addresses that have had their batch.
	Targeted []string
	// Repeats contains the resources that are done and that the whole plan would update again, as with a difference that a provider
	// never settles. The last plan then has only Remainder as its targets.
	Repeats, Remainder []string
	// Clashes contains the guests that get an address which another gives up in a different batch.
	Clashes []Clash
}

// Clash names a guest that takes an IP address, and the running one that has it now.
type Clash struct{ Taker, Holder, IP string }

// Item is one reviewed change.
type Item struct {
	review.Resource
	Name  string
	Guest bool
	// Starts is set for a guest that is new or off, and will run.
	Starts bool
	// Down contains the running guests that it takes down: each one's address, or its name if the plan has none.
	Down []string
}

// Unit is the addresses that must be applied together: usually one guest's.
type Unit struct {
	Name            string
	Addresses, Down []string
}

// Input is a reviewed plan.
type Input struct {
	Plan    *review.Plan
	Review  *review.Review
	Context review.Context
	// First contains the addresses of guests that may be down already, so that they go before the others.
	First []string
}

// New lays out a roll that takes at most size guests down at a time, or says why there can be none.
func New(in Input, size int) (*Roll, error) {
	r := &Roll{Size: size, Tiers: in.Plan.Tiers(in.Context)}
	changes, addressOf := map[[2]string]review.Change{}, map[int]string{}
	for _, change := range in.Review.Changes {
		changes[[2]string{change.Address, change.Deposed}] = change
	}
	for address, guest := range in.Plan.Guests() {
		addressOf[guest.VMID] = address
	}
	var planned []plannedItem
	for _, resource := range in.Plan.Resources(in.Context.Survey) {
		change := changes[[2]string{resource.Address, resource.Deposed}]
		item := Item{Resource: resource, Name: cmp.Or(change.Name, resource.Address), Guest: change.Guest}
		item.Starts = change.Guest && change.After.Started && !resource.Running
		item.Down = takenDown(resource, change, addressOf)
		r.Left, planned = append(r.Left, item), append(planned, plannedItem{item, change})
	}
	if err := cmp.Or(checkReach(planned, size), checkTemplates(planned)); err != nil {
		return nil, err
	}
	r.arrange(planned)
	r.findClashes(planned)
	first := func(u Unit) bool { return slices.Contains(in.First, u.Addresses[0]) }
	r.Queue = append(lists.Keep(r.Queue, first), slices.DeleteFunc(r.Queue, first)...)
	return r, nil
}

type plannedItem struct {
	Item
	change review.Change
}

func takenDown(resource review.Resource, change review.Change, addressOf map[int]string) (down []string) {
	switch {
	case change.Guest && resource.Running && (change.HasDowntime() || change.Impact.Deletes()):
		return []string{resource.Address}
	case !change.Guest && change.HasDowntime():
		for _, guest := range change.Affects {
			down = append(down, cmp.Or(addressOf[guest.VMID], guest.Name))
		}
	}
	return down
}

// goesLast reports whether a change only removes something. Terraform orders those correctly only in a whole plan.
func (p plannedItem) goesLast() bool {
	return p.change.Impact == impact.Destroy || p.change.Impact == impact.Forget || p.change.Harm == review.Stops ||
		p.Guest && len(p.Down) > 0 && p.change.StaysDown()
}

// arrange puts each change in the queue or among the quiet work, or leaves it for the whole plan at the end.
func (r *Roll) arrange(planned []plannedItem) {
	leaving := lists.Keep(planned, func(p plannedItem) bool { return p.Guest && p.change.Impact == impact.Destroy })
	var quiet []string
	for _, p := range planned {
		predecessor := slices.IndexFunc(leaving, p.takesOverFrom)
		switch {
		case p.goesLast() || slices.Equal(p.Actions, []string{"no-op"}) && !p.Imported:
		case predecessor >= 0:
			old := leaving[predecessor]
			r.Queue = append(r.Queue, Unit{Name: p.Name, Addresses: []string{p.Address, old.Address}, Down: []string{old.Address}})
		case len(p.Down) > 0:
			r.Queue = append(r.Queue, p.unit())
		default:
			quiet = append(quiet, p.Address)
		}
	}
	slices.SortStableFunc(r.Queue, func(a, b Unit) int { return lists.CompareNumbered(a.Name, b.Name) })
	if quiet != nil {
		r.Quiet = [][]string{quiet}
	}
}

func (r *Roll) findClashes(planned []plannedItem) {
	holders := map[netip.Addr]plannedItem{}
	for _, p := range planned {
		if had, fixed := guestip.Fixed(p.change.Before.IP()); fixed && p.Running {
			holders[had.Addr()] = p
		}
	}
	for _, p := range planned {
		gets, _ := guestip.Fixed(p.change.After.IP())
		holder, held := holders[gets.Addr()]
		unit, _ := r.unitOf(p.Item)
		if held && p.change.After.Started && p.change.After.IP() != p.change.Before.IP() && !slices.Contains(unit.Addresses, holder.Address) {
			r.Clashes = append(r.Clashes, Clash{Taker: p.Name, Holder: holder.Name, IP: gets.Addr().String()})
		}
	}
}

func (i Item) unit() Unit { return Unit{Name: i.Name, Addresses: []string{i.Address}, Down: i.Down} }

// takesOverFrom reports whether a new guest takes the fixed address or the VMID of one that is destroyed, so that the two cannot both run.
func (p plannedItem) takesOverFrom(old plannedItem) bool {
	if p.change.Impact != impact.Create || !p.Guest {
		return false
	}
	was, will := old.change.Before, p.change.After
	had, fixed := guestip.Fixed(was.IP())
	gets, _ := guestip.Fixed(will.IP())
	return fixed && had.Addr() == gets.Addr() || was.VMID > 0 && was.VMID == will.VMID
}

// checkReach refuses a resource that takes down more guests than a batch may.
func checkReach(planned []plannedItem, size int) error {
	for _, p := range planned {
		if p.Guest || !p.change.HasDowntime() || p.goesLast() || len(p.Down) > 0 && len(p.Down) <= size {
			continue
		}
		return model.Errorf(model.ErrRefused,
			"this plan cannot be rolled out, as %s takes down %s at once: apply that first, with --target",
			p.Address, cmp.Or(p.change.AffectedNames(), "an unknown set of guests"))
	}
	return nil
}

// checkTemplates refuses a template that can be replaced only once all its linked clones are gone.
func checkTemplates(planned []plannedItem) error {
	for _, template := range planned {
		if !template.change.Before.Template || !template.Replaces() {
			continue
		}
		var clones []review.Change
		for _, p := range planned {
			if slices.Contains(p.LinkedTo, template.change.Before.VMID) && (len(p.Down) > 0 || p.goesLast()) {
				clones = append(clones, p.change)
			}
		}
		if clones != nil {
			return model.Errorf(model.ErrRefused,
				"this plan cannot be rolled out, as the template %s can be replaced only while none of its linked clones exists (%s): "+
					"add the new template beside the old one, roll the guests over to it, and then remove the old one",
				template.Name, review.Names(clones))
		}
	}
	return nil
}

// Fleeting returns the replacements that a plan made after a part of the roll may no longer show.
func (r *Roll) Fleeting() (addresses []string) {
	for _, item := range r.Left {
		if item.Fleeting {
			addresses = append(addresses, item.Address)
		}
	}
	return addresses
}
