package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// An edit leaves most guests unchanged. With copies their attributes from the earlier root, and defers evaluating
// their bodies until a caller needs the origin of a value. The result equals a full load as long as:
//   - the block's text, its each.value and everything that it refers to are unchanged;
//   - evaluating the block had no side effect: no finding, no secret, no file read, no member picked by its key.

// deferral is the state that an evaluation needs to defer bodies.
type deferral struct {
	// earlier is a root in which every body was evaluated. If it is nil, nothing is deferred.
	earlier *Root
	// waiting lists the deferred instances in order.
	waiting []*instance
	// effects counts the side effects of the current body. impure contains the blocks that had any.
	effects int
	impure  map[*block]bool

	blockReads map[*block]*reads
	compared   map[[2]*data]bool
}

// readsFiles reports whether a function's result may depend on more than its arguments' values.
func readsFiles(name string) bool {
	return strings.Contains(name, "file") || name == "yamldecode" || name == "jsondecode"
}

// evaluateBodies evaluates the instances of a resource block, but defers those that cannot have changed.
func (m *moduleInstance) evaluateBodies(b *block) {
	var known *moduleInstance
	for _, i := range m.members[b] {
		if old := m.earlierVersion(i); old != nil && (known == old.scope.module || m.hasSameInputs(b, old)) {
			if known = old.scope.module; m.same(i.each, old.each) {
				i.unchanged = old
			}
		}
		if i.unchanged != nil && i.bodyMemo.value == nil {
			i.deferred, m.waiting, m.spent = true, append(m.waiting, i), m.spent+i.unchanged.steps
			m.guests += len(kindsOf(b))
		} else {
			i.evaluateBody()
		}
		i.checkPreconditions()
		m.resources = append(m.resources, i)
	}
}

// earlierVersion returns the instance at the same address, if its block is pure and has the same text.
func (e *evaluator) earlierVersion(i *instance) *instance {
	if e.earlier == nil {
		return nil
	}
	old := e.earlier.instances[i.address]
	if old == nil || old.scope.impure[old.block] {
		return nil
	}
	if _, seen := e.blockReads[i.block]; !seen {
		e.blockReads[i.block] = nil
		if sameText(i.block, old.block) {
			e.blockReads[i.block] = readsOf([]string{"each", "count"}, expressionsIn(i.block.Node, metaArguments)...)
		}
	}
	if e.blockReads[i.block] == nil || i.scope.module.config.dir != old.scope.module.config.dir {
		return nil
	}
	return old
}

func sameText(a, b *block) bool {
	return a.Syntax == HCL && b.Syntax == HCL && len(a.parts) == 1 && len(b.parts) == 1 && a.Text() == b.Text()
}

func expressionsIn(block *Node, skip []string) (exprs []hclsyntax.Expression) {
	for _, child := range block.Children {
		switch {
		case slices.Contains(skip, settingName(child)):
		case child.Kind == Block:
			exprs = append(exprs, expressionsIn(child, nil)...)
		default:
			exprs = append(exprs, child.expr)
		}
	}
	return exprs
}

// hasSameInputs compares everything that a block refers to. It evaluates nothing, so a value that is not ready counts as changed.
func (m *moduleInstance) hasSameInputs(b *block, old *instance) bool {
	before := old.scope.module
	return m.workspace == before.workspace && !slices.ContainsFunc(m.blockReads[b].names, func(name string) bool {
		name = strings.TrimPrefix(name, "resource.")
		now, then := m.memos[name], before.memos[name]
		if now == nil || then == nil {
			return now != then || (m.config.named[name] == nil) != (before.config.named[name] == nil)
		}
		return now.value == nil || !m.same(now.value, then.value)
	})
}

// same reports whether two values are interchangeable in any expression, ignoring their histories.
func (e *evaluator) same(v, old *value) bool {
	switch {
	case v == nil || old == nil:
		return v == old
	case v.data == old.data:
		return true
	case v.secret != old.secret || v.why != old.why || (v.instance == nil) != (old.instance == nil):
		return false
	case v.open != nil || old.open != nil:
		now, _ := v.open.(*instance)
		then, _ := old.open.(*instance)
		return now != nil && then != nil && now.unchanged == then
	case len(v.items) == 0 || len(old.items) == 0:
		return len(v.items) == len(old.items) && v.cty.RawEquals(old.cty)
	case v.size < maxCachedMembers:
		return e.sameMembers(v, old)
	}
	pair := [2]*data{v.data, old.data}
	if _, done := e.compared[pair]; !done {
		e.compared[pair] = e.sameMembers(v, old)
	}
	return e.compared[pair]
}

func (e *evaluator) sameMembers(v, old *value) bool {
	now, then := v.cty.Type(), old.cty.Type()
	return now.IsSetType() == then.IsSetType() && now.IsCollectionType() == then.IsCollectionType() &&
		slices.Equal(v.keys, old.keys) && slices.EqualFunc(v.items, old.items, e.same)
}

// wasRead reports whether any expression reads an attribute with this name. It evaluates deferred bodies if they might.
func (e *evaluator) wasRead(name string) bool {
	for len(e.waiting) > 0 && !e.namesRead[name] && e.earlier.namesRead[name] {
		next := e.waiting[0]
		e.waiting = e.waiting[1:]
		next.evaluateBody()
	}
	return e.namesRead[name]
}

// allNamesRead returns, in order, each name for which wasRead is true.
func (e *evaluator) allNamesRead() []string {
	if e.earlier != nil {
		for name := range e.earlier.namesRead {
			e.wasRead(name)
		}
	}
	return slices.Sorted(maps.Keys(e.namesRead))
}

// bodyOf returns the body of an instance once the load is over.
func (r *Root) bodyOf(i *instance) body {
	if i.unchanged != nil {
		r.evaluating.Lock()
		defer r.evaluating.Unlock()
		i.evaluateBody()
	}
	return i.body
}

// fullyEvaluated returns the nearest root in which every body was evaluated.
func (r *Root) fullyEvaluated() *Root {
	if r == nil || r.basis == nil {
		return r
	}
	return r.basis
}
