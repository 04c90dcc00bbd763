package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

// evaluator holds what one evaluation of a root has found so far.
type evaluator struct {
	files     *fileSet
	env       environment
	workspace string
	tofu      bool
	modules   map[string]*module
	installed map[string]string
	// decoded holds the value of each YAML or JSON document, and of each YAML anchor.
	decoded map[*Node]*value
	// These hold results that are used again.
	sites     map[siteKey]*site
	loops     map[*hclsyntax.ForExpr]*loopPlan
	worked    map[workKey]outcome
	positions map[*data]map[scalar]int
	passed    map[[2]*block]*outcome
	costly    map[*Node]bool
	kinds     map[*module][]model.Kind

	resources []*instance
	// feeds holds each for_each and count that leads to guests.
	feeds    []feed
	findings []model.Finding
	reported map[model.Finding]bool
	secrets  map[string]bool
	// secretNames remembers which names look like those of secrets.
	secretNames map[string]bool
	// namesRead holds every attribute name that an expression or a type has asked for.
	namesRead map[string]bool

	// pending names the locals, variables, outputs and resources that are being evaluated, outermost first.
	pending          []*memo
	depth, instances int
	budget
	deferral
	// fatal ends the evaluation: a cycle, a limit, or a file that cannot be parsed.
	fatal error
}

// scope is what an expression can see. It is passed by value and narrowed.
type scope struct {
	*evaluator
	// module is nil in a variable file or a template, which see no part of the configuration.
	module   *moduleInstance
	bindings *binding
	// at is the place that a refusal names.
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

// in names the place for work that is done on a value after it is evaluated.
func (s scope) in(n *Node) scope {
	s.at = n
	return s
}

func (e *evaluator) report(finding model.Finding) {
	e.effects++
	if !e.reported[finding] {
		e.reported[finding] = true
		e.findings = append(e.findings, finding)
	}
}

func (e *evaluator) stop(err error) error {
	if e.fatal == nil {
		e.fatal = err
	}
	return e.fatal
}

// memo is something that is evaluated once, on first use.
type memo struct {
	name    string
	at      *Node
	running bool
	value   *value
}

// once evaluates a memo, or ends the evaluation if that needs the memo itself.
func (e *evaluator) once(m *memo, evaluate func() *value) *value {
	if m.value != nil {
		return m.value
	}
	if m.running {
		var names []string
		for _, link := range e.pending[slices.Index(e.pending, m):] {
			names = append(names, link.name)
		}
		cycle := strings.Join(append(names, m.name), " → ")
		return unknown(e.stop(&FileError{Location: m.at.Location, Cause: "these refer to each other in a cycle: " + cycle, Fix: "Take one of the references out."}).Error())
	}
	m.running, e.pending = true, append(e.pending, m)
	spent, effects := e.spentHere, e.effects
	e.spentHere = 0
	m.value = evaluate()
	e.spentHere, e.effects = spent, effects
	m.running, e.pending = false, e.pending[:len(e.pending)-1]
	return m.value
}

// evaluate gives the value that is written at n. If that fails, it reports why and gives unknown.
func (s scope) evaluate(n *Node) *value {
	s.trying = false
	outer := s.spentHere
	s.spentHere = 0
	v, err := s.reusing(siteKey{expr: n.expr, argument: n}, func(s scope) (*value, error) { return s.place(n) })
	if s.spentHere = outer; err != nil {
		return unknown(err.Error())
	}
	return v
}

// place evaluates n, and notes in the value's history that it is written there.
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
		return nil, s.stop(tooMuch(n))
	}
	v.place, v.static = n, !s.repeated
	return v, nil
}

// isFreshStep recognises the result of a reference such as each.value.cores. Nothing else holds it, so it can take the place itself.
func isFreshStep(expr hclsyntax.Expression, v *value) bool {
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok && len(reference.Traversal) > 2 && v.parent != nil && v.place == nil
}

// failed reports a failure at n, and returns the unknown that takes the value's place.
// The line is in the fix, so that the message stays the same when an edit moves it.
func (e *evaluator) failed(n *Node, err error) *value {
	severity := model.Warning
	result := unknown(fmt.Sprintf("%s: %s", n.Location, err))
	if cause, ok := errors.AsType[*failure](err); ok {
		result.absent = cause.absent
		if cause.certain {
			severity = model.Blocker
		}
	}
	e.report(model.Finding{
		Code: "invalid-expression", Severity: severity, Subject: n.role(),
		Message: fmt.Sprintf("%s cannot be evaluated: %s", n.Name(), err),
		Fix:     fmt.Sprintf("Correct the expression at %s, or the value that it reads.", n.Location),
	})
	return result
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
		return nil, invalid("it is written as a block, and has to be an argument with an equals sign")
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

func (e *evaluator) duplicate(later *Node, earlier []*Node) {
	first := slices.IndexFunc(earlier, func(n *Node) bool { return n.Key == later.Key })
	if first < 0 || later.file.foreign {
		return
	}
	e.report(model.Finding{
		Code: "duplicate-key", Severity: model.Blocker, Subject: later.Key,
		Message: fmt.Sprintf("%s is written twice in %s, and Terraform silently keeps only the last", later.Name(), later.File),
		Fix:     fmt.Sprintf("Rename or delete one of %s and %s.", earlier[first].Location, later.Location),
	})
}
