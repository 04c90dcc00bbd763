package config

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

// Collections lists the maps and lists whose members declare guests, including empty ones.
func (r *Root) Collections() []Collection {
	var collections []Collection
	find := func(n *Node) (*Collection, bool) {
		at := slices.IndexFunc(collections, func(c Collection) bool { return c.Node == n })
		if at >= 0 {
			return &collections[at], false
		}
		collections = append(collections, Collection{Node: n, Variable: r.variableAt(n)})
		return &collections[len(collections)-1], true
	}
	for _, guest := range r.guests {
		if e := r.entries[guest.Address]; !e.isBlock() && e.node.Parent != nil {
			c, added := find(e.node.Parent)
			if added {
				c.Fields, c.Typed = r.fieldsOf(guest.Address, e)
				for i, field := range c.Fields {
					field.Value, field.Unknown, field.Node, field.Inherited = cty.NullVal(field.Type.constraint), "", nil, nil
					c.Fields[i] = field
				}
			}
			c.Guests, c.Kinds = append(c.Guests, guest.Address), withKinds(c.Kinds, guest.Kind)
		}
	}
	for _, f := range r.guestLoops {
		sourcesOf(f.repeat, nil, map[*value]bool{}, func(n *Node, declared *Type) {
			known := slices.ContainsFunc(collections, func(c Collection) bool { return c.Node == n })
			if !known && len(n.Children) > 0 {
				return
			}
			c, added := find(n)
			if c.Kinds = withKinds(c.Kinds, f.kinds...); added && declared != nil && declared.Elem != nil && declared.Elem.Kind == ObjectType {
				c.Fields, c.Typed = withDefaults(declared.Elem).Fields, true
			}
		})
	}
	return collections
}

func withKinds(kinds []model.Kind, more ...model.Kind) []model.Kind {
	for _, kind := range more {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// sourcesOf visits the named collections that v is made from, with their declared types.
func sourcesOf(v *value, declared *Type, seen map[*value]bool, visit func(*Node, *Type)) {
	for ; v != nil && !seen[v]; v = v.via {
		seen[v] = true
		if v.declared != nil {
			declared = v.declared
		}
		if v.static && v.place.isNamedCollection() {
			visit(v.place, declared)
			return
		}
		for _, input := range v.inputs {
			sourcesOf(input, declared, seen, visit)
		}
	}
}

// isNamedCollection reports whether n is a map or list in the user's own files, and not just an operand of an expression.
func (n *Node) isNamedCollection() bool {
	isOperand := n.Parent != nil && n.Parent.Kind == Expression && n.Parent.Container() != n
	return (n.Kind == Object || n.Kind == List) && !isOperand && !n.file.readOnly
}

// Variables lists the root's input variables in the order of their declarations.
func (r *Root) Variables() []Variable { return slices.Clone(r.variables) }

// variableAt returns the variable whose value, default or type contains n, or nil.
func (r *Root) variableAt(n *Node) *Variable {
	for ; n != nil; n = n.Parent {
		if at, found := r.variableIndex[n]; found {
			variable := r.variables[at]
			return &variable
		}
	}
	return nil
}

func (r *Root) indexVariables(m *moduleInstance) {
	r.variables, r.variableIndex = m.rootVariables(), map[*Node]int{}
	for at, variable := range r.variables {
		for _, n := range append([]*Node{variable.Node}, m.config.named["var."+variable.Name].parts...) {
			r.variableIndex[n] = at
		}
	}
	markFleet := func(n *Node, _ *Type) {
		for ; n != nil; n = n.Parent {
			if at, found := r.variableIndex[n]; found {
				r.variables[at].Fleet = true
			}
		}
	}
	for n := range r.sharing {
		markFleet(n, nil)
	}
	for _, f := range r.guestLoops {
		sourcesOf(f.repeat, nil, map[*value]bool{}, func(n *Node, declared *Type) {
			if len(n.Children) == 0 {
				markFleet(n, declared)
			}
		})
	}
}
