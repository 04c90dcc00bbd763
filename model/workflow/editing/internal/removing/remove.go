package removing

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// ShiftWarnings is Draft.ShiftWarnings, and also covers guests that are named by their position.
// Those keep their names, and get the values of the next guest.
func ShiftWarnings(d *draft.Draft, removed []model.Guest) []model.Finding {
	if findings := d.ShiftWarnings(); findings != nil {
		return findings
	}
	for _, guest := range removed {
		entry, _ := d.Base.Root.Entry(guest.Address)
		if _, stays := d.Guest(guest.Address); stays && entry.Shape == config.ListElement {
			later := slices.DeleteFunc(d.Base.Root.Guests(), func(other model.Guest) bool {
				sibling, _ := d.Base.Root.Entry(other.Address)
				return sibling.Collection != entry.Collection || sibling.Node.Range.Start <= entry.Node.Range.Start
			})
			return []model.Finding{{
				Code: "guests-shift", Severity: model.Warning,
				Message: fmt.Sprintf("these guests are named by their position, so the name %s stays and the last name is removed: "+
					"the entries of %s shift to the previous name", guest.Label(), wording.Guests(later)),
				Fix: "Give each guest a name of its own first.",
			}}
		}
	}
	return nil
}

// Remove deletes these guests from the draft, and no others.
func Remove(d *draft.Draft, guests []model.Guest) (*draft.Draft, error) {
	var nodes, companions []*config.Node
	positional := false
	var counted [][]model.Guest
	entries, leaving, err := byEntry(d, guests)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch going := leaving[entry.Node]; {
		case len(going) < len(entry.Guests) || hasComputedCount(entry.Node):
			counted = append(counted, going)
		default:
			nodes, companions = append(nodes, entry.Node), append(companions, lookup.CompanionsOf(d, going)...)
			positional = positional || entry.Positional
		}
	}
	next, err := deleteEntries(d, slices.Concat(nodes, companions))
	if err == nil && len(companions) > 0 && !positional {
		// Keep the values under a guest's key if another resource uses them.
		if spared, err := deleteEntries(d, nodes); err == nil && spared.Differs(next) && !spared.Breaks(d) {
			next = spared
		}
	}
	for i := 0; err == nil && i < len(counted); i++ {
		next, err = countDown(next, counted[i])
	}
	if err != nil {
		return nil, err
	}
	if left := len(next.Root.Guests()) - len(d.Root.Guests()) + len(guests); left != 0 {
		if err := checkSideEffects(d, next, guests); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// byEntry returns the distinct entries of some guests, and the guests grouped by the node of their entry.
func byEntry(d *draft.Draft, guests []model.Guest) (entries []config.Entry, in map[*config.Node][]model.Guest, err error) {
	in = map[*config.Node][]model.Guest{}
	for _, guest := range guests {
		entry, err := d.Entry(guest)
		if err != nil {
			return nil, nil, err
		}
		if in[entry.Node] == nil {
			entries = append(entries, entry)
		}
		in[entry.Node] = append(in[entry.Node], guest)
	}
	return entries, in, nil
}

// checkSideEffects fails if a removed guest is still declared, or if another guest disappeared too.
// A template may disappear with its guests.
func checkSideEffects(d, after *draft.Draft, removed []model.Guest) error {
	left := map[string]int{}
	for _, guest := range after.Root.Guests() {
		left[guest.Type+guest.Label()]++
	}
	var lost []model.Guest
	isRemoved := lists.Set(draft.Addresses(removed))
	for _, guest := range d.Root.Guests() {
		if isRemoved[guest.Address] {
			continue
		}
		if left[guest.Type+guest.Label()]--; left[guest.Type+guest.Label()] < 0 && (!guest.Template || removed[0].Template) {
			lost = append(lost, guest)
		}
	}
	if len(lost) > 0 {
		return model.Errorf(model.ErrRefused, "%s would no longer be declared either, so nothing was removed: edit the file by hand",
			wording.Guests(lost))
	}
	for _, guest := range removed {
		if left[guest.Type+guest.Label()] > 0 {
			again, _ := after.Guest(guest.Address)
			return model.Errorf(model.ErrRefused, "%s is also declared at %s, which would take over: remove one of the two by hand first",
				guest.Label(), cmp.Or(again.Location, guest.Location))
		}
	}
	return nil
}

func deleteEntries(d *draft.Draft, nodes []*config.Node) (*draft.Draft, error) {
	going := map[*edit.Document][]*edit.Item{}
	contents := map[string][]byte{}
	for _, node := range nodes {
		written, err := d.Node(node)
		if err != nil {
			return nil, err
		}
		if written.Owner == nil {
			// The entry is a file of its own.
			contents[node.File] = nil
			continue
		}
		going[written.Document()] = append(going[written.Document()], written.Owner)
	}
	for document, items := range going {
		rest, err := document.Without(items)
		if err != nil {
			return nil, err
		}
		contents[document.File] = rest.Source
	}
	next, err := d.WithFiles(contents)
	if err == nil && len(nodes) > 0 {
		refactoring.NoteReferences(next, d, nodes)
	}
	return next, err
}

// countDown lowers the count of a set of guests, which removes the last ones.
func countDown(d *draft.Draft, going []model.Guest) (*draft.Draft, error) {
	entry, err := d.Entry(going[0])
	if err != nil {
		return nil, err
	}
	goes := lists.Set(draft.Addresses(going))
	staying := d.GuestsAt(slices.DeleteFunc(slices.Clone(entry.Guests), func(address string) bool { return goes[address] }))
	next := solve.Recount(d, going[0], entry, -len(going))
	switch {
	case next == nil && len(staying) == 0:
		return deleteEntries(d, []*config.Node{entry.Node})
	case next == nil:
		return nil, model.Errorf(model.ErrRefused, "%s also declares %s: name them all to remove the entry, or split it by hand",
			wording.Place(entry.Node), wording.Guests(staying))
	}
	if lost := slices.DeleteFunc(staying, func(g model.Guest) bool { _, kept := next.Guest(g.Address); return kept }); len(lost) > 0 {
		return nil, model.Errorf(model.ErrRefused, "%s is counted by position, at %s. Lowering the count would destroy %s instead, "+
			"because the later guests would shift down: remove the last one, or give each guest an entry of its own",
			wording.Guests(going), entry.Node.Location, wording.Guests(lost))
	}
	return next, nil
}

func hasComputedCount(node *config.Node) bool {
	return node.Kind == config.Block && node.Child("count") != nil && node.Child("count").Kind != config.Literal
}
