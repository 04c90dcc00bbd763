package config

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model/edit"
)

// reparseHCL parses only the object or list that contains the change, since parsing takes most of the time of an edit to a
// large fleet. It returns nil if there is no such object or list.
func reparseHCL(old *Node, f *file) *Node {
	before := old.file.source
	prefix, suffix := edit.CommonEnds(before, f.source)
	changed := old.bracketsAround(Range{prefix, len(before) - suffix})
	if changed == nil || checkNesting(f, hclsyntax.LexConfig) != nil {
		return nil
	}
	r := replacement{file: f, changed: changed, bytes: len(f.source) - len(before), lines: lineBreaks(f.source) - lineBreaks(before)}
	span := Range{changed.Range.Start, changed.Range.End + r.bytes}
	var diagnostics hcl.Diagnostics
	r.expr, diagnostics = hclsyntax.ParseExpression(f.source[span.Start:span.End], f.name, f.position(span.Start))
	if diagnostics.HasErrors() || !isConstructor(r.expr) || spanOf(r.expr.Range()) != span {
		return nil
	}
	return r.copy(old, nil)
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte("\n")) }

func (f *file) position(offset int) hcl.Pos {
	return hcl.Pos{Byte: offset, Line: 1 + lineBreaks(f.source[:offset]), Column: 1}
}

// bracketsAround returns the innermost object or list that contains span and is not part of an expression.
func (n *Node) bracketsAround(span Range) (found *Node) {
	for n.Kind != Literal && n.Kind != Expression {
		if n.Kind != Block {
			found = n
		}
		at := slices.IndexFunc(n.Children, func(child *Node) bool { return child.Range.Start < span.Start && span.End < child.Range.End })
		if at < 0 {
			break
		}
		n = n.Children[at]
	}
	return found
}

// replacement is a reparsed expression, the node that it replaces, and how far the text after it moves.
type replacement struct {
	file         *file
	changed      *Node
	expr         hclsyntax.Expression
	bytes, lines int
}

func (r *replacement) moved(span Range) Range {
	if span.Start >= r.changed.Range.End {
		span.Start += r.bytes
	}
	if span.End >= r.changed.Range.End {
		span.End += r.bytes
	}
	return span
}

// copy leaves the expressions with their old positions. Only parseType reads those.
func (r *replacement) copy(old, parent *Node) *Node {
	if old == r.changed {
		n := hclBuilder{file: r.file, syntax: HCL}.node(r.expr, parent)
		n.Key, n.KeyRange, n.keyExpr, n.Line = old.Key, old.KeyRange, old.keyExpr, old.Line
		return n
	}
	n := new(*old)
	n.file, n.Parent, n.Range, n.KeyRange = r.file, parent, r.moved(old.Range), r.moved(old.KeyRange)
	if old.Range.Start >= r.changed.Range.End {
		n.Line, n.moved = n.Line+r.lines, true
	}
	n.Children = slices.Clone(old.Children)
	for i, child := range old.Children {
		if n.Children[i] = r.copy(child, n); n.Children[i].expr != child.expr {
			n.expr = withElement(n.expr, i, n.Children[i].expr)
		}
	}
	return n
}

// withElement returns an object or list with another i-th value. A block has no expression.
func withElement(constructor hclsyntax.Expression, i int, element hclsyntax.Expression) hclsyntax.Expression {
	switch old := constructor.(type) {
	case *hclsyntax.ObjectConsExpr:
		object := new(*old)
		object.Items = slices.Clone(old.Items)
		object.Items[i].ValueExpr = element
		return object
	case *hclsyntax.TupleConsExpr:
		list := new(*old)
		list.Exprs = slices.Clone(old.Exprs)
		list.Exprs[i] = element
		return list
	}
	return constructor
}
