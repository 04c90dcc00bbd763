package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var anyType = &Type{Kind: AnyType, constraint: cty.DynamicPseudoType}

// parseType reads the type argument of a variable, which may be missing.
func parseType(n *Node) (*Type, error) {
	if n == nil {
		return anyType, nil
	}
	expr := n.syntax()
	if expr == nil {
		return nil, syntaxError(n.Location, "this is not a type")
	}
	if n.Syntax == HCL && expr == n.expr && n.moved {
		// An edit above has moved the text, and the fields' comments are found by position.
		n = new(*n)
		n.expr, _ = hclsyntax.ParseExpression([]byte(n.Text()), n.File, n.file.position(n.Range.Start))
		expr = n.expr
	}
	// Terraform still accepts a bare list or map.
	switch kind := TypeKind(hcl.ExprAsKeyword(expr)); kind {
	case ListType, MapType:
		return collectionType(kind, anyType), nil
	}
	if _, _, diagnostics := typeexpr.TypeConstraintWithDefaults(expr); diagnostics.HasErrors() {
		if expr != n.expr {
			diagnostics[0].Subject = &hcl.Range{Start: hcl.Pos{Line: n.Line}}
		}
		return nil, diagnosticError(n.File, diagnostics)
	}
	builder := hclBuilder{file: n.file, syntax: HCL}
	if expr != n.expr {
		builder = pinnedTo(n)
	}
	return builder.typeOf(builder.node(expr, n.Parent), expr), nil
}

// typeOf walks a type expression that typeexpr has accepted, and which is inside the node at.
func (b hclBuilder) typeOf(at *Node, expr hclsyntax.Expression) *Type {
	call, ok := expr.(*hclsyntax.FunctionCallExpr)
	if !ok {
		constraint, _ := typeexpr.TypeConstraint(expr)
		return &Type{Kind: TypeKind(hcl.ExprAsKeyword(expr)), constraint: constraint}
	}
	kind := TypeKind(call.Name)
	if kind != ObjectType && kind != TupleType {
		return collectionType(kind, b.typeOf(at, call.Args[0]))
	}
	t := &Type{Kind: kind}
	attributes, elements := map[string]cty.Type{}, []cty.Type{}
	for _, member := range at.operand(call.Args[0]).Children {
		field := b.fieldOf(member)
		t.Fields = append(t.Fields, field)
		attributes[field.Name], elements = field.Type.constraint, append(elements, field.Type.constraint)
	}
	t.keys = slices.Clip(slices.Sorted(maps.Keys(attributes)))
	if t.constraint = cty.Object(attributes); kind == TupleType {
		t.constraint = cty.Tuple(elements)
	}
	return t
}

func (b hclBuilder) fieldOf(member *Node) Field {
	field := Field{Name: member.Key, Help: member.comment(), Sensitive: looksSecret(member.Key)}
	call, ok := member.expr.(*hclsyntax.FunctionCallExpr)
	if !ok || call.Name != "optional" {
		field.Type = b.typeOf(member, member.expr)
		return field
	}
	field.Optional, field.Type = true, b.typeOf(member, call.Args[0])
	if len(call.Args) > 1 {
		field.defaultNode = b.node(call.Args[1], member)
	}
	return field
}

func collectionType(kind TypeKind, element *Type) *Type {
	constraint := map[TypeKind]func(cty.Type) cty.Type{ListType: cty.List, SetType: cty.Set, MapType: cty.Map}[kind]
	return &Type{Kind: kind, Elem: element, constraint: constraint(element.constraint)}
}

// Field returns the attribute of an object type, or the element of a tuple type, with this name.
func (t *Type) Field(name string) (Field, bool) {
	for _, field := range t.Fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}

// String formats the type briefly, as in list(string) or map(object).
func (t *Type) String() string {
	if t.Elem != nil {
		return string(t.Kind) + "(" + t.Elem.String() + ")"
	}
	return string(t.Kind)
}

// typeFor describes a type that nobody declared. It is used for conversions, and is never shown.
func typeFor(constraint cty.Type) *Type {
	t := &Type{constraint: constraint}
	switch {
	case constraint.IsListType():
		t.Kind, t.Elem = ListType, typeFor(constraint.ElementType())
	case constraint.IsSetType():
		t.Kind, t.Elem = SetType, typeFor(constraint.ElementType())
	case constraint.IsMapType():
		t.Kind, t.Elem = MapType, typeFor(constraint.ElementType())
	case constraint.IsObjectType():
		t.Kind, t.keys = ObjectType, slices.Clip(slices.Sorted(maps.Keys(constraint.AttributeTypes())))
		for name, attribute := range constraint.AttributeTypes() {
			t.Fields = append(t.Fields, Field{Name: name, Type: typeFor(attribute)})
		}
	case constraint.IsTupleType():
		t.Kind = TupleType
		for i, element := range constraint.TupleElementTypes() {
			t.Fields = append(t.Fields, Field{Name: strconv.Itoa(i), Type: typeFor(element)})
		}
	case constraint == cty.DynamicPseudoType:
		return anyType
	default:
		t.Kind = TypeKind(constraint.FriendlyName())
	}
	return t
}
