package forms

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// ForVariables returns the root's input variables, except those that contain its guests.
func ForVariables(root *config.Root) Form {
	var form Form
	for _, variable := range root.Variables() {
		if variable.Fleet {
			continue
		}
		if variable.Node != nil && variable.Node.Within(variable.Declaration) {
			variable.Node, variable.Inherited = nil, variable.Node
		}
		declared := variable.Declaration.Location
		form.Fields = appendLines(form.Fields, fieldtree.Path{variable.Field}, declared, func(line *Line, fields fieldtree.Path) {
			line.describe(input.UseOfName(fields.Last()))
		})
	}
	return form
}

// ForGuest returns the lines of a guest's entry, followed by a line for each fact that no field sets.
func ForGuest(d *draft.Draft, guest model.Guest) (Form, error) {
	entry, err := d.Entry(guest)
	if err != nil {
		return Form{}, err
	}
	form := Form{Location: entry.Node.Location, Shadowed: lookup.ShadowedBy(entry.Variable)}
	feeds := lookup.Feeds(d, guest, entry)
	for _, field := range entry.Fields {
		form.Fields = appendLines(form.Fields, fieldtree.Path{field}, form.Location, func(line *Line, fields fieldtree.Path) {
			line.describe(input.UseOf(guest, fields.Last(), feeds[line.Path]))
			line.hideComputedSecret(guest)
			traceSharing(d, line, guest, entry, fields.Last())
			line.showFallback(guest)
		})
	}
	for _, fact := range input.SettableFacts {
		path := guest.FactPath(fact)
		covered := slices.ContainsFunc(form.Fields, func(line Line) bool {
			namedLikeFact := len(line.Attributes) == 0 && !line.Written && input.FactNames[fact].MatchString(line.Label)
			return slices.Contains(line.Attributes, path) || line.Path == string(fact) || namedLikeFact
		})
		if !covered && path != "" {
			form.Fields = append(form.Fields, factLine(d, guest, entry, fact))
		}
	}
	assignSections(d, form.Fields, guest, entry)
	return form, nil
}

func (f *Line) describe(use input.FieldUse) {
	f.Fact, f.Attributes, f.Subject, f.Unit = use.Fact, use.Attributes, use.Subject, use.Unit
	f.SureUnit = use.Unit != 0 && (use.Proved || input.UnitSuffix.MatchString(f.Label))
}

// hideComputedSecret hides a text that is computed from a sensitive value, whatever its field is named.
func (f *Line) hideComputedSecret(guest model.Guest) {
	feedsOnlySecrets := !slices.ContainsFunc(f.Attributes, func(path string) bool { return !guest.Attributes[path].Sensitive })
	if f.Kind == TextField && f.Expression != "" && len(f.Attributes) > 0 && feedsOnlySecrets {
		f.Sensitive, f.Text, f.Expression = true, "", ""
	}
}

// showFallback fills a null field with the value that the root falls back on, such as its default node.
func (f *Line) showFallback(guest model.Guest) {
	names := f.Kind == TextField && !f.Sensitive && (f.Subject != "" || f.Fact == model.FactGateway)
	if names && f.Text == "" && !f.Written && len(f.Attributes) > 0 && !guest.Attributes[f.Attributes[0]].Sensitive {
		f.Text = guest.Attributes.Text(f.Attributes[0])
	}
}

// appendLines adds the line of a field, and those of its members. annotate completes each line that takes a value.
func appendLines(lines []Line, fields fieldtree.Path, near model.Location, annotate func(*Line, fieldtree.Path)) []Line {
	field := fields.Last()
	line := Line{
		Path: fields.String(), Label: field.Name, Depth: len(fields) - 1, Kind: formKind(field), Help: field.Help,
		Written: field.Node != nil, Required: fields.Required(), Unknown: field.Unknown, Location: near,
	}
	if field.Node != nil {
		line.Location = field.Node.Location
	}
	if line.Kind == ObjectField || line.Kind == ObjectListField || line.Kind == MapField {
		lines = append(lines, line)
		for _, child := range fieldtree.Children(field) {
			lines = appendLines(lines, fields.Then(child), line.Location, annotate)
		}
		return lines
	}
	if line.Sensitive = field.Sensitive || redact.IsSecretName(field.Name) && line.Kind == TextField; !line.Sensitive {
		line.Text = input.Show(fieldtree.ValueOf(field))
		if field.Node != nil && field.Node.Kind == config.Expression {
			line.Expression = expressionText(field.Node)
		}
	}
	annotate(&line, fields)
	return append(lines, line)
}

// expressionText does not use a YAML node's range, because only its start is exact.
func expressionText(node *config.Node) string {
	if node.Syntax == config.YAML {
		return "a YAML alias"
	}
	return strings.Join(strings.Fields(redact.New().Source(node.Text())), " ")
}

func formKind(field config.Field) Kind {
	switch fieldtree.KindOf(field) {
	case config.NumberType:
		return NumberField
	case config.BoolType:
		return BoolField
	case config.ObjectType:
		return ObjectField
	case config.MapType:
		return MapField
	case config.ListType:
		if fieldtree.IsScalarList(field) {
			return ListField
		}
		return ObjectListField
	}
	return TextField
}

// traceSharing records where a line's value comes from, and which other guests share it. It skips declared defaults.
func traceSharing(d *draft.Draft, line *Line, guest model.Guest, entry config.Entry, field config.Field) {
	if len(entry.Guests) > 1 {
		line.OnlyShared, line.Source = true, wording.Place(cmp.Or(field.Node, entry.Node))
		isSelf := func(g model.Guest) bool { return g.Address == guest.Address }
		line.SharedWith = wording.Names(slices.DeleteFunc(d.GuestsAt(entry.Guests), isSelf))
	}
	anchored := field.Node != nil && field.Node.Syntax == config.YAML
	inherited := field.Node == nil && field.Inherited != nil && (!entry.Typed || !fieldtree.HasValue(field.Default))
	if len(line.Attributes) > 0 && (line.Expression != "" || inherited || anchored) {
		nameSource(d, line, guest, anchored)
	}
	if line.Expression != "" && !line.OnlyShared && solve.HasPrivateSource(d, guest, entry, fieldtree.ValueOf(field), line.Attributes) {
		// A change goes to the private source, so the form need not ask whether to change it for all.
		line.Expression = ""
	}
}

func nameSource(d *draft.Draft, line *Line, guest model.Guest, evenOwn bool) {
	attribute := line.Attributes[0]
	origins := d.Root.Origins(guest.Address, attribute)
	at := slices.IndexFunc(origins, func(o config.Origin) bool {
		return o.Leaf && !o.IsKey && o.Role != config.Selects && o.Kind != config.Expression && (o.Field == nil || evenOwn)
	})
	if at < 0 {
		return
	}
	var others []string
	for _, other := range d.Root.Guests() {
		if other.Address != guest.Address && slices.ContainsFunc(d.Root.Origins(other.Address, attribute), func(o config.Origin) bool {
			return o.Node == origins[at].Node && o.Role != config.Selects
		}) {
			others = append(others, other.Label())
		}
	}
	if origins[at].Field == nil || len(others) > 0 {
		line.Source, line.SharedWith = wording.Place(origins[at].Node), others
	}
}

// factLine returns the line for a fact that the guest's entry has no field for.
func factLine(d *draft.Draft, guest model.Guest, entry config.Entry, fact model.Fact) Line {
	path := guest.FactPath(fact)
	line := Line{
		Path: string(fact), Label: string(fact), Kind: NumberField, Text: guest.Attributes.Text(path), Unknown: guest.Unknowns[fact],
		Fact: fact, Attributes: []string{path}, Unit: input.AttributeUnit(path), SureUnit: input.AttributeUnit(path) != 0,
		Location: entry.Resource.Location,
	}
	switch fact {
	case model.FactTags:
		line.Kind, line.Subject, line.Text = ListField, input.TagSubject, input.Show(edit.Strings(guest.Tags))
	case model.FactNode:
		line.Kind, line.Subject = TextField, input.NodeSubject
	case model.FactIP, model.FactGateway:
		line.Kind = TextField
	}
	if entry.Node == entry.Resource && len(entry.Guests) == 1 {
		return line
	}
	if companion := solve.CompanionFor(d, guest, entry, path); companion != nil {
		line.Location, line.Written, line.Required = companion.Location, true, true
		return line
	}
	line.OnlyShared, line.Source = true, wording.Place(entry.Resource)
	for _, other := range d.Root.Guests() {
		if other.Address != guest.Address && tfaddr.Block(other.Address) == tfaddr.Block(guest.Address) {
			line.SharedWith = append(line.SharedWith, other.Label())
		}
	}
	if guest.Attributes.Has(path) {
		nameSource(d, &line, guest, false)
	}
	return line
}
