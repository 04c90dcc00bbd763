package config

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// entry is the place where one guest is written, or a candidate for that place.
type entry struct {
	node *Node
	// of is the instance that led here. For a member, value is its value, converted to the declared type if there is one.
	of       *instance
	value    *value
	declared *Type
	// multiplied is set when a loop creates several guests from the member.
	multiplied bool
	companions []*Node
}

func (e *entry) isBlock() bool { return e.value == nil }

// fieldAt returns the path of a node within the entry, and whether it is within it.
func (e *entry) fieldAt(n *Node) ([]string, bool) {
	if e == nil || n == nil {
		return nil, false
	}
	if !e.isBlock() {
		return n.pathFrom(e.node)
	}
	for _, part := range e.of.block.parts {
		if n.Parent == part.Parent && n.Range == part.Range {
			return nil, true
		}
		if path, within := n.pathFrom(part); within {
			return path, true
		}
	}
	return nil, false
}

// candidates lists the members that a guest's instances come from, innermost first, and then its blocks, outermost first.
func candidates(guest *instance) []*entry {
	var members, blocks []*entry
	multiplied := false
	for i := guest; i != nil; i = i.scope.module.call {
		finder := memberFinder{of: i, multiplied: multiplied}
		finder.follow(i.each)
		for _, pick := range i.picks {
			// Under count, element(var.hosts, count.index) only spreads the guests.
			if pick.member.isMap() || (i.each == nil && counts(i.repeat, pick.from)) {
				finder.follow(pick.member)
			}
		}
		members = append(members, finder.found...)
		multiplied = multiplied || (i.repeat != nil && i.each == nil && len(finder.found) == 0 && !isSwitch(i.repeat))
		if !i.block.file.readOnly {
			blocks = slices.Insert(blocks, 0, &entry{node: i.block.parts[0], of: i})
		}
	}
	return append(members, blocks...)
}

// isSwitch reports whether a count is written as a condition, as in var.enabled ? 1 : 0.
func isSwitch(count *value) bool {
	for ; count != nil; count = count.via {
		if len(count.selectors) == 1 && count.selectors[0].cty.Type() == cty.Bool {
			return true
		}
	}
	return false
}

// counts reports whether a count is computed from a collection.
func counts(count, collection *value) bool {
	for v := count; v != nil; v = v.via {
		if v.data == collection.data || slices.ContainsFunc(v.inputs, func(input *value) bool { return input.data == collection.data }) {
			return true
		}
	}
	return false
}

// memberFinder follows a value back to the members of collections that are written out.
type memberFinder struct {
	of         *instance
	multiplied bool
	found      []*entry
	followed   []*value
}

func (f *memberFinder) follow(start *value) {
	if start == nil || slices.Contains(f.followed, start) {
		return
	}
	f.followed = append(f.followed, start)
	member := &entry{of: f.of, multiplied: f.multiplied}
	var loops []*binding
	var bases []*value
	for v := start; v != nil && member.node == nil; v = v.via {
		if v.declared != nil {
			member.declared, member.value = v.declared, v
		}
		if v.loop != nil {
			loops = append(loops, v.loop)
		}
		switch {
		case v.keyOf != nil:
			f.follow(v.keyOf)
		case v.merged && v.inputs != nil:
			before, last := len(f.found), len(v.inputs)-1
			if f.follow(v.inputs[last]); len(f.found) == before {
				// What is merged on is computed, as in merge(local.vms[name], { node = node }).
				bases = append(bases, v.inputs[:last]...)
			}
		case v.static && (v.place.isMember() || v.place.isDocument()) && !v.place.inDownloadedModule():
			member.node, member.value = v.place, cmp.Or(member.value, v)
			f.found = append(f.found, member)
		}
	}
	for _, loop := range loops {
		f.followLoop(loop)
	}
	for _, base := range slices.Backward(bases) {
		f.follow(base)
	}
}

func (f *memberFinder) followLoop(loop *binding) {
	for b := loop; b != nil; b = b.outer {
		if b.element {
			before := len(f.found)
			f.follow(b.value)
			f.multiplied = f.multiplied || (len(f.found) == before && b.value.cty.Type() == cty.Number)
		}
	}
}

func (n *Node) isDocument() bool {
	return n.Parent == nil && n.Kind == Object && !n.file.readOnly
}

// isMapItem reports whether n is a member with a key, and not an element.
func (n *Node) isMapItem() bool {
	return n.Parent != nil && n.Parent.Kind == Object
}

func (n *Node) inDownloadedModule() bool {
	return n.file.readOnly && n.Syntax == HCL
}

// names reports whether the member is keyed by, or contains, one of the names.
func (e *entry) names(names ...string) bool {
	if slices.Contains(names, e.node.Key) && e.node.isMapItem() || slices.Contains(names, textOf(e.value.cty)) {
		return true
	}
	return slices.ContainsFunc(e.value.items, func(item *value) bool {
		return item.cty.Type() == cty.String && slices.Contains(names, textOf(item.cty))
	})
}

// nearestKey returns the for_each key of the instance, or of the nearest module around it that has one.
func (i *instance) nearestKey() string {
	for ; i != nil; i = i.scope.module.call {
		if i.each != nil {
			return textOf(i.key.cty)
		}
	}
	return ""
}

// Entry describes where a guest is written, and with which fields.
func (r *Root) Entry(address string) (Entry, error) {
	found := r.entries[address]
	if found == nil {
		return Entry{}, r.noSuchGuest(address)
	}
	n := found.node
	described := Entry{
		Node: n, Body: n.Container(), Collection: n.Parent, Companions: slices.Clone(found.companions), Guests: slices.Clone(r.sharing[n]),
		Variable: r.variableAt(n), Resource: r.instances[address].block.parts[0],
	}
	if found.of != nil && found.of.block.parts[0] == n {
		described.Overrides = slices.Clone(found.of.block.parts[1:])
	}
	described.Group = found.multiplied || len(described.Guests) > 1
	described.Fields, described.Typed = r.fieldsOf(address, found)
	switch {
	case found.isBlock() && found.of.repeat != nil && !isSwitch(found.of.repeat):
		described.Shape, described.Group, described.Positional = Counted, true, found.of.each == nil
	case found.isBlock() && n.Key == "module":
		described.Shape = ModuleBlock
	case found.isBlock():
		described.Shape = ResourceBlock
	case n.Parent == nil:
		described.Shape = WholeFile
	case n.Parent.Kind == List:
		described.Shape, described.Positional = ListElement, found.of.each == nil || isPosition(found.of.key)
	default:
		described.Shape, described.Positional = MapItem, found.of.each == nil
		described.Duplicate = n.keyExpr == nil && Remember(r, n.Parent, n.Parent.keyCounts)[n.Key] > 1
	}
	return described, nil
}

func (n *Node) keyCounts() map[string]int {
	counts := make(map[string]int, len(n.Children))
	for _, child := range n.Children {
		counts[child.Key]++
	}
	return counts
}

// isPosition reports whether a key is made from the index of an element, as in { for i, vm in list : i => vm }.
func isPosition(key *value) bool {
	for v := key; v != nil; v = v.via {
		switch {
		case v.keyOf != nil && v.cty.Type() == cty.Number:
			return true
		case v.keyOf != nil:
			for member := v.keyOf; member != nil; member = member.via {
				if member.key != nil {
					return isPosition(member.key)
				}
			}
		case v.isPrimitive() && slices.ContainsFunc(v.inputs, isPosition):
			return true
		}
	}
	return false
}
