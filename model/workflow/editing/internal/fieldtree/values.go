package fieldtree

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// HasValue reports whether a value is known and not null.
func HasValue(value cty.Value) bool {
	return value != cty.NilVal && value.IsKnown() && !value.IsNull()
}

// ValueOf returns a field's current value. That is null if it has none or the value is unknown.
func ValueOf(field config.Field) edit.Value {
	if !HasValue(field.Value) {
		return edit.Value{}
	}
	value, _ := edit.FromCty(field.Value)
	return value
}

// KindOf returns the declared kind of a field, or else that of its value.
func KindOf(field config.Field) config.TypeKind {
	if field.Type != nil && field.Type.Kind != config.AnyType {
		if field.Type.Kind == config.SetType || field.Type.Kind == config.TupleType {
			return config.ListType
		}
		return field.Type.Kind
	}
	if !HasValue(field.Value) {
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

// IsScalar reports whether a field is not a list, map or object.
func IsScalar(field config.Field) bool {
	return !slices.Contains([]config.TypeKind{config.ListType, config.MapType, config.ObjectType}, KindOf(field))
}

// Element returns the field for a new member of a list or map.
func Element(collection config.Field, key string) config.Field {
	field := config.Field{Name: key, Optional: true, Sensitive: collection.Sensitive && !declaresSecret(collection.Type)}
	if collection.Type != nil {
		field.Type = collection.Type.Elem
	}
	return field
}

// declaresSecret reports whether a type marks which of its parts are secret. If not, the whole of a sensitive value is secret.
func declaresSecret(t *config.Type) bool {
	return t != nil && (declaresSecret(t.Elem) || slices.ContainsFunc(t.Fields, func(f config.Field) bool { return f.Sensitive }))
}

// Children returns the members of an object, map or list, the declared ones first.
func Children(parent config.Field) []config.Field {
	var fields []config.Field
	values := map[string]cty.Value{}
	if HasValue(parent.Value) && parent.Value.CanIterateElements() {
		isList := KindOf(parent) == config.ListType
		for key, value := range parent.Value.Elements() {
			if isList {
				fields = append(fields, Element(parent, strconv.Itoa(len(fields))))
				values[fields[len(fields)-1].Name] = value
			} else {
				values[key.AsString()] = value
			}
		}
	}
	if KindOf(parent) == config.ObjectType {
		fields = slices.Clone(parent.Type.Fields)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(fields, func(f config.Field) bool { return f.Name == name }) {
			fields = append(fields, Element(parent, name))
		}
	}
	for i := range fields {
		field := &fields[i]
		field.Value, field.Node, field.Inherited = values[field.Name], parent.Node.At(field.Name), parent.Inherited.At(field.Name)
		if block := parent.Node; block != nil && block.Kind == config.Block && KindOf(parent) == config.ListType {
			// The elements of a repeated block are its siblings.
			field.Node = block.Parent.At(block.Key, field.Name)
		}
		field.Sensitive = field.Sensitive || Element(parent, "").Sensitive
		if field.Value != cty.NilVal && !field.Value.IsWhollyKnown() {
			field.Unknown = parent.Unknown
		}
	}
	return fields
}

// IsScalarList reports whether a field is a list of scalars.
func IsScalarList(field config.Field) bool {
	return KindOf(field) == config.ListType && IsScalar(Element(field, "")) &&
		!slices.ContainsFunc(Children(field), func(f config.Field) bool { return !IsScalar(f) })
}

// Minimal returns a field's current value as it would be written: without nulls and declared defaults.
func Minimal(field config.Field) (edit.Value, error) {
	if field.Value != cty.NilVal && !field.Value.IsWhollyKnown() || field.Sensitive && HasValue(field.Value) && IsScalar(field) {
		return edit.Value{}, fmt.Errorf("%s would have to be written out in full, and it is secret or not known yet: edit it by hand", field.Name)
	}
	if IsScalar(field) {
		return ValueOf(field), nil
	}
	value := edit.ObjectOf()
	if KindOf(field) == config.ListType {
		value = edit.ListOf()
	}
	for _, child := range Children(field) {
		if value.Type == edit.ObjectType && (!HasValue(child.Value) || isDefault(child)) {
			continue
		}
		written, err := Minimal(child)
		if err != nil {
			return edit.Value{}, err
		}
		value = WithMember(value, child.Name, written)
	}
	return value, nil
}

func isDefault(field config.Field) bool {
	return HasValue(field.Default) && ValueOf(config.Field{Value: field.Default}).Equal(ValueOf(field))
}

// WithMember returns a collection with a key or an index set, or appended.
func WithMember(collection edit.Value, key string, value edit.Value) edit.Value {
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

// DeviceSlot matches a slot such as scsi1, and captures its bus and number.
var DeviceSlot = regexp.MustCompile(`^(scsi|virtio|sata|ide|mp|net|eth)(\d{1,3})$`)

// InNextSlot returns a copy of a disk or a NIC for the next slot: scsi2 after scsi1.
func InNextSlot(value cty.Value) cty.Value {
	if !HasValue(value) {
		return value
	}
	next, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if HasValue(part) && part.Type() == cty.String {
			if match := DeviceSlot.FindStringSubmatch(part.AsString()); match != nil {
				number, _ := strconv.Atoi(match[2])
				part = cty.StringVal(match[1] + strconv.Itoa(number+1))
			}
		}
		return part, nil
	})
	return next
}

// Blank returns the smallest value that a field's type accepts, with text in each string.
func Blank(field config.Field, text string) edit.Value {
	switch KindOf(field) {
	case config.NumberType:
		return edit.Number(1)
	case config.BoolType:
		return edit.Bool(false)
	case config.ListType:
		return edit.ListOf()
	case config.MapType, config.ObjectType:
		object := edit.ObjectOf()
		for _, child := range Children(field) {
			if !child.Optional {
				object = WithMember(object, child.Name, Blank(child, text))
			}
		}
		return object
	}
	return edit.String(text)
}

// SameValue treats "4" and 4 as equal, as Terraform does.
func SameValue(a, b edit.Value) bool {
	if !a.IsCollection() || !b.IsCollection() {
		return a.IsCollection() == b.IsCollection() && a.Text == b.Text && (a.Type == edit.NullType) == (b.Type == edit.NullType)
	}
	return a.Equal(b)
}

// Covers reports whether a field now contains the written value, allowing for defaults, type conversion and the order of a set.
func Covers(field config.Field, written edit.Value) bool {
	if !written.IsCollection() {
		return written.Type == edit.NullType || SameValue(ValueOf(field), written)
	}
	parts := Children(field)
	return !slices.ContainsFunc(written.Members, func(member edit.Member) bool {
		return !slices.ContainsFunc(parts, func(part config.Field) bool {
			return (written.Type == edit.ListType || part.Name == member.Key) && Covers(part, member.Value)
		})
	})
}

// WithPath returns a collection with the value at a nested path set.
func WithPath(collection edit.Value, keys []string, value edit.Value) edit.Value {
	if len(keys) == 0 {
		return value
	}
	if !collection.IsCollection() {
		if collection = edit.ObjectOf(); attrpath.IsIndex(keys[0]) {
			collection = edit.ListOf()
		}
	}
	inner, _ := collection.Field(keys[0])
	if index, err := strconv.Atoi(keys[0]); err == nil && collection.Type == edit.ListType && index >= 0 && index < len(collection.Members) {
		inner = collection.Members[index].Value
	}
	return WithMember(collection, keys[0], WithPath(inner, keys[1:], value))
}

// IndexOf returns the index of the first member with a value, or -1.
func IndexOf(members []edit.Member, value edit.Value) int {
	return slices.IndexFunc(members, func(m edit.Member) bool { return m.Value.Equal(value) })
}
