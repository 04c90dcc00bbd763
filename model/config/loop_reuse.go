package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// loopPlan is what is known of a for expression before it runs.
type loopPlan struct {
	// own and wanted are the sides of a condition such as vm.role == each.value.role. own reads only the loop's variables.
	own, wanted hclsyntax.Expression
	// body is what the rounds read from outside, and bodyOfMatch the same without a condition that is only that comparison.
	body, bodyOfMatch *reads
	runs              map[*data]*loopRuns
}

// loopRuns is what is kept of a for expression's runs over one collection.
type loopRuns struct {
	// matches holds the positions of the elements by their side of the comparison. It is nil if some side is no scalar.
	matches map[scalar][]int
	results map[scalar]*outcome
}

func planOf(expr *hclsyntax.ForExpr) *loopPlan {
	variables := []string{expr.KeyVar, expr.ValVar}
	plan := &loopPlan{body: readsOf(variables, expr.CondExpr, expr.KeyExpr, expr.ValExpr), runs: map[*data]*loopRuns{}}
	plan.bodyOfMatch = plan.body
	comparison, ok := expr.CondExpr.(*hclsyntax.BinaryOpExpr)
	if ok && comparison.Op == hclsyntax.OpEqual {
		plan.bodyOfMatch = readsOf(variables, expr.KeyExpr, expr.ValExpr)
	}
	for ok && comparison.Op == hclsyntax.OpLogicalAnd {
		comparison, ok = comparison.LHS.(*hclsyntax.BinaryOpExpr)
	}
	if !ok || comparison.Op != hclsyntax.OpEqual {
		return plan
	}
	for _, sides := range [][2]hclsyntax.Expression{{comparison.LHS, comparison.RHS}, {comparison.RHS, comparison.LHS}} {
		varies := slices.ContainsFunc(readsOf(nil, sides[1]).roots, func(root string) bool { return slices.Contains(variables, root) })
		if !varies && len(readsOf(variables, sides[0]).roots) == 0 {
			plan.own, plan.wanted = sides[0], sides[1]
		}
	}
	return plan
}

// loopOverMany runs a for expression over a large collection. From the second run over the same one, it visits
// only the elements that a comparison lets through, and uses the last result again if nothing else differs.
func (s scope) loopOverMany(expr *hclsyntax.ForExpr, source *value, at *Node) (*value, error) {
	if s.loops[expr] == nil {
		s.loops[expr] = planOf(expr)
	}
	plan := s.loops[expr]
	runs := plan.runs[source.data]
	if runs == nil {
		plan.runs[source.data] = &loopRuns{}
		return s.rounds(expr, source, everyPosition(source), at)
	}
	if runs.results == nil {
		runs.matches, runs.results = s.matchesIn(expr, plan, source, at), map[scalar]*outcome{}
	}
	positions, body, match := everyPosition(source), plan.body, scalar{}
	if runs.matches != nil {
		if wanted, ok := s.scalarAt(plan.wanted, at); ok {
			positions, body, match = slices.Values(runs.matches[wanted]), plan.bodyOfMatch, wanted
		}
	}
	if runs.results[match] == nil {
		runs.results[match] = &outcome{}
	}
	last, in := runs.results[match], s.inputsOf(body, nil)
	if !last.holdsFor(in) {
		if body != plan.body {
			// The positions stand for the condition.
			unconditional := *expr
			unconditional.CondExpr, expr = nil, &unconditional
		}
		s.bindings = in.bindings
		v, err := s.rounds(expr, source, positions, at)
		last.keep(in, v, err)
	}
	if last.err != nil {
		return nil, last.err
	}
	return &value{data: last.value.data, inputs: append(slices.Clone(last.value.inputs[:len(last.value.inputs)-1]), source)}, nil
}

func (s scope) matchesIn(expr *hclsyntax.ForExpr, plan *loopPlan, source *value, at *Node) map[scalar][]int {
	if plan.own == nil {
		return nil
	}
	matches := map[scalar][]int{}
	for i := range source.items {
		own, ok := s.inRound(expr, source, i).scalarAt(plan.own, at)
		if !ok {
			return nil
		}
		matches[own] = append(matches[own], i)
	}
	return matches
}

// scalarAt evaluates one side of a comparison. Null is a scalar of its own there.
func (s scope) scalarAt(expr hclsyntax.Expression, at *Node) (scalar, bool) {
	s.trying = true
	v, err := s.expression(expr, at)
	switch {
	case err != nil:
		return scalar{}, false
	case v.null():
		return scalar{kind: '0'}, true
	}
	return scalarOf(v)
}
