package config

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/lists"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// elementsOf returns the items of a list, tuple or set.
func elementsOf(v *value) ([]*value, error) {
	if !v.isList() && !v.isSet() {
		return nil, wrongArgument("a list", v)
	}
	return v.items, nil
}

func length(_ scope, arguments []*value) (*value, error) {
	source := arguments[0]
	if source.present() && source.cty.Type() == cty.String {
		characters, err := stdlib.Strlen(source.cty)
		return computed(characters, source), err
	}
	if source.null() || source.isPrimitive() {
		return nil, wrongArgument("a string or a collection", source)
	}
	// The length is not sensitive, even if a member is.
	return primitive(cty.NumberIntVal(int64(len(source.items)))).from(source), nil
}

func concat(_ scope, arguments []*value) (*value, error) {
	var items []*value
	allLists := true
	for _, argument := range arguments {
		if !argument.isList() {
			return nil, wrongArgument("lists", argument)
		}
		allLists = allLists && argument.cty.Type().IsListType()
		items = append(items, argument.items...)
	}
	if unified := slices.Clone(items); allLists && unify(unified) {
		return sequenceOf(unified, true, arguments[0].cty.Type().ElementType()).from(arguments...), nil
	}
	return tupleOf(items).from(arguments...), nil
}

func flatten(s scope, arguments []*value) (*value, error) {
	_, err := elementsOf(arguments[0])
	if err != nil {
		return nil, err
	}
	var items []*value
	var add func(list *value, loop *binding)
	add = func(list *value, loop *binding) {
		if err = s.spend(len(list.items)); err != nil {
			return
		}
		for _, item := range list.items {
			switch {
			case item.isList() || item.isSet():
				add(item, item.loop)
			case item.loop == nil && loop != nil:
				// An element of a list that was written inside a for expression still belongs to that iteration.
				items = append(items, &value{data: item.data, via: item, loop: loop})
			default:
				items = append(items, item)
			}
		}
	}
	if add(arguments[0], nil); err != nil {
		return nil, err
	}
	// An unknown item could be a list of any length.
	if at := slices.IndexFunc(items, func(item *value) bool { return !item.known() }); at >= 0 {
		return unknownFrom(items[at], arguments[0]), nil
	}
	return tupleOf(items).from(arguments...), nil
}

func distinct(_ scope, arguments []*value) (*value, error) {
	// Most fleets do this to each guest's tags, which need no conversion.
	if allStrings(arguments[0]) {
		seen := map[string]bool{}
		return sequenceOf(slices.DeleteFunc(slices.Clone(arguments[0].items), func(item *value) bool {
			repeated := seen[item.cty.AsString()]
			seen[item.cty.AsString()] = true
			return repeated
		}), true, cty.DynamicPseudoType).from(arguments...), nil
	}
	list, err := retype(arguments[0], cty.List(cty.DynamicPseudoType))
	switch {
	case err != nil:
		return nil, err
	case list.partial:
		return unknownFrom(list), nil
	case list.null():
		return nil, wrongArgument("a list", list)
	}
	seen := valueSet{}
	items := lists.Keep(list.items, seen.add)
	return sequenceOf(items, true, cty.DynamicPseudoType).from(arguments...), nil
}

// valueSet is a set of values of one type.
type valueSet map[scalar][]cty.Value

func (set valueSet) find(v *value) (key scalar, found bool) {
	key, ok := scalarOf(v)
	if !ok {
		key.text = strconv.Itoa(v.cty.Hash())
	}
	return key, slices.ContainsFunc(set[key], v.cty.RawEquals)
}

// add reports whether the value is new.
func (set valueSet) add(v *value) bool {
	key, found := set.find(v)
	if !found {
		set[key] = append(set[key], v.cty)
	}
	return !found
}

func element(_ scope, arguments []*value) (*value, error) {
	list := arguments[0]
	at, err := wholeNumber(arguments[1])
	switch {
	case err != nil:
		return nil, err
	case !list.isList() || len(list.items) == 0:
		return nil, invalid("it needs a list that is not empty")
	}
	n := len(list.items)
	return picked(pick{member: list.items[(at%n+n)%n], from: list, wraps: true}, arguments[1]), nil
}

// position finds wanted in a list. It is unknown if an unknown part could decide.
func (s scope) position(list, wanted *value) (at int, known bool, err error) {
	items, err := elementsOf(list)
	if err != nil || wanted.partial {
		return 0, false, err
	}
	if key, ok := scalarOf(wanted); ok && len(items) >= manyItems && !list.partial {
		positions, err := s.positionsIn(list)
		if at, found := positions[key]; found {
			return at, true, err
		}
		return -1, true, err
	}
	if err := s.spend(list.size / 4); err != nil {
		return 0, false, err
	}
	at = slices.IndexFunc(items, func(item *value) bool { return item.partial || item.cty.Equals(wanted.cty).True() })
	return at, at < 0 || !items[at].partial, nil
}

func contains(s scope, arguments []*value) (*value, error) {
	at, known, err := s.position(arguments[0], arguments[1])
	if err != nil || !known {
		return unknownFrom(arguments...), err
	}
	return computed(cty.BoolVal(at >= 0), arguments...), nil
}

func indexOf(s scope, arguments []*value) (*value, error) {
	at, known, err := s.position(arguments[0], arguments[1])
	switch {
	case err != nil || !known:
		return unknownFrom(arguments...), err
	case at < 0 || arguments[0].isSet():
		return nil, invalid("the value is not in the list")
	}
	return computed(cty.NumberIntVal(int64(at)), arguments...), nil
}

func matchKeys(_ scope, arguments []*value) (*value, error) {
	lists := slices.Clone(arguments)
	for i := range lists {
		var err error
		if lists[i], err = retype(lists[i], cty.List(cty.DynamicPseudoType)); err != nil {
			return nil, err
		}
	}
	if lists[1].partial || lists[2].partial {
		return unknownFrom(arguments...), nil
	}
	n := len(lists[1].items)
	names := slices.Concat(lists[1].items, lists[2].items)
	if len(lists[0].items) != n || !unify(names) {
		return nil, invalid("it needs as many keys as values, and the keys must have the type of the search set")
	}
	var items []*value
	searched := valueSet{}
	for _, name := range names[n:] {
		searched.add(name)
	}
	for i, name := range names[:n] {
		if _, found := searched.find(name); found {
			items = append(items, lists[0].items[i])
		}
	}
	return sequenceOf(items, true, cty.DynamicPseudoType).from(arguments...), nil
}

func one(_ scope, arguments []*value) (*value, error) {
	items, err := elementsOf(arguments[0])
	switch {
	case err != nil:
		return nil, err
	case len(items) > 1:
		return nil, invalid("it needs a list of at most one element")
	case len(items) == 0:
		return nullValue().from(arguments...), nil
	}
	return items[0], nil
}

func sum(_ scope, arguments []*value) (*value, error) {
	numbers, err := retype(arguments[0], cty.List(cty.Number))
	switch {
	case err != nil:
		return nil, err
	case len(numbers.items) == 0:
		return nil, invalid("it needs a list that is not empty")
	}
	total := primitive(cty.Zero)
	for _, number := range numbers.items {
		if total.cty, err = callPlain(stdlib.AddFunc, []*value{total, number}); err != nil || !total.cty.IsKnown() {
			return unknownFrom(numbers), err
		}
	}
	return computed(total.cty, numbers), nil
}

// allOrAny implements alltrue and anytrue. One element with the decisive value settles the result, and null counts as false.
func allOrAny(decisive cty.Value) builtin {
	return withKnownArgs(1, 1, func(_ scope, arguments []*value) (*value, error) {
		flags, err := retype(arguments[0], cty.List(cty.Bool))
		if err != nil {
			return nil, err
		}
		if flags.null() {
			return nil, wrongArgument("a list", flags)
		}
		for _, flag := range flags.items {
			if flag.cty.RawEquals(decisive) || (flag.null() && decisive.False()) {
				return computed(decisive, flags), nil
			}
		}
		if flags.partial {
			return unknownFrom(flags), nil
		}
		return computed(decisive.Not(), flags), nil
	})
}

func coalesce(_ scope, arguments []*value) (*value, error) {
	unified := slices.Clone(arguments)
	if !unify(unified) {
		return nil, invalid("its arguments must have one type")
	}
	return firstFilled(unified, func(v *value) bool { return v.null() || v.cty.RawEquals(cty.StringVal("")) })
}

func coalesceList(_ scope, arguments []*value) (*value, error) {
	for _, argument := range arguments {
		if argument.present() && !argument.isList() {
			return nil, wrongArgument("lists", argument)
		}
	}
	return firstFilled(arguments, func(v *value) bool { return v.known() && len(v.items) == 0 })
}

func firstFilled(arguments []*value, empty func(*value) bool) (*value, error) {
	for i, argument := range arguments {
		if !empty(argument) {
			result := argument.wrap()
			result.selectors = arguments[:i]
			return result, nil
		}
	}
	return nil, invalid("every argument is null or empty")
}

func setProduct(s scope, arguments []*value) (*value, error) {
	for i, argument := range arguments {
		arguments[i] = asCollection(argument, cty.List(cty.DynamicPseudoType))
	}
	return rearranging(stdlib.SetProductFunc).call(s, arguments)
}

// sortStrings sorts a list of strings itself, and passes anything else to cty.
func sortStrings(s scope, arguments []*value) (*value, error) {
	list := arguments[0]
	if !allStrings(list) {
		return rearranging(stdlib.SortFunc).call(s, arguments)
	}
	items := slices.Clone(list.items)
	slices.SortStableFunc(items, func(a, b *value) int { return strings.Compare(a.cty.AsString(), b.cty.AsString()) })
	return listOf(items).from(list), nil
}

func allStrings(list *value) bool {
	return list.keys == nil && len(list.items) > 0 &&
		!slices.ContainsFunc(list.items, func(item *value) bool { return item.cty.Type() != cty.String || !item.present() })
}
