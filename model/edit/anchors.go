package edit

// Aliases returns the YAML aliases that refer to the node.
func (n *Node) Aliases() []*Node {
	if n.anchor == "" {
		return nil
	}
	var aliases []*Node
	var inForce *Node
	n.doc.Root.Walk(func(other *Node) {
		if other.anchor == n.anchor {
			inForce = other
		}
		if other.alias == n.anchor && inForce == n {
			aliases = append(aliases, other)
		}
	})
	return aliases
}

// moveAnchorsOut moves each anchor in the node, with its value, to its first alias outside the node. The node can then be
// removed without changing other values.
func (n *Node) moveAnchorsOut() (splices []Splice, err error) {
	d := n.doc
	n.Walk(func(anchored *Node) {
		for _, alias := range anchored.Aliases() {
			if n.Holds(alias) {
				continue
			}
			text := d.text(Span{anchored.properties, anchored.End})
			if d.spansLines(Span{anchored.properties, anchored.End}) || anchored.Kind == Literal && !alias.Owner.Parent.indented {
				text = "&" + anchored.anchor + " " + d.inline(anchored.Value())
			}
			anchored.Walk(func(part *Node) {
				if part != anchored && len(part.Aliases()) > 0 {
					const message = "other entries refer to &%s and to &%s inside it: move both out of this entry first"
					err = anchored.errorf(message, anchored.anchor, part.anchor)
				}
			})
			splices = append(splices, d.splice(alias.Start, alias.End, text))
			return
		}
	})
	return splices, err
}

// Detach replaces the node as Replace does, but aliases of it keep the old value.
func (n *Node) Detach(value Value) ([]Splice, error) {
	splices, err := n.moveAnchorsOut()
	if err != nil {
		return nil, err
	}
	if n.anchor != "" && !n.indented {
		splices = append(splices, n.doc.splice(n.properties, n.Start, ""))
	}
	return append(splices, n.rewrite(value)...), nil
}
