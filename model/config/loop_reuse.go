package config

import (
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// loopPlan is the static analysis of a for expression.
type loopPlan struct {
	// own and wanted are the sides of a condition such as vm.role == each.value.role. own reads only the loop's variables.
	own, wanted hclsyntax.Expression
	// excludes is set for a list whose whole condition is like name != each.key.
	excludes bool
	// body is what the iterations read from outside. bodyOfMatch excludes the condition, if that is only the comparison.
	body, bodyOfMatch *reads
	runs              map[*data]*loopRuns
}

// loopRuns caches the runs of a for expression over one collection.
type loopRuns struct {
	// matches maps each value of the elements' side of the comparison to their positions. It is nil if any is not a scalar.
	matches map[scalar][]int
	results map[scalar]*lastResult
	// whole is the result without the condition.
	whole lastResult
}

func planOf(expr *hclsyntax.ForExpr) *loopPlan {
	variables := []string{expr.KeyVar, expr.ValVar}
	plan := &loopPlan{body: readsOf(variables, expr.CondExpr, expr.KeyExpr, expr.ValExpr), runs: map[*data]*loopRuns{}}
	plan.bodyOfMatch = plan.body
	if condition, ok := expr.CondExpr.(*hclsyntax.BinaryOpExpr); ok && condition.Op != hclsyntax.OpLogicalAnd {
		plan.bodyOfMatch = readsOf(variables, expr.KeyExpr, expr.ValExpr)
		plan.excludes = condition.Op == hclsyntax.OpNotEqual && expr.KeyExpr == nil
	}
	plan.findComparison(expr.CondExpr, variables)
	return plan
}

// findComparison looks in a condition, and in both sides of each &&.
func (p *loopPlan) findComparison(condition hclsyntax.Expression, variables []string) {
	comparison, ok := condition.(*hclsyntax.BinaryOpExpr)
	switch {
	case !ok || p.own != nil:
	case comparison.Op == hclsyntax.OpLogicalAnd:
		p.findComparison(comparison.LHS, variables)
		p.findComparison(comparison.RHS, variables)
	case comparison.Op == hclsyntax.OpEqual || p.excludes:
		for _, sides := range [][2]hclsyntax.Expression{{comparison.LHS, comparison.RHS}, {comparison.RHS, comparison.LHS}} {
			varies := slices.ContainsFunc(readsOf(nil, sides[1]).roots, func(root string) bool { return slices.Contains(variables, root) })
			if !varies && len(readsOf(variables, sides[0]).roots) == 0 {
				p.own, p.wanted = sides[0], sides[1]
			}
		}
	}
}

// loopOverMany runs a for expression over a large collection. From the second run over the same collection, it visits only
// the elements that match the comparison, and reuses the last result if the other inputs are unchanged.
func (s scope) loopOverMany(expr *hclsyntax.ForExpr, source *value, at *Node) (*value, error) {
	if s.loops[expr] == nil {
		s.loops[expr] = planOf(expr)
	}
	plan := s.loops[expr]
	runs := plan.runs[source.data]
	if runs == nil {
		plan.runs[source.data] = &loopRuns{}
		return s.iterate(expr, source, everyPosition(source), at)
	}
	if runs.results == nil {
		runs.matches, runs.results = s.matchesIn(expr, plan, source, at), map[scalar]*lastResult{}
	}
	positions, body, match := everyPosition(source), plan.body, scalar{}
	if runs.matches != nil {
		if wanted, ok := s.scalarAt(plan.wanted, at); ok && !plan.excludes {
			positions, body, match = slices.Values(runs.matches[wanted]), plan.bodyOfMatch, wanted
		} else if ok && s.rerun(&runs.whole, unconditional(expr), plan.bodyOfMatch, source, positions, at) == nil {
			items := slices.Clone(runs.whole.value.items)
			for _, excluded := range runs.matches[wanted] {
				items[excluded] = nil
			}
			items = slices.DeleteFunc(items, func(item *value) bool { return item == nil })
			return tupleOf(items).from(source), s.spend(len(items) / 4)
		}
	}
	if runs.results[match] == nil {
		runs.results[match] = &lastResult{}
	}
	if body != plan.body {
		// The positions already satisfy the condition.
		expr = unconditional(expr)
	}
	last := runs.results[match]
	if err := s.rerun(last, expr, body, source, positions, at); err != nil {
		return nil, err
	}
	return &value{data: last.value.data, inputs: append(slices.Clone(last.value.inputs[:len(last.value.inputs)-1]), source)}, nil
}

func unconditional(expr *hclsyntax.ForExpr) *hclsyntax.ForExpr {
	expr = new(*expr)
	expr.CondExpr = nil
	return expr
}

// rerun updates the last result of a loop, if what its body reads has changed.
func (s scope) rerun(last *lastResult, expr *hclsyntax.ForExpr, body *reads, source *value, positions iter.Seq[int], at *Node) error {
	if in := s.inputsOf(body, nil); !last.validFor(in) {
		s.bindings = in.bindings
		v, err := s.iterate(expr, source, positions, at)
		last.keep(in, v, err)
	}
	return last.err
}

func (s scope) matchesIn(expr *hclsyntax.ForExpr, plan *loopPlan, source *value, at *Node) map[scalar][]int {
	if plan.own == nil {
		return nil
	}
	matches := map[scalar][]int{}
	for i := range source.items {
		own, ok := s.inIteration(expr, source, i).scalarAt(plan.own, at)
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
