package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/paths"
)

// automaticVarFiles picks the variable files that Terraform loads automatically, lowest precedence first.
func automaticVarFiles(names []string) []string {
	return slices.Concat(
		lists.Keep([]string{"terraform.tfvars", "terraform.tfvars.json"}, func(name string) bool { return slices.Contains(names, name) }),
		lists.Keep(names, paths.IsAutoVarFile),
	)
}

// readAssignments finds every place that sets a variable of the root, in Terraform's
// order of precedence. It returns the files among them.
func (m *moduleInstance) readAssignments(varFiles []string) (loaded []string, err error) {
	m.assignments = map[string][]*Node{}
	for _, variable := range m.config.all("variable") {
		source := "TF_VAR_" + variable.Labels[0]
		if text, set := m.env[source]; set {
			m.assignText(variable, source, text)
		}
	}
	names, err := m.files.list(".")
	if err != nil {
		return nil, err
	}
	added, err := m.env.variableFlags()
	if err != nil {
		return nil, err
	}
	for _, flag := range slices.Concat(fileFlags(automaticVarFiles(names)), added, fileFlags(varFiles)) {
		if !flag.isFile {
			name, text, _ := strings.Cut(flag.text, "=")
			if variable := m.config.named["var."+name]; variable != nil {
				m.assignText(variable, flag.source, text)
			}
			continue
		}
		if err := m.assignFile(flag); err != nil {
			return nil, err
		}
		loaded = append(loaded, m.files.relative(flag.text))
	}
	return loaded, nil
}

func fileFlags(names []string) (flags []variableFlag) {
	for _, name := range names {
		flags = append(flags, variableFlag{text: name, isFile: true})
	}
	return flags
}

// assignText assigns a value from the environment. It is parsed as HCL only if the variable has a collection type.
func (m *moduleInstance) assignText(variable *block, source, text string) {
	f := &file{name: source, source: []byte(text)}
	n := &Node{Syntax: Environment, Range: Range{0, len(text)}, file: f, literal: cty.StringVal(text)}
	if variable.Child("type") != nil && !variable.variableType.constraint.IsPrimitiveType() {
		// If it does not parse it stays a string, and is reported as being of the wrong type.
		if expr, err := parseExpression(f); err == nil {
			n = hclBuilder{file: f, syntax: Environment}.node(expr, nil)
		}
	}
	n.Location, n.Key = model.Location{File: source}, variable.Labels[0]
	n.Parent = &Node{Location: n.Location, Syntax: Environment, Kind: Block, Children: []*Node{n}, file: f}
	m.assignments[n.Key] = append(m.assignments[n.Key], n)
}

func (m *moduleInstance) assignFile(flag variableFlag) error {
	if _, err := m.files.read(flag.text, false); err != nil {
		if flag.source != "" {
			return fmt.Errorf("%w (it is named in %s)", err, flag.source)
		}
		return fmt.Errorf("%w (variable file paths are relative to the root, %s)", err, m.files.dir)
	}
	top, err := m.parseByName(flag.text, false, jsonData)
	if err != nil {
		return err
	}
	if top.Kind != Block && top.Kind != Object {
		return syntaxError(top.Location, "a variable file in JSON must be one object")
	}
	for _, n := range top.Children {
		switch {
		case n.Kind == Block:
			cause := fmt.Sprintf("%q is written as a block, but a variable file allows only values", n.Key)
			return &FileError{Location: n.Location, Cause: cause, Fix: "Put an equals sign before the brace."}
		case n.Key == "//":
		case m.config.named["var."+n.Key] == nil:
			m.report(model.Finding{
				Code: "undeclared-variable", Severity: model.Warning,
				Message: fmt.Sprintf("%s sets %s, which the root does not declare, so it has no effect", n.File, n.Key),
				Fix:     didYouMean(n.Key, m.config.variableNames()) + fmt.Sprintf("Correct or delete it at %s.", n.Location),
			})
		default:
			m.assignments[n.Key] = append(slices.DeleteFunc(m.assignments[n.Key], func(old *Node) bool { return old == n }), n)
			m.checkNoCalls(n)
		}
	}
	return nil
}

func (m *module) variableNames() (names []string) {
	for _, variable := range m.all("variable") {
		names = append(names, variable.Labels[0])
	}
	return names
}

// checkNoCalls reports the function calls in a variable file, which Terraform rejects.
func (e *evaluator) checkNoCalls(n *Node) {
	if n.Kind != Expression {
		for _, child := range n.Children {
			e.checkNoCalls(child)
		}
		return
	}
	_ = hclsyntax.VisitAll(n.expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			e.report(model.Finding{
				Code: "function-in-tfvars", Severity: model.Blocker,
				Message: fmt.Sprintf("%s calls %s(), but Terraform allows no functions in a variable file", n.Name(), call.Name),
				Fix:     fmt.Sprintf("Write the value out at %s, or compute it in a locals block.", n.Location),
			})
		}
		return nil
	})
}
