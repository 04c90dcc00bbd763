package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
)

// moduleArguments are the meta-arguments of a module block. They are not variables of the module.
var moduleArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on", "lifecycle"}

// variable evaluates an input variable: its assigned value, or else its default, in its declared type.
func (m *moduleInstance) variable(b *block) *value {
	given := m.given(b.Labels[0])
	if !m.repeated {
		return m.variableFrom(b, given)
	}
	// The instances of a call that are given the same value share the variable, and everything computed from it.
	key, in := [2]*block{m.call.block, b}, inputs{values: []*value{given}}
	if m.passed[key] == nil {
		m.passed[key] = &lastResult{}
	}
	last := m.passed[key]
	if !last.validFor(in) {
		last.keep(in, m.variableFrom(b, given), nil)
	}
	return last.value
}

func (m *moduleInstance) variableFrom(b *block, given *value) *value {
	name, fallback, s := b.Labels[0], b.Child("default"), m.scope().in(b.Node)
	var v *value
	switch {
	case given != nil && (!given.null() || fallback == nil || b.Child("nullable").text() != "false"):
		v = given
	case fallback != nil:
		v = m.constants().evaluate(fallback).wrap()
	default:
		v = m.missing(b)
	}
	if given == nil && m.call != nil {
		v.absent = &absence{in: []*value{{data: v.data, place: m.call.block.parts[0], static: true}}, path: []string{name}}
	} else if given != nil && v != given {
		v.selectors = []*value{given}
	}
	v, err := m.converter(b).convert(v, b.variableType)
	if m.call == nil && err == nil {
		// Finding its secrets and its type reads the whole value.
		err = s.spend(v.size)
	}
	if err != nil {
		return unknown(err.Error())
	}
	if isSensitive(b) {
		v = s.secretCopy(v)
	}
	if m.call == nil {
		m.learnSecrets(name, v)
	}
	return v
}

func isSensitive(variable *block) bool {
	return variable.Child("sensitive").text() == "true" || variable.Child("ephemeral").text() == "true"
}

// constants is the scope of defaults and variable files.
func (m *moduleInstance) constants() scope {
	return scope{evaluator: m.evaluator, repeated: m.repeated}
}

// given evaluates a variable's module argument, or its assignment with the highest precedence. It is nil if there is none.
func (m *moduleInstance) given(name string) *value {
	if m.call != nil {
		if argument := m.call.block.Child(name); argument != nil {
			return m.call.scope.evaluate(argument)
		}
	} else if places := m.assignments[name]; len(places) > 0 {
		return m.constants().evaluate(places[len(places)-1])
	}
	return nil
}

func (m *moduleInstance) missing(b *block) *value {
	finding := model.Finding{
		Code: CodeMissingVariable, Severity: model.Blocker, Subject: b.name,
		Message: fmt.Sprintf("variable %s has no value", b.Labels[0]),
		Fix: fmt.Sprintf("Set it in terraform.tfvars or as TF_VAR_%s, or name its file with --var-file. It is declared at %s.",
			b.Labels[0], b.Location),
	}
	if m.call != nil {
		finding.Code = "missing-argument"
		finding.Message = fmt.Sprintf("%s lacks the required argument %s", m.call.block.name, b.Labels[0])
		finding.Fix = fmt.Sprintf("Add it to the block at %s.", m.call.block.Location)
	}
	m.report(finding)
	return unknown(finding.Message)
}

// converter reports each value of the wrong type and continues, so that one bad entry does not hide the others.
func (m *moduleInstance) converter(b *block) converter {
	s := m.scope().in(b.Node)
	c := converter{scope: &s}
	c.mismatch = func(v *value, problem string) (*value, error) {
		at := cmp.Or(writtenAt(v), b.Node)
		message := fmt.Sprintf("%s %s", at.Name(), problem)
		m.report(model.Finding{
			Code: "invalid-value", Severity: model.Blocker, Message: message, Subject: b.name + " " + at.stableID(),
			Fix: fmt.Sprintf("Correct it at %s. Its type is declared at %s.", at.Location, b.Location),
		})
		return unknown(fmt.Sprintf("%s: %s", at.Location, message)), nil
	}
	c.dropped = func(member *value, name string, t *Type) { m.reportDropped(b, member, name, t) }
	c.defaultOf = func(field *Field) *value {
		if m.defaults[field] == nil {
			converted, err := c.convert(m.constants().evaluate(field.defaultNode), field.Type)
			if err != nil {
				converted = unknown(err.Error())
			}
			m.defaults[field] = converted
		}
		return m.defaults[field]
	}
	return c
}

// writtenAt returns the place that a value first came from, or nil.
func writtenAt(v *value) (at *Node) {
	for ; v != nil; v = v.via {
		if v.place != nil && v.place.Parent != nil {
			at = v.place
		}
	}
	return at
}

// reportDropped warns about a field that a type discards. It is common to pass a module more fields than it needs, so
// there it only warns about a likely typo.
func (m *moduleInstance) reportDropped(b *block, member *value, name string, t *Type) {
	var declared []string
	for _, field := range t.Fields {
		declared = append(declared, field.Name)
	}
	at := member.place
	if at == nil || at.file.readOnly || name == "//" {
		return
	}
	hint, variable := didYouMean(name, declared), strings.TrimPrefix(b.name, "var.")
	if m.call != nil && !at.Within(m.call.block.parts[0]) && (hint == "" || m.wasRead(name)) {
		return
	}
	m.report(model.Finding{
		Code: "unknown-field", Severity: model.Warning, Subject: at.Key,
		Message: fmt.Sprintf("%s is not in the type of variable %s, so Terraform silently drops it", at.Name(), variable),
		Fix:     hint + fmt.Sprintf("Correct it at %s, or add it to the type at %s.", at.Location, b.Location),
	})
}

func (m *moduleInstance) checkArguments(call *block, config *module) {
	for _, argument := range call.Children {
		if !slices.Contains(moduleArguments, argument.Key) && config.named["var."+argument.Key] == nil {
			m.report(model.Finding{
				Code: "unknown-argument", Severity: model.Blocker, Subject: argument.Key,
				Message: fmt.Sprintf("%s sets %s, which the module does not declare", call.name, argument.Key),
				Fix:     didYouMean(argument.Key, config.variableNames()) + fmt.Sprintf("Correct or delete it at %s.", argument.Location),
			})
		}
	}
}

// describeVariable returns a variable as a field, without the place that sets it.
func (m *moduleInstance) describeVariable(b *block) Field {
	v := m.memos[b.name].value
	field := Field{
		Name: b.Labels[0], Type: withDefaults(b.variableType), Help: cmp.Or(b.Child("description").text(), b.comment()),
		Optional: b.Child("default") != nil, Sensitive: isSensitive(b), defaultNode: b.Child("default"),
	}
	if b.variableType == anyType {
		field.Type = inferType([]*value{v})
	}
	field.Default = constantOf(field.defaultNode, b.variableType)
	return field.withValue(v)
}

func (m *moduleInstance) rootVariables() (variables []Variable) {
	for _, b := range m.config.all("variable") {
		variable := Variable{Field: m.describeVariable(b), Declaration: b.parts[0]}
		places := slices.Clone(m.assignments[variable.Name])
		if slices.Reverse(places); variable.defaultNode != nil {
			places = append(places, variable.defaultNode)
		}
		if len(places) > 0 {
			variable.Node, variable.Shadowed = places[0], places[1:]
		}
		variables = append(variables, variable)
	}
	return variables
}
