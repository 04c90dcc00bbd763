package config

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// flatResource is the data derived from a resource's arguments. A guest that an edit did not change keeps the same one.
type flatResource struct {
	attributes          model.Attributes
	spec                model.Spec
	isGuest, hasUnknown bool
	credentials         []string
	remembered          sync.Map
}

// RememberFor is Remember for something that is computed from one resource's type and attributes alone.
// The result carries over to the roots from With and Reload while those are unchanged.
func RememberFor[K comparable, V any](r *Root, address string, key K, compute func() V) V {
	remembered := &r.instances[address].flat.remembered
	known, found := remembered.Load(key)
	if !found {
		known, _ = remembered.LoadOrStore(key, compute())
	}
	return known.(V)
}

// flattened reuses the result from an earlier root if the body is unchanged. earlier may be nil.
func (i *instance) flattened(earlier *Root) *flatResource {
	if i.unchanged != nil {
		return i.unchanged.flat
	}
	if earlier != nil {
		if old := earlier.instances[i.address]; old != nil && old.body.flattensLike(i.body) {
			return old.flat
		}
	}
	f := &flatResource{attributes: i.body.attributesOf(i.block.Labels[0])}
	for path, attribute := range f.attributes {
		if f.hasUnknown = f.hasUnknown || attribute.Unknown; attribute.Sensitive && isCredential(path) {
			f.credentials = append(f.credentials, attribute.Text)
		}
	}
	f.spec, f.isGuest = model.SpecOf(model.Resource{Address: i.address, Type: i.block.Labels[0], Attributes: f.attributes})
	return f
}

func (b body) flattensLike(other body) bool {
	return slices.EqualFunc(b.settings, other.settings, func(x, y setting) bool {
		return x.name == y.name && x.value.flattensLike(y.value) && slices.EqualFunc(x.blocks, y.blocks, body.flattensLike)
	})
}

func (v *value) flattensLike(other *value) bool {
	switch {
	case v == nil || other == nil:
		return v == other
	case v.data == other.data:
		return true
	case v.secret != other.secret || v.cty.IsKnown() != other.cty.IsKnown() || v.isPrimitive() != other.isPrimitive():
		return false
	case v.isPrimitive():
		// Equal numbers are usually the same literal.
		return v.cty == other.cty || v.cty.Type() == cty.Number && textOf(v.cty) == textOf(other.cty)
	}
	return slices.Equal(v.keys, other.keys) && slices.EqualFunc(v.items, other.items, (*value).flattensLike)
}

// flatten adds the body's primitives to attributes, under their dotted paths.
func (b body) flatten(prefix string, attributes model.Attributes, rules *provider.Rules) {
	for _, setting := range b.settings {
		if setting.value != nil {
			flattenValue(setting.value, prefix+setting.name, attributes)
			continue
		}
		for i, nested := range setting.blocks {
			path, before := prefix+setting.name+"."+strconv.Itoa(i)+".", len(attributes)
			if rules.NoBlocks {
				path = prefix + setting.name + "." // In JSON, an object looks like a block.
			}
			nested.flatten(path, attributes, rules)
			if block := path[:len(path)-1]; len(attributes) == before && provider.CountsWhenEmpty(block) {
				attributes[block] = model.Value{}
			}
			if field := rules.Blocks[setting.name].Placeholder; field != "" && prefix == "" && len(attributes) == before {
				// An empty block still counts, so give it one default to make it visible.
				attributes[path+field] = model.Value{Text: cmp.Or(rules.Defaults[setting.name+"."+field], "0")}
			}
		}
	}
}

func flattenValue(v *value, path string, attributes model.Attributes) {
	switch {
	case !v.cty.IsKnown():
		attributes[path] = model.Value{Unknown: true, Sensitive: v.secret}
	case v.isPrimitive():
		attributes[path] = model.Value{Text: textOf(v.cty), Sensitive: v.secret || isCredential(path)}
	}
	for i, item := range v.items {
		key := strconv.Itoa(i)
		if v.keys != nil {
			key = v.keys[i]
		}
		flattenValue(item, path+"."+key, attributes)
	}
}

func (b body) attributes() model.Attributes { return b.attributesOf("") }

func (b body) attributesOf(resourceType string) model.Attributes {
	attributes := make(model.Attributes, 2*len(b.settings))
	b.flatten("", attributes, &provider.For(resourceType).Rules)
	return attributes
}
