package config

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

// flat is what is read off a resource's arguments. An edit leaves most guests as they were, and they keep theirs.
type flat struct {
	attributes          model.Attributes
	spec                model.Spec
	isGuest, hasUnknown bool
	credentials         []string
	remembered          sync.Map
}

// RememberFor is Remember for something that is computed from one resource's type and attributes alone.
// The roots that With and Reload make of this one keep it while those stay the same.
func RememberFor[K comparable, V any](r *Root, address string, key K, compute func() V) V {
	remembered := &r.instances[address].flat.remembered
	known, found := remembered.Load(key)
	if !found {
		known, _ = remembered.LoadOrStore(key, compute())
	}
	return known.(V)
}

// flattened takes what it can from an earlier reading of the root, which may be nil.
func (i *instance) flattened(earlier *Root) *flat {
	if i.like != nil {
		return i.like.flat
	}
	if earlier != nil {
		if old := earlier.instances[i.address]; old != nil && old.body.flattensLike(i.body) {
			return old.flat
		}
	}
	f := &flat{attributes: i.body.attributesOf(i.block.Labels[0])}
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
		// Equal numbers are mostly one and the same literal.
		return v.cty == other.cty || v.cty.Type() == cty.Number && textOf(v.cty) == textOf(other.cty)
	}
	return slices.Equal(v.keys, other.keys) && slices.EqualFunc(v.items, other.items, (*value).flattensLike)
}
