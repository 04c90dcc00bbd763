package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

// fieldsOf lists the fields of a guest's entry, and says whether they are declared.
func (r *Root) fieldsOf(address string, e *entry) (fields []Field, typed bool) {
	switch {
	case e.isBlock() && e.node.Key == "module":
		return e.of.scope.module.children[e.of].arguments(), true
	case e.isBlock():
		return r.bodyOf(e.of).fields(), false
	case e.declared != nil && e.declared.Kind == ObjectType:
		fields, typed = slices.Clone(Remember(r, e.declared, func() *Type { return withDefaults(e.declared) }).Fields), true
	case e.value.isMap():
		fields = r.siblingFields(address, e)
	case e.value.isList() && e.node.Kind == List:
		return positionalFields(e), false
	}
	for i, field := range fields {
		if member := e.value.member(field.Name); member != nil {
			field = field.holding(member)
			if field.Node = e.node.At(field.Name); field.Node == nil {
				field.Inherited = writtenAt(member)
			}
		} else if field.Value = field.Default; field.Value == cty.NilVal {
			field.Value = cty.NullVal(field.Type.constraint)
		}
		fields[i] = field
	}
	return fields, typed
}

// positionalFields is for an entry such as [101, "pve1", 2048], whose fields have only numbers for names.
func positionalFields(e *entry) (fields []Field) {
	for i, item := range e.value.items {
		name := strconv.Itoa(i)
		fields = append(fields, Field{Name: name, Type: inferType([]*value{item}), Node: e.node.Child(name)}.holding(item))
	}
	return fields
}

// holding returns the field with v as its value.
func (f Field) holding(v *value) Field {
	f.Value, f.Unknown = v.cty, v.why
	f.Sensitive = f.Sensitive || v.secret || (looksSecret(f.Name) && f.Type.Kind != BoolType && f.Type.Kind != NumberType)
	return f
}

// constantOf evaluates a default in its type. It gives cty.NilVal when there is none.
func constantOf(n *Node, t *Type) cty.Value {
	if n == nil {
		return cty.NilVal
	}
	// The load has reported any mistake in it already, so this evaluator's findings are dropped.
	m := newEvaluator(&fileSet{bytesUsed: len(n.file.source)}, nil).instantiate(nil)
	v, err := m.converter(&block{Node: n, parts: []*Node{n}, name: n.Key}).convert(m.constants().evaluate(n), t)
	if err != nil {
		return cty.DynamicVal
	}
	return v.cty
}

// withDefaults returns a copy of t in which every field, at any depth, has its Default.
func withDefaults(t *Type) *Type {
	filled := *t
	if t.Elem != nil {
		filled.Elem = withDefaults(t.Elem)
	}
	filled.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		filled.Fields[i].Type = withDefaults(field.Type)
		if field.defaultNode != nil {
			filled.Fields[i].Default = constantOf(field.defaultNode, field.Type)
		}
	}
	return &filled
}

// arguments lists a module's variables as the fields of its call.
func (m *moduleInstance) arguments() (fields []Field) {
	for _, variable := range m.config.all("variable") {
		field := m.describeVariable(variable)
		if field.Node = m.call.block.Child(field.Name); field.Node == nil {
			field.Inherited = field.defaultNode
		}
		fields = append(fields, field)
	}
	if count := m.call.block.Child("count"); count != nil {
		fields = append(fields, Field{Name: "count", Type: typeFor(cty.Number), Node: count}.holding(m.call.repeat))
	}
	return fields
}

// fields lists the arguments and nested blocks of a resource. A block is an object, and a repeated one a list.
func (b body) fields() (fields []Field) {
	for _, setting := range b.settings {
		v := setting.asValue()
		field := Field{Name: setting.name, Type: inferType([]*value{v}), Optional: true, Node: b.node.Child(setting.name)}
		if field.Node != nil {
			field.Help = field.Node.comment()
		}
		field.Type.markSecrets(setting.blocks)
		fields = append(fields, field.holding(v))
	}
	return fields
}

// markSecrets notes in the inferred type of nested blocks which arguments are secret, so that the others are shown.
func (t *Type) markSecrets(blocks []body) {
	t = cmp.Or(t.Elem, t)
	for _, nested := range blocks {
		for i := range t.Fields {
			field := &t.Fields[i]
			if inner := nested.find(field.Name); inner != nil {
				field.Sensitive = field.Sensitive || inner.asValue().secret
				field.Type.markSecrets(inner.blocks)
			}
		}
	}
}

func (s setting) asValue() *value {
	if s.value != nil {
		return s.value
	}
	objects := make([]*value, len(s.blocks))
	for i, nested := range s.blocks {
		members := map[string]*value{}
		for _, inner := range nested.settings {
			members[inner.name] = inner.asValue()
		}
		objects[i] = objectOf(members)
		objects[i].place, objects[i].static = nested.node, true
	}
	if len(objects) == 1 && s.repeats == nil {
		return objects[0]
	}
	return tupleOf(objects)
}

// siblingFields takes the fields of an untyped entry from itself, from its
// siblings, and from what the configuration asks it for.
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

// appendShape spells all that inferType reads of a value.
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

// addOptional notes in an inferred type that the field at path may be left out, and what holds then.
func (t *Type) addOptional(path []string, standIn *value) {
	if t.Kind != ObjectType || len(path) == 0 {
		return
	}
	at := slices.IndexFunc(t.Fields, func(field Field) bool { return field.Name == path[0] })
	if at < 0 {
		at, t.Fields = len(t.Fields), append(t.Fields, Field{Name: path[0], Optional: true, Type: &Type{Kind: ObjectType, constraint: cty.DynamicPseudoType}})
		if len(path) == 1 {
			t.Fields[at].Type = inferType([]*value{standIn})
		}
	}
	if field := &t.Fields[at]; len(path) > 1 {
		field.Type.addOptional(path[1:], standIn)
	} else if field.Optional = true; standIn.present() && !standIn.secret {
		field.Default = standIn.cty
	}
}

// inferType describes what the samples have in common, with an object's fields in the order in which they are written.
func inferType(samples []*value) *Type {
	samples = slices.DeleteFunc(slices.Clone(samples), func(v *value) bool { return !v.present() })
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
		t.Fields = append(t.Fields, Field{Name: name, Type: inferType(members[name]), Optional: len(members[name]) < len(samples), Sensitive: looksSecret(name)})
	}
	// Once one field is known as a secret, the others are shown. So each that holds a sensitive value has to be known too.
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

// checkSpelling warns of a field in an untyped entry that nothing reads, and that is close to one that is read.
func (r *Root) checkSpelling(e *evaluator) {
	read := sync.OnceValue(e.allNamesRead)
	meant := map[string]string{}
	for _, guest := range r.guests {
		found := r.entries[guest.Address]
		body := found.node.Container()
		if found.isBlock() || body == nil || body.Kind != Object || (found.declared != nil && found.declared.Kind == ObjectType) {
			continue
		}
		for _, field := range body.Children {
			if e.wasRead(field.Key) || field.mergesIn {
				continue
			}
			if _, seen := meant[field.Key]; !seen {
				meant[field.Key] = closest(field.Key, read())
			}
			// ipv6 beside ipv4 is another field, and no slip.
			if name := meant[field.Key]; name != "" && len(name) > 3 && body.Child(name) == nil && !strings.ContainsAny(name+field.Key, "0123456789") {
				e.report(model.Finding{
					Code: "unknown-field", Severity: model.Warning, Address: guest.Address,
					Message: fmt.Sprintf("nothing reads %s, so it has no effect", field.Name()),
					Fix:     fmt.Sprintf("Did you mean %s? Correct it at %s.", name, field.Location),
				})
			}
		}
	}
}
