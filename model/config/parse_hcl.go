package config

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

func parseHCL(f *file) (*Node, error) {
	if err := checkNesting(f, hclsyntax.LexConfig); err != nil {
		return nil, err
	}
	parsed, diagnostics := hclsyntax.ParseConfig(f.source, f.name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, diagnosticError(f.name, diagnostics)
	}
	builder := hclBuilder{file: f, syntax: HCL}
	top := &Node{Location: model.Location{File: f.name, Line: 1}, Syntax: HCL, Kind: Block, Range: Range{0, len(f.source)}, file: f}
	builder.fillBlock(top, parsed.Body.(*hclsyntax.Body))
	return top, nil
}

func parseExpression(f *file) (hclsyntax.Expression, error) {
	return parseWith(f, hclsyntax.LexExpression, hclsyntax.ParseExpression)
}

func parseTemplate(f *file) (hclsyntax.Expression, error) {
	return parseWith(f, hclsyntax.LexTemplate, hclsyntax.ParseTemplate)
}

type expressionParser func([]byte, string, hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics)

func parseWith(f *file, lex lexer, parse expressionParser) (hclsyntax.Expression, error) {
	if err := checkNesting(f, lex); err != nil {
		return nil, err
	}
	expr, diagnostics := parse(f.source, f.name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, diagnosticError(f.name, diagnostics)
	}
	return expr, nil
}

// hclBuilder turns HCL's syntax tree into nodes.
type hclBuilder struct {
	file   *file
	syntax Syntax
	// pinned is the location to use for an expression that was parsed from a string.
	pinned *Node
}

// pinnedTo builds nodes that point at n, and that cannot be edited themselves.
func pinnedTo(n *Node) hclBuilder {
	return hclBuilder{file: &file{name: n.File, source: n.file.source, readOnly: true}, syntax: n.Syntax, pinned: n}
}

func spanOf(r hcl.Range) Range { return Range{r.Start.Byte, r.End.Byte} }

func (b hclBuilder) fillBlock(block *Node, body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		argument := b.node(attribute.Expr, block)
		b.setKey(argument, name, attribute.NameRange)
		block.Children = append(block.Children, argument)
	}
	for _, nested := range body.Blocks {
		child := &Node{Syntax: HCL, Kind: Block, Labels: nested.Labels, Parent: block, file: b.file}
		child.File, child.Range = b.file.name, spanOf(hcl.RangeBetween(nested.OpenBraceRange, nested.CloseBraceRange))
		b.setKey(child, nested.Type, nested.DefRange())
		b.fillBlock(child, nested.Body)
		block.Children = append(block.Children, child)
	}
	sortByPosition(block.Children)
}

func (b hclBuilder) setKey(n *Node, key string, at hcl.Range) {
	n.Key = key
	if b.pinned == nil {
		n.KeyRange, n.Line = spanOf(at), at.Start.Line
	}
}

func (b hclBuilder) node(expr hclsyntax.Expression, parent *Node) *Node {
	at := expr.Range()
	location := model.Location{File: b.file.name, Line: at.Start.Line}
	n := &Node{Location: location, Syntax: b.syntax, Range: spanOf(at), Parent: parent, file: b.file, expr: expr}
	if b.pinned != nil {
		n.Location, n.Range = b.pinned.Location, b.pinned.Range
	}
	switch expr := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		n.Kind, n.Children, n.objects = Object, make([]*Node, len(expr.Items)), &objectMemo{}
		for i, item := range expr.Items {
			n.Children[i] = b.member(item, n)
		}
	case *hclsyntax.TupleConsExpr:
		n.Kind, n.Children = List, make([]*Node, len(expr.Exprs))
		for i, element := range expr.Exprs {
			n.Children[i] = b.node(element, n)
			n.Children[i].Key = strconv.Itoa(i)
		}
	default:
		var written bool
		if n.literal, written = literalOf(expr); !written {
			n.Kind = Expression
			_ = hclsyntax.Walk(expr, &operandFinder{builder: b, parent: n})
		} else {
			n.constant = &data{cty: n.literal}
		}
	}
	return n
}

func (b hclBuilder) member(item hclsyntax.ObjectConsItem, object *Node) *Node {
	member := b.node(item.ValueExpr, object)
	key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
	name := hcl.ExprAsKeyword(key)
	if name == "" {
		if literal, written := literalOf(key.Wrapped); written && !literal.IsNull() {
			name = textOf(literal)
		} else {
			member.keyExpr = key.Wrapped
		}
	}
	b.setKey(member, name, key.Range())
	return member
}

// literalOf returns the value of an expression that is only a string, number, bool or null.
func literalOf(expr hclsyntax.Expression) (cty.Value, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return expr.Val, !isHuge(expr.Val)
	case *hclsyntax.UnaryOpExpr:
		if number, ok := expr.Val.(*hclsyntax.LiteralValueExpr); ok && expr.Op == hclsyntax.OpNegate && number.Val.Type() == cty.Number {
			return number.Val.Negate(), !isHuge(number.Val)
		}
	case *hclsyntax.TemplateExpr:
		for _, part := range expr.Parts {
			if text, ok := part.(*hclsyntax.LiteralValueExpr); !ok || text.Val.Type() != cty.String {
				return cty.NilVal, false
			}
		}
		if len(expr.Parts) == 1 {
			return expr.Parts[0].(*hclsyntax.LiteralValueExpr).Val, true
		}
		text, diagnostics := expr.Value(nil)
		return text, !diagnostics.HasErrors()
	}
	return cty.NilVal, false
}

// operandFinder collects the outermost objects and lists that are written inside an expression.
type operandFinder struct {
	builder hclBuilder
	parent  *Node
	depth   int
}

func isConstructor(node hclsyntax.Node) bool {
	switch node.(type) {
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr:
		return true
	}
	return false
}

func (f *operandFinder) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if isConstructor(node) {
		if f.depth++; f.depth == 1 {
			f.parent.Children = append(f.parent.Children, f.builder.node(node.(hclsyntax.Expression), f.parent))
		}
	}
	return nil
}

func (f *operandFinder) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if isConstructor(node) {
		f.depth--
	}
	return nil
}

// syntax returns the expression of an argument that is read, not evaluated: a
// type, an address or a path. JSON writes those as strings. It may return nil.
func (n *Node) syntax() hclsyntax.Expression {
	if n == nil {
		return nil
	}
	if text := n.text(); text != "" && n.literal.Type() == cty.String {
		expr, _ := parseExpression(&file{name: n.File, source: []byte(text)})
		return expr
	}
	return n.expr
}
