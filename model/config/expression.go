package config

import (
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// splatItem is the name under which a splat binds each element. No identifier can spell it.
const splatItem = "*"

// expression evaluates expr, which is written in the node at.
func (s scope) expression(expr hclsyntax.Expression, at *Node) (v *value, err error) {
	if err := s.spend(1); err != nil {
		return nil, err
	}
	if s.depth++; s.depth > maxDepth {
		return nil, s.stop(tooMuch(at))
	}
	switch expr.(type) {
	case *hclsyntax.FunctionCallExpr, *hclsyntax.ForExpr, *hclsyntax.SplatExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr:
		v, err = s.reusing(siteKey{expr: expr}, func(s scope) (*value, error) { return s.dispatch(expr, at) })
	default:
		v, err = s.dispatch(expr, at)
	}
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
	return computed(cty.StringVal(text.String()), parts...), s.spend(text.Len() / bytesPerStep)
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
	if op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual {
		if equal, decided := plainlyEqual(operands[0], operands[1]); decided {
			return computed(cty.BoolVal(equal == (op == hclsyntax.OpEqual)), operands...), nil
		}
	}
	if err := s.spend(1 + callCost("", operands)); err != nil {
		return nil, err
	}
	if calculate := arithmetic[op]; calculate != nil && isModestNumber(operands[0]) && isModestNumber(operands[1]) {
		return computed(calculate(operands[0].cty, operands[1].cty), operands...), nil
	}
	result, err := callPlain(op.Impl, operands)
	if err != nil {
		return nil, invalid("an operand is not suitable: %s", err)
	}
	return computed(result, operands...), nil
}

// arithmetic holds the operators that cannot fail on modest numbers, and so need none of a function's checks.
var arithmetic = map[*hclsyntax.Operation]func(a, b cty.Value) cty.Value{
	hclsyntax.OpAdd: cty.Value.Add, hclsyntax.OpSubtract: cty.Value.Subtract, hclsyntax.OpMultiply: cty.Value.Multiply,
	hclsyntax.OpLessThan: cty.Value.LessThan, hclsyntax.OpLessThanOrEqual: cty.Value.LessThanOrEqualTo,
	hclsyntax.OpGreaterThan: cty.Value.GreaterThan, hclsyntax.OpGreaterThanOrEqual: cty.Value.GreaterThanOrEqualTo,
}

func isModestNumber(v *value) bool {
	if v.cty.Type() != cty.Number || !v.present() {
		return false
	}
	_, accuracy := v.cty.AsBigFloat().Int64()
	return accuracy == big.Exact
}

// plainlyEqual compares what needs no look inside. Whether something is null is known even when what it holds is not.
func plainlyEqual(left, right *value) (equal, decided bool) {
	switch {
	case !left.known() || !right.known():
		return false, false
	case left.null() || right.null():
		return left.null() == right.null(), true
	case left.partial || right.partial:
		return false, false
	case left.cty.Type() == cty.String && right.cty.Type() == cty.String:
		return left.cty.AsString() == right.cty.AsString(), true
	}
	return false, len(left.items) != len(right.items)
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
	if target != cty.String && !target.IsSetType() && !target.IsListType() {
		return result
	}
	unify := func(v *value) (*value, error) {
		if s.spend(v.size) != nil || convert.GetConversion(withoutRepeats(own), target) == nil {
			return v, nil
		}
		return retype(v, target)
	}
	var unified *value
	if len(result.items) < manyItems {
		unified, err = unify(result)
	} else if unified, err = s.onceFor(workKey{of: result.data, operation: "?:", text: target.GoString()}, unify); err == nil {
		unified.via = result
	}
	if err != nil {
		return result
	}
	return unified
}

// withoutRepeats gives a tuple each type of element once, since the library compares every two of them.
func withoutRepeats(t cty.Type) cty.Type {
	if !t.IsTupleType() {
		return t
	}
	var types []cty.Type
	for _, element := range t.TupleElementTypes() {
		if !slices.ContainsFunc(types, element.Equals) {
			types = append(types, element)
		}
	}
	return cty.Tuple(types)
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
