package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
)

// Requirements are the versions that the root's terraform blocks require.
type Requirements struct {
	// CLI lists each required_version, including those of modules.
	CLI []string
	// ProviderSource is in lower case. It is "" when the root names no Proxmox provider.
	ProviderSource, ProviderVersion string

	providers   []model.Provider
	constraints provider.Constraints
}

// Requirements returns the version constraints on the CLI and the Proxmox provider.
func (r *Root) Requirements() Requirements { return r.requirements }

// Providers returns the Proxmox providers that the root uses, each with the version that it runs.
func (r *Root) Providers() []model.Provider { return slices.Clone(r.requirements.providers) }

// ProviderConstraints returns the constraints of the root and of its modules on the version of a provider.
func (r *Root) ProviderConstraints(used model.Provider) []string {
	return r.requirements.constraints.On(provider.BySource(used.Source))
}

// LockedProviders returns the Proxmox providers in a directory's lock file. It has none before the first init.
func LockedProviders(dir string) (locked []model.Provider) {
	lockFile, _ := os.ReadFile(filepath.Join(dir, provider.LockFile))
	for _, p := range provider.Providers {
		if version := p.Locked(lockFile); version != "" {
			locked = append(locked, model.Provider{Source: p.Source, Version: version})
		}
	}
	return locked
}

// readRequirements also sets the provider version of each resource.
func (r *Root) readRequirements(e *evaluator, root *module) {
	r.requirements = root.requirements()
	used, constraints := map[*provider.Provider]bool{}, provider.Constraints{}
	for _, m := range e.modules {
		if m != nil {
			r.requirements.CLI = append(r.requirements.CLI, m.requirements().CLI...)
			m.eachRequiredProvider(func(source, constraint string) {
				used[provider.BySource(source)] = true
				constraints.Add(source, constraint)
			})
		}
	}
	r.requirements.CLI, r.requirements.constraints = lists.SortedSet(r.requirements.CLI), constraints
	for _, resource := range r.resources {
		used[provider.For(resource.Type).Provider] = true
	}
	locked, versions := LockedProviders(r.files.dir), map[*provider.Provider]string{}
	for _, p := range provider.Providers {
		if at := slices.IndexFunc(locked, func(l model.Provider) bool { return l.Source == p.Source }); at >= 0 && used[p] {
			versions[p] = locked[at].Version
			r.requirements.providers = append(r.requirements.providers, locked[at])
		} else if used[p] {
			versions[p] = p.Assume(constraints.On(p))
			r.requirements.providers = append(r.requirements.providers, model.Provider{Source: p.Source, Version: versions[p], Assumed: true})
		}
	}
	for i, resource := range r.resources {
		r.resources[i].ProviderVersion = versions[provider.For(resource.Type).Provider]
	}
	for i := range r.guests {
		r.guests[i].ProviderVersion = versions[provider.For(r.guests[i].Type).Provider]
	}
}

func (m *module) requirements() (found Requirements) {
	for _, settings := range m.all("terraform") {
		if constraint := settings.Child("required_version").text(); constraint != "" {
			found.CLI = append(found.CLI, constraint)
		}
	}
	m.eachRequiredProvider(func(source, constraint string) { found.ProviderSource, found.ProviderVersion = source, constraint })
	return found
}

// eachRequiredProvider visits each Proxmox provider in the module's required_providers.
func (m *module) eachRequiredProvider(visit func(source, constraint string)) {
	for _, required := range m.settingsBlocks("required_providers") {
		for _, entry := range required.Children {
			if !m.isProxmox(entry.Key) {
				continue
			}
			constraint := cmp.Or(entry.At("version").text(), entry.text())
			if configured := m.named["provider."+entry.Key]; constraint == "" && configured != nil {
				constraint = configured.Child("version").text() // The deprecated place for it.
			}
			visit(m.providerSource(entry.Key), constraint)
		}
	}
}
