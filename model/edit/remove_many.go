package edit

import (
	"cmp"
	"slices"
	"strings"
)

// Without returns the document with these items of it removed, as Remove would one by one. How an
// item goes depends on its neighbours, so it works in rounds, each of which parses the file once.
func (d *Document) Without(items []*Item) (*Document, error) {
	going := map[*Item]bool{}
	for _, item := range items {
		going[item] = true
	}
	for len(going) > 0 {
		gone, splices, err := d.removalRound(going)
		if err == nil {
			d, err = d.With(splices)
		}
		if err != nil {
			return nil, err
		}
		going = followItems(going, gone, d)
	}
	return d, nil
}

// removalRound removes, from the end of the file, the items that can go at the same time.
func (d *Document) removalRound(going map[*Item]bool) (gone []*Item, splices []Splice, err error) {
	var items []*Item
	for item := range going {
		if item.Parent.Owner == nil || !item.Parent.Owner.within(going) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b *Item) int { return cmp.Compare(b.Start, a.Start) })
	for _, item := range items {
		if going[item.sibling(-1)] && going[item.sibling(1)] && d.leavesNoTrace(item) {
			gone, splices = append(gone, item), append(splices, d.splice(item.Start, item.sibling(1).Start, ""))
		}
	}
	if len(gone) > 0 {
		return gone, splices, nil
	}
	taken := map[*Item]bool{}
	for _, item := range items {
		// An anchor moves to its first alias, which may be in another item that goes.
		alone := item.Value.hasAnchor()
		if taken[item.sibling(1)] || alone && len(gone) > 0 {
			continue
		}
		own, err := item.Remove()
		if err != nil {
			return nil, nil, err
		}
		if gone, splices, taken[item] = append(gone, item), append(splices, own...), true; alone {
			break
		}
	}
	return gone, splices, nil
}

func (i *Item) within(items map[*Item]bool) bool {
	return i != nil && (items[i] || i.Parent.Owner.within(items))
}

func (n *Node) hasAnchor() (found bool) {
	n.Walk(func(part *Node) { found = found || part.anchor != "" })
	return found
}

// leavesNoTrace reports whether nothing between an item and the next has to stay: no comment, and no blank line that sets off a group.
func (d *Document) leavesNoTrace(item *Item) bool {
	next := item.sibling(1)
	if item.Parent.Kind == Expression || item.Value.hasAnchor() {
		return false
	}
	tail, endsLine := d.lineTail(item)
	if !endsLine || !d.startsLine(item.Start) {
		return strings.Trim(d.text(Span{item.End, next.Start}), " \t,") == ""
	}
	above, _ := d.lineTail(item.sibling(-1))
	return strings.TrimSpace(d.text(Span{tail, next.Start})) == "" &&
		(!d.blankLineBetween(item, next) || d.text(Span{tail, next.Start}) == d.text(Span{above, item.Start}))
}

// followItems finds the items that have yet to go in the next version of their document.
func followItems(going map[*Item]bool, gone []*Item, next *Document) map[*Item]bool {
	isGone, removed := map[*Item]bool{}, map[*Node][]int{}
	for _, item := range slices.Backward(gone) {
		isGone[item], removed[item.Parent] = true, append(removed[item.Parent], item.index)
	}
	var follow func(*Item) *Item
	follow = func(item *Item) *Item {
		parent := next.Root
		if item.Parent.Owner != nil {
			parent = follow(item.Parent.Owner).Value
		}
		earlier, _ := slices.BinarySearch(removed[item.Parent], item.index)
		return parent.Items[item.index-earlier]
	}
	left := map[*Item]bool{}
	for item := range going {
		if !item.within(isGone) {
			left[follow(item)] = true
		}
	}
	return left
}
