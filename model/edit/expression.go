package edit

import "slices"

// MergeWith turns an HCL expression into merge(expression, { key = value }).
func (n *Node) MergeWith(key string, value Value) []Splice {
	d := n.doc
	return []Splice{d.splice(n.Start, n.Start, "merge("), d.splice(n.End, n.End, ", "+d.inline(ObjectOf(Member{key, value}))+")")}
}

// IsConstant reports whether the node refers to nothing, as with 8 * 1024.
func (n *Node) IsConstant() bool {
	if n.Kind == Expression && (len(n.Items) == 0 || n.Function != "" || n.doc.byteAt(n.Start) == '"') {
		return false
	}
	return !slices.ContainsFunc(n.Items, func(item *Item) bool { return !item.Value.IsConstant() })
}

// IsAddend reports whether the node is an operand of "+", like the 400 in 400 + count.index.
func (n *Node) IsAddend() bool {
	if n.Owner == nil || n.Owner.Parent.Kind != Expression || len(n.Owner.Parent.Items) != 2 {
		return false
	}
	return n.doc.byteAt(n.doc.skipBlank(n.Owner.Parent.Items[0].End)) == '+'
}

// IsOutcome reports whether the node is a branch of a condition, or the fallback of try, lookup or coalesce.
func (n *Node) IsOutcome() bool {
	if n.Owner == nil || n.Owner.Parent.Kind != Expression || n.Owner.index == 0 {
		return false
	}
	switch parent := n.Owner.Parent; parent.Function {
	case "try", "coalesce":
		return n.Owner.sibling(1) == nil
	case "lookup":
		return n.Owner.index == 2
	case "":
		return n.doc.byteAt(n.doc.skipBlank(parent.Items[0].End)) == '?'
	}
	return false
}
