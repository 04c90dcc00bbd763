package editing

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

const defaultVarFile = "terraform.tfvars"

// SetVariables proposes new values for the root's input variables. A field starts with a variable's name.
func (e Editor) SetVariables(assignments []Assignment) (*Proposal, error) {
	d := e.newDraft()
	for _, assignment := range assignments {
		var err error
		if d, err = d.assignVariable(assignment); err != nil {
			return nil, &FieldError{Field: assignment.Field, Err: err}
		}
	}
	return d.propose(editIntent{Kind: kindSet, Summary: "set the variable " + nameList(assignedFields(assignments)), Findings: d.shifts()}), nil
}

func (d *draft) variableFields() []config.Field {
	var fields []config.Field
	for _, variable := range d.root.Variables() {
		fields = append(fields, variable.Field)
	}
	return fields
}

func (d *draft) variable(name string) (config.Variable, bool) {
	variables := d.root.Variables()
	if at := slices.IndexFunc(variables, func(v config.Variable) bool { return v.Name == name }); at >= 0 {
		return variables[at], true
	}
	return config.Variable{}, false
}

func (d *draft) assignVariable(assignment Assignment) (*draft, error) {
	fields := follow(nil, d.variableFields(), splitPath(strings.TrimPrefix(assignment.Field, "var.")))
	if fields == nil {
		var names []string
		for _, field := range d.variableFields() {
			names = append(names, field.Name)
		}
		return nil, usage("the root has no such variable or field. Its variables are: %s", strings.Join(names, ", "))
	}
	variable, _ := d.variable(fields[0].Name)
	if assignment.Operation == Unset {
		return d.unsetVariable(variable, fields)
	}
	written, value, err := readAssignment(fields, meaningOfName(fields.last()), assignment)
	if err != nil || isThere(fields, written) && sameValue(valueOf(fields.last()), value) {
		return d, err
	}
	where, err := d.variablePlace(variable, written)
	if err != nil {
		return nil, err
	}
	where.shared = true
	splices, err := where.put(value)
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err != nil {
		return nil, err
	}
	if result := follow(nil, next.variableFields(), written.keys()); result == nil || result.last().Unknown == "" && !covers(result.last(), value) {
		return nil, model.Errorf(model.ErrRefused, "the variable would not take that value: check it against the type at %s", variable.Declaration.Location)
	}
	return next, nil
}

func (d *draft) unsetVariable(variable config.Variable, fields route) (*draft, error) {
	if !fields.last().Optional {
		return nil, usage("it has no default: give it another value instead")
	}
	if len(fields) == 1 && (variable.Node == nil || variable.Node.Within(variable.Declaration)) {
		return d, nil
	}
	where, err := d.variablePlace(variable, fields)
	if err != nil {
		return nil, err
	}
	splices, err := where.unset()
	if err != nil {
		return nil, err
	}
	return d.With(splices)
}

// variablePlace returns where a variable, or a field of it, is written: in the source that wins. A default is
// left alone, since other environments rely on it, unless it holds guests or the root has no variable file.
func (d *draft) variablePlace(variable config.Variable, fields route) (place, error) {
	inDefault := variable.Node != nil && variable.Node.Within(variable.Declaration)
	file, hasFile := d.variableFile(variable)
	holdsGuests := variable.Fleet && len(children(variable.Field)) > 0
	if variable.Node != nil && (!inDefault || !variable.Sensitive && !hasFile || holdsGuests) {
		node, err := d.Node(variable.Node)
		if err != nil {
			return place{}, err
		}
		fields = slices.Clone(fields)
		fields[0].Name = node.Owner.Key
		return placeOf(node.Owner.Parent, fields), nil
	}
	document, err := d.Document(file)
	if err != nil {
		return place{}, err
	}
	return placeOf(document.Root, fields), nil
}

// variableFile picks the file for a variable that none sets yet: the last one that is named on the
// command line, or else terraform.tfvars. A secret goes where the root's other secrets are.
func (d *draft) variableFile(variable config.Variable) (file string, exists bool) {
	files := d.root.VarFiles()
	for _, other := range d.root.Variables() {
		if variable.Sensitive && !variable.Fleet && other.Sensitive && other.Node != nil && slices.Contains(files, other.Node.File) {
			return other.Node.File, true
		}
	}
	if len(files) == 0 {
		return defaultVarFile, false
	}
	last := files[len(files)-1]
	automatic := strings.Contains(last, ".auto.tfvars") && !strings.Contains(last, "/")
	if automatic && (slices.Contains(files, defaultVarFile) || edit.SyntaxOf(last) == edit.JSON) {
		return defaultVarFile, true
	}
	return last, true
}
