package solve

import (
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

func variableFields(d *draft.Draft) []config.Field {
	var fields []config.Field
	for _, variable := range d.Root.Variables() {
		fields = append(fields, variable.Field)
	}
	return fields
}

// AssignVariable makes one assignment to an input variable, or to a field of one.
func AssignVariable(d *draft.Draft, assignment input.Assignment) (*draft.Draft, error) {
	fields := fieldtree.Follow(nil, variableFields(d), fieldtree.SplitPath(strings.TrimPrefix(assignment.Field, "var.")))
	if fields == nil {
		var names []string
		for _, field := range variableFields(d) {
			names = append(names, field.Name)
		}
		return nil, wording.Usagef("the root has no such variable or field. Its variables are: %s", strings.Join(names, ", "))
	}
	variable, _ := d.Variable(fields[0].Name)
	if assignment.Operation == input.Unset {
		return unsetVariable(d, variable, fields)
	}
	written, value, err := input.ReadAssignment(fields, input.UseOfName(fields.Last()), assignment)
	if err != nil || fieldtree.Exists(fields, written) && fieldtree.SameValue(fieldtree.ValueOf(fields.Last()), value) {
		return d, err
	}
	where, err := writing.VariablePlace(d, variable, written)
	if err != nil {
		return nil, err
	}
	where.Shared = true
	splices, err := where.Put(value)
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err != nil {
		return nil, err
	}
	result := fieldtree.Follow(nil, variableFields(next), written.Keys())
	if result == nil || result.Last().Unknown == "" && !fieldtree.Covers(result.Last(), value) {
		return nil, model.Errorf(model.ErrRefused, "the variable does not accept that value: check it against the type at %s",
			variable.Declaration.Location)
	}
	return next, nil
}

func unsetVariable(d *draft.Draft, variable config.Variable, fields fieldtree.Path) (*draft.Draft, error) {
	if !fields.Last().Optional {
		return nil, wording.Usagef("it has no default: set another value instead")
	}
	if len(fields) == 1 && (variable.Node == nil || variable.Node.Within(variable.Declaration)) {
		return d, nil
	}
	where, err := writing.VariablePlace(d, variable, fields)
	if err != nil {
		return nil, err
	}
	splices, err := where.Unset()
	if err != nil {
		return nil, err
	}
	return d.With(splices)
}
