package config

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/tfaddr"
)

// instance is one repetition of a resource or module block.
type instance struct {
	block   *block
	address string
	// scope is where the block's arguments are evaluated. Its module is the one that holds the block.
	scope scope
	// key is each.key or count.index, and each is each.value. Either may be nil.
	key, each *value
	// repeat is the value of the block's for_each or count, if it has one.
	repeat *value
	// picks are the members that were looked up by the key.
	picks []pick

	// body is a resource's arguments, once evaluated.
	body     body
	bodyMemo memo
	flat     *flatResource
	// steps is the budget that the body used. unknowns gives the reason for each unknown fact of a guest.
	steps    int
	unknowns map[model.Fact]string
	// unchanged is this instance in an earlier root, if its body is certain to be the same. deferred is set if its evaluation
	// was deferred for that reason.
	unchanged *instance
	deferred  bool
}

type pick struct {
	member, from *value
	// wraps is set for element(), which starts again at the end of its list.
	wraps bool
}

// guestLoop is a for_each or count that declares guests of these kinds.
type guestLoop struct {
	repeat *value
	kinds  []model.Kind
}

// expand creates the instances of a block, and returns the value of a reference to the block. kinds lists the guests that
// the block can declare, for the finding when its instances are unknown.
func (m *moduleInstance) expand(b *block, kinds []model.Kind, open func(*instance) *value) *value {
	s := m.scope()
	create := func(suffix string, key, each, repeat *value) *value {
		if m.instances++; m.instances > maxInstances {
			return unknown(m.tooManyInstances(b).Error())
		}
		i := &instance{block: b, address: m.prefix + b.name + suffix, scope: s, each: each, repeat: repeat}
		i.bind(key)
		return open(i)
	}
	argument := cmp.Or(b.Child("for_each"), b.Child("count"))
	if argument == nil {
		return m.ifEnabled(b, func() *value { return create("", nil, nil, nil) })
	}
	repeat := s.evaluate(argument)
	if len(kinds) > 0 {
		m.guestLoops = append(m.guestLoops, guestLoop{repeat: repeat, kinds: kinds})
	}
	expandBy := m.expandForEach
	if argument.Key == "count" {
		expandBy = m.expandCount
	}
	result, err := expandBy(b, repeat, create)
	if err != nil {
		result = m.failed(argument, err)
	}
	if !result.known() && len(kinds) > 0 {
		m.report(model.Finding{
			Code: codeUnknownGuests, Severity: model.Warning, Address: m.prefix + b.name,
			Message: fmt.Sprintf("the guests of %s are unknown: %s", m.prefix+b.name, result.why),
			Fix:     fmt.Sprintf("They are listed once the %s at %s can be read from the files.", argument.Key, argument.Location),
		})
	}
	return result
}

// ifEnabled implements OpenTofu's lifecycle.enabled argument.
func (m *moduleInstance) ifEnabled(b *block, create func() *value) *value {
	if enabled := b.Child("lifecycle").Child("enabled"); enabled != nil && textOf(m.scope().evaluate(enabled).cty) == "false" {
		return nullValue()
	}
	return create()
}

func (e *evaluator) tooManyInstances(b *block) error {
	cause := b.name + " takes the root past 50,000 instances, which is the most that pvefleet evaluates"
	return e.stop(limitError(b.Location, cause, "Check its count or for_each, or split the root."))
}

type creator func(suffix string, key, each, repeat *value) *value

func (m *moduleInstance) expandCount(b *block, count *value, create creator) (*value, error) {
	if !count.known() {
		return unknownFrom(count), nil
	}
	n, err := wholeNumber(count)
	if err != nil || n < 0 {
		return nil, invalid("count must be a whole number, zero or more")
	}
	if n > maxInstances {
		return unknown(m.tooManyInstances(b).Error()), nil
	}
	items := make([]*value, n)
	for i := range items {
		items[i] = create("["+strconv.Itoa(i)+"]", primitive(cty.NumberIntVal(int64(i))), nil, count)
	}
	return tupleOf(items), nil
}

func (m *moduleInstance) expandForEach(b *block, source *value, create creator) (*value, error) {
	source, err := iterable(source)
	switch {
	case err != nil:
		return nil, err
	case !source.known():
		return unknownFrom(source), nil
	case source.isList() && len(source.items) > 0:
		return nil, invalid("for_each takes a map or a set of strings, and this is a list; wrap it in toset()")
	case len(source.items) > maxInstances:
		return unknown(m.tooManyInstances(b).Error()), nil
	}
	members := make(map[string]*value, len(source.items))
	for i, item := range source.items {
		key := source.keyAt(i)
		if key.null() || key.cty.Type() != cty.String || key.secret {
			return nil, invalid("the keys of for_each must be strings that are not sensitive")
		}
		name := key.cty.AsString()
		members[name] = create(tfaddr.Suffix(name), key, item, source).wrap()
		members[name].key, members[name].loop = key, &binding{value: item, element: true}
	}
	return objectOf(members), nil
}

// KeySuffix formats a for_each key for use in an address: ["web-01"].
//
// Deprecated: use tfaddr.Suffix.
func KeySuffix(key string) string { return tfaddr.Suffix(key) }

// bind brings each or count into the instance's scope.
func (i *instance) bind(key *value) {
	if key == nil {
		return
	}
	i.key = &value{data: &data{cty: key.cty, instance: i}, via: key}
	switch i.each {
	case nil:
		i.scope = i.scope.bind("count", pair([]string{"index"}, i.key), false)
	case key:
		i.scope = i.scope.bind("each", pair(keyAndValue, i.key, i.key), false)
	default:
		i.scope = i.scope.bind("each", pair(keyAndValue, i.key, i.each), false)
	}
}

var keyAndValue = []string{"key", "value"}

// pair is the object behind each, count or an iterator. Only its attributes
// are ever read, so it avoids the cost of a cty object.
func pair(keys []string, items ...*value) *value {
	return collection(cty.EmptyObjectVal, keys, items)
}
