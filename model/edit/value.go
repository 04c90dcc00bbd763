package edit

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Type is the type of a Value.
type Type int

// The types of a Value. Code is HCL source that is written as it is.
const (
	NullType Type = iota
	StringType
	NumberType
	BoolType
	ListType
	ObjectType
	BlockType
	CodeType
)

// Value is something to write. Unlike a cty.Value, it keeps the order of its fields.
// The zero Value is null.
type Value struct {
	Type Type
	// Text is the string, or the source text of the number, bool or code.
	Text    string
	Members []Member
}

// Member is a field of an object or a block, or a list element, which has no key.
type Member struct {
	Key   string
	Value Value
}

// String returns text as a value, in the normal form that Terraform gives it.
func String(text string) Value {
	return Value{Type: StringType, Text: cty.NormalizeString(string([]rune(text)))}
}

// Number returns a number as a value.
func Number(number float64) Value {
	return Value{Type: NumberType, Text: strconv.FormatFloat(number, 'f', -1, 64)}
}

// Bool returns a flag as a value.
func Bool(flag bool) Value { return Value{Type: BoolType, Text: strconv.FormatBool(flag)} }

// Code returns HCL source, such as a reference. Never pass it a user's text.
func Code(source string) Value { return Value{Type: CodeType, Text: source} }

// ListOf returns a list.
func ListOf(elements ...Value) Value {
	list := Value{Type: ListType}
	for _, element := range elements {
		list.Members = append(list.Members, Member{Value: element})
	}
	return list
}

// Strings returns a list of strings.
func Strings(texts []string) Value {
	list := ListOf()
	for _, text := range texts {
		list.Members = append(list.Members, Member{Value: String(text)})
	}
	return list
}

// ObjectOf returns an object.
func ObjectOf(fields ...Member) Value { return Value{Type: ObjectType, Members: fields} }

// BlockOf returns the inside of an HCL block. Anywhere else it is written as an object.
func BlockOf(fields ...Member) Value { return Value{Type: BlockType, Members: fields} }

// FromCty converts an evaluated value. It reports false when a part is unknown.
func FromCty(value cty.Value) (Value, bool) {
	value, _ = value.Unmark()
	switch t := value.Type(); {
	case !value.IsKnown():
		return Value{}, false
	case value.IsNull():
		return Value{}, true
	case t == cty.String:
		return Value{Type: StringType, Text: value.AsString()}, true
	case t == cty.Number:
		number := value.AsBigFloat()
		// Formatting a big.Float takes as long as parsing the line that it is on.
		if whole, accuracy := number.Int64(); accuracy == big.Exact {
			return Value{Type: NumberType, Text: strconv.FormatInt(whole, 10)}, true
		}
		return Value{Type: NumberType, Text: number.Text('f', -1)}, true
	case t == cty.Bool:
		return Bool(value.True()), true
	}
	result := ListOf()
	if value.Type().IsObjectType() || value.Type().IsMapType() {
		result = ObjectOf()
	}
	for key, element := range value.Elements() {
		converted, known := FromCty(element)
		if !known {
			return Value{}, false
		}
		member := Member{Value: converted}
		if result.Type == ObjectType {
			member.Key = key.AsString()
		}
		result.Members = append(result.Members, member)
	}
	return result, true
}

// IsCollection reports whether the value is a list, an object or a block.
func (v Value) IsCollection() bool { return v.Type == ListType || v.hasFields() }

func (v Value) hasFields() bool { return v.Type == ObjectType || v.Type == BlockType }

// Field returns the value of the last field with this key.
func (v Value) Field(key string) (Value, bool) {
	for _, member := range slices.Backward(v.Members) {
		if v.hasFields() && member.Key == key {
			return member.Value, true
		}
	}
	return Value{}, false
}

// Equal reports whether two values mean the same. The order of fields does not count.
func (v Value) Equal(other Value) bool {
	if v.Type != other.Type || v.Text != other.Text || len(v.Members) != len(other.Members) {
		return false
	}
	for i, member := range v.Members {
		counterpart, found := other.Members[i].Value, other.Members[i].Key == member.Key
		if !found {
			counterpart, found = other.Field(member.Key)
		}
		if !found || !member.Value.Equal(counterpart) {
			return false
		}
	}
	return true
}

// Value returns what is written. An expression is returned as code.
func (n *Node) Value() Value {
	switch n.Kind {
	case Literal:
		return n.literal
	case Expression:
		// Strip the indentation of the surrounding code, unless a heredoc makes it part of the value.
		text := strings.ReplaceAll(n.Text(), "\r\n", "\n")
		if !strings.Contains(text, "<<") {
			text = strings.ReplaceAll(text, "\n"+n.doc.indentation(n.Start), "\n")
		}
		return Code(text)
	}
	value := Value{Type: map[Kind]Type{List: ListType, Object: ObjectType, Body: BlockType}[n.Kind]}
	for _, item := range n.Items {
		value.Members = append(value.Members, Member{item.Key, item.Value.Value()})
	}
	return value
}
