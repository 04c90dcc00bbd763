package config

import (
	"cmp"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope is what an expression can see. It is passed by value and narrowed.
type scope struct {
	*evaluator
	// module is nil in a variable file or a template, which see no part of the configuration.
	module   *moduleInstance
	bindings *binding
	// at is the place to report if a limit is exceeded.
	at *Node
	// repeated is set where an expression is evaluated more than once.
	repeated bool
	// trying makes a failure reach the caller, instead of becoming a finding and an unknown.
	trying bool
	// checking is set in a validation or precondition, which is left to the plan if it is too much work.
	checking bool
	// templates counts the templates that are being rendered.
	templates int
}

// binding is a name that a for expression, a dynamic block, each or count brings into scope.
type binding struct {
	name  string
	value *value
	outer *binding
	// element is set for the value variable of a for expression.
	element bool
	// eachValue is each.value, once it has been read.
	eachValue *value
}

func (s scope) bind(name string, v *value, element bool) scope {
	s.bindings = &binding{name: name, value: v, outer: s.bindings, element: element}
	s.repeated = true
	return s
}

// in sets the place to report for work that is done on a value after it is evaluated.
func (s scope) in(n *Node) scope {
	s.at = n
	return s
}

// evaluate returns the value that is written at n. If that fails, it reports why and returns unknown.
func (s scope) evaluate(n *Node) *value {
	s.trying = false
	outer := s.spentHere
	s.spentHere = 0
	v, err := s.reusing(exprKey{expr: n.expr, argument: n}, func(s scope) (*value, error) { return s.place(n) })
	if s.spentHere = outer; err != nil {
		return unknown(err.Error())
	}
	return v
}

// place evaluates n, and records in the value's history that it is written there.
func (s scope) place(n *Node) (*value, error) {
	s.at = n
	v, err := s.contents(n)
	if err != nil {
		if s.trying || s.fatal != nil {
			return nil, cmp.Or(s.fatal, err)
		}
		v = s.failed(n, err)
	} else if n.Kind == Expression && !isFreshStep(n.expr, v) {
		v = v.wrap()
	}
	if v.size > maxValueSize {
		return nil, s.stop(tooMuchData(n))
	}
	v.place, v.static = n, !s.repeated
	return v, nil
}

// isFreshStep detects the result of a reference such as each.value.cores. Nothing else points to it, so it needs no wrapper.
func isFreshStep(expr hclsyntax.Expression, v *value) bool {
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok && len(reference.Traversal) > 2 && v.parent != nil && v.place == nil
}

func (s scope) contents(n *Node) (*value, error) {
	if err := s.spend(1 + len(n.Children)); err != nil {
		return nil, err
	}
	switch {
	case n.Kind == Object:
		return s.object(n)
	case n.Kind == List:
		items := make([]*value, len(n.Children))
		for i, child := range n.Children {
			var err error
			if items[i], err = s.place(child); err != nil {
				return nil, err
			}
		}
		return tupleOf(items), nil
	case n.Kind == Block:
		return nil, invalid("it is written as a block, but must be an argument with an equals sign")
	case n.alias != nil:
		if s.decoded[n.alias] == nil {
			s.decoded[n.alias] = s.evaluate(n.alias)
		}
		return s.decoded[n.alias], s.fatal
	case n.constant != nil && n.Kind == Literal:
		return &value{data: n.constant}, nil
	case n.literal != cty.NilVal && (n.Kind == Literal || n.expr == nil):
		return primitive(n.literal), nil
	}
	return s.expression(n.expr, n)
}

func (s scope) object(n *Node) (*value, error) {
	if n.objects != nil {
		if n.objects.learnKeys(n); n.objects.order != nil {
			return s.plainObject(n)
		}
	}
	members := make(map[string]*value, len(n.Children))
	for i, child := range n.Children {
		member, err := s.place(child)
		if err != nil {
			return nil, err
		}
		name := child.Key
		switch {
		case child.mergesIn:
			inherit(members, member, &value{data: member.data, place: n, static: !s.repeated})
			if err := s.spend(len(members)); err != nil {
				return nil, err
			}
			continue
		case child.keyExpr != nil:
			if member.key, err = s.key(child.keyExpr, child); err != nil {
				return nil, err
			}
			if !member.key.known() {
				return unknownFrom(member.key), nil
			}
			name = textOf(member.key.cty)
		case members[name] != nil && members[name].place != nil:
			s.duplicate(child, n.Children[:i])
		}
		members[name] = member
	}
	return objectOf(members), nil
}

// inherit copies the members that YAML's "<<" brings into an object.
func inherit(members map[string]*value, merged, object *value) {
	sources := []*value{merged}
	if merged.isList() {
		sources = merged.items
	}
	for _, source := range sources {
		for i, key := range source.keys {
			members[key] = source.items[i].wrap()
			members[key].absent = &absence{in: []*value{object}, path: []string{key}, merge: true}
		}
	}
}
