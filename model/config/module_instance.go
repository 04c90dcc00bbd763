package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// moduleInstance is the root, or one instance of a module call. Everything in it is evaluated on first use.
type moduleInstance struct {
	*evaluator
	config *module
	// call is nil for the root.
	call *instance
	// prefix starts the addresses in it, and callPath is its key in the manifest of installed modules.
	prefix, callPath string
	repeated         bool
	// assignments lists the places that set each variable of the root, highest precedence last.
	assignments map[string][]*Node
	memos       map[string]*memo
	defaults    map[*Field]*value
	// members lists the instances of each block.
	members  map[*block][]*instance
	children map[*instance]*moduleInstance
}

func (e *evaluator) instantiate(config *module) *moduleInstance {
	return &moduleInstance{
		evaluator: e, config: config, memos: map[string]*memo{}, defaults: map[*Field]*value{},
		members: map[*block][]*instance{}, children: map[*instance]*moduleInstance{},
	}
}

func (m *moduleInstance) scope() scope {
	return scope{evaluator: m.evaluator, module: m, repeated: m.repeated}
}

func (m *moduleInstance) memoized(name string, at *Node, evaluate func() *value) *value {
	entry := m.memos[name]
	if entry == nil {
		entry = &memo{name: m.prefix + name, at: at}
		m.memos[name] = entry
	}
	return m.once(entry, evaluate)
}

// named resolves the start of a reference, such as var.size or data.http.keys.
func (m *moduleInstance) named(names []string) (*value, error) {
	name := strings.TrimPrefix(strings.Join(names, "."), "resource.")
	switch name {
	case "path.module":
		return primitive(cty.StringVal(m.config.dir)), nil
	case "path.root":
		return primitive(cty.StringVal(".")), nil
	case "path.cwd":
		return primitive(cty.StringVal(m.files.dir)), nil
	case "terraform.workspace", "tofu.workspace":
		return primitive(cty.StringVal(m.workspace)), nil
	case "terraform.applying", "tofu.applying":
		return unknown(onlyAtRunTime(name)), nil
	}
	if local := m.config.locals[names[1]]; local != nil && names[0] == "local" {
		return m.memoized(name, local, func() *value { return m.scope().evaluate(local) }), nil
	}
	b := m.config.named[name]
	if b == nil || b.Key == "output" || b.Key == "provider" {
		return nil, invalid("%s is not declared", name)
	}
	return m.valueOf(b), nil
}

// valueOf evaluates a variable or an output, or expands a resource or a module call.
func (m *moduleInstance) valueOf(b *block) *value {
	return m.memoized(b.name, b.Node, func() *value {
		switch b.Key {
		case "variable":
			return m.variable(b)
		case "output":
			return m.output(b)
		case "module":
			return m.callModule(b)
		}
		return m.expand(b, kindsOf(b), func(i *instance) *value {
			m.members[b] = append(m.members[b], i)
			return opened(i, i.address+" is known only after Terraform has run")
		})
	})
}

func (m *moduleInstance) output(b *block) *value {
	argument := b.Child("value")
	if argument == nil {
		return nullValue()
	}
	v := m.scope().evaluate(argument)
	if b.Child("sensitive").text() == "true" {
		return m.scope().in(argument).secretCopy(v)
	}
	return v
}

func kindsOf(b *block) []model.Kind {
	if b.Key == "resource" && provider.For(b.Labels[0]).IsGuest() {
		return []model.Kind{model.Kind(provider.For(b.Labels[0]).Kind)}
	}
	return nil
}

func (m *moduleInstance) callModule(b *block) *value {
	callPath := strings.TrimPrefix(m.callPath+"."+b.Labels[0], ".")
	config, err := m.source(b, callPath)
	if err != nil {
		return unknown(err.Error())
	}
	for outer := m; outer != nil; outer = outer.parent() {
		if outer.config == config {
			name := m.prefix + b.name
			cause := fmt.Sprintf("%s calls the module in %s, which it is already inside, so the modules form a cycle", name, config.dir)
			return unknown(m.stop(&FileError{Location: b.Location, Cause: cause, Fix: "Correct its source."}).Error())
		}
	}
	m.checkArguments(b, config)
	return m.expand(b, m.kindsIn(config), func(i *instance) *value {
		child := m.instantiate(config)
		child.call, child.prefix, child.callPath = i, i.address+".", callPath
		child.repeated = m.repeated || (i.repeat != nil && len(i.repeat.items) != 1 && textOf(i.repeat.cty) != "1")
		m.members[b], m.children[i] = append(m.members[b], i), child
		return opened(child, "the outputs of "+i.address+" are not followed when the module is passed on whole")
	})
}

func (m *moduleInstance) parent() *moduleInstance {
	if m.call == nil {
		return nil
	}
	return m.call.scope.module
}

func isLocalSource(source string) bool {
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// source loads the module that a call names. A missing module is a finding. A broken module stops the load.
func (m *moduleInstance) source(b *block, callPath string) (*module, error) {
	var source string
	if argument := b.Child("source"); argument != nil {
		source = textOf(m.scope().evaluate(argument).cty)
	}
	dir, readOnly := filepath.Join(m.config.dir, source), m.config.readOnly
	finding := model.Finding{
		Code: codeModuleMissing, Severity: model.Blocker,
		Message: fmt.Sprintf("%s%s has no Terraform files in %s", m.prefix, b.name, dir),
		Fix:     fmt.Sprintf("Correct the source at %s.", b.Location),
	}
	if !isLocalSource(source) {
		dir, readOnly = m.installed[callPath], true
		// The source is not quoted, since its URL may contain a token.
		finding = model.Finding{
			Code: codeModuleNotInstalled, Severity: model.Warning,
			Message: fmt.Sprintf("module.%s is not installed, so any guests in it are unknown", strings.ReplaceAll(callPath, ".", ".module.")),
			Fix:     "Run `pvefleet plan` or `terraform init` to download it.",
		}
	}
	if dir != "" {
		config, err := m.loadModule(m.files.relative(dir), readOnly)
		if err == nil {
			return config, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, m.stop(err)
		}
	}
	m.report(finding)
	return nil, errors.New(finding.Message)
}

// kindsIn returns the kinds of guest that a module, and the local modules below it, can declare.
func (e *evaluator) kindsIn(config *module) []model.Kind {
	kinds, seen := e.kinds[config]
	if seen {
		return kinds
	}
	e.kinds[config] = nil
	for _, b := range config.blocks {
		kinds = append(kinds, kindsOf(b)...)
		if source := b.Child("source").text(); b.Key == "module" && isLocalSource(source) {
			if child, err := e.loadModule(filepath.Join(config.dir, source), config.readOnly); err == nil {
				kinds = append(kinds, e.kindsIn(child)...)
			}
		}
	}
	slices.Sort(kinds)
	e.kinds[config] = slices.Compact(kinds)
	return e.kinds[config]
}

func (m *moduleInstance) attribute(name string) (*value, error) {
	output := m.config.named["output."+name]
	if output == nil {
		return nil, invalid("%s has no output %q", m.call.address, name)
	}
	return m.valueOf(output), nil
}

func (m *moduleInstance) whole() (*value, error) {
	outputs := map[string]*value{}
	for _, output := range m.config.all("output") {
		outputs[output.Labels[0]] = m.valueOf(output)
	}
	return objectOf(outputs), nil
}

// expandModules creates the instances of all nested modules, so that the instance limit applies before any is evaluated.
func (m *moduleInstance) expandModules() {
	for _, b := range m.config.blocks {
		if b.Key != "module" || m.fatal != nil {
			continue
		}
		m.valueOf(b)
		for _, i := range m.members[b] {
			m.children[i].expandModules()
		}
	}
}

// evaluateAll evaluates everything that the module declares, and the modules that it calls.
func (m *moduleInstance) evaluateAll() {
	if m.fatal != nil {
		return
	}
	for _, variable := range m.config.all("variable") {
		m.validate(variable)
	}
	for _, name := range slices.Sorted(maps.Keys(m.config.locals)) {
		_, _ = m.named([]string{"local", name})
	}
	for _, b := range m.config.blocks {
		if m.fatal != nil || (b.Key != "resource" && b.Key != "module") {
			continue
		}
		if m.valueOf(b); b.Key == "resource" {
			m.evaluateBodies(b)
			continue
		}
		for _, i := range m.members[b] {
			m.children[i].evaluateAll()
		}
	}
}
