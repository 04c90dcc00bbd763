package config

import (
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// CodeRemoteExecution is the finding of a root whose backend may run plans on its own servers.
const CodeRemoteExecution = "remote-execution"

// encryptionVariable contains OpenTofu's encryption settings for a root that does not write them in its files.
const encryptionVariable = "TF_ENCRYPTION"

// Encrypted reports whether the root has OpenTofu's encryption settings, in a block or in the environment.
func (r *Root) Encrypted() bool { return r.encrypted }

// backend reads the last backend or cloud block, since an override replaces an earlier one.
func (m *moduleInstance) backend() model.Backend {
	backend := model.Backend{Type: "local", Settings: model.Attributes{}}
	for _, n := range m.config.settingsBlocks("backend", "cloud") {
		if n.Key == "cloud" || len(n.Labels) == 1 {
			backend = model.Backend{Type: slices.Concat(n.Labels, []string{n.Key})[0], Settings: m.scope().body(n, nil).attributes()}
		}
	}
	for path, setting := range backend.Settings {
		if looksSecret(path) {
			m.learnSecret(setting.Text)
			backend.Settings[path] = model.Value{Text: setting.Text, Unknown: setting.Unknown, Sensitive: true}
		}
	}
	if (backend.Type == "remote" || backend.Type == "cloud") && m.env["TF_FORCE_LOCAL_BACKEND"] == "" {
		m.report(model.Finding{
			Code: CodeRemoteExecution, Severity: model.Note,
			Message: "with remote execution, the " + backend.Type + " backend cannot save a plan, so pvefleet cannot plan or apply",
			Fix:     "Set the workspace's execution mode to Local, if it is not. Edits, checks and the live views work in either mode.",
		})
	}
	return backend
}

// settingsBlocks returns the blocks of some types inside the module's terraform blocks.
func (m *module) settingsBlocks(types ...string) (found []*Node) {
	for _, settings := range m.all("terraform") {
		for _, n := range settings.Children {
			if n.Kind == Block && slices.Contains(types, n.Key) {
				found = append(found, n)
			}
		}
	}
	return found
}

// readEncryption reports whether the root is encrypted, and records its passphrases and keys as secrets, whatever their names.
func (m *moduleInstance) readEncryption() bool {
	blocks, inEnvironment := m.config.settingsBlocks("encryption"), m.env[encryptionVariable]
	for _, inside := range redact.Inside(inEnvironment) {
		m.learnSecret(inside)
	}
	for _, encryption := range blocks {
		for _, source := range encryption.blocks("key_provider") {
			for _, setting := range source.Children {
				if setting.Kind != Block && (setting.Key == "key" || looksSecret(setting.Key)) {
					m.learnSecrets("passphrase", m.scope().evaluate(setting))
				}
			}
		}
	}
	return len(blocks) > 0 || strings.TrimSpace(inEnvironment) != ""
}

// hasBackendVariables reports whether the backend reads a variable or a local, which only OpenTofu allows.
func (m *module) hasBackendVariables() bool {
	return slices.ContainsFunc(m.settingsBlocks("backend", "cloud"), func(n *Node) bool { return len(namesUsedIn(n, nil)) > 0 })
}

// BackendSettings reads the values of -backend-config: each is NAME=VALUE, or a file relative to dir. The last one wins.
// A file that cannot be read is left out, since init reports it.
func BackendSettings(dir string, values []string) model.Attributes {
	settings, e := model.Attributes{}, newEvaluator(newFileSet(dir), nil)
	for _, value := range values {
		if name, text, isPair := strings.Cut(value, "="); isPair {
			settings[strings.TrimSpace(name)] = model.Value{Text: text}
		} else if top, err := e.parseByName(value, false, jsonData); err == nil {
			maps.Copy(settings, scope{evaluator: e}.body(top, nil).attributes())
		}
	}
	return settings
}
