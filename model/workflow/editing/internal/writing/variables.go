package writing

import (
	"slices"
	"strings"

	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/paths"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// DefaultVarFile is the variable file that Terraform loads without --var-file.
const DefaultVarFile = "terraform.tfvars"

// VariablePlace returns where a variable, or a field of it, is written: in the source with the highest precedence.
// A default is not edited, because other environments rely on it, unless it contains guests or the root has no variable file.
func VariablePlace(d *draft.Draft, variable config.Variable, fields fieldtree.Path) (Place, error) {
	inDefault := variable.Node != nil && variable.Node.Within(variable.Declaration)
	file, hasFile := variableFile(d, variable)
	holdsGuests := variable.Fleet && len(fieldtree.Children(variable.Field)) > 0
	if variable.Node != nil && (!inDefault || !variable.Sensitive && !hasFile || holdsGuests) {
		node, err := d.Node(variable.Node)
		if err != nil {
			return Place{}, err
		}
		fields = slices.Clone(fields)
		fields[0].Name = node.Owner.Key
		return PlaceOf(node.Owner.Parent, fields), nil
	}
	document, err := d.Document(file)
	if err != nil {
		return Place{}, err
	}
	return PlaceOf(document.Root, fields), nil
}

// variableFile picks the file for a variable that is not set yet: the last --var-file, or else terraform.tfvars.
// A secret goes to the file with the root's other secrets.
func variableFile(d *draft.Draft, variable config.Variable) (file string, exists bool) {
	files := d.Root.VarFiles()
	for _, other := range d.Root.Variables() {
		if variable.Sensitive && !variable.Fleet && other.Sensitive && other.Node != nil && slices.Contains(files, other.Node.File) {
			return other.Node.File, true
		}
	}
	if len(files) == 0 {
		return DefaultVarFile, false
	}
	last := files[len(files)-1]
	automatic := paths.IsAutoVarFile(last) && !strings.Contains(last, "/")
	if automatic && (slices.Contains(files, DefaultVarFile) || edit.SyntaxOf(last) == edit.JSON) {
		return DefaultVarFile, true
	}
	return last, true
}
