package config

import (
	"cmp"
	"slices"
	"strconv"

	"pvefleet/model/lists"

	"github.com/zclconf/go-cty/cty"
)

// siblingFields infers the fields of an untyped entry from the entry, its siblings, and the attributes that the
// configuration reads from it.
func (r *Root) siblingFields(address string, e *entry) []Field {
	t := inferType(append([]*value{e.value}, Remember(r, samplesKey{}, r.samples)[e.node.Parent]...))
	for _, fallback := range r.trace(address, "", false).fallbacks {
		t.addOptional(fallback.field, fallback.value)
	}
	for i, field := range t.Fields {
		if e.declared != nil && e.declared.Elem != nil && e.declared.Elem != anyType {
			t.Fields[i].Type = withDefaults(e.declared.Elem)
		}
		if own := e.node.At(field.Name); own != nil {
			t.Fields[i].Help = own.comment()
		}
	}
	return t.Fields
}

type samplesKey struct{}

// samples returns, for each collection, one entry of each shape that its entries have.
func (r *Root) samples() map[*Node][]*value {
	samples, seen := map[*Node][]*value{}, map[*Node]map[string]bool{}
	for _, guest := range r.guests {
		e := r.entries[guest.Address]
		if e.isBlock() || !e.value.isMap() {
			continue
		}
		if seen[e.node.Parent] == nil {
			seen[e.node.Parent] = map[string]bool{}
		}
		if shape := string(appendShape(nil, e.value)); !seen[e.node.Parent][shape] {
			seen[e.node.Parent][shape], samples[e.node.Parent] = true, append(samples[e.node.Parent], e.value)
		}
	}
	return samples
}

// appendShape encodes the parts of a value that inferType reads.
func appendShape(shape []byte, v *value) []byte {
	switch {
	case !v.present():
		return append(shape, '?')
	case v.isPrimitive():
		return append(shape, v.cty.Type().FriendlyName()[0])
	}
	shape = strconv.AppendBool(append(shape, '('), v.isMap())
	for i, item := range v.items {
		if v.keys != nil {
			shape = strconv.AppendQuote(shape, v.keys[i])
		}
		shape = appendShape(shape, item)
	}
	return append(shape, ')')
}

// addOptional marks the field at path as optional in an inferred type, and records its default.
func (t *Type) addOptional(path []string, substitute *value) {
	if t.Kind != ObjectType || len(path) == 0 {
		return
	}
	at := slices.IndexFunc(t.Fields, func(field Field) bool { return field.Name == path[0] })
	if at < 0 {
		added := Field{Name: path[0], Optional: true, Type: &Type{Kind: ObjectType, constraint: cty.DynamicPseudoType}}
		at, t.Fields = len(t.Fields), append(t.Fields, added)
		if len(path) == 1 {
			t.Fields[at].Type = inferType([]*value{substitute})
		}
	}
	if field := &t.Fields[at]; len(path) > 1 {
		field.Type.addOptional(path[1:], substitute)
	} else if field.Optional = true; substitute.present() && !substitute.secret {
		field.Default = substitute.cty
	}
}

// inferType describes what the samples have in common, with an object's fields in the order in which they are written.
func inferType(samples []*value) *Type {
	samples = lists.Keep(samples, func(v *value) bool { return v.present() })
	if len(samples) == 0 {
		return anyType
	}
	if samples[0].isPrimitive() {
		return typeFor(samples[0].cty.Type())
	}
	var names []string
	var elements []*value
	members := map[string][]*value{}
	for _, sample := range samples {
		elements = append(elements, sample.items...)
		for _, name := range writtenOrder(sample) {
			if members[name] == nil {
				names = append(names, name)
			}
			members[name] = append(members[name], sample.member(name))
		}
	}
	if !samples[0].isMap() {
		return collectionType(ListType, inferType(elements))
	}
	t := &Type{Kind: ObjectType, constraint: cty.DynamicPseudoType}
	for _, name := range names {
		optional := len(members[name]) < len(samples)
		t.Fields = append(t.Fields, Field{Name: name, Type: inferType(members[name]), Optional: optional, Sensitive: looksSecret(name)})
	}
	// Once one field is marked as secret, the unmarked fields are shown. So mark every field that has a sensitive value too.
	if slices.ContainsFunc(names, looksSecret) {
		for i, name := range names {
			t.Fields[i].Sensitive = t.Fields[i].Sensitive || slices.ContainsFunc(members[name], func(v *value) bool { return v.secret })
		}
	}
	return t
}

// writtenOrder returns the keys of an object: first those written in it, as written, then any that it inherits.
func writtenOrder(object *value) []string {
	var container *Node
	for v := object; v != nil && container == nil; v = v.via {
		container = v.place.Container()
	}
	position := map[string]int{}
	if container != nil {
		for i, child := range container.Children {
			position[settingName(child)] = i - len(container.Children)
		}
	}
	return slices.SortedStableFunc(slices.Values(object.keys), func(a, b string) int { return cmp.Compare(position[a], position[b]) })
}
