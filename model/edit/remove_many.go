package edit

import (
	"cmp"
	"slices"
	"strings"
)

// Without returns the document without these items, as if Remove had been called on each. A removal depends on the item's
// neighbours, so Without works in rounds and parses the file once per round.
func (d *Document) Without(items []*Item) (*Document, error) {
	pending := map[*Item]bool{}
	for _, item := range items {
		pending[item] = true
	}
	for len(pending) > 0 {
		gone, splices, err := d.removalRound(pending)
		if err == nil {
			d, err = d.With(splices)
		}
		if err != nil {
			return nil, err
		}
		pending = followItems(pending, gone, d)
	}
	return d, nil
}

// removalRound removes the items that can be removed together, starting from the end of the file.
func (d *Document) removalRound(pending map[*Item]bool) (gone []*Item, splices []Splice, err error) {
	var items []*Item
	for item := range pending {
		if item.Parent.Owner == nil || !item.Parent.Owner.within(pending) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b *Item) int { return cmp.Compare(b.Start, a.Start) })
	for _, item := range items {
		if pending[item.sibling(-1)] && pending[item.sibling(1)] && d.hasNothingToKeep(item) {
			gone, splices = append(gone, item), append(splices, d.splice(item.Start, item.sibling(1).Start, ""))
		}
	}
	if len(gone) > 0 {
		return gone, splices, nil
	}
	taken := map[*Item]bool{}
	for _, item := range items {
		// An anchor moves to its first alias, which may be in another removed item.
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

// hasNothingToKeep reports whether there is no comment or group-separating blank line between an item and the next.
func (d *Document) hasNothingToKeep(item *Item) bool {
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

// followItems finds the items that still have to be removed in the next version of the document.
func followItems(pending map[*Item]bool, gone []*Item, next *Document) map[*Item]bool {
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
	for item := range pending {
		if !item.within(isGone) {
			left[follow(item)] = true
		}
	}
	return left
}
