// Package edit changes HCL, JSON and YAML files by byte splices, in the style
// of the text around them, and saves the result safely.
package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"pvefleet/model/lists"
)

// Syntax is the language of a file.
type Syntax int

// The syntaxes. In TemplateJSON, as in a .tf.json file, "${" starts an expression.
const (
	HCL Syntax = iota
	JSON
	TemplateJSON
	YAML
)

// SyntaxOf returns the syntax for a file name. Unknown extensions are read as YAML.
func SyntaxOf(file string) Syntax {
	switch name := strings.ToLower(file); {
	case strings.HasSuffix(name, ".tf.json"), strings.HasSuffix(name, ".tofu.json"):
		return TemplateJSON
	case path.Ext(name) == ".json":
		return JSON
	case slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl"}, path.Ext(name)):
		return HCL
	}
	return YAML
}

// Span is a half-open range of bytes.
type Span struct{ Start, End int }

// Contains reports whether offset is in the span. An empty span contains its start.
func (s Span) Contains(offset int) bool {
	return offset == s.Start || s.Start < offset && offset < s.End
}

// Kind is the syntactic form of a node.
type Kind int

// An Expression is a computed value or a reference, including a YAML alias.
// A Body is an HCL file or the inside of a block.
const (
	Literal Kind = iota
	Expression
	Object
	List
	Body
)

// Node is a value as it is written.
type Node struct {
	Span
	Kind Kind
	// Items are the members of a collection, or the operands of an expression.
	Items []*Item
	// Owner is nil for the top of the file.
	Owner *Item
	// Function is the name of the function that an expression calls.
	Function string

	doc     *Document
	literal Value
	// indented marks a collection with no brackets: a YAML block, or an HCL file.
	indented bool
	// anchor and alias are YAML names; properties is the start of the anchor or tag.
	anchor, alias string
	properties    int
}

// Item is a field, an entry, a list element or a block.
type Item struct {
	Span
	// Key is empty for a list element, and the type for a block.
	Key    string
	Labels []string
	Value  *Node
	Parent *Node

	index int
	key   Span
	// assign is the offset of the "=" or ":" after the key.
	assign int
	labels []Span
}

// Document is one parsed file. Its operations return splices and change nothing.
type Document struct {
	File   string
	Syntax Syntax
	Source []byte
	Root   *Node

	newline string
	// unit is the indentation of the file that an excerpt was taken from.
	unit string
}

const byteOrderMark = "\ufeff"

// Parse reads a file in the given syntax.
func Parse(file string, syntax Syntax, source []byte) (*Document, error) {
	d := &Document{File: file, Syntax: syntax, Source: source, newline: newlineOf(source)}
	var err error
	switch syntax {
	case HCL:
		d.Root, err = d.parseHCL()
	case YAML:
		d.Root, err = d.parseYAML()
	default:
		d.Root, err = d.parseJSON()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be edited because it does not parse: %w", file, err)
	}
	return d, nil
}

// With returns the document that results from the splices.
func (d *Document) With(splices []Splice) (*Document, error) {
	source, err := Apply(d.Source, splices)
	if err != nil {
		return nil, err
	}
	next, err := d.Revised(source)
	if err != nil {
		return nil, cmp.Or(d.checkLineEnds(),
			fmt.Errorf("the edit would leave %s unreadable, so it was not made: %w", d.File, errors.Unwrap(err)))
	}
	next.newline, next.unit = d.newline, d.unit
	return next, nil
}

// checkLineEnds refuses a lone CR, which ends a line in YAML but not for the code that finds an item's lines.
func (d *Document) checkLineEnds() error {
	if bytes.Count(d.Source, []byte("\r")) > bytes.Count(d.Source, []byte("\r\n")) {
		return fmt.Errorf("%s ends lines with a carriage return alone, so the edit was not made: save it with LF or CRLF first", d.File)
	}
	return nil
}

// At returns the innermost node that contains offset. For an offset in a key it returns that key's value.
func (d *Document) At(offset int) *Node {
	node := d.Root
	for {
		i, _ := slices.BinarySearchFunc(node.Items, offset+1, func(item *Item, next int) int { return item.Start - next })
		if i == 0 || node.indented && node.Owner != nil && offset == node.Start {
			return node
		}
		item := node.Items[i-1]
		if !item.Contains(offset) && offset != item.Value.Start {
			return node
		}
		if node = item.Value; offset < node.Start {
			return node
		}
	}
}

// Document returns the file that the node is written in.
func (n *Node) Document() *Document { return n.doc }

// Text returns the node's source.
func (n *Node) Text() string { return n.doc.text(n.Span) }

// Line returns the number of the line on which the node starts.
func (n *Node) Line() int { return 1 + bytes.Count(n.doc.Source[:n.Start], []byte("\n")) }

// hasFields reports whether the node's items have keys.
func (n *Node) hasFields() bool { return n.Kind == Object || n.Kind == Body }

// Field returns the item with this key, or nil. As in Terraform, the last one wins.
func (n *Node) Field(key string) *Item {
	for _, item := range slices.Backward(n.Items) {
		if item.Key == key && n.hasFields() {
			return item
		}
	}
	return nil
}

// Fields returns every item with this key: repeated blocks, or duplicates.
func (n *Node) Fields(key string) []*Item {
	return lists.Keep(n.Items, func(item *Item) bool { return n.hasFields() && item.Key == key })
}

// Block returns the block of this type with these labels, or nil.
func (n *Node) Block(blockType string, labels ...string) *Item {
	for _, item := range n.Fields(blockType) {
		if item.IsBlock() && slices.Equal(item.Labels, labels) {
			return item
		}
	}
	return nil
}

// Holds reports whether other is the node or is nested in it.
func (n *Node) Holds(other *Node) bool {
	for other != n && other.Owner != nil {
		other = other.Owner.Parent
	}
	return other == n
}

// Walk visits the node and its descendants, in the order written.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, item := range n.Items {
		item.Value.Walk(visit)
	}
}

// In returns the node at the same position of the tree in another version of
// the document, or nil.
func (n *Node) In(other *Document) *Node {
	if n.Owner == nil {
		return other.Root
	}
	parent := n.Owner.Parent.In(other)
	if parent == nil || n.Owner.index >= len(parent.Items) {
		return nil
	}
	return parent.Items[n.Owner.index].Value
}

// IsBlock reports whether the item is an HCL block.
func (i *Item) IsBlock() bool { return i.Value.Kind == Body }

// Index returns the item's position among its siblings.
func (i *Item) Index() int { return i.index }

func (i *Item) sibling(step int) *Item {
	if at := i.index + step; at >= 0 && at < len(i.Parent.Items) {
		return i.Parent.Items[at]
	}
	return nil
}

func (d *Document) newNode(kind Kind, span Span) *Node {
	return &Node{Span: span, Kind: kind, doc: d, properties: span.Start}
}

func (n *Node) add(item *Item) {
	item.Parent, item.index, item.Value.Owner = n, len(n.Items), item
	n.Items = append(n.Items, item)
}
