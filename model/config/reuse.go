package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A fleet evaluates the same expressions for each guest, and many of them read the whole fleet. To avoid quadratic time, a
// result is reused while its inputs are the same pointers, which also means that they have the same history.

// manyItems is the size from which work on a collection is worth caching.
const manyItems = 16

// reads lists the names that some expressions read from their surrounding scope.
type reads struct {
	roots []string
	// references are the starts of references, such as var.vms, and names their dotted forms.
	references [][]string
	names      []string
}

func readsOf(except []string, exprs ...hclsyntax.Expression) *reads {
	r := &reads{}
	for _, expr := range exprs {
		if expr == nil {
			continue
		}
		for _, traversal := range expr.Variables() {
			root, start := traversal.RootName(), referenceStart(traversal)
			if slices.Contains(except, root) {
				continue
			}
			if !slices.Contains(r.roots, root) {
				r.roots = append(r.roots, root)
			}
			// path.module and terraform.workspace are the same whenever one expression is evaluated.
			constant := root == "path" || root == "terraform" || root == "tofu"
			if name := strings.Join(start, "."); start != nil && !constant && !slices.Contains(r.names, name) {
				r.references, r.names = append(r.references, start), append(r.names, name)
			}
		}
	}
	return r
}

// innermost returns the bindings from the innermost one that is read.
func (r *reads) innermost(b *binding) *binding {
	for b != nil && !slices.Contains(r.roots, b.name) {
		b = b.outer
	}
	return b
}

// inputs is everything that an evaluation depends on.
type inputs struct {
	bindings *binding
	values   []*value
	trying   bool
}

func (s scope) inputsOf(r *reads, buffer []*value) inputs {
	for i, reference := range r.references {
		if s.module == nil || s.bound(reference[0]) != nil {
			continue
		}
		if known := s.module.memos[r.names[i]]; known != nil && known.value != nil {
			buffer = append(buffer, known.value)
			continue
		}
		// A name that is not declared fails in the same way each time.
		v, _ := s.module.named(reference)
		buffer = append(buffer, v)
	}
	return inputs{bindings: r.innermost(s.bindings), values: buffer, trying: s.trying}
}

// lastResult is the last result of something that is evaluated repeatedly.
type lastResult struct {
	of    inputs
	value *value
	err   error
}

func (o *lastResult) validFor(in inputs) bool {
	return (o.value != nil || o.err != nil) && o.of.bindings == in.bindings && o.of.trying == in.trying && slices.Equal(o.of.values, in.values)
}

func (o *lastResult) keep(in inputs, v *value, err error) {
	o.of.bindings, o.of.trying, o.of.values = in.bindings, in.trying, append(o.of.values[:0], in.values...)
	o.value, o.err = v, err
}

// cachedExpr is an expression that is evaluated repeatedly, alone or as the whole value of an argument.
type cachedExpr struct {
	reads *reads
	last  lastResult
}

type exprKey struct {
	expr     hclsyntax.Expression
	argument *Node
}

// reusing evaluates a site, unless its inputs are those of the last time.
func (s scope) reusing(key exprKey, evaluate func(scope) (*value, error)) (*value, error) {
	if !s.repeated || key.expr == nil || s.bindings != nil && s.bindings.name == splatItem {
		return evaluate(s)
	}
	known := s.cachedExprs[key]
	if known == nil {
		known = &cachedExpr{reads: readsOf(nil, key.expr)}
		s.cachedExprs[key] = known
	}
	if s.bindings != nil && known.reads.innermost(s.bindings) == s.bindings {
		return evaluate(s)
	}
	var buffer [8]*value
	in := s.inputsOf(known.reads, buffer[:0])
	if !known.last.validFor(in) {
		// The result must not remember a loop's element that it does not depend on.
		s.bindings = in.bindings
		v, err := evaluate(s)
		known.last.keep(in, v, err)
	}
	return known.last.value, known.last.err
}

// workKey identifies work that depends only on a collection's contents, and not on how it was reached.
type workKey struct {
	of *data
	// operation, text and to identify the work.
	operation, text string
	to              *Type
}

// onceFor does work on a large collection once. The work gets the collection without its history, so the caller adds that.
func (e *evaluator) onceFor(key workKey, work func(bare *value) (*value, error)) (*value, error) {
	done, found := e.worked[key]
	if !found {
		done.value, done.err = work(&value{data: key.of})
		if !e.overspentHere() {
			e.worked[key] = done
		}
	}
	if done.err != nil {
		return nil, done.err
	}
	return &value{data: done.value.data}, nil
}

// These functions take a collection as their last argument. The history of their results comes only from its members.
var (
	convertingFunctions = []string{"nonsensitive", "secret copy", "sensitive", "tolist", "tomap", "toset"}
	derivingFunctions   = []string{
		"alltrue", "anytrue", "compact", "distinct", "flatten", "join", "jsonencode", "keys", "reverse", "sort", "sum", "transpose",
		"values", "yamlencode",
	}
)

// applyOnce is apply with a cache, for a collection that is reached in many ways, as in sort(local.by_role[each.value.role]).
func (s scope) applyOnce(name string, f builtin, arguments []*value) (*value, error) {
	last := len(arguments) - 1
	if last < 0 || last > 1 || len(arguments[last].items) < manyItems {
		return s.apply(name, f, arguments)
	}
	converts := slices.Contains(convertingFunctions, name)
	plainFirst := last == 0 || arguments[0].isPrimitive() && !arguments[0].secret && arguments[0].instance == nil
	if !plainFirst || !converts && !slices.Contains(derivingFunctions, name) {
		return s.apply(name, f, arguments)
	}
	key := workKey{of: arguments[last].data, operation: name, text: textOf(arguments[0].cty)}
	result, err := s.onceFor(key, func(bare *value) (*value, error) {
		return s.apply(name, f, append(slices.Clone(arguments[:last]), bare))
	})
	switch {
	case err != nil:
		return nil, err
	case converts:
		result.via = arguments[last]
		return result, nil
	}
	result.ofKeys = name == "keys"
	return result.from(arguments...), nil
}

// secretCopy is withSecrecy(true), within the budget.
func (s scope) secretCopy(v *value) *value {
	mark := func(_ scope, arguments []*value) (*value, error) { return arguments[0].withSecrecy(true), nil }
	result, err := s.applyOnce("secret copy", builtin{call: mark}, []*value{v})
	if err != nil {
		return unknown(err.Error())
	}
	return result
}

// scalar is a string, number or bool as the key of a map. Two are equal when Terraform's == says so.
type scalar struct {
	kind byte
	text string
}

func scalarOf(v *value) (scalar, bool) {
	if !v.isPrimitive() || isHuge(v.cty) {
		return scalar{}, false
	}
	switch v.cty.Type() {
	case cty.String:
		return scalar{'s', v.cty.AsString()}, true
	case cty.Number:
		return scalar{'n', textOf(v.cty)}, true
	}
	return scalar{'b', textOf(v.cty)}, true
}

// positionsIn returns the first index of each scalar in a fully known list.
func (s scope) positionsIn(list *value) (map[scalar]int, error) {
	if s.positions[list.data] == nil {
		positions := make(map[scalar]int, len(list.items))
		for at, item := range slices.Backward(list.items) {
			if key, ok := scalarOf(item); ok {
				positions[key] = at
			}
		}
		s.positions[list.data] = positions
		return positions, s.spend(len(list.items) / 4)
	}
	return s.positions[list.data], nil
}
