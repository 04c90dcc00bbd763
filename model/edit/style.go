package edit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// indentUnit returns one level of indentation, as it is used nearest to a node.
func (d *Document) indentUnit(near *Node) string {
	unit := d.unit
	measure := func(n *Node) {
		if unit != "" || n.Owner == nil || n.Kind == Expression || len(n.Items) == 0 || !d.startsLine(n.Items[0].Start) {
			return
		}
		if deeper, ok := strings.CutPrefix(d.indentation(n.Items[0].Start), d.indentation(n.Owner.Start)); ok {
			unit = deeper
		}
	}
	for n := near; n.Owner != nil; n = n.Owner.Parent {
		measure(n)
	}
	if unit == "" {
		d.Root.Walk(measure)
	}
	if unit != "" {
		return unit
	}
	if items := d.Root.Items; len(items) > 0 && d.indentation(items[0].Start) != "" {
		return d.indentation(items[0].Start)
	}
	return "  "
}

// itemIndentation returns the indentation for a new line beside an item. It
// reports false when no sibling starts a line.
func (d *Document) itemIndentation(beside *Item) (string, bool) {
	if d.Syntax == YAML && beside.Parent.indented {
		return strings.Repeat(" ", d.column(beside.Start)), true
	}
	for item := beside; item != nil; item = item.sibling(-1) {
		if d.startsLine(item.Start) {
			return d.indentation(item.Start), true
		}
	}
	return "", false
}

// keyText formats a key. It adds quotes if the key needs them or the example's key has them.
func (d *Document) keyText(key string, example *Item) string {
	quote := byte(0)
	if example != nil && !example.IsBlock() {
		quote = d.byteAt(example.key.Start)
	}
	switch d.Syntax {
	case HCL:
		if quote != '"' && hclsyntax.ValidIdentifier(key) && !slices.Contains([]string{"for", "null", "true", "false"}, key) {
			return key
		}
		return quoteHCL(key)
	case YAML:
		return quoteYAML(key, quote)
	}
	return d.quote(key)
}

// fieldHead returns a key and its "=" or ":", spaced and aligned like the example.
func (d *Document) fieldHead(key string, example *Item) string { return d.head(key, example, false) }

// head is fieldHead for a field that goes next to the example or replaces it.
func (d *Document) head(key string, example *Item, replacing bool) string {
	text := d.keyText(key, example)
	if example == nil || example.IsBlock() {
		return text + d.assignment()
	}
	sign := d.text(Span{example.assign, example.assign + 1})
	before := d.text(Span{example.key.End, example.assign})
	after := d.text(Span{example.assign + 1, d.skipSpaces(example.assign + 1)})
	if strings.Trim(before, " \t") != "" {
		return text + d.assignment()
	}
	shorter := utf8.RuneCountInString(d.text(example.key)) - utf8.RuneCountInString(text)
	fields := d.paragraph(example)
	if d.alignsSigns(fields) && (len(fields) > 1 || !replacing) {
		before = strings.Repeat(" ", max(len(before)+shorter, 1))
	}
	if slices.ContainsFunc(fields, func(i *Item) bool { return d.skipSpaces(i.assign+1) > i.assign+2 }) {
		after = strings.Repeat(" ", max(len(after)+shorter, 1))
	}
	if after == "" && (d.Syntax == YAML || !d.isCompact(example)) {
		after = " "
	}
	return text + before + sign + after
}

func (d *Document) assignment() string {
	if d.Syntax == HCL {
		return " = "
	}
	return ": "
}

// isCompact reports whether a field's value touches its sign, as in {"a":1}.
func (d *Document) isCompact(field *Item) bool { return field.Value.Start == field.assign+1 }

// paragraph returns the example, and the one-line fields around it up to a blank line.
func (d *Document) paragraph(example *Item) (fields []*Item) {
	onOwnLine := func(item *Item) bool {
		return item != nil && !item.IsBlock() && (d.startsLine(item.Start) || item.Parent.indented)
	}
	if !onOwnLine(example) {
		return nil
	}
	for _, step := range []int{-1, 1} {
		item, next := example, example.sibling(step)
		for onOwnLine(next) && !d.spansLines(next.Span) && !d.blankLineBetween(item, next) {
			fields = append(fields, next)
			item, next = next, next.sibling(step)
		}
	}
	return append(fields, example)
}

// alignsSigns reports whether a paragraph lines up its "=" signs. If that is ambiguous, it assumes terraform fmt style.
func (d *Document) alignsSigns(fields []*Item) bool {
	if slices.ContainsFunc(fields, func(i *Item) bool { return i.assign-i.key.End > 1 }) {
		return true
	}
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(i *Item) bool {
		return !d.hasPrefix(i.key.End, " =") || d.spansLines(i.Span) || d.column(i.assign) != d.column(fields[0].assign)
	})
}

func (d *Document) blankLineBetween(a, b *Item) bool {
	if a.Start > b.Start {
		a, b = b, a
	}
	for line := d.nextLine(a.End); line < d.lineStart(b.Start); line = d.nextLine(line) {
		if d.isBlankLine(line) {
			return true
		}
	}
	return false
}

// needsBlankLine reports whether new text after an item starts a paragraph of its own.
func (d *Document) needsBlankLine(after *Item, text string, isBlock bool) bool {
	multiline := strings.Contains(text, "\n")
	if isBlock || after.IsBlock() {
		return true
	}
	if after.Parent.Kind == Body {
		return multiline
	}
	if !multiline && !d.spansLines(after.Span) {
		return false
	}
	return slices.ContainsFunc([]*Item{after.sibling(-1), after.sibling(1)}, func(neighbour *Item) bool {
		return neighbour != nil && d.blankLineBetween(after, neighbour)
	})
}

// needsComma reports whether items on separate lines of a collection have commas between them.
func (d *Document) needsComma(after *Item) bool {
	switch parent := after.Parent; {
	case parent.indented || parent.Kind == Body:
		return false
	case parent.Kind == List || d.Syntax != HCL:
		return true
	}
	previous := after.sibling(-1)
	if previous == nil || d.comma(previous) < 0 || d.isHeredoc(after.Value) {
		return false
	}
	_, endsLine := d.lineTail(previous)
	return endsLine && d.comma(after.Parent.Items[0]) >= 0
}

// inlineGap returns the space that follows a comma in a one-line collection.
func (d *Document) inlineGap(collection *Node) string {
	first := collection.Items[0]
	if comma := d.comma(first); comma >= 0 && len(collection.Items) > 1 && collection.Items[1].Start == comma+1 {
		return ""
	}
	if len(collection.Items) == 1 && collection.Kind == Object && d.isCompact(first) {
		return ""
	}
	return " "
}

func (d *Document) isHeredoc(n *Node) bool { return d.Syntax == HCL && d.hasPrefix(n.Start, "<<") }

// sharedQuote returns the quote that every element of a list starts with, or 0.
func (d *Document) sharedQuote(list *Node) byte {
	quote := d.byteAt(list.Items[0].Value.Start)
	if slices.ContainsFunc(list.Items, func(item *Item) bool { return d.byteAt(item.Value.Start) != quote }) {
		return 0
	}
	return quote
}
