package config

import (
	"maps"
	"slices"
	"strconv"

	"pvefleet/model/lists"

	"github.com/zclconf/go-cty/cty"
)

// maxExponent bounds numbers, since printing 1e999999999 would take hours.
const maxExponent = 4096

var errHugeNumber = invalid("a number is too large or too small")

// data is a value without its history.
type data struct {
	cty cty.Value
	// items are the members of a collection, in Terraform's order. For a map or object, keys names them.
	keys  []string
	items []*value
	// open is set for a resource or module, whose attributes are evaluated on first use.
	open openObject
	// secret and partial mean that the value, or some part of it, is sensitive or unknown.
	secret, partial bool
	// why gives the reason for the first unknown part.
	why string
	// size counts the values inside, and their text in steps.
	size int
	// instance is set when the value derives from that instance's each.key or count.index.
	instance *instance
	// content is the file that a string was read from, and rendered means that it was a template.
	content  *file
	rendered bool
}

type openObject interface {
	attribute(name string) (*value, error)
	// whole returns all attributes as an ordinary object, or unknown.
	whole() (*value, error)
}

// value is data with its history. Passing data on wraps it, so the chain of
// via leads back through every place that it went through unchanged.
//
// The history is kept beside the cty value and not in its marks: HCL unions the
// marks of every key and condition onto a for expression's result, which loses
// who owns what and takes quadratic time on a large fleet.
type value struct {
	*data
	via *value
	// place is where this link is written. static means that it is evaluated once, outside any loop.
	place  *Node
	static bool
	// merged means that inputs are the arguments of merge().
	merged bool
	// ofKeys means that only the keys of the input count, and not its members.
	ofKeys bool
	// inputs are the operands that the value was computed from. selectors are the conditions and keys that chose via.
	inputs, selectors []*value
	// parent is the collection that via was taken from, under the key step.
	parent *value
	step   string
	// absent is the unwritten key that would have replaced this value.
	absent *absence
	// keyOf is the member that this value is the key of. key is the computed key of this member.
	keyOf, key *value
	// loop contains the for variables that were in scope when this member was created.
	loop *binding
	// declared is the type that the value was converted to.
	declared *Type
	// resource is the address that the value was read from.
	resource string
}

// absence is a path that some objects do not have.
type absence struct {
	in   []*value
	path []string
	// merge is set when the objects are the later arguments of merge().
	merge bool
}

func (v *value) wrap() *value { return &value{data: v.data, via: v} }

func (v *value) known() bool { return v.open != nil || v.cty.IsKnown() }

func (v *value) null() bool { return v.cty.IsNull() }

func (v *value) isMap() bool {
	return v.present() && (v.cty.Type().IsObjectType() || v.cty.Type().IsMapType())
}

func (v *value) isList() bool {
	return v.present() && (v.cty.Type().IsTupleType() || v.cty.Type().IsListType())
}

func (v *value) isSet() bool { return v.present() && v.cty.Type().IsSetType() }

func (v *value) isPrimitive() bool { return v.present() && v.cty.Type().IsPrimitiveType() }

func (v *value) present() bool { return v.cty.IsKnown() && !v.cty.IsNull() }

// member returns the value of a key in a map or object, or nil.
func (v *value) member(key string) *value {
	if at, found := slices.BinarySearch(v.keys, key); found {
		return v.items[at]
	}
	return nil
}

// keyAt returns the key of the i-th item, as a for expression sees it.
func (v *value) keyAt(i int) *value {
	switch {
	case v.isSet():
		return v.items[i]
	case v.isMap():
		return &value{data: &data{cty: cty.StringVal(v.keys[i])}, keyOf: v.items[i]}
	}
	return &value{data: &data{cty: cty.NumberIntVal(int64(i))}, keyOf: v.items[i]}
}

// closed returns a resource or module as an ordinary value, and any other value as it is.
func (v *value) closed() (*value, error) {
	if v.open != nil {
		return v.open.whole()
	}
	return v, nil
}

func primitive(c cty.Value) *value { return &value{data: &data{cty: c}} }

func nullValue() *value { return primitive(cty.NullVal(cty.DynamicPseudoType)) }

func unknown(why string) *value {
	return &value{data: &data{cty: cty.DynamicVal, partial: true, why: why}}
}

func opened(object openObject, why string) *value {
	v := unknown(why)
	v.open = object
	return v
}

// unknownFrom is the result of a computation whose inputs are not all known.
func unknownFrom(inputs ...*value) *value {
	return computed(cty.DynamicVal, inputs...)
}

// computed wraps the result of a computation, so that every part of it remembers the inputs.
func computed(c cty.Value, inputs ...*value) *value {
	if c.IsKnown() && !c.IsNull() && c.CanIterateElements() {
		return rebuilt(c, func(_ string, element cty.Value) *value { return computed(element, inputs...) }).from(inputs...)
	}
	v := &value{data: &data{cty: c, partial: !c.IsKnown()}, inputs: inputs}
	for _, input := range inputs {
		v.secret = v.secret || input.secret
		if v.instance == nil {
			v.instance = input.instance
		}
		if v.partial && v.why == "" {
			v.why = input.why
		}
	}
	return v
}

func (v *value) from(inputs ...*value) *value {
	v.inputs = inputs
	return v
}

// rebuilt wraps a known collection, taking each member from wrap.
func rebuilt(c cty.Value, wrap func(key string, element cty.Value) *value) *value {
	var keys []string
	var items []*value
	named := c.Type().IsObjectType() || c.Type().IsMapType()
	for key, element := range c.Elements() {
		name := strconv.Itoa(len(items))
		if named {
			name = key.AsString()
			keys = append(keys, name)
		}
		items = append(items, wrap(name, element))
	}
	return collection(c, keys, items)
}

func collection(c cty.Value, keys []string, items []*value) *value {
	d := &data{cty: c, keys: keys, items: items}
	for _, item := range items {
		d.secret = d.secret || item.secret
		d.size += item.weight() + 1
		if item.partial && !d.partial {
			d.partial, d.why = true, item.why
		}
	}
	return &value{data: d}
}

func objectOf(members map[string]*value) *value { return keyed(members, false) }

// mapOf returns a map if the members have one type, and an object otherwise.
func mapOf(members map[string]*value) *value { return keyed(members, true) }

func keyed(members map[string]*value, asMap bool) *value {
	keys := slices.AppendSeq(make([]string, 0, len(members)), maps.Keys(members))
	slices.Sort(keys)
	items := make([]*value, len(keys))
	for i, key := range keys {
		items[i] = members[key]
	}
	return sortedMembers(keys, items, asMap)
}

func sortedMembers(keys []string, items []*value, asMap bool) *value {
	plain := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		plain[key] = items[i].cty
	}
	if asMap && len(plain) > 0 && cty.CanMapVal(plain) {
		return collection(cty.MapVal(plain), keys, items)
	}
	return collection(cty.ObjectVal(plain), keys, items)
}

func tupleOf(items []*value) *value {
	return collection(cty.TupleVal(plainValues(items)), nil, items)
}

// listOf returns a list if the items have one type, and a tuple otherwise.
func listOf(items []*value) *value {
	if plain := plainValues(items); len(plain) > 0 && cty.CanListVal(plain) {
		return collection(cty.ListVal(plain), nil, items)
	}
	return tupleOf(items)
}

func plainValues(items []*value) []cty.Value {
	return lists.Map(items, func(item *value) cty.Value { return item.cty })
}

// rearranged wraps the result of a function that only picks and orders the
// members of its arguments, so that each member keeps its own history.
func rearranged(c cty.Value, arguments ...*value) *value {
	pool := map[int][]*value{}
	for _, argument := range arguments {
		for _, item := range argument.items {
			hash := item.cty.Hash()
			pool[hash] = append(pool[hash], item)
		}
	}
	var wrap func(string, cty.Value) *value
	wrap = func(_ string, element cty.Value) *value {
		hash := element.Hash()
		for i, item := range pool[hash] {
			if item.cty.RawEquals(element) {
				if i == 0 && len(pool[hash]) > 1 {
					pool[hash] = pool[hash][1:]
				}
				return item
			}
		}
		if element.IsKnown() && !element.IsNull() && element.CanIterateElements() {
			return rebuilt(element, wrap)
		}
		return computed(element, arguments...)
	}
	if !c.IsKnown() || c.IsNull() || !c.CanIterateElements() {
		return computed(c, arguments...)
	}
	return rebuilt(c, wrap).from(arguments...)
}

// withSecrecy returns v with every part of it sensitive, or with none.
func (v *value) withSecrecy(secret bool) *value {
	changed := *v.data
	changed.secret = secret
	changed.items = make([]*value, len(v.items))
	for i, item := range v.items {
		changed.items[i] = item.withSecrecy(secret)
	}
	return &value{data: &changed, via: v}
}

// textOf formats a known string, number or bool as Terraform does. It returns "" for anything else.
func textOf(c cty.Value) string {
	if c == cty.NilVal || !c.IsKnown() || c.IsNull() {
		return ""
	}
	switch c.Type() {
	case cty.String:
		return c.AsString()
	case cty.Bool:
		return strconv.FormatBool(c.True())
	case cty.Number:
		number := c.AsBigFloat()
		if whole, accuracy := number.Int64(); accuracy == 0 {
			return strconv.FormatInt(whole, 10)
		}
		return number.Text('f', -1)
	}
	return ""
}

func isHuge(c cty.Value) bool {
	if !c.IsKnown() || c.IsNull() || c.Type() != cty.Number {
		return false
	}
	exponent := c.AsBigFloat().MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}
