package config

import "cmp"

// Requirements are the versions that the root's terraform blocks ask for.
type Requirements struct {
	// CLI holds each required_version.
	CLI []string
	// ProviderSource is in lower case, such as "bpg/proxmox". It is "" when the root names no Proxmox provider.
	ProviderSource, ProviderVersion string
}

// Requirements returns what the root module asks of the CLI and of the Proxmox provider.
func (r *Root) Requirements() Requirements { return r.requirements }

func (m *module) requirements() (found Requirements) {
	for _, settings := range m.all("terraform") {
		if constraint := settings.Child("required_version").text(); constraint != "" {
			found.CLI = append(found.CLI, constraint)
		}
		for _, required := range settings.blocks("required_providers") {
			for _, provider := range required.Children {
				if m.isProxmox(provider.Key) {
					found.ProviderSource = m.providerSource(provider.Key)
					found.ProviderVersion = cmp.Or(provider.At("version").text(), provider.text())
				}
			}
		}
	}
	return found
}
