package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// Syntax is the language that a node is written in.
type Syntax string

// The syntaxes. A node in the Environment has a variable's name for its File, and cannot be edited.
const (
	HCL         Syntax = "hcl"
	JSON        Syntax = "json"
	YAML        Syntax = "yaml"
	Environment Syntax = "environment"
)

// NodeKind is the syntactic form of a node.
type NodeKind int

const (
	// Literal is a string, number, bool or null, written out.
	Literal NodeKind = iota
	// Expression is anything computed: a reference, a call, arithmetic, a YAML alias.
	// Its children are the objects and lists written inside it, which have no key.
	Expression
	// Object is a map or object written out, or a whole JSON or YAML document of that form.
	Object
	// List is a list written out.
	List
	// Block is an HCL block, or a whole HCL file. Its children are its arguments and blocks.
	Block
)

// Range is a span of bytes in a file as it is stored, byte order mark included.
type Range struct{ Start, End int }

// Node is one place in the user's files, in the same terms for every syntax.
// Nodes never change. Compare those of two loads by File and Range.
type Node struct {
	// Location has the line of the key, or else of the value.
	model.Location
	Syntax Syntax
	Kind   NodeKind
	// Range spans the value, with its quotes or brackets. For a block it runs from brace to brace.
	// It is exact for HCL and JSON. For YAML only Start is; use Path to find the node again.
	Range Range
	// Key is the name of an argument or member, the index of an element, or the type of a block.
	Key string
	// KeyRange spans the key as written, or a block's type and labels. It is empty for an element.
	KeyRange Range
	Labels   []string
	Parent   *Node
	// Children are in the order of the file.
	Children []*Node

	file *file
	// literal is the value of a Literal, and of an Expression that a template has rendered.
	literal cty.Value
	expr    hclsyntax.Expression
	// keyExpr is set when the key has to be computed.
	keyExpr hclsyntax.Expression
	// alias is the target of a YAML alias, and mergesIn marks YAML's "<<" member.
	alias    *Node
	mergesIn bool
	// moved means that the positions in expr are those of an earlier version of the file.
	moved bool
	// constant and objects are caches for an HCL Literal and Object. The copies from reparseHCL share them.
	constant *data
	objects  *objectMemo
}

// Child returns the argument, member, element or block with this key, or nil.
// For a repeated key it returns the last, as Terraform does.
func (n *Node) Child(key string) *Node {
	if n == nil {
		return nil
	}
	for i := len(n.Children) - 1; i >= 0; i-- {
		if n.Children[i].Key == key {
			return n.Children[i]
		}
	}
	return nil
}

// At follows a path of keys down from n, and returns nil where nothing is
// written. It looks into the object of merge(defaults, {...}), and takes the
// index that follows a nested block's type, as in "disk", "1", "size".
func (n *Node) At(path ...string) *Node {
	for i := 0; i < len(path) && n != nil; i++ {
		container := n.Container()
		n = container.Child(path[i])
		if n != nil && n.Kind == Block && i+1 < len(path) {
			if index, err := strconv.Atoi(path[i+1]); err == nil {
				blocks := container.blocks(path[i])
				if index < 0 || index >= len(blocks) {
					return nil
				}
				n, i = blocks[index], i+1
			}
		}
	}
	return n
}

// Container returns the node whose children are the members of n's value: n
// itself, the last object written in merge(defaults, {...}), or the list in
// toset([...]). It is nil when the members are not written here.
func (n *Node) Container() *Node {
	if n == nil || n.Kind == Literal {
		return nil
	}
	if n.Kind != Expression {
		return n
	}
	call, ok := n.expr.(*hclsyntax.FunctionCallExpr)
	if !ok || !slices.Contains([]string{"merge", "tomap", "tolist", "toset", "sensitive"}, call.Name) {
		return nil
	}
	for _, argument := range slices.Backward(call.Args) {
		if operand := n.operand(argument); operand != nil {
			return operand
		}
	}
	return nil
}

// Within reports whether n is ancestor, or is nested in it.
func (n *Node) Within(ancestor *Node) bool {
	for n != nil && n != ancestor {
		n = n.Parent
	}
	return n != nil
}

// Path returns the keys that lead from the top of the file to n. A block gives its
// type and labels, and a nested block its index too if its type is repeated.
func (n *Node) Path() []string {
	top := n
	for top.Parent != nil {
		top = top.Parent
	}
	path, _ := n.pathFrom(top)
	return path
}

// Name returns a dotted name for messages, such as workloads.db-01.memory or module.desk.cores.
func (n *Node) Name() string {
	path := slices.DeleteFunc(n.Path(), func(key string) bool { return key == "" })
	switch {
	case len(path) > 2 && path[0] == "variable" && path[2] == "default":
		path = slices.Delete(path, 2, 3)[1:]
	case len(path) > 1 && path[0] == "locals":
		path[0] = "local"
	case len(path) > 1 && (path[0] == "resource" || path[0] == "variable"):
		path = path[1:]
	}
	return strings.Join(path, ".")
}

// stableID identifies the place in a finding. Unlike the name, it does not change when a guest is renamed or moved.
func (n *Node) stableID() string {
	for n.Parent != nil && (n.Parent.Kind == List || n.Parent.Kind == Expression) {
		n = n.Parent
	}
	if n.Kind == Object || n.Kind == Block {
		return n.File
	}
	return n.File + " " + n.Key
}

// Text returns the value as it is written. It may be a secret.
func (n *Node) Text() string {
	return string(n.file.source[n.Range.Start:n.Range.End])
}

// Editable reports whether the node is in a file of the user's own, and not
// in the environment, a downloaded module or a rendered template.
func (n *Node) Editable() bool {
	return n != nil && n.Syntax != Environment && !n.file.readOnly
}

func (n *Node) pathFrom(ancestor *Node) ([]string, bool) {
	if !n.Within(ancestor) {
		return nil, false
	}
	var reversed []string
	for ; n != ancestor; n = n.Parent {
		if n.Parent.Kind == Expression {
			continue
		}
		for _, label := range slices.Backward(n.Labels) {
			reversed = append(reversed, label)
		}
		if n.Kind == Block && n.Labels == nil && n.Parent.Parent != nil {
			if siblings := n.Parent.blocks(n.Key); len(siblings) > 1 {
				reversed = append(reversed, strconv.Itoa(slices.Index(siblings, n)))
			}
		}
		reversed = append(reversed, n.Key)
	}
	slices.Reverse(reversed)
	return reversed, true
}

func (n *Node) blocks(blockType string) []*Node {
	if n == nil {
		return nil
	}
	return lists.Keep(n.Children, func(child *Node) bool { return child.Kind == Block && child.Key == blockType })
}

// operand finds the object or list that is written inside an expression.
func (n *Node) operand(expr hclsyntax.Expression) *Node {
	for _, child := range n.Children {
		if child.expr == expr {
			return child
		}
	}
	return nil
}

// text returns the string, number or bool that is written here, or "".
func (n *Node) text() string {
	if n == nil || n.Kind != Literal {
		return ""
	}
	return textOf(n.literal)
}

// isMember reports whether n is one of the members of an object or list.
func (n *Node) isMember() bool {
	return n.Parent != nil && (n.Parent.Kind == Object || n.Parent.Kind == List)
}

func sortByPosition(nodes []*Node) {
	slices.SortFunc(nodes, func(a, b *Node) int { return a.Range.Start - b.Range.Start })
}
