package config

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// splatItem is the name under which a splat binds each element. No identifier can spell it.
const splatItem = "*"

// expression evaluates expr, which is written in the node at.
func (s scope) expression(expr hclsyntax.Expression, at *Node) (*value, error) {
	if s.fatal != nil {
		return nil, s.fatal
	}
	if s.steps++; s.steps > maxSteps || s.depth > maxDepth {
		return nil, s.stop(tooMuch(at))
	}
	s.depth++
	v, err := s.dispatch(expr, at)
	s.depth--
	switch {
	case err != nil:
		return nil, err
	case v.size > maxValueSize:
		return nil, s.stop(tooMuch(at))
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
			return nil, furtherDown(err, expr.Traversal)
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
		return s.join(tuple.items, at)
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
	return nil, errors.New("pvefleet does not know this kind of expression")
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
			return nil, s.stop(tooMuch(at))
		}
	}
	if !known {
		return unknownFrom(parts...), nil
	}
	s.steps += text.Len() / 16
	return computed(cty.StringVal(text.String()), parts...), nil
}

// absenceOf returns the unwritten key that made a value null, if that is how it came about.
func absenceOf(v *value) *absence {
	for ; v != nil; v = v.via {
		if v.absent != nil {
			return v.absent
		}
	}
	return nil
}

func (s scope) operation(op *hclsyntax.Operation, at *Node, exprs ...hclsyntax.Expression) (*value, error) {
	operands, err := s.expressions(at, exprs...)
	if err != nil {
		return nil, err
	}
	// Whether something is null is known even when what it holds is not.
	if op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual {
		if left, right := operands[0], operands[1]; left.known() && right.known() && (left.null() || right.null()) {
			return computed(cty.BoolVal((left.null() == right.null()) == (op == hclsyntax.OpEqual)), operands...), nil
		}
	}
	result, err := callPlain(op.Impl, operands)
	if err != nil {
		return nil, invalid("an operand is not suitable: %s", err)
	}
	return computed(result, operands...), nil
}

// logic lets either side decide, even when the other is unknown or fails, as Terraform does from 1.12.
func (s scope) logic(expr *hclsyntax.BinaryOpExpr, at *Node) (*value, error) {
	decisive := cty.BoolVal(expr.Op == hclsyntax.OpLogicalOr)
	left, err := s.condition(expr.LHS, at)
	if err != nil {
		return nil, err
	}
	if left.cty.RawEquals(decisive) {
		return computed(decisive, left), nil
	}
	right, err := s.condition(expr.RHS, at)
	switch {
	case err != nil && left.known():
		return nil, err
	case err != nil:
		return unknownFrom(left), nil
	case left.known() || right.cty.RawEquals(decisive):
		return computed(right.cty, left, right), nil
	}
	return unknownFrom(left, right), nil
}

func (s scope) conditional(expr *hclsyntax.ConditionalExpr, at *Node) (*value, error) {
	condition, err := s.condition(expr.Condition, at)
	if err != nil {
		return nil, err
	}
	if !condition.known() {
		return unknownFrom(condition), nil
	}
	taken, other := expr.TrueResult, expr.FalseResult
	if condition.cty.False() {
		taken, other = other, taken
	}
	result, err := s.expression(taken, at)
	if err != nil {
		return nil, err
	}
	result = s.unifiedWith(result, other, at).wrap()
	result.selectors = []*value{condition}
	return result, nil
}

// unifiedWith gives a branch's result the type that it shares with the other
// branch, where that shows: a number beside a string, a tuple beside a list or set.
func (s scope) unifiedWith(result *value, other hclsyntax.Expression, at *Node) *value {
	own := result.cty.Type()
	if result.partial || result.null() || (own != cty.Number && own != cty.Bool && !own.IsTupleType()) {
		return result
	}
	s.trying = true
	alternative, err := s.expression(other, at)
	if err != nil {
		return result
	}
	target := alternative.cty.Type()
	if target != cty.String && !target.IsSetType() && !target.IsListType() || convert.GetConversion(own, target) == nil {
		return result
	}
	if unified, err := retype(result, target); err == nil {
		return unified
	}
	return result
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
