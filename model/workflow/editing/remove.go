package editing

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// Remove proposes to delete guests from the files, so that the next apply destroys them.
func (e Editor) Remove(request RemoveRequest) (*Proposal, error) {
	guests, err := e.selectGuests(request.Guests, "")
	if err != nil {
		return nil, err
	}
	d, err := e.newDraft().without(guests)
	if err == nil {
		d, err = d.retireLeftovers()
	}
	if err != nil {
		return nil, err
	}
	return d.propose(editIntent{Kind: kindRemove, Summary: "remove " + nameList(labels(guests)), Guests: addresses(guests), Findings: d.shiftsAfter(guests)}), nil
}

// shiftsAfter also covers guests that are named by their position. They keep their names, and take the values of the next.
func (d *draft) shiftsAfter(removed []model.Guest) []model.Finding {
	if findings := d.shifts(); findings != nil {
		return findings
	}
	for _, guest := range removed {
		entry, _ := d.editor.Root.Entry(guest.Address)
		if _, stays := d.guest(guest.Address); stays && entry.Shape == config.ListElement {
			later := slices.DeleteFunc(d.editor.Root.Guests(), func(other model.Guest) bool {
				sibling, _ := d.editor.Root.Entry(other.Address)
				return sibling.Collection != entry.Collection || sibling.Node.Range.Start <= entry.Node.Range.Start
			})
			return []model.Finding{{
				Code: "guests-shift", Severity: model.Warning,
				Message: fmt.Sprintf("these guests are named by their position, so %s stays and the last name goes: the entries of %s shift to the name before", label(guest), nameList(labels(later))),
				Fix:     "Give each guest a name of its own first.",
			}}
		}
	}
	return nil
}

// without returns the draft with these guests gone, and all others still there.
func (d *draft) without(guests []model.Guest) (*draft, error) {
	var nodes, companions []*config.Node
	positional := false
	var counted [][]model.Guest
	entries, leaving, err := d.byEntry(guests)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch going := leaving[entry.Node]; {
		case len(going) < len(entry.Guests) || entry.Node.Kind == config.Block && entry.Node.Child("count") != nil && entry.Node.Child("count").Kind != config.Literal:
			counted = append(counted, going)
		default:
			nodes, companions = append(nodes, entry.Node), append(companions, d.companionsOf(going)...)
			positional = positional || entry.Positional
		}
	}
	next, err := d.deleteEntries(slices.Concat(nodes, companions))
	if err == nil && len(companions) > 0 && !positional {
		// What is kept under a guest's key stays if something else is made from it.
		if spared, err := d.deleteEntries(nodes); err == nil && spared.differs(next) && !spared.breaks(d) {
			next = spared
		}
	}
	for i := 0; err == nil && i < len(counted); i++ {
		next, err = next.countDown(counted[i])
	}
	if err != nil {
		return nil, err
	}
	if left := len(next.root.Guests()) - len(d.root.Guests()) + len(guests); left != 0 {
		if err := d.checkSideEffects(next, guests); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// byEntry returns the entries of some guests, each once, and those guests by the node of their entry.
func (d *draft) byEntry(guests []model.Guest) (entries []config.Entry, in map[*config.Node][]model.Guest, err error) {
	in = map[*config.Node][]model.Guest{}
	for _, guest := range guests {
		entry, err := d.entry(guest)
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

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// checkSideEffects refuses when a removed guest is still declared, or when another goes with it. Templates may follow their guests.
func (d *draft) checkSideEffects(after *draft, removed []model.Guest) error {
	left := map[string]int{}
	for _, guest := range after.root.Guests() {
		left[guest.Type+label(guest)]++
	}
	var lost []model.Guest
	isRemoved := setOf(addresses(removed))
	for _, guest := range d.root.Guests() {
		if isRemoved[guest.Address] {
			continue
		}
		if left[guest.Type+label(guest)]--; left[guest.Type+label(guest)] < 0 && (!guest.Template || removed[0].Template) {
			lost = append(lost, guest)
		}
	}
	if len(lost) > 0 {
		return model.Errorf(model.ErrRefused, "%s would no longer be declared either, so nothing was removed: edit the file by hand", nameList(labels(lost)))
	}
	for _, guest := range removed {
		if left[guest.Type+label(guest)] > 0 {
			again, _ := after.guest(guest.Address)
			return model.Errorf(model.ErrRefused, "%s is also declared at %s, which would take over: remove one of the two by hand first", label(guest), cmp.Or(again.Location, guest.Location))
		}
	}
	return nil
}

func (d *draft) deleteEntries(nodes []*config.Node) (*draft, error) {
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
	next, err := d.withContents(contents)
	if err == nil && len(nodes) > 0 {
		next.noteReferences(d, nodes)
	}
	return next, err
}

// countDown lowers the count of a set of guests, which takes away the last ones.
func (d *draft) countDown(going []model.Guest) (*draft, error) {
	entry, err := d.entry(going[0])
	if err != nil {
		return nil, err
	}
	goes := setOf(addresses(going))
	staying := d.guestsAt(slices.DeleteFunc(slices.Clone(entry.Guests), func(address string) bool { return goes[address] }))
	next := d.recount(going[0], entry, -len(going))
	switch {
	case next == nil && len(staying) == 0:
		return d.deleteEntries([]*config.Node{entry.Node})
	case next == nil:
		return nil, model.Errorf(model.ErrRefused, "%s also declares %s: name them all to remove the entry, or split it by hand", describe(entry.Node), nameList(labels(staying)))
	}
	if lost := slices.DeleteFunc(staying, func(g model.Guest) bool { _, kept := next.guest(g.Address); return kept }); len(lost) > 0 {
		return nil, model.Errorf(model.ErrRefused, "%s is counted by position, at %s. Lowering the count would destroy %s instead, as the later guests would have to shift into its place: remove the last one, or give each guest an entry of its own",
			nameList(labels(going)), entry.Node.Location, nameList(labels(lost)))
	}
	return next, nil
}
