package config

import (
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

// Role describes how a place contributes to a value.
type Role int

const (
	// Direct means that the written value is used unchanged, apart from type conversion.
	Direct Role = iota
	// Computed means that it is an operand: of arithmetic, a template or a function.
	Computed
	// Selects means that it only chooses a value: a condition, an index, or a null that was skipped.
	Selects
)

// Origin is a place that a resource's attribute takes its value from.
type Origin struct {
	// Node is the place. When Absent is set, it is the nearest object or block that is written.
	*Node
	Role Role
	// Leaf is set when this place does not read a value that is written elsewhere.
	Leaf bool
	// IsKey is set when the value is the node's key, not its value.
	IsKey bool
	// Field is the path within the guest's own entry, or nil when the place is outside it.
	Field []string
	// Absent contains the keys that would override the value if they were written in Node:
	// an optional() field, a module argument with a default, a field that try(), lookup() or merge() falls back for.
	Absent []string
	// Variable names the root's input variable whose value or default the place is part of.
	Variable string
}

// Shape describes how a guest's entry is written.
type Shape string

// The shapes.
const (
	// MapItem and ListElement are members of a collection, in any syntax.
	MapItem     Shape = "map item"
	ListElement Shape = "list element"
	// WholeFile is a YAML or JSON file that declares one guest. It has no Collection.
	WholeFile Shape = "whole file"
	// ModuleBlock and ResourceBlock declare the guest by themselves.
	ModuleBlock   Shape = "module block"
	ResourceBlock Shape = "resource block"
	// Counted is a block with count, or with a computed for_each, whose guests have no entry of their own.
	Counted Shape = "counted block"
)

// Entry is where one guest is written.
type Entry struct {
	Shape Shape
	// Node is the whole entry: what is deleted to remove the guest, and copied to add one.
	Node *Node
	// Body contains the entry's own fields: Node.Container(). It is nil when the entry is a bare value or a reference.
	Body *Node
	// Collection is the map or list that contains the entry, or the file of a block.
	Collection *Node
	// Companions are the members of other collections that belong to this guest alone,
	// under its key or at its position, as in ips["web-01"] and memory[2].
	Companions []*Node
	// Guests contains the address of every guest that the entry declares.
	Guests []string
	// Group is set when the entry declares a variable number of guests, even if that is currently one.
	Group bool
	// Positional is set when guests are addressed by their position, so that removing one shifts the later ones.
	Positional bool
	// Duplicate is set when the entry's key is written twice in its collection.
	Duplicate bool
	// Typed is set when Fields come from a declaration, and not from the sibling entries.
	Typed  bool
	Fields []Field
	// Variable is the root's input variable that contains the entry, or nil. It lists the shadowed files.
	Variable *Variable
	// Resource is the resource block, where an attribute that has no field in the entry can be written.
	Resource *Node
	// Overrides are the blocks of override files that apply to Node.
	Overrides []*Node
}

// Collection is a map or list whose members declare guests. It may be empty.
type Collection struct {
	// Node is the map or list as written, which may be a variable's default.
	Node *Node
	// Kinds lists the kinds of guest that its entries can declare.
	Kinds []model.Kind
	// Guests contains the address of every guest that its entries declare.
	Guests []string
	// Fields are those of a new entry, with no Value or Node. Typed and Variable are as in Entry.
	Fields   []Field
	Typed    bool
	Variable *Variable
}

// TypeKind is the outermost form of a type.
type TypeKind string

// The kinds, with Terraform's names.
const (
	AnyType    TypeKind = "any"
	StringType TypeKind = "string"
	NumberType TypeKind = "number"
	BoolType   TypeKind = "bool"
	ListType   TypeKind = "list"
	SetType    TypeKind = "set"
	MapType    TypeKind = "map"
	TupleType  TypeKind = "tuple"
	ObjectType TypeKind = "object"
)

// Type is a type constraint that keeps the order and comments of its declaration.
type Type struct {
	Kind TypeKind
	// Elem is the element type of a list, set or map.
	Elem *Type
	// Fields are the attributes of an object, or the elements of a tuple. They have no Value or Node.
	Fields []Field

	constraint cty.Type
	// keys contains the names of an object type's fields, sorted. Its values share them.
	keys []string
}

// Field is one named value of an entry, of an object type, or of the root.
type Field struct {
	Name string
	Type *Type
	// Help is the description, or the comment beside or above the declaration.
	Help     string
	Optional bool
	// Default is the value when the field is not written. It is cty.NilVal when there is none.
	Default cty.Value
	// Sensitive is set when the value is or contains a secret.
	Sensitive bool
	// Value is the effective value, unmarked, with nested defaults filled in. It is null when
	// there is none, and may be unknown, in which case Unknown says why.
	Value   cty.Value
	Unknown string
	// Node is where the entry writes the field, or nil when it does not.
	Node *Node
	// Inherited is where an unwritten field gets its value, such as the defaults of a merge().
	Inherited *Node

	defaultNode *Node
}

// Variable is an input variable of the root. Its Node is the source that wins,
// which may be its default, and is nil when the variable has no value.
type Variable struct {
	Field
	// Declaration is the variable block.
	Declaration *Node
	// Shadowed lists the overridden places that set it, highest precedence first.
	Shadowed []*Node
	// Fleet is set when the variable contains the entries of guests.
	Fleet bool
}
