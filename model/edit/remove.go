package edit

import "strings"

// Remove deletes a field, an entry, a list element or a block, with the comment
// at the end of its last line. Comments on lines of their own stay.
func (i *Item) Remove() ([]Splice, error) {
	d, parent := i.Parent.doc, i.Parent
	if parent.Kind == Expression {
		return nil, parent.errorf("a part of an expression cannot be removed")
	}
	if d.Syntax == YAML {
		if err := d.checkLineEnds(); err != nil {
			return nil, err
		}
	}
	splices, err := i.Value.moveAnchorsOut()
	if err != nil {
		return nil, err
	}
	tail, endsLine := d.lineTail(i)
	switch {
	case d.Syntax == YAML && parent.indented:
		return append(splices, d.removeIndented(i, tail)...), nil
	case endsLine && d.startsLine(i.Start):
		return append(append(splices, d.removeSeparator(i, tail)...), d.removeLines(i, tail)), nil
	}
	return append(splices, d.removeInline(i)...), nil
}

// removeSeparator deletes a comma on another line that an item would leave behind.
func (d *Document) removeSeparator(item *Item, tail int) []Splice {
	comma := d.comma(item)
	if previous := item.sibling(-1); comma < 0 && previous != nil && item.sibling(1) == nil {
		if d.Syntax != HCL || item.Parent.Kind == List || d.needsComma(previous) {
			comma = d.comma(previous)
		}
	} else if comma < tail {
		return nil
	}
	if comma < 0 {
		return nil
	}
	return []Splice{d.splice(comma, comma+1, "")}
}

// removeLines deletes an item's lines, and a blank line that would be left over.
func (d *Document) removeLines(item *Item, tail int) Splice {
	start, end := d.lineStart(item.Start), d.nextLine(tail)
	atTop := start == d.textStart()
	blankAbove := !atTop && d.isBlankLine(start-1)
	blankBelow := end < len(d.Source) && d.isBlankLine(end)
	if previous := item.sibling(-1); previous != nil && d.keepsBlankLines(previous.Value) {
		blankAbove = false
	}
	closes := end == len(d.Source) || item.sibling(1) == nil && d.skipComment(d.skipSpaces(end)) == d.skipSpaces(end)
	opens := atTop || item.index == 0 && item.Parent.Owner != nil && d.lineStart(item.Parent.Owner.Start) == d.lineStart(start-1)
	switch {
	case blankAbove && (blankBelow || closes):
		start = d.lineStart(start - 1)
	case blankBelow && opens && item.sibling(1) != nil:
		end = d.nextLine(end)
	}
	if previous := item.sibling(-1); end == tail && start > d.textStart() && (previous == nil || !d.endsInText(previous.Value)) {
		// The file had no final line break, and gets none.
		start = d.lineEnd(d.lineStart(start - 1))
	}
	return d.splice(start, end, "")
}

func (d *Document) endsInText(n *Node) bool { return d.isHeredoc(n) || d.endsInBlockScalar(n) }

func (d *Document) removeInline(item *Item) []Splice {
	parent, previous, next := item.Parent, item.sibling(-1), item.sibling(1)
	bare := func(start, end int) bool { return strings.Trim(d.text(Span{start, end}), " \t,") == "" }
	switch {
	case next != nil && bare(item.End, next.Start):
		return []Splice{d.splice(item.Start, next.Start, "")}
	case previous != nil && bare(previous.End, item.Start):
		return []Splice{d.splice(previous.End, item.End, "")}
	case len(parent.Items) == 1 && !parent.indented && bare(parent.Start+1, item.Start) && bare(item.End, parent.End-1):
		return []Splice{d.splice(parent.Start+1, parent.End-1, "")}
	}
	start := item.Start
	if _, endsLine := d.lineTail(item); endsLine {
		start = d.skipSpacesBack(start)
	}
	return append(d.removeSeparator(item, item.End), d.splice(start, item.End, ""))
}

// removeIndented deletes an item of a YAML block. A block cannot be empty, so the last item becomes [] or {}.
func (d *Document) removeIndented(item *Item, tail int) []Splice {
	parent, next := item.Parent, item.sibling(1)
	empty := d.inline(Value{Type: parent.Value().Type})
	switch {
	case len(parent.Items) > 1 && d.startsLine(item.Start):
		return []Splice{d.removeLines(item, d.insertionPoint(item, tail))}
	case next != nil && strings.TrimSpace(d.text(Span{tail, next.Start})) == "":
		return []Splice{d.splice(item.Start, next.Start, "")}
	case len(parent.Items) > 1:
		return []Splice{d.splice(d.skipSpacesBack(item.Start), tail, "")}
	case parent.Owner == nil || !d.startsLine(item.Start):
		return []Splice{d.splice(item.Start, tail, empty)}
	}
	at := parent.Owner.assign + 1
	if parent.properties < parent.Start {
		at = parent.properties + len(strings.Fields(d.text(Span{parent.properties, parent.Start}))[0])
	}
	return []Splice{d.splice(at, at, " "+empty), d.removeLines(item, tail)}
}
