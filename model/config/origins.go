package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Origins returns the places that an attribute of a resource takes its value
// from, nearest the resource first. The path is dotted, as in
// "memory.0.dedicated", and may name a whole list or block. The paths "count"
// and "for_each" trace those arguments, and "each.key" the instance's key. A value that is
// computed from a large collection has that collection for its origin, and not each member.
func (r *Root) Origins(address, path string) []Origin {
	return r.trace(address, path, false).origins
}

// References returns the addresses of the resource instances that an attribute reads.
func (r *Root) References(address, path string) []string {
	return r.trace(address, path, true).resources
}

func (r *Root) newTracer(address string, everyMember bool) *tracer {
	return &tracer{root: r, everyMember: everyMember, entry: r.entries[address], walked: map[*value]Role{}, found: map[originKey]int{}}
}

func (r *Root) trace(address, path string, everyMember bool) *tracer {
	t := r.newTracer(address, everyMember)
	i := r.instances[address]
	if i == nil {
		return t
	}
	if path != "count" && path != "for_each" && path != "each.key" {
		t.body(r.bodyOf(i), strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
		return t
	}
	for ; i != nil; i = i.scope.module.call {
		if path == "each.key" {
			t.walk(i.key, Direct)
		} else {
			t.walk(i.repeat, Direct)
		}
	}
	return t
}

// tracer walks the history of a value.
type tracer struct {
	root      *Root
	entry     *entry
	origins   []Origin
	resources []string
	// fallbacks lists the value that is used for each unwritten field of the entry.
	fallbacks []fallback
	walked    map[*value]Role
	found     map[originKey]int
	// hits counts the written places met so far, repeats included.
	hits int
	// everyMember follows all members of a large collection that a value is computed from.
	everyMember bool
}

type fallback struct {
	field []string
	value *value
}

type originKey struct {
	node   *Node
	isKey  bool
	absent string
}

func (t *tracer) body(b body, path []string) {
	if len(path) == 0 {
		for _, setting := range b.settings {
			t.setting(b, &setting, nil)
		}
	} else if setting := b.find(path[0]); setting != nil {
		t.setting(b, setting, path[1:])
	} else {
		t.unwritten(b.node, path)
	}
}

func (t *tracer) setting(in body, s *setting, path []string) {
	if s.value != nil {
		t.within(s.value, path)
		return
	}
	blocks := s.blocks
	if len(path) > 0 {
		at, err := strconv.Atoi(path[0])
		if err == nil && at >= 0 && at < len(blocks) {
			t.body(blocks[at], path[1:])
			return
		}
		if blocks = nil; s.repeats == nil {
			t.unwritten(in.node, append([]string{s.name}, path...))
		}
	}
	for _, nested := range blocks {
		t.body(nested, nil)
	}
	for _, repeat := range s.repeats {
		t.walk(repeat, Selects)
	}
}

// unwritten records an attribute that the resource does not set. A first nested block needs no index.
func (t *tracer) unwritten(block *Node, path []string) {
	t.add(Origin{Node: block, Absent: slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step == "0" })})
}

// within walks the part of v at path, or as much of that path as exists.
func (t *tracer) within(v *value, path []string) {
	for _, step := range path {
		member := v.member(step)
		if at, err := strconv.Atoi(step); err == nil && v.keys == nil && at >= 0 && at < len(v.items) {
			member = v.items[at]
		}
		if member == nil {
			break
		}
		v = &value{data: member.data, via: member, parent: v, step: step}
	}
	t.walk(v, Direct)
}

func (t *tracer) walk(v *value, role Role) {
	if v == nil {
		return
	}
	if before, walked := t.walked[v]; walked && before <= role {
		t.hits++
		return
	}
	t.walked[v] = role
	if v.resource != "" && !slices.Contains(t.resources, v.resource) {
		t.resources = append(t.resources, v.resource)
	}
	if v.absent != nil {
		t.absent(v.absent, nil, role, v)
	}
	at := -1
	if v.place != nil && v.place.Kind != Block {
		at = t.add(Origin{Node: v.place, Role: role})
	}
	hits := t.hits
	t.sources(v, role)
	if at >= 0 && (t.hits == hits || v.place.Kind != Expression) {
		t.origins[at].Leaf = true
	}
}

func (t *tracer) sources(v *value, role Role) {
	t.walk(v.via, role)
	if v.via == nil && (role == Direct || t.follows(v.items)) {
		for _, item := range v.items {
			t.walk(item, role)
		}
	}
	if v.keyOf != nil {
		t.key(v.keyOf, role)
	}
	for _, input := range v.inputs {
		if v.ofKeys && !t.everyMember && t.follows(v.items) && len(v.items) > 0 {
			t.context(input, nil, role, v)
			continue
		}
		if t.walk(input, max(role, Computed)); !t.everyMember && len(v.inputs) > maxInputs {
			break
		}
	}
	for _, selector := range v.selectors {
		t.walk(selector, Selects)
	}
	if v.parent != nil {
		t.context(v.parent, []string{v.step}, role, v)
	}
}

// These keep the trace of one guest from visiting all the others. Inputs may be the parts of a long template.
const (
	maxFollowed = 32
	maxInputs   = 128
)

func (t *tracer) follows(members []*value) bool { return t.everyMember || len(members) <= maxFollowed }

// key walks the key of a member.
func (t *tracer) key(member *value, role Role) {
	for ; member != nil; member = member.via {
		if member.key != nil {
			t.walk(member.key, role)
			return
		}
		if member.place != nil && member.place.isMember() {
			if member.place.Parent.Kind == Object {
				t.add(Origin{Node: member.place, Role: role, Leaf: true, IsKey: true})
			}
			return
		}
	}
}

// context walks what chose the collection that a value was taken from, but not the collection's other members.
func (t *tracer) context(collection *value, path []string, role Role, taken *value) {
	for v := collection; v != nil; v = v.via {
		if v.resource != "" && !slices.Contains(t.resources, v.resource) {
			t.resources = append(t.resources, v.resource)
		}
		if v.absent != nil {
			t.absent(v.absent, path, role, taken)
		}
		if field, own := t.entry.fieldAt(v.place); own && len(field) > 0 && v.place.Container() == nil {
			t.add(Origin{Node: v.place, Role: Selects})
		}
		for _, selector := range v.selectors {
			t.walk(selector, Selects)
		}
		if v.parent != nil {
			t.context(v.parent, append([]string{v.step}, path...), role, taken)
		}
	}
}

// absent records where a missing key could be written.
func (t *tracer) absent(a *absence, suffix []string, role Role, substitute *value) {
	path := slices.Concat(a.path, suffix)
	for _, object := range a.in {
		for v := object; v != nil; v = v.via {
			if v.absent != nil {
				t.absent(v.absent, path, role, substitute)
			}
			if v.merged {
				t.absent(&absence{in: v.inputs, merge: a.merge}, path, role, substitute)
			}
			container := v.place.Container()
			if container == nil || !v.static {
				continue
			}
			if field, own := t.entry.fieldAt(container); container.At(path...) == nil && container.Kind != List && (own || !a.merge) {
				if t.add(Origin{Node: container, Role: role, Absent: path}); own {
					t.fallbacks = append(t.fallbacks, fallback{field: slices.Concat(field, path), value: substitute})
				}
			}
			break
		}
	}
}

// add records an origin once, in its strongest role, and returns its index.
func (t *tracer) add(origin Origin) int {
	if origin.Absent == nil {
		t.hits++
	}
	key := originKey{origin.Node, origin.IsKey, strings.Join(origin.Absent, "\x00")}
	if at, found := t.found[key]; found {
		t.origins[at].Role = min(t.origins[at].Role, origin.Role)
		return at
	}
	if field, own := t.entry.fieldAt(origin.Node); own {
		origin.Field = append(append([]string{}, field...), origin.Absent...)
	}
	origin.Variable = cmp.Or(t.root.variableAt(origin.Node), &Variable{}).Name
	t.found[key], t.origins = len(t.origins), append(t.origins, origin)
	return len(t.origins) - 1
}
