package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// converter converts a value to a type member by member, so that each keeps its history.
type converter struct {
	// mismatch handles a value of the wrong type. It returns an error or a substitute value.
	mismatch func(v *value, problem string) (*value, error)
	// dropped is called for each attribute that an object type does not have. It may be nil.
	dropped func(member *value, name string, t *Type)
	// defaultOf evaluates the default of an optional attribute. It is nil for undeclared types.
	defaultOf func(*Field) *value
	// scope counts the work and caches the results for a declared type. It is nil in a function call, which counts its own work.
	scope *scope
}

// retype converts a value as a function's parameter or an operator would.
func retype(v *value, constraint cty.Type) (*value, error) {
	if v.cty.Type().Equals(constraint) {
		return v, nil
	}
	strict := converter{mismatch: func(_ *value, problem string) (*value, error) { return nil, invalid("a value %s", problem) }}
	return strict.convert(v, typeFor(constraint))
}

func (c converter) convert(v *value, t *Type) (*value, error) {
	if t.Kind == AnyType || (v.isPrimitive() && v.cty.Type() == t.constraint) {
		return v, nil
	}
	var result *value
	var err error
	switch {
	case c.scope == nil:
		result, err = c.contents(v, t)
	case len(v.items) >= manyItems && fits(v, t):
		result, err = c.scope.onceFor(workKey{of: v.data, to: t, text: strconv.FormatBool(c.scope.repeated)}, func(*value) (*value, error) {
			return c.counted(v, t)
		})
	default:
		result, err = c.counted(v, t)
	}
	if err != nil {
		return nil, err
	}
	result.via = v
	if c.defaultOf != nil {
		result.declared = t
	}
	return result, nil
}

func (c converter) counted(v *value, t *Type) (*value, error) {
	if err := c.scope.spend(1 + max(len(v.items), len(t.Fields))); err != nil {
		return nil, err
	}
	return c.contents(v, t)
}

// fits reports whether a value is the kind of collection that a type accepts.
func fits(v *value, t *Type) bool {
	return t.Kind == MapType && v.isMap() || (t.Kind == ListType || t.Kind == SetType) && (v.isList() || v.isSet())
}

// contents returns a new value, which the caller links to v.
func (c converter) contents(v *value, t *Type) (*value, error) {
	switch {
	case v.open != nil && t.Kind == ObjectType:
		return c.object(v, t)
	case v.open != nil || !v.known():
		return &value{data: v.data}, nil
	case v.null():
		return primitive(cty.NullVal(t.constraint)), nil
	case t.Kind == ObjectType && v.isMap():
		return c.object(v, t)
	case fits(v, t):
		return c.collection(v, t)
	case t.Kind == TupleType && v.isList() && len(v.items) == len(t.Fields):
		items := make([]*value, len(v.items))
		for i, item := range v.items {
			var err error
			if items[i], err = c.convert(item, t.Fields[i].Type); err != nil {
				return nil, err
			}
		}
		return tupleOf(items), nil
	case t.constraint.IsPrimitiveType() && v.isPrimitive():
		if converted, err := convert.Convert(v.cty, t.constraint); err == nil && !isHuge(converted) {
			return &value{data: &data{cty: converted, secret: v.secret, instance: v.instance}}, nil
		}
	}
	return c.mismatch(v, fmt.Sprintf("must be of type %s, and is %s", t, describe(v)))
}

func (c converter) object(v *value, t *Type) (_ *value, err error) {
	items := make([]*value, len(t.keys))
	written := 0
	for i := range t.Fields {
		field := &t.Fields[i]
		member := v.member(field.Name)
		if v.open != nil {
			member, _ = v.open.attribute(field.Name)
		}
		if member != nil {
			written++
		}
		at, _ := slices.BinarySearch(t.keys, field.Name)
		if items[at], err = c.field(v, member, field); err != nil {
			return nil, err
		}
	}
	if written < len(v.keys) && c.dropped != nil {
		for i, name := range v.keys {
			if !slices.Contains(t.keys, name) {
				c.dropped(v.items[i], name, t)
			}
		}
	}
	if v.static && v.place.objects != nil {
		return v.place.objects.typed.of(t.keys, items), nil
	}
	return sortedMembers(t.keys, items, false), nil
}

func (c converter) field(object, member *value, field *Field) (result *value, err error) {
	switch {
	case member != nil && (!member.null() || field.defaultNode == nil):
		return c.convert(member, field.Type)
	case field.defaultNode != nil:
		result = c.defaultOf(field).wrap()
	case field.Optional:
		result = nullOf(field.Type)
	default:
		if result, err = c.mismatch(object, "lacks the required field "+strconv.Quote(field.Name)); err != nil {
			return nil, err
		}
	}
	if member != nil {
		result.selectors = []*value{member}
	} else {
		result.absent = &absence{in: []*value{object}, path: []string{field.Name}}
	}
	return result, nil
}

// nulls are shared, since most optional fields of a fleet are unset.
var nulls = map[TypeKind]*data{
	StringType: {cty: cty.NullVal(cty.String)}, NumberType: {cty: cty.NullVal(cty.Number)}, BoolType: {cty: cty.NullVal(cty.Bool)},
}

func nullOf(t *Type) *value {
	if shared := nulls[t.Kind]; shared != nil {
		return &value{data: shared}
	}
	return primitive(cty.NullVal(t.constraint))
}

func (c converter) collection(v *value, t *Type) (*value, error) {
	items := make([]*value, len(v.items))
	for i, item := range v.items {
		var err error
		if items[i], err = c.convert(item, t.Elem); err != nil {
			return nil, err
		}
	}
	if t.Elem.constraint.HasDynamicTypes() && !unify(items) {
		return c.mismatch(v, "must contain elements of one type")
	}
	switch {
	case len(items) == 0:
		empty := map[TypeKind]func(cty.Type) cty.Value{ListType: cty.ListValEmpty, SetType: cty.SetValEmpty, MapType: cty.MapValEmpty}
		return collection(empty[t.Kind](t.Elem.constraint), nil, nil), nil
	case t.Kind == MapType:
		return sortedMembers(v.keys, items, true), nil
	}
	list := listOf(items)
	switch {
	case t.Kind == ListType:
		return list, nil
	case list.partial || !list.cty.Type().IsListType():
		return unknownFrom(list), nil
	}
	return rearranged(cty.SetVal(plainValues(items)), list).from(), nil
}

// unify converts the items, in place, to a common type.
func unify(items []*value) bool {
	var types []cty.Type
	for _, item := range items {
		if item.partial {
			return true
		}
		if own := item.cty.Type(); own != cty.DynamicPseudoType && !slices.ContainsFunc(types, own.Equals) {
			types = append(types, own)
		}
	}
	if len(types) == 0 {
		return true
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return false
	}
	for i, item := range items {
		var err error
		if items[i], err = retype(item, common); err != nil {
			return false
		}
	}
	return true
}
