package review

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/redact"
)

// noteSecrets keeps a value that is a secret, and the secrets that are written inside one that is not.
func (d *decoder) noteSecrets(path string, value model.Value) {
	named, seen := d.namedSecret[path]
	if !seen {
		named = redact.IsSecretName(attrpath.Name(path))
		d.namedSecret[path] = named
	}
	text := value.Text
	// Proxmox's own mask for a password is not a secret.
	if (value.Sensitive || named) && strings.Trim(text, "*") != "" {
		d.secrets[text] = true
	}
	for _, secret := range redact.Inside(text) {
		d.secrets[secret] = true
	}
}

// findInputSecrets looks where a plan keeps secrets with no mark: variables,
// their defaults, and the constants of provider blocks and module calls.
func (d *decoder) findInputSecrets() {
	root := d.plan.configuration.RootModule
	for name, variable := range d.variables {
		d.Flatten(map[string]any{name: variable.Value}, nil, root.Variables[name].Sensitive && !isCollectionOfObjects(variable.Value))
	}
	for _, provider := range d.plan.configuration.ProviderConfig {
		d.Flatten(constantsOf(provider.Expressions), nil, nil)
	}
	d.findModuleSecrets(root)
}

func (d *decoder) findModuleSecrets(module configModule) {
	for name, variable := range module.Variables {
		d.Flatten(map[string]any{name: variable.Default}, nil, variable.Sensitive && !isCollectionOfObjects(variable.Default))
	}
	for _, call := range module.ModuleCalls {
		d.Flatten(constantsOf(call.Expressions), nil, nil)
		d.findModuleSecrets(call.Module)
	}
}

// isCollectionOfObjects detects a whole fleet that is marked sensitive because of its passwords. Masking all its names and
// nodes would leave nothing to read.
func isCollectionOfObjects(value any) bool {
	isObject := func(member any) bool { _, ok := member.(map[string]any); return ok }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isObject)
	case map[string]any:
		for _, member := range value {
			if isObject(member) {
				return true
			}
		}
	}
	return false
}
