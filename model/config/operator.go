package config

import (
	"math/big"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func (s scope) operation(op *hclsyntax.Operation, at *Node, exprs ...hclsyntax.Expression) (*value, error) {
	operands, err := s.expressions(at, exprs...)
	if err != nil {
		return nil, err
	}
	if op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual {
		if equal, decided := shallowEqual(operands[0], operands[1]); decided {
			return computed(cty.BoolVal(equal == (op == hclsyntax.OpEqual)), operands...), nil
		}
	}
	if err := s.spend(1 + callCost("", operands)); err != nil {
		return nil, err
	}
	if calculate := arithmetic[op]; calculate != nil && isInt64(operands[0]) && isInt64(operands[1]) {
		return computed(calculate(operands[0].cty, operands[1].cty), operands...), nil
	}
	result, err := callPlain(op.Impl, operands)
	if err != nil {
		return nil, invalid("an operand is invalid: %s", err)
	}
	return computed(result, operands...), nil
}

// arithmetic contains the operators that cannot fail on int64 values, so they can skip the checks of a function call.
var arithmetic = map[*hclsyntax.Operation]func(a, b cty.Value) cty.Value{
	hclsyntax.OpAdd: cty.Value.Add, hclsyntax.OpSubtract: cty.Value.Subtract, hclsyntax.OpMultiply: cty.Value.Multiply,
	hclsyntax.OpLessThan: cty.Value.LessThan, hclsyntax.OpGreaterThan: cty.Value.GreaterThan,
	// cty's own <= and >= also test for equality, which is far slower.
	hclsyntax.OpLessThanOrEqual:    func(a, b cty.Value) cty.Value { return a.GreaterThan(b).Not() },
	hclsyntax.OpGreaterThanOrEqual: func(a, b cty.Value) cty.Value { return a.LessThan(b).Not() },
}

func isInt64(v *value) bool {
	if v.cty.Type() != cty.Number || !v.present() {
		return false
	}
	_, accuracy := v.cty.AsBigFloat().Int64()
	return accuracy == big.Exact
}

// shallowEqual compares two values without looking at their members. A partly unknown value is still known not to be null.
func shallowEqual(left, right *value) (equal, decided bool) {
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

// unifiedWith converts a branch's result to the type that it shares with the other
// branch, where that matters: a number and a string, or a tuple and a list or set.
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

// withoutRepeats removes duplicate element types from a tuple type, since cty compares every pair of them.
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
