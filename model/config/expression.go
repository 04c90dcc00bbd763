package config

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// splatItem is the name under which a splat binds each element. It is not a valid identifier, so it cannot clash.
const splatItem = "*"

// expression evaluates expr, which is written in the node at.
func (s scope) expression(expr hclsyntax.Expression, at *Node) (v *value, err error) {
	if err := s.spend(1); err != nil {
		return nil, err
	}
	if s.depth++; s.depth > maxDepth {
		return nil, s.stop(tooMuchData(at))
	}
	switch expr.(type) {
	case *hclsyntax.FunctionCallExpr, *hclsyntax.ForExpr, *hclsyntax.SplatExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr:
		v, err = s.reusing(exprKey{expr: expr}, func(s scope) (*value, error) { return s.dispatch(expr, at) })
	default:
		v, err = s.dispatch(expr, at)
	}
	s.depth--
	switch {
	case err != nil:
		return nil, err
	case v.size > maxValueSize:
		return nil, s.stop(tooMuchData(at))
	}
	return v, nil
}

func (s scope) dispatch(expr hclsyntax.Expression, at *Node) (*value, error) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if isHuge(expr.Val) {
			return nil, errHugeNumber
		}
		return primitive(expr.Val), nil
	case *hclsyntax.ParenthesesExpr:
		return s.expression(expr.Expression, at)
	case *hclsyntax.TemplateWrapExpr:
		return s.expression(expr.Wrapped, at)
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr:
		operand := at.operand(expr)
		if operand == nil {
			operand = pinnedTo(at).node(expr, nil)
		}
		return s.place(operand)
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		source, err := s.expression(expr.Source, at)
		if err != nil {
			return nil, withRemainingSteps(err, expr.Traversal)
		}
		return s.traverse(source, expr.Traversal)
	case *hclsyntax.IndexExpr:
		operands, err := s.expressions(at, expr.Collection, expr.Key)
		if err != nil {
			return nil, err
		}
		return s.index(operands[0], operands[1])
	case *hclsyntax.TemplateExpr:
		parts, err := s.expressions(at, expr.Parts...)
		if err != nil {
			return nil, err
		}
		return s.join(parts, at)
	case *hclsyntax.TemplateJoinExpr:
		tuple, err := s.expression(expr.Tuple, at)
		if err != nil || !tuple.known() {
			return tuple, err
		}
		if len(tuple.items) < manyItems {
			return s.join(tuple.items, at)
		}
		text, err := s.onceFor(workKey{of: tuple.data, operation: "%{ for }"}, func(*value) (*value, error) { return s.join(tuple.items, at) })
		if err != nil {
			return nil, err
		}
		return text.from(tuple.items...), nil
	case *hclsyntax.UnaryOpExpr:
		return s.operation(expr.Op, at, expr.Val)
	case *hclsyntax.BinaryOpExpr:
		if expr.Op == hclsyntax.OpLogicalAnd || expr.Op == hclsyntax.OpLogicalOr {
			return s.logic(expr, at)
		}
		return s.operation(expr.Op, at, expr.LHS, expr.RHS)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(expr, at)
	case *hclsyntax.ForExpr:
		return s.loop(expr, at)
	case *hclsyntax.SplatExpr:
		return s.splat(expr, at)
	case *hclsyntax.AnonSymbolExpr:
		return s.bound(splatItem), nil
	case *hclsyntax.FunctionCallExpr:
		return s.call(expr, at)
	}
	return nil, errors.New("pvefleet does not support this kind of expression")
}

func (s scope) expressions(at *Node, exprs ...hclsyntax.Expression) (values []*value, err error) {
	values = make([]*value, len(exprs))
	for i, expr := range exprs {
		if values[i], err = s.expression(expr, at); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// key evaluates the key of an object's member.
func (s scope) key(expr hclsyntax.Expression, at *Node) (*value, error) {
	key, err := s.expression(expr, at)
	if err == nil && key.known() && !key.isPrimitive() {
		return nil, invalid("a key must be a string, and this one is %s", describe(key))
	}
	return key, err
}

// condition evaluates expr to a bool, or to unknown.
func (s scope) condition(expr hclsyntax.Expression, at *Node) (*value, error) {
	condition, err := s.expression(expr, at)
	if err != nil {
		return nil, err
	}
	if condition.null() {
		return nil, invalid("a condition is null")
	}
	return retype(condition, cty.Bool)
}

func (s scope) join(parts []*value, at *Node) (*value, error) {
	var text strings.Builder
	known := true
	for _, part := range parts {
		switch {
		case !part.known():
			known = false
		case !part.isPrimitive():
			return nil, &failure{cause: "a string cannot include " + describe(part), certain: true, absent: absenceOf(part)}
		}
		if text.WriteString(textOf(part.cty)); text.Len() > int(maxFileSize) {
			return nil, s.stop(tooMuchData(at))
		}
	}
	if !known {
		return unknownFrom(parts...), nil
	}
	return computed(cty.StringVal(text.String()), parts...), s.spend(text.Len() / bytesPerStep)
}

// absenceOf returns the unwritten key that made a value null, or nil.
func absenceOf(v *value) *absence {
	for ; v != nil; v = v.via {
		if v.absent != nil {
			return v.absent
		}
	}
	return nil
}

// describe names the kind of a value for a message, and never quotes it.
func describe(v *value) string {
	switch {
	case v.null():
		return "null"
	case v.isMap() || v.open != nil:
		return "an object"
	case v.isList():
		return "a list"
	case v.isSet():
		return "a set"
	}
	return "a " + v.cty.Type().FriendlyName()
}
