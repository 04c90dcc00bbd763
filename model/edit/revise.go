package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Revised parses a later version of the file. For HCL it parses only the object or list that contains the change, if there is one.
func (d *Document) Revised(source []byte) (*Document, error) {
	return d.Excerpt(source, Span{0, len(source)})
}

// Excerpt is Revised for reading one span of the later version. A node outside that span may lack its items.
func (d *Document) Excerpt(source []byte, wanted Span) (*Document, error) {
	prefix, suffix := CommonEnds(d.Source, source)
	changed := d.Root.bracketsAround(Span{prefix, len(d.Source) - suffix})
	if d.Syntax != HCL || changed == nil {
		return Parse(d.File, d.Syntax, source)
	}
	growth := len(source) - len(d.Source)
	span := Span{changed.Start, changed.End + growth}
	expression, diagnostics := hclsyntax.ParseExpression(source[span.Start:span.End], d.File, hcl.Pos{Byte: span.Start, Line: 1, Column: 1})
	if diagnostics.HasErrors() {
		return Parse(d.File, d.Syntax, source)
	}
	next := &Document{File: d.File, Syntax: d.Syntax, Source: source, newline: newlineOf(source)}
	fresh := next.hclValue(expression)
	if fresh.Kind != changed.Kind || fresh.Span != span {
		return Parse(d.File, d.Syntax, source)
	}
	next.Root = replacement{next, changed, fresh, growth, wanted}.copy(d.Root)
	return next, nil
}

func newlineOf(source []byte) string {
	if 2*bytes.Count(source, []byte("\r\n")) > bytes.Count(source, []byte("\n")) {
		return "\r\n"
	}
	return "\n"
}

// bracketsAround returns the innermost object or list that contains span and is not part of an expression.
func (n *Node) bracketsAround(span Span) (found *Node) {
	for _, item := range n.Items {
		if value := item.Value; value.Kind != Expression && value.Start < span.Start && span.End < value.End {
			if found = value.bracketsAround(span); found == nil && (value.Kind == Object || value.Kind == List) {
				found = value
			}
		}
	}
	return found
}

// replacement is a reparsed node, the node that it replaces, and how far the text after it moves.
type replacement struct {
	doc            *Document
	changed, fresh *Node
	growth         int
	wanted         Span
}

func (r replacement) offset(old int) int {
	if old >= r.changed.End {
		return old + r.growth
	}
	return old
}

func (r replacement) span(old Span) Span { return Span{r.offset(old.Start), r.offset(old.End)} }

func (r replacement) copy(old *Node) *Node {
	if old == r.changed {
		return r.fresh
	}
	node := new(*old)
	node.doc, node.Span, node.properties, node.Items = r.doc, r.span(old.Span), r.offset(old.properties), nil
	if node.End < r.wanted.Start || node.Start > r.wanted.End {
		return node
	}
	node.Items = slices.Grow(node.Items, len(old.Items))
	items := make([]Item, len(old.Items))
	for i, from := range old.Items {
		items[i] = Item{Span: r.span(from.Span), Key: from.Key, Labels: from.Labels, key: r.span(from.key), assign: r.offset(from.assign)}
		for _, label := range from.labels {
			items[i].labels = append(items[i].labels, r.span(label))
		}
		items[i].Value = r.copy(from.Value)
		node.add(&items[i])
	}
	return node
}
