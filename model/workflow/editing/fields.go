package editing

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// route is the fields that lead to a nested value, the outermost first.
type route []config.Field

func (r route) last() config.Field { return r[len(r)-1] }

func (r route) keys() []string {
	keys := make([]string, len(r))
	for i, field := range r {
		keys[i] = field.Name
	}
	return keys
}

func (r route) String() string { return strings.Join(r.keys(), ".") }

func (r route) then(field config.Field) route { return append(slices.Clip(r), field) }

// required reports whether a field must have a value. Nothing must, inside an optional object that is left out.
func (r route) required() bool {
	return !r.last().Optional && !slices.ContainsFunc(r[:len(r)-1], func(above config.Field) bool {
		return above.Optional && above.Node == nil && !hasValue(above.Value)
	})
}

// routeOf spells a route through fields of which only the names are known.
func routeOf(keys []string) (fields route) {
	for _, key := range keys {
		fields = append(fields, config.Field{Name: key})
	}
	return fields
}

func hasValue(value cty.Value) bool {
	return value != cty.NilVal && value.IsKnown() && !value.IsNull()
}

// valueOf returns the value in force, which is null when there is none or it is unknown.
func valueOf(field config.Field) edit.Value {
	if !hasValue(field.Value) {
		return edit.Value{}
	}
	value, _ := edit.FromCty(field.Value)
	return value
}

// kindOf returns the declared kind of a field, or else that of its value.
func kindOf(field config.Field) config.TypeKind {
	if field.Type != nil && field.Type.Kind != config.AnyType {
		if field.Type.Kind == config.SetType || field.Type.Kind == config.TupleType {
			return config.ListType
		}
		return field.Type.Kind
	}
	if !hasValue(field.Value) {
		return config.AnyType
	}
	switch t := field.Value.Type(); {
	case t.IsPrimitiveType():
		return config.TypeKind(t.FriendlyName())
	case t.IsObjectType() || t.IsMapType():
		return config.MapType
	}
	return config.ListType
}

func isScalar(field config.Field) bool {
	return !slices.Contains([]config.TypeKind{config.ListType, config.MapType, config.ObjectType}, kindOf(field))
}

// element returns a member of a list or map that is not there yet.
func element(collection config.Field, key string) config.Field {
	field := config.Field{Name: key, Optional: true, Sensitive: collection.Sensitive && !declaresSecret(collection.Type)}
	if collection.Type != nil {
		field.Type = collection.Type.Elem
	}
	return field
}

// declaresSecret reports whether a type says which of its parts are secret. If not, all of a sensitive value is.
func declaresSecret(t *config.Type) bool {
	return t != nil && (declaresSecret(t.Elem) || slices.ContainsFunc(t.Fields, func(f config.Field) bool { return f.Sensitive }))
}

// children returns the members of an object, map or list, the declared ones first.
func children(parent config.Field) []config.Field {
	var fields []config.Field
	values := map[string]cty.Value{}
	if hasValue(parent.Value) && parent.Value.CanIterateElements() {
		isList := kindOf(parent) == config.ListType
		for key, value := range parent.Value.Elements() {
			if isList {
				fields = append(fields, element(parent, strconv.Itoa(len(fields))))
				values[fields[len(fields)-1].Name] = value
			} else {
				values[key.AsString()] = value
			}
		}
	}
	if kindOf(parent) == config.ObjectType {
		fields = slices.Clone(parent.Type.Fields)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(fields, func(f config.Field) bool { return f.Name == name }) {
			fields = append(fields, element(parent, name))
		}
	}
	for i := range fields {
		field := &fields[i]
		field.Value, field.Node, field.Inherited = values[field.Name], parent.Node.At(field.Name), parent.Inherited.At(field.Name)
		if block := parent.Node; block != nil && block.Kind == config.Block && kindOf(parent) == config.ListType {
			// The elements of a repeated block are its siblings.
			field.Node = block.Parent.At(block.Key, field.Name)
		}
		field.Sensitive = field.Sensitive || element(parent, "").Sensitive
		if field.Value != cty.NilVal && !field.Value.IsWhollyKnown() {
			field.Unknown = parent.Unknown
		}
	}
	return fields
}

// leaves returns the route to each value that is typed on one line.
func leaves(above route, fields []config.Field) (routes []route) {
	for _, field := range fields {
		if isScalar(field) || isScalarList(field) {
			routes = append(routes, above.then(field))
		} else {
			routes = append(routes, leaves(above.then(field), children(field))...)
		}
	}
	return routes
}

func isScalarList(field config.Field) bool {
	return kindOf(field) == config.ListType && isScalar(element(field, "")) &&
		!slices.ContainsFunc(children(field), func(f config.Field) bool { return !isScalar(f) })
}

// splitPath takes disks.1.size, disks[1].size and labels["a"] alike.
func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
}

// follow returns the route that keys spell, or nil. It may end in a new key of
// a map, or one past the end of a list.
func follow(above route, fields []config.Field, keys []string) route {
	if len(keys) == 0 {
		return above
	}
	// A key may itself hold dots.
	for length := 1; length <= len(keys); length++ {
		name := strings.Join(keys[:length], ".")
		if i := slices.IndexFunc(fields, func(f config.Field) bool { return f.Name == name }); i >= 0 {
			if found := follow(above.then(fields[i]), children(fields[i]), keys[length:]); found != nil {
				return found
			}
		}
	}
	if len(above) == 0 {
		return nil
	}
	switch kind := kindOf(above.last()); {
	case kind == config.ListType && len(fields) == 1 && !attrpath.IsIndex(keys[0]):
		return follow(above.then(fields[0]), children(fields[0]), keys)
	case kind == config.ObjectType && keys[0] == "0":
		return follow(above, fields, keys[1:])
	case kind == config.MapType, kind == config.AnyType, kind == config.ListType && keys[0] == strconv.Itoa(len(fields)):
		fresh := element(above.last(), keys[0])
		if kind == config.ListType && len(fields) > 0 {
			fresh.Value = successor(fields[len(fields)-1].Value)
		}
		return follow(above.then(fresh), children(fresh), keys[1:])
	}
	return nil
}

// findField also takes the last name of a nested field, if only one has it.
func findField(fields []config.Field, path string) (route, error) {
	if found := follow(nil, fields, splitPath(path)); found != nil {
		return found, nil
	}
	var matches []route
	var names []string
	for _, leaf := range leaves(nil, fields) {
		if strings.EqualFold(leaf.last().Name, path) {
			matches, names = append(matches, leaf), append(names, leaf.String())
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, model.Errorf(model.ErrUsage, "several fields have this name: write one of %s", strings.Join(names, ", "))
}

func noSuchField(owner string, fields []config.Field, others ...string) error {
	var names []string
	for _, leaf := range leaves(nil, fields) {
		names = append(names, leaf.String())
	}
	for _, name := range others {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return model.Errorf(model.ErrUsage, "%s has no such field. It has: %s", owner, strings.Join(names, ", "))
}

// minimal returns the value in force as it would be written: without nulls and declared defaults.
func minimal(field config.Field) (edit.Value, error) {
	if field.Value != cty.NilVal && !field.Value.IsWhollyKnown() || field.Sensitive && hasValue(field.Value) && isScalar(field) {
		return edit.Value{}, fmt.Errorf("%s would have to be written out in full, and it is secret or not known yet: edit it by hand", field.Name)
	}
	if isScalar(field) {
		return valueOf(field), nil
	}
	value := edit.ObjectOf()
	if kindOf(field) == config.ListType {
		value = edit.ListOf()
	}
	for _, child := range children(field) {
		if value.Type == edit.ObjectType && (!hasValue(child.Value) || isDefault(child)) {
			continue
		}
		written, err := minimal(child)
		if err != nil {
			return edit.Value{}, err
		}
		value = withMember(value, child.Name, written)
	}
	return value, nil
}

func isDefault(field config.Field) bool {
	return hasValue(field.Default) && valueOf(config.Field{Value: field.Default}).Equal(valueOf(field))
}

// withMember returns a collection with a key or an index set, or appended.
func withMember(collection edit.Value, key string, value edit.Value) edit.Value {
	at := slices.IndexFunc(collection.Members, func(m edit.Member) bool { return m.Key == key })
	if collection.Type == edit.ListType {
		at, _ = strconv.Atoi(key)
		key = ""
	}
	collection.Members = slices.Clone(collection.Members)
	if at < 0 || at >= len(collection.Members) {
		collection.Members = append(collection.Members, edit.Member{Key: key, Value: value})
	} else {
		collection.Members[at].Value = value
	}
	return collection
}
