package writing

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/paths"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
)

// Place is where a value is written, or would be: a path of fields below a node of a file.
type Place struct {
	Start  *edit.Node
	Fields fieldtree.Path
	// Current is the value that applies now.
	Current edit.Value
	// Shared writes through a YAML anchor, so that its aliases follow.
	Shared bool
}

// PlaceOf returns the place of a path below a node.
func PlaceOf(start *edit.Node, fields fieldtree.Path) Place {
	if len(fields) == 0 {
		return Place{Start: start, Current: start.Value()}
	}
	return Place{Start: start, Fields: fields, Current: fieldtree.ValueOf(fields.Last())}
}

// PlaceIn returns the place of a field of an entry. If an override file sets the field, the place is in that file.
func PlaceIn(d *draft.Draft, entry config.Entry, fields fieldtree.Path) (Place, error) {
	node := entry.Node
	if len(fields) > 0 && node.Kind == config.Block {
		if written := fieldtree.Follow(nil, entry.Fields, fields[:1].Keys()); written != nil && written.Last().Node != nil {
			node = written.Last().Node.Parent
		}
	}
	start, err := d.Node(node)
	if err != nil {
		return Place{}, err
	}
	return PlaceOf(start, fields), nil
}

// Written returns the deepest node of the path that exists in the file, and the rest of the path.
func (p Place) Written() (*edit.Node, fieldtree.Path) {
	node, rest := p.Start, p.Fields
	for len(rest) > 0 {
		holder := holderOf(node, rest[0].Name)
		if holder == nil {
			break
		}
		next, used := draft.Member(holder, rest[0].Name), 1
		if next == nil && rest[0].Name == "0" && holder.Kind == edit.Object && InResource(holder) {
			// In JSON, a single nested block is an object.
			next = holder
		}
		if next != nil && next.Kind == edit.Body {
			blocks, index := holder.Fields(rest[0].Name), 0
			if len(rest) > 1 && attrpath.IsIndex(rest[1].Name) {
				index, _ = strconv.Atoi(rest[1].Name)
				used = 2
			}
			if next = nil; index < len(blocks) {
				next = blocks[index].Value
			}
		}
		if next == nil {
			break
		}
		node, rest = next, rest[used:]
	}
	return node, rest
}

// holderOf returns the collection in which a key of the node's value is written, or would be.
// It looks through merge() and type conversions, and returns nil for any other expression.
func holderOf(node *edit.Node, key string) *edit.Node {
	if node.Kind == edit.Literal {
		return nil
	}
	if node.Kind != edit.Expression {
		return node
	}
	if !slices.Contains([]string{"merge", "tomap", "tolist", "toset", "sensitive"}, node.Function) && !strings.HasPrefix(node.Text(), "(") {
		return nil
	}
	var last *edit.Node
	for _, argument := range slices.Backward(node.Items) {
		holder := holderOf(argument.Value, key)
		if holder != nil && draft.Member(holder, key) != nil {
			return holder
		}
		if holder == nil && last != nil {
			break
		}
		if last == nil {
			last = holder
		}
	}
	return last
}

// Put returns the splices that write a value at the place.
func (p Place) Put(value edit.Value) ([]edit.Splice, error) {
	node, rest := p.Written()
	if len(rest) == 0 {
		return p.replace(node, value)
	}
	holder := holderOf(node, rest[0].Name)
	if holder != nil && InResource(holder) {
		if blocks := holder.Fields(rest[0].Name); len(rest) == 2 && attrpath.IsIndex(rest[1].Name) && len(blocks) > 0 && blocks[0].IsBlock() {
			value = asBlock(value, blocks[len(blocks)-1].Value)
		}
		return holder.Add(rest[0].Name, nestInResource(holder, rest, value))
	}
	nested, err := nest(rest, value)
	switch {
	case err != nil:
		return nil, err
	case holder != nil:
		return holder.Add(rest[0].Name, nested)
	case node.Kind == edit.Expression && callsFunctions(node.Document()) && !attrpath.IsIndex(rest[0].Name):
		// The other fields keep following the reference.
		return node.MergeWith(rest[0].Name, nested), nil
	case len(rest) == len(p.Fields):
		return nil, model.Errorf(model.ErrRefused, "the entry at %s:%d only refers to another entry, so it has no fields of its own: "+
			"add --shared to change that entry", node.Document().File, node.Line())
	}
	whole, err := nest(p.Fields[len(p.Fields)-len(rest)-1:], value)
	if err != nil {
		return nil, err
	}
	return node.Replace(whole)
}

func callsFunctions(document *edit.Document) bool {
	return document.Syntax == edit.HCL && !paths.IsVarFile(document.File)
}

// InResource reports whether a node is the body of a resource, or of a block in one.
func InResource(body *edit.Node) bool {
	if body.Kind != edit.Body && (body.Kind != edit.Object || body.Document().Syntax != edit.TemplateJSON) {
		return false
	}
	for body.Owner != nil && body.Owner.Parent.Owner != nil {
		body = body.Owner.Parent
	}
	return body.Owner != nil && body.Owner.Key == "resource"
}

// nest returns the first field's current value, with the value at the end of the path changed.
func nest(fields fieldtree.Path, value edit.Value) (edit.Value, error) {
	if len(fields) == 1 {
		return value, nil
	}
	inner, err := nest(fields[1:], value)
	if err != nil {
		return inner, err
	}
	outer, err := fieldtree.Minimal(fields[0])
	if !outer.IsCollection() {
		outer = edit.ObjectOf()
		if attrpath.IsIndex(fields[1].Name) {
			outer = edit.ListOf()
		}
	}
	return fieldtree.WithMember(outer, fields[1].Name, inner), err
}

// nestInResource returns the value of the path's first field: a nested block for each further name, or
// an object if the resource type has no nested blocks.
func nestInResource(body *edit.Node, fields fieldtree.Path, value edit.Value) edit.Value {
	wrap := edit.BlockOf
	if owner := body.Owner; len(owner.Labels) > 0 && provider.For(owner.Labels[0]).Rules.NoBlocks && fields[0].Name != "lifecycle" {
		wrap = edit.ObjectOf
	}
	for _, field := range slices.Backward(fields[1:]) {
		if !attrpath.IsIndex(field.Name) {
			value = wrap(edit.Member{Key: field.Name, Value: value})
		}
	}
	return value
}

// asBlock turns an object into a block. Nested objects become blocks too, unless the block like has them as arguments.
func asBlock(value edit.Value, like *edit.Node) edit.Value {
	if value.Type != edit.ObjectType {
		return value
	}
	var arguments, blocks []edit.Member
	for _, member := range value.Members {
		var inner *edit.Node
		if like != nil && like.Field(member.Key) != nil {
			inner = like.Field(member.Key).Value
		}
		objects := []edit.Member{member}
		if member.Value.Type == edit.ListType {
			objects = member.Value.Members
		}
		if inner != nil && inner.Kind != edit.Body || len(objects) == 0 || objects[0].Value.Type != edit.ObjectType {
			arguments = append(arguments, member)
			continue
		}
		for _, object := range objects {
			blocks = append(blocks, edit.Member{Key: member.Key, Value: asBlock(object.Value, inner)})
		}
	}
	return edit.BlockOf(append(arguments, blocks...)...)
}

func (p Place) replace(node *edit.Node, value edit.Value) ([]edit.Splice, error) {
	if node.Function == "sensitive" && len(node.Items) == 1 {
		node = node.Items[0].Value
	}
	if value.Type == edit.ListType {
		node, value = keepExpressions(node, p.Current, value)
	}
	if splices := p.reworded(node, value); splices != nil {
		return splices, nil
	}
	if !p.Shared && len(node.Aliases()) > 0 {
		return node.Detach(value)
	}
	if written := node.Value(); written.Type != value.Type && written.Text != "" && !value.IsCollection() && written.Type != edit.CodeType {
		// "8192" stays quoted and 8192 unquoted, because Terraform converts either.
		value = input.Convert(value, written.Type)
	}
	return node.Replace(value)
}

// reworded keeps the references in a string such as "ip=10.0.0.5/24,gw=${var.gateway}" if their values do not change.
func (p Place) reworded(node *edit.Node, value edit.Value) []edit.Splice {
	if value.Type != edit.StringType || p.Current.Type != edit.StringType {
		return nil
	}
	return node.Reword(p.Current.Text, value.Text)
}

// keepExpressions keeps the computed elements of a list, and the lists that it is concatenated with, if they are still wanted.
func keepExpressions(node *edit.Node, inForce, wanted edit.Value) (*edit.Node, edit.Value) {
	if holder := holderOf(node, ""); holder != nil && holder.Kind == edit.List {
		wanted.Members = slices.Clone(wanted.Members)
		for i, item := range holder.Items {
			if item.Value.Kind != edit.Expression || len(holder.Items) != len(inForce.Members) {
				continue
			}
			if at := fieldtree.IndexOf(wanted.Members, inForce.Members[i].Value); at >= 0 {
				wanted.Members[at].Value = item.Value.Value()
			}
		}
		return holder, wanted
	}
	if node.Function != "concat" || len(node.Items) == 0 {
		return node, wanted
	}
	own := node.Items[len(node.Items)-1].Value
	joined := len(inForce.Members) - len(own.Items)
	if own.Kind != edit.List || joined < 0 {
		return node, wanted
	}
	rest := slices.Clone(wanted.Members)
	for _, inherited := range inForce.Members[:joined] {
		at := fieldtree.IndexOf(rest, inherited.Value)
		if at < 0 {
			return node, wanted
		}
		rest = slices.Delete(rest, at, at+1)
	}
	return keepExpressions(own, edit.Value{Members: inForce.Members[joined:]}, edit.Value{Type: edit.ListType, Members: rest})
}

// Unset returns the splices that delete the value, or none if it is not written.
func (p Place) Unset() ([]edit.Splice, error) {
	node, rest := p.Written()
	if len(rest) == 0 && len(p.Fields) > 0 {
		return node.Owner.Remove()
	}
	if len(rest) == 0 || !attrpath.IsIndex(p.Fields.Last().Name) || len(p.Fields) < 2 {
		return nil, nil
	}
	// To delete an element of an inherited list, give the entry its own list without that element.
	list := Place{Start: p.Start, Fields: p.Fields[:len(p.Fields)-1]}
	value, err := fieldtree.Minimal(list.Fields.Last())
	index, _ := strconv.Atoi(p.Fields.Last().Name)
	if err != nil || index >= len(value.Members) {
		return nil, err
	}
	value.Members = slices.Delete(value.Members, index, index+1)
	return list.Put(value)
}

// ReplacesExpression reports whether writing a value here would overwrite an expression.
func (p Place) ReplacesExpression(value edit.Value) bool {
	node, rest := p.Written()
	if value.Type == edit.ListType && len(rest) == 0 {
		node, _ = keepExpressions(node, p.Current, value)
	}
	return len(rest) == 0 && node.Kind == edit.Expression && p.reworded(node, value) == nil
}

// OverrideNote returns a note if writing a value here would overwrite an expression.
func (p Place) OverrideNote(guest model.Guest, value edit.Value) []model.Finding {
	node, _ := p.Written()
	if !p.ReplacesExpression(value) || slices.ContainsFunc(p.Fields, func(f config.Field) bool { return f.Sensitive }) {
		return nil
	}
	return []model.Finding{model.Finding{
		Code: "expression-replaced", Severity: model.Note, Address: guest.Address,
		Message: "a plain value replaces " + strings.Join(strings.Fields(node.Text()), " "),
	}.Naming(guest.Label())}
}
