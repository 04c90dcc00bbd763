package config

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

func merge(_ scope, arguments []*value) (*value, error) {
	members := map[string]*value{}
	sameMaps := len(arguments) > 0
	for i, argument := range arguments {
		if !argument.isMap() && !argument.null() {
			return nil, wrongArgument("maps or objects", argument)
		}
		sameMaps = sameMaps && argument.cty.Type().IsMapType() && argument.cty.Type().Equals(arguments[0].cty.Type())
		for at, key := range argument.keys {
			members[key] = argument.items[at]
			if later := arguments[i+1:]; len(later) > 0 {
				members[key] = members[key].wrap()
				members[key].absent = &absence{in: later, path: argument.keys[at : at+1], merge: true}
			}
		}
	}
	result := keyed(members, sameMaps).from(arguments...)
	result.merged = true
	return result, nil
}

func lookup(s scope, arguments []*value) (*value, error) {
	source, key := arguments[0], arguments[1]
	switch {
	case !source.known() || !key.known():
		return unknownFrom(source, key), nil
	case !source.isMap() && source.open == nil:
		return nil, wrongArgument("a map or object", source)
	case !key.isPrimitive():
		return nil, wrongArgument("a string for a key", key)
	}
	found, err := s.index(source, key)
	if err == nil || len(arguments) < 3 {
		return found, err
	}
	fallback := arguments[2]
	if source.cty.Type().IsMapType() {
		if fallback, err = retype(fallback, source.cty.Type().ElementType()); err != nil {
			return nil, err
		}
	}
	fallback = fallback.wrap()
	fallback.selectors, fallback.absent = []*value{key}, &absence{in: []*value{source}, path: []string{textOf(key.cty)}}
	return fallback, nil
}

func keys(_ scope, arguments []*value) (*value, error) {
	source := arguments[0]
	if !source.isMap() {
		return nil, wrongArgument("a map or object", source)
	}
	names := make([]*value, len(source.keys))
	for i := range names {
		names[i] = source.keyAt(i)
	}
	result := sequenceOf(names, source.cty.Type().IsMapType(), cty.String).from(source)
	result.ofKeys = true
	return result, nil
}

func values(_ scope, arguments []*value) (*value, error) {
	source := arguments[0]
	if !source.isMap() {
		return nil, wrongArgument("a map or object", source)
	}
	if source.cty.Type().IsMapType() {
		return sequenceOf(source.items, true, source.cty.Type().ElementType()).from(source), nil
	}
	return tupleOf(source.items).from(source), nil
}

// sequenceOf returns a tuple, or a list that keeps its element type even when it is empty.
func sequenceOf(items []*value, asList bool, element cty.Type) *value {
	switch {
	case !asList:
		return tupleOf(items)
	case len(items) == 0:
		return collection(cty.ListValEmpty(element), nil, nil)
	}
	return listOf(items)
}

func zipMap(_ scope, arguments []*value) (*value, error) {
	names, err := retype(arguments[0], cty.List(cty.String))
	contents := arguments[1]
	switch {
	case err != nil:
		return nil, err
	case names.partial:
		return unknownFrom(names), nil
	case !contents.isList() || len(contents.items) != len(names.items) || names.null() || slices.ContainsFunc(names.items, (*value).null):
		return nil, invalid("it needs a list of keys, and a list of as many values")
	}
	members := make(map[string]*value, len(names.items))
	for i, name := range names.items {
		member := contents.items[i].wrap()
		members[textOf(name.cty)], member.key = member, name
	}
	return keyed(members, contents.cty.Type().IsListType()).from(arguments...), nil
}

func transpose(_ scope, arguments []*value) (*value, error) {
	source, err := retype(arguments[0], cty.Map(cty.List(cty.String)))
	switch {
	case err != nil:
		return nil, err
	case source.partial:
		return unknownFrom(source), nil
	case source.null():
		return nil, wrongArgument("a map of lists", source)
	}
	groups := map[string][]*value{}
	for i, list := range source.items {
		if list.null() || slices.ContainsFunc(list.items, (*value).null) {
			return nil, invalid("it does not accept null")
		}
		for _, item := range list.items {
			groups[textOf(item.cty)] = append(groups[textOf(item.cty)], source.keyAt(i))
		}
	}
	members := make(map[string]*value, len(groups))
	for name, group := range groups {
		members[name] = listOf(group)
	}
	return mapOf(members).from(source), nil
}
