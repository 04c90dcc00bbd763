package config

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model/redact"
)

// fieldsOf lists the fields of a guest's entry, and reports whether a type declares them.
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
			field = field.withValue(member)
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
		fields = append(fields, Field{Name: name, Type: inferType([]*value{item}), Node: e.node.Child(name)}.withValue(item))
	}
	return fields
}

// withValue returns the field with v as its value.
func (f Field) withValue(v *value) Field {
	f.Value, f.Unknown = v.cty, v.why
	f.Sensitive = f.Sensitive || v.secret ||
		looksSecret(f.Name) && f.Type.Kind != BoolType && (f.Type.Kind != NumberType || redact.IsPasswordName(f.Name))
	return f
}

// constantOf evaluates a default in its type. It returns cty.NilVal when there is none.
func constantOf(n *Node, t *Type) cty.Value {
	if n == nil {
		return cty.NilVal
	}
	// The load has reported any error in it already, so this evaluator's findings are dropped.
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
		fields = append(fields, Field{Name: "count", Type: typeFor(cty.Number), Node: count}.withValue(m.call.repeat))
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
		fields = append(fields, field.withValue(v))
	}
	return fields
}

// markSecrets marks the secret arguments in the inferred type of nested blocks, so that the others are shown.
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
