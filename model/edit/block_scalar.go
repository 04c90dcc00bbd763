package edit

import (
	"slices"
	"strings"
)

func (n *Node) lastLeaf() *Node {
	for n.indented && len(n.Items) > 0 {
		n = n.Items[len(n.Items)-1].Value
	}
	return n
}

func (d *Document) endsInBlockScalar(n *Node) bool {
	leaf := n.lastLeaf()
	return d.Syntax == YAML && leaf.Start < leaf.End && slices.Contains([]byte("|>"), d.byteAt(leaf.Start))
}

// keepsBlankLines reports whether blank lines after a node are part of its text, as with "|+".
func (d *Document) keepsBlankLines(n *Node) bool {
	return d.endsInBlockScalar(n) && strings.Contains(strings.Fields(n.lastLeaf().Text())[0], "+")
}

// pinBlockScalar handles a block scalar that ends the file without a line break. It switches the header to "-", so that
// appending text does not add a line break to the value.
func (d *Document) pinBlockScalar(n *Node) []Splice {
	leaf := n.lastLeaf()
	if !d.endsInBlockScalar(n) || leaf.End < len(d.Source) {
		return nil
	}
	header := strings.Fields(leaf.Text())[0]
	return []Splice{d.splice(leaf.Start, leaf.Start+len(header), strings.NewReplacer("+", "", "-", "").Replace(header)+"-")}
}
