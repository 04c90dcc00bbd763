package edit

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func (d *Document) parseHCL() (*Node, error) {
	file, diagnostics := hclsyntax.ParseConfig(d.Source, d.File, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	root := d.hclBody(file.Body.(*hclsyntax.Body), Span{d.textStart(), len(d.Source)})
	root.indented = true
	return root, nil
}

func spanOf(r hcl.Range) Span { return Span{r.Start.Byte, r.End.Byte} }

func (d *Document) hclBody(body *hclsyntax.Body, span Span) *Node {
	var items []*Item
	for name, attribute := range body.Attributes {
		items = append(items, d.hclField(name, spanOf(attribute.NameRange), attribute.Expr))
	}
	for _, block := range body.Blocks {
		inside := Span{block.OpenBraceRange.Start.Byte, block.CloseBraceRange.End.Byte}
		item := &Item{
			Span: Span{block.TypeRange.Start.Byte, inside.End}, Key: block.Type, key: spanOf(block.TypeRange),
			Labels: block.Labels, Value: d.hclBody(block.Body, inside),
		}
		for _, label := range block.LabelRanges {
			item.labels = append(item.labels, spanOf(label))
		}
		items = append(items, item)
	}
	slices.SortFunc(items, func(a, b *Item) int { return a.Start - b.Start })
	node := d.newNode(Body, span)
	for _, item := range items {
		node.add(item)
	}
	return node
}

func (d *Document) hclField(name string, key Span, expression hclsyntax.Expression) *Item {
	value := d.hclValue(expression)
	return &Item{Span: Span{key.Start, value.End}, Key: name, key: key, assign: d.skipBlank(key.End), Value: value}
}

func (d *Document) hclValue(expression hclsyntax.Expression) *Node {
	node := d.newNode(Expression, spanOf(expression.Range()))
	// In a CRLF file, a heredoc's range includes the CR of the line break.
	if d.byteAt(node.End-1) == '\r' {
		node.End--
	}
	var operands []hclsyntax.Expression
	switch e := expression.(type) {
	case *hclsyntax.ObjectConsExpr:
		node.Kind = Object
		for _, item := range e.Items {
			key := spanOf(item.KeyExpr.Range())
			node.add(d.hclField(d.hclKey(item.KeyExpr), key, item.ValueExpr))
		}
	case *hclsyntax.TupleConsExpr:
		node.Kind, operands = List, e.Exprs
	case *hclsyntax.FunctionCallExpr:
		node.Function, operands = e.Name, e.Args
	default:
		if isLiteral(expression) {
			if value, diagnostics := expression.Value(nil); !diagnostics.HasErrors() {
				node.Kind = Literal
				node.literal, _ = FromCty(value)
				return node
			}
		}
		operands = operandsOf(expression)
	}
	for _, operand := range operands {
		value := d.hclValue(operand)
		node.add(&Item{Span: value.Span, Value: value})
	}
	return node
}

// hclKey returns a key as Terraform reads it, or its source when it is computed.
func (d *Document) hclKey(expression hclsyntax.Expression) string {
	if key, diagnostics := expression.Value(nil); !diagnostics.HasErrors() && key.IsKnown() && !key.IsNull() {
		if text, err := convert.Convert(key, cty.String); err == nil {
			return text.AsString()
		}
	}
	return d.text(spanOf(expression.Range()))
}

func isLiteral(expression hclsyntax.Expression) bool {
	switch e := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return true
	case *hclsyntax.UnaryOpExpr:
		_, bare := e.Val.(*hclsyntax.LiteralValueExpr)
		return bare && e.Op == hclsyntax.OpNegate
	case *hclsyntax.TemplateExpr:
		return !slices.ContainsFunc(e.Parts, func(part hclsyntax.Expression) bool {
			_, text := part.(*hclsyntax.LiteralValueExpr)
			return !text
		})
	}
	return false
}

// operandsOf returns the parts of an expression that can be edited by themselves.
func operandsOf(expression hclsyntax.Expression) []hclsyntax.Expression {
	switch e := expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		return []hclsyntax.Expression{e.Expression}
	case *hclsyntax.ConditionalExpr:
		return []hclsyntax.Expression{e.Condition, e.TrueResult, e.FalseResult}
	case *hclsyntax.BinaryOpExpr:
		return []hclsyntax.Expression{e.LHS, e.RHS}
	case *hclsyntax.ForExpr:
		return []hclsyntax.Expression{e.CollExpr, e.ValExpr}
	case *hclsyntax.IndexExpr:
		return []hclsyntax.Expression{e.Collection, e.Key}
	case *hclsyntax.TemplateExpr:
		return slices.DeleteFunc(slices.Clone(e.Parts), isLiteral)
	case *hclsyntax.TemplateWrapExpr:
		return []hclsyntax.Expression{e.Wrapped}
	case *hclsyntax.RelativeTraversalExpr:
		return []hclsyntax.Expression{e.Source}
	}
	return nil
}
