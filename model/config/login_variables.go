package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
)

// downgradeMissingCredentials turns the blocker for an unset variable into a warning, if the variable is only used to log
// in or to reach the state. People keep those out of the repository, and no guest depends on them.
func (m *moduleInstance) downgradeMissingCredentials() {
	var uses *variableUses
	for i, finding := range m.findings {
		if finding.Code != CodeMissingVariable {
			continue
		}
		if uses == nil {
			uses = m.variableUses(map[*module]*variableUses{})
		}
		if uses.access[finding.Subject] && !uses.other[finding.Subject] {
			m.findings[i].Severity = model.Warning
			m.findings[i].Message += ". It is used only to log in or to reach the state, so only a plan needs it"
		}
	}
}

// variableUses contains the names, such as "var.token", that a module reads to log in, and those that it reads for anything else.
type variableUses struct{ access, other map[string]bool }

// variableUses follows references in the text, so it also counts one on a branch that is not taken.
func (m *moduleInstance) variableUses(known map[*module]*variableUses) *variableUses {
	if uses := known[m.config]; uses != nil {
		return uses
	}
	uses := &variableUses{access: map[string]bool{}, other: map[string]bool{}}
	known[m.config] = uses
	for _, b := range m.config.blocks {
		switch b.Key {
		case "variable", "data", "ephemeral":
			// These are counted through the blocks that read them.
		case "provider", "terraform":
			m.config.follow(namesUsedIn(b.Node, nil), uses.access)
		case "module":
			m.followCall(b, uses, known)
		default:
			isLogin := func(n *Node) bool { return n.Kind == Block && n.Key == "connection" }
			m.config.follow(namesUsedIn(b.Node, isLogin), uses.other)
			m.config.follow(namesUsedIn(b.Node, nil), uses.access)
		}
	}
	return uses
}

// followCall classifies each argument by how the called module uses it.
func (m *moduleInstance) followCall(call *block, uses *variableUses, known map[*module]*variableUses) {
	inner := &variableUses{}
	if members := m.members[call]; len(members) > 0 && m.children[members[0]] != nil {
		inner = m.children[members[0]].variableUses(known)
	}
	for _, argument := range call.Children {
		if name := "var." + argument.Key; inner.access[name] && !inner.other[name] {
			m.config.follow(namesUsedIn(argument, nil), uses.access)
		} else {
			m.config.follow(namesUsedIn(argument, nil), uses.other)
		}
	}
}

// follow adds names to reached, with everything that their locals, data sources and ephemeral resources read.
func (m *module) follow(names []string, reached map[string]bool) {
	for len(names) > 0 {
		name := names[0]
		if names = names[1:]; reached[name] {
			continue
		}
		reached[name] = true
		if local, isLocal := strings.CutPrefix(name, "local."); isLocal {
			names = append(names, namesUsedIn(m.locals[local], nil)...)
		} else if b := m.named[name]; b != nil && b.Key != "variable" {
			names = append(names, namesUsedIn(b.Node, nil)...)
		}
	}
}

// namesUsedIn lists the variables, locals, data sources and ephemeral resources that are read in a node. skip may be nil.
func namesUsedIn(n *Node, skip func(*Node) bool) []string {
	steps, names := map[string]int{"var": 2, "local": 2, "data": 3, "ephemeral": 3}, map[string]bool{}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		if n = queue[0]; n == nil || skip != nil && skip(n) {
			continue
		}
		queue = append(queue, n.Children...)
		for _, expr := range []hclsyntax.Expression{n.expr, n.keyExpr} {
			if expr == nil {
				continue
			}
			for _, traversal := range expr.Variables() {
				if path := PathOf(traversal); steps[path[0]] > 0 && len(path) >= steps[path[0]] {
					names[strings.Join(path[:steps[path[0]]], ".")] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(names))
}
