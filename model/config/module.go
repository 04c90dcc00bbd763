package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
)

var configurationName = regexp.MustCompile(`^([^.#].*)\.(tf|tofu)(\.json)?$`)

// module is the configuration in one directory, with its override files applied.
type module struct {
	dir      string
	readOnly bool
	// blocks are in the order of the files. named finds one by its address, such as "var.size".
	blocks []*block
	named  map[string]*block
	locals map[string]*Node
}

// block is a top-level block.
type block struct {
	// Node has the effective arguments as its children, so it is a copy if an override changed them.
	*Node
	// parts are the block as written and its overrides.
	parts []*Node
	// name is how expressions refer to the block. It is "" if they cannot.
	name string
	// variableType is set for a variable.
	variableType *Type
}

func (m *module) all(blockType string) []*block {
	return lists.Keep(m.blocks, func(b *block) bool { return b.Key == blockType })
}

// configurationFiles picks the files that Terraform reads, overrides last. x.tofu hides x.tf.
func configurationFiles(names []string) []string {
	var primary, overrides []string
	for _, name := range names {
		parts := configurationName.FindStringSubmatch(name)
		switch {
		case parts == nil, parts[2] == "tf" && slices.Contains(names, parts[1]+".tofu"+parts[3]):
		case isOverride(name):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

func isOverride(name string) bool {
	base := configurationName.FindStringSubmatch(name)[1]
	return base == "override" || strings.HasSuffix(base, "_override")
}

// loadModule reads a directory. The error matches fs.ErrNotExist when there is no configuration in it.
func (e *evaluator) loadModule(dir string, readOnly bool) (*module, error) {
	if loaded := e.modules[dir]; loaded != nil {
		return loaded, nil
	}
	names, err := e.files.list(dir)
	if err != nil {
		return nil, err
	}
	if names = configurationFiles(names); len(names) == 0 {
		return nil, fs.ErrNotExist
	}
	m := &module{dir: dir, readOnly: readOnly, named: map[string]*block{}, locals: map[string]*Node{}}
	for _, name := range names {
		e.tofu = e.tofu || (!readOnly && strings.Contains(name, ".tofu"))
		top, err := e.parseByName(filepath.Join(dir, name), readOnly, jsonConfiguration)
		if err != nil {
			return nil, err
		}
		for _, n := range top.Children {
			if err := m.add(n, isOverride(name)); err != nil {
				return nil, err
			}
		}
	}
	for _, variable := range m.all("variable") {
		if variable.variableType, err = parseType(variable.Child("type")); err != nil {
			return nil, err
		}
	}
	e.modules[dir] = m
	return m, nil
}

// parseByName reads a file as HCL, or in the given format if its name says JSON.
func (e *evaluator) parseByName(name string, readOnly bool, ifJSON format) (*Node, error) {
	f, err := e.files.read(name, readOnly)
	if err != nil {
		// Drop fs.ErrNotExist, so that a broken link is not mistaken for a directory without configuration.
		return nil, errors.New(err.Error())
	}
	if strings.HasSuffix(name, ".json") {
		return e.files.parse(f, ifJSON)
	}
	return e.files.parse(f, hclBody)
}

func (m *module) add(n *Node, override bool) error {
	if n.Kind != Block {
		cause := fmt.Sprintf("%q is set outside any block", n.Key)
		return &FileError{Location: n.Location, Cause: cause, Fix: "Move it into a locals block or a .tfvars file."}
	}
	if want, fixed := blockLabels[n.Key]; fixed && len(n.Labels) != want {
		return syntaxError(n.Location, fmt.Sprintf("a %s block takes %s", n.Key, model.Count(want, "label")))
	}
	if n.Key == "locals" {
		for _, local := range n.Children {
			if first := m.locals[local.Key]; first != nil && !override {
				return declaredTwice("local."+local.Key, first, local)
			}
			m.locals[local.Key] = local
		}
		return nil
	}
	name := blockName(n)
	switch first := m.named[name]; {
	case first == nil:
		added := &block{Node: n, parts: []*Node{n}, name: name}
		if m.blocks = append(m.blocks, added); name != "" {
			m.named[name] = added
		}
	case override:
		first.Node, first.parts = overridden(first.Node, n), append(first.parts, n)
	default:
		return declaredTwice(name, first.Node, n)
	}
	return nil
}

func declaredTwice(name string, first, second *Node) error {
	cause := fmt.Sprintf("%s is already declared at %s", name, first.Location)
	return &FileError{Location: second.Location, Cause: cause, Fix: "Rename or delete one of the two."}
}

func blockName(n *Node) string {
	labels := strings.Join(n.Labels, ".")
	switch n.Key {
	case "resource":
		return labels
	case "variable":
		return "var." + labels
	case "data", "ephemeral", "module", "output":
		return n.Key + "." + labels
	case "provider":
		return strings.TrimSuffix("provider."+labels+"."+n.Child("alias").text(), ".")
	}
	return ""
}

// overridden replaces each argument, and all nested blocks of each type, that the override has.
func overridden(base, override *Node) *Node {
	merged := *base
	merged.Children = slices.DeleteFunc(slices.Clone(base.Children), func(old *Node) bool {
		return slices.ContainsFunc(override.Children, func(n *Node) bool { return settingName(n) == settingName(old) })
	})
	for _, child := range override.Children {
		if old := base.Child("lifecycle"); child.Key == "lifecycle" && old != nil {
			child = overridden(old, child)
		}
		merged.Children = append(merged.Children, child)
	}
	return &merged
}

// settingName is the name of an argument, or the type of the blocks that n generates.
func settingName(n *Node) string {
	if n.Kind == Block && n.Key == "dynamic" && len(n.Labels) == 1 {
		return n.Labels[0]
	}
	return n.Key
}

// installedModules maps the dotted path of each module call to the directory that init put it in.
func installedModules(dataDir string) map[string]string {
	var manifest struct{ Modules []struct{ Key, Dir string } }
	installed := map[string]string{}
	// Without a readable manifest every remote module is reported as not installed.
	content, err := os.ReadFile(filepath.Join(dataDir, "modules", "modules.json"))
	if err == nil && json.Unmarshal(content, &manifest) == nil {
		for _, entry := range manifest.Modules {
			installed[entry.Key] = entry.Dir
		}
	}
	return installed
}
