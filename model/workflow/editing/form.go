package editing

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
)

// Form returns the fields of a guest, in the order of their declaration. The facts that no field feeds follow them.
func (e Editor) Form(nameOrAddress string) (Form, error) {
	guest, err := e.find(nameOrAddress)
	if err != nil {
		return Form{}, err
	}
	return e.newDraft().form(guest)
}

// VariablesForm returns the root's input variables, but for those that hold its guests.
func (e Editor) VariablesForm() Form {
	var form Form
	for _, variable := range e.Root.Variables() {
		if variable.Fleet {
			continue
		}
		if variable.Node != nil && variable.Node.Within(variable.Declaration) {
			variable.Node, variable.Inherited = nil, variable.Node
		}
		form.Fields = appendFormFields(form.Fields, route{variable.Field}, variable.Declaration.Location, func(line *FormField, fields route) {
			line.describe(meaningOfName(fields.last()))
		})
	}
	return form
}

func (d *draft) form(guest model.Guest) (Form, error) {
	entry, err := d.entry(guest)
	if err != nil {
		return Form{}, err
	}
	form := Form{Location: entry.Node.Location, Shadowed: shadowedBy(entry.Variable)}
	feeds := d.feeds(guest, entry)
	for _, field := range entry.Fields {
		form.Fields = appendFormFields(form.Fields, route{field}, form.Location, func(line *FormField, fields route) {
			line.describe(meaningOf(guest, fields.last(), feeds[line.Path]))
			line.hideComputedSecret(guest)
			d.traceSharing(line, guest, entry, fields.last())
			line.showFallback(guest)
		})
	}
	for _, fact := range settableFacts {
		path := guest.FactPath(fact)
		covered := slices.ContainsFunc(form.Fields, func(line FormField) bool {
			return slices.Contains(line.Attributes, path) || line.Path == string(fact) || len(line.Attributes) == 0 && !line.Written && factNames[fact].MatchString(line.Label)
		})
		if !covered && path != "" {
			form.Fields = append(form.Fields, d.factLine(guest, entry, fact))
		}
	}
	d.arrange(form.Fields, guest, entry)
	return form, nil
}

func (f *FormField) describe(use meaning) {
	f.Fact, f.Attributes, f.Subject, f.Unit = use.fact, use.attributes, use.subject, use.unit
	f.SureUnit = use.unit != 0 && (use.proved || unitSuffix.MatchString(f.Label))
}

// hideComputedSecret hides a text that is computed from a sensitive value, whatever its field is named.
func (f *FormField) hideComputedSecret(guest model.Guest) {
	feedsOnlySecrets := !slices.ContainsFunc(f.Attributes, func(path string) bool { return !guest.Attributes[path].Sensitive })
	if f.Kind == TextField && f.Expression != "" && len(f.Attributes) > 0 && feedsOnlySecrets {
		f.Sensitive, f.Text, f.Expression = true, "", ""
	}
}

// showFallback gives a field that is left null the value that the root falls back on, such as its default node.
func (f *FormField) showFallback(guest model.Guest) {
	names := f.Kind == TextField && !f.Sensitive && (f.Subject != "" || f.Fact == model.FactGateway)
	if names && f.Text == "" && !f.Written && len(f.Attributes) > 0 && !guest.Attributes[f.Attributes[0]].Sensitive {
		f.Text = guest.Attributes.Text(f.Attributes[0])
	}
}

// appendFormFields adds the line of a field, and those of its members. annotate completes each line that takes a value.
func appendFormFields(lines []FormField, fields route, near model.Location, annotate func(*FormField, route)) []FormField {
	field := fields.last()
	line := FormField{
		Path: fields.String(), Label: field.Name, Depth: len(fields) - 1, Kind: formKind(field), Help: field.Help,
		Written: field.Node != nil, Required: fields.required(), Unknown: field.Unknown, Location: near,
	}
	if field.Node != nil {
		line.Location = field.Node.Location
	}
	if line.Kind == ObjectField || line.Kind == ObjectListField || line.Kind == MapField {
		lines = append(lines, line)
		for _, child := range children(field) {
			lines = appendFormFields(lines, fields.then(child), line.Location, annotate)
		}
		return lines
	}
	if line.Sensitive = field.Sensitive || redact.IsSecretName(field.Name) && line.Kind == TextField; !line.Sensitive {
		line.Text = showValue(valueOf(field))
		if field.Node != nil && field.Node.Kind == config.Expression {
			line.Expression = expressionText(field.Node)
		}
	}
	annotate(&line, fields)
	return append(lines, line)
}

// expressionText does not trust a YAML node's range, of which only the start is exact.
func expressionText(node *config.Node) string {
	if node.Syntax == config.YAML {
		return "a YAML alias"
	}
	return strings.Join(strings.Fields(redact.New().Source(node.Text())), " ")
}

func formKind(field config.Field) FieldKind {
	switch kindOf(field) {
	case config.NumberType:
		return NumberField
	case config.BoolType:
		return BoolField
	case config.ObjectType:
		return ObjectField
	case config.MapType:
		return MapField
	case config.ListType:
		if isScalarList(field) {
			return ListField
		}
		return ObjectListField
	}
	return TextField
}

// traceSharing says where a line's value comes from, and who else has it from there. A declared default is not worth saying.
func (d *draft) traceSharing(line *FormField, guest model.Guest, entry config.Entry, field config.Field) {
	if len(entry.Guests) > 1 {
		line.OnlyShared, line.Source = true, describe(cmp.Or(field.Node, entry.Node))
		line.SharedWith = labels(slices.DeleteFunc(d.guestsAt(entry.Guests), func(g model.Guest) bool { return g.Address == guest.Address }))
	}
	anchored := field.Node != nil && field.Node.Syntax == config.YAML
	inherited := field.Node == nil && field.Inherited != nil && (!entry.Typed || !hasValue(field.Default))
	if len(line.Attributes) > 0 && (line.Expression != "" || inherited || anchored) {
		d.nameSource(line, guest, anchored)
	}
	if line.Expression != "" && !line.OnlyShared && len(d.privateSourcesOf(guest, entry, valueOf(field), line.Attributes)) > 0 {
		// A change goes to the source, so there is no reach to ask about.
		line.Expression = ""
	}
}

func (d *draft) nameSource(line *FormField, guest model.Guest, evenOwn bool) {
	attribute := line.Attributes[0]
	origins := d.root.Origins(guest.Address, attribute)
	at := slices.IndexFunc(origins, func(o config.Origin) bool {
		return o.Leaf && !o.IsKey && o.Role != config.Selects && o.Kind != config.Expression && (o.Field == nil || evenOwn)
	})
	if at < 0 {
		return
	}
	var others []string
	for _, other := range d.root.Guests() {
		if other.Address != guest.Address && slices.ContainsFunc(d.root.Origins(other.Address, attribute), func(o config.Origin) bool {
			return o.Node == origins[at].Node && o.Role != config.Selects
		}) {
			others = append(others, label(other))
		}
	}
	if origins[at].Field == nil || len(others) > 0 {
		line.Source, line.SharedWith = describe(origins[at].Node), others
	}
}

// factLine is for a fact that the guest's entry has no field for.
func (d *draft) factLine(guest model.Guest, entry config.Entry, fact model.Fact) FormField {
	path := guest.FactPath(fact)
	line := FormField{
		Path: string(fact), Label: string(fact), Kind: NumberField, Text: guest.Attributes.Text(path), Unknown: guest.Unknowns[fact],
		Fact: fact, Attributes: []string{path}, Unit: attributeUnit(path), SureUnit: attributeUnit(path) != 0,
		Location: entry.Resource.Location,
	}
	switch fact {
	case model.FactTags:
		line.Kind, line.Subject, line.Text = ListField, TagSubject, showValue(edit.Strings(guest.Tags))
	case model.FactNode:
		line.Kind, line.Subject = TextField, NodeSubject
	case model.FactIP, model.FactGateway:
		line.Kind = TextField
	}
	if entry.Node == entry.Resource && len(entry.Guests) == 1 {
		return line
	}
	if companion := d.companionFor(guest, entry, path); companion != nil {
		line.Location, line.Written, line.Required = companion.Location, true, true
		return line
	}
	line.OnlyShared, line.Source = true, describe(entry.Resource)
	for _, other := range d.root.Guests() {
		if other.Address != guest.Address && tfaddr.Block(other.Address) == tfaddr.Block(guest.Address) {
			line.SharedWith = append(line.SharedWith, label(other))
		}
	}
	if guest.Attributes.Has(path) {
		d.nameSource(&line, guest, false)
	}
	return line
}
