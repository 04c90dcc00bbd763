package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// bound returns the innermost binding of a name, or nil.
func (s scope) bound(name string) *value {
	if b := s.binding(name); b != nil {
		return b.value
	}
	return nil
}

func (s scope) binding(name string) *binding {
	b := s.bindings
	for b != nil && b.name != name {
		b = b.outer
	}
	return b
}

// throughBinding resolves each.value once per instance, since nearly all of its arguments start with that.
func (s scope) throughBinding(b *binding, steps hcl.Traversal) (_ *value, err error) {
	if len(steps) < 2 || b.value.open != nil {
		return s.traverse(b.value, steps)
	}
	if first, named := steps[0].(hcl.TraverseAttr); !named || first.Name != "value" {
		return s.traverse(b.value, steps)
	}
	if b.eachValue == nil {
		if b.eachValue, err = s.attribute(b.value, "value"); err != nil {
			return nil, withRemainingSteps(err, steps[1:])
		}
	}
	return s.traverse(b.eachValue, steps[1:])
}

func (s scope) reference(traversal hcl.Traversal) (*value, error) {
	root := traversal.RootName()
	if b := s.binding(root); b != nil && b.value != nil {
		return s.throughBinding(b, traversal[1:])
	}
	if s.module == nil {
		// Do not quote the word: in a variable file it is often a secret that is missing its quotes.
		return nil, invalid("it refers to a name that is not available there; if it is meant as text, put it in quotes")
	}
	names := referenceStart(traversal)
	if names == nil {
		return nil, invalid("it has a bare word where a value belongs; if it is meant as text, put it in quotes")
	}
	v, err := s.module.named(names)
	if err != nil {
		return nil, err
	}
	return s.traverse(v, traversal[len(names):])
}

// referenceStart returns the names that identify the target of a reference, such as var and size. It is nil if there are too few.
func referenceStart(traversal hcl.Traversal) []string {
	length := 2
	if root := traversal.RootName(); root == "data" || root == "ephemeral" || root == "resource" {
		length = 3
	}
	if names := PathOf(traversal[:min(length, len(traversal))]); len(names) == length {
		return names
	}
	return nil
}

// PathOf returns the steps of a traversal as strings.
func PathOf(traversal hcl.Traversal) []string {
	path := make([]string, 0, len(traversal))
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			path = append(path, step.Name)
		case hcl.TraverseAttr:
			path = append(path, step.Name)
		case hcl.TraverseIndex:
			if !isHuge(step.Key) {
				path = append(path, textOf(step.Key))
			}
		}
	}
	return path
}

func (s scope) traverse(v *value, steps hcl.Traversal) (_ *value, err error) {
	for i, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v, err = s.attribute(v, step.Name)
		case hcl.TraverseIndex:
			v, err = s.element(v, primitive(step.Key))
		}
		if err != nil {
			return nil, withRemainingSteps(err, steps[i+1:])
		}
	}
	return v, nil
}

// withRemainingSteps appends the rest of a traversal to the path of a missing key.
func withRemainingSteps(err error, steps hcl.Traversal) error {
	cause, ok := errors.AsType[*failure](err)
	if !ok || cause.absent == nil {
		return err
	}
	longer := *cause.absent
	longer.path = slices.Concat(longer.path, PathOf(steps))
	return &failure{cause: cause.cause, certain: cause.certain, absent: &longer}
}

func (s scope) attribute(v *value, name string) (*value, error) {
	s.namesRead[name] = true
	var member *value
	switch {
	case v.open != nil:
		return v.open.attribute(name)
	case !v.known():
		member = unknownFrom(v)
	default:
		member = v.member(name)
	}
	if member == nil {
		cause := fmt.Sprintf("%s has no attribute %q", nameOf(v), name)
		return nil, &failure{cause: cause, certain: true, absent: &absence{in: []*value{v}, path: []string{name}}}
	}
	return &value{data: member.data, via: member, parent: v, step: name}, nil
}

// nameOf names a value by the place where it was last written out.
func nameOf(v *value) string {
	for link := v; link != nil && v.isMap(); link = link.via {
		if link.static && link.place.Container() != nil {
			return link.place.Name()
		}
	}
	return describe(v)
}

// index takes a member by a computed key. A key that comes from each.key or
// count.index ties that instance to the member, which may be its entry.
func (s scope) index(v, key *value) (*value, error) {
	member, err := s.element(v, key)
	if err != nil {
		return nil, err
	}
	return picked(pick{member: member, from: v}, key), nil
}

func picked(p pick, key *value) *value {
	if key.instance != nil {
		key.instance.picks = append(key.instance.picks, p)
		key.instance.scope.effects++
	}
	member := p.member.wrap()
	member.selectors = []*value{key}
	return member
}

func (s scope) element(v, key *value) (*value, error) {
	switch {
	case !v.known() || !key.known():
		return unknownFrom(v, key), nil
	case !key.isPrimitive() || isHuge(key.cty):
		return nil, &failure{cause: "an index is " + describe(key), certain: true, absent: absenceOf(key)}
	case v.isList():
		at, err := wholeNumber(key)
		if err != nil || at < 0 || at >= len(v.items) {
			return nil, invalid("a list of %d has no element %s", len(v.items), quoted(key))
		}
		return &value{data: v.items[at].data, via: v.items[at], parent: v, step: strconv.Itoa(at)}, nil
	case v.isSet():
		return nil, invalid("a set has no order, so it cannot be indexed")
	case key.secret && v.open == nil && v.member(textOf(key.cty)) == nil:
		return nil, invalid("%s has no member with a sensitive key", nameOf(v))
	}
	return s.attribute(v, textOf(key.cty))
}

func wholeNumber(v *value) (int, error) {
	if number, err := convert.Convert(v.cty, cty.Number); err == nil && number.IsKnown() && !number.IsNull() {
		if whole, accuracy := number.AsBigFloat().Int64(); accuracy == 0 {
			return int(whole), nil
		}
	}
	return 0, invalid("a whole number is required")
}

// quoted formats a primitive for a message, unless it is a secret.
func quoted(v *value) string {
	if v.secret {
		return "(sensitive)"
	}
	return strconv.Quote(textOf(v.cty))
}
