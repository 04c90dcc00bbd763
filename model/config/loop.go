package config

import (
	"iter"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// iterable returns the collection that a for expression or a dynamic block loops over. It may be unknown.
func iterable(v *value) (*value, error) {
	v, err := v.closed()
	if err == nil && v.known() && !v.isMap() && !v.isList() && !v.isSet() {
		return nil, &failure{cause: "it loops over " + describe(v), certain: true, absent: absenceOf(v)}
	}
	return v, err
}

func (s scope) loop(expr *hclsyntax.ForExpr, at *Node) (*value, error) {
	source, err := s.expression(expr.CollExpr, at)
	if err == nil {
		source, err = iterable(source)
	}
	if err != nil {
		return nil, err
	}
	if !source.known() {
		return unknownFrom(source), nil
	}
	if len(source.items) >= manyItems {
		return s.loopOverMany(expr, source, at)
	}
	return s.iterate(expr, source, everyPosition(source), at)
}

func everyPosition(source *value) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(source.items) && yield(i); {
			i++
		}
	}
}

func (s scope) inIteration(expr *hclsyntax.ForExpr, source *value, i int) scope {
	if expr.KeyVar != "" {
		s = s.bind(expr.KeyVar, source.keyAt(i), false)
	}
	return s.bind(expr.ValVar, source.items[i], true)
}

// iterate runs a for expression over the elements at some positions. The last input of its result is the source.
func (s scope) iterate(expr *hclsyntax.ForExpr, source *value, positions iter.Seq[int], at *Node) (*value, error) {
	var results []*value
	for i := range positions {
		result, undecided, err := s.inIteration(expr, source, i).iteration(expr, at)
		switch {
		case err != nil:
			return nil, err
		case undecided != nil:
			return unknownFrom(undecided, source), nil
		case result != nil:
			results = append(results, result)
		}
	}
	if expr.KeyExpr == nil {
		return tupleOf(results).from(source), nil
	}
	members, err := byKey(results, expr.Group)
	if err != nil {
		return nil, err
	}
	return objectOf(members).from(source), nil
}

// iteration evaluates a for expression for one element. The result is nil if the element is
// left out, and undecided is the condition or key if that is unknown.
func (s scope) iteration(expr *hclsyntax.ForExpr, at *Node) (result, undecided *value, err error) {
	if expr.CondExpr != nil {
		include, err := s.condition(expr.CondExpr, at)
		if err != nil || !include.known() {
			return nil, include, err
		}
		if include.cty.False() {
			return nil, nil, nil
		}
	}
	var key *value
	if expr.KeyExpr != nil {
		if key, err = s.key(expr.KeyExpr, at); err != nil || !key.known() {
			return nil, key, err
		}
	}
	if result, err = s.expression(expr.ValExpr, at); err != nil {
		return nil, nil, err
	}
	result = result.wrap()
	result.key, result.loop = key, s.bindings
	return result, nil, s.spend(2)
}

func byKey(results []*value, grouped bool) (map[string]*value, error) {
	members := make(map[string]*value, len(results))
	groups := map[string][]*value{}
	for _, result := range results {
		name := textOf(result.key.cty)
		switch {
		case grouped:
			groups[name] = append(groups[name], result)
		case members[name] != nil:
			return nil, invalid("two items produce the same key, %s", quoted(result.key))
		default:
			members[name] = result
		}
	}
	for name, group := range groups {
		members[name] = tupleOf(group)
		members[name].key = group[0].key
	}
	return members, nil
}

func (s scope) splat(expr *hclsyntax.SplatExpr, at *Node) (*value, error) {
	source, err := s.expression(expr.Source, at)
	if err != nil {
		return nil, err
	}
	items := source.items
	switch {
	case !source.known():
		return unknownFrom(source), nil
	case source.null():
		items = nil
	case !source.isList() && !source.isSet():
		items = []*value{source}
	}
	results := make([]*value, len(items))
	for i, item := range items {
		if results[i], err = s.bind(splatItem, item, false).expression(expr.Each, at); err != nil {
			return nil, err
		}
	}
	if sourceType := source.cty.Type(); sourceType.IsListType() || sourceType.IsSetType() {
		return listOf(results).from(source), nil
	}
	return tupleOf(results).from(source), nil
}
