package config

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"
)

// Building cty objects is a large part of evaluating a fleet, and an edit changes few of them. So each written object
// caches the last cty object built from it, and reuses that if every member is equal.

// maxCachedMembers skips the cache for a whole fleet, since an edit always changes one of its members.
const maxCachedMembers = 64

// objectMemo belongs to a written object, and to its copies in later versions of the file. Those have the same keys.
type objectMemo struct {
	once sync.Once
	// keys are sorted, and order is the index of each child in keys. Both are nil if a key is computed or repeated.
	keys  []string
	order []int
	// written is the object as written, and typed is the object converted to its variable's type.
	written, typed lastObject
}

func (m *objectMemo) learnKeys(n *Node) {
	m.once.Do(func() {
		keys := make([]string, len(n.Children))
		for i, child := range n.Children {
			if keys[i] = child.Key; child.keyExpr != nil || child.mergesIn {
				return
			}
		}
		if slices.Sort(keys); len(slices.Compact(keys)) < len(n.Children) {
			return
		}
		m.keys, m.order = keys, make([]int, len(keys))
		for i, child := range n.Children {
			m.order[i], _ = slices.BinarySearchFunc(keys, child.Key, strings.Compare)
		}
	})
}

// plainObject evaluates an object whose keys are all written out, each once.
func (s scope) plainObject(n *Node) (_ *value, err error) {
	items := make([]*value, len(n.Children))
	for i, child := range n.Children {
		if items[n.objects.order[i]], err = s.place(child); err != nil {
			return nil, err
		}
	}
	if s.repeated {
		return sortedMembers(n.objects.keys, items, false), nil
	}
	return n.objects.written.of(n.objects.keys, items), nil
}

// lastObject is shared by roots that may be evaluated at the same time.
type lastObject struct{ last atomic.Pointer[builtObject] }

type builtObject struct {
	keys    []string
	members []cty.Value
	object  cty.Value
}

// of is sortedMembers for an object, with a cache.
func (l *lastObject) of(keys []string, items []*value) *value {
	if last := l.last.Load(); last != nil && slices.Equal(last.keys, keys) && slices.EqualFunc(last.members, items, isSame) {
		return collection(last.object, keys, items)
	}
	v := sortedMembers(keys, items, false)
	if len(items) <= maxCachedMembers {
		l.last.Store(&builtObject{keys, plainValues(items), v.cty})
	}
	return v
}

// isSame may miss two equal numbers that are not the same literal.
func isSame(old cty.Value, item *value) bool {
	if old.Type().IsPrimitiveType() {
		return old == item.cty
	}
	return old.RawEquals(item.cty)
}
