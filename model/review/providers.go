package review

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// CheckProviderVersion returns a version that a user typed as releases write it, or a usage error.
func CheckProviderVersion(typed string) (string, error) {
	version, valid := provider.CleanVersion(typed)
	if !valid {
		return "", model.Errorf(model.ErrUsage, "%q is not a provider version: use one such as %s", typed, provider.Providers[0].Newest())
	}
	return version, nil
}

// In returns the plan with each resource's provider version set from the context. Of calls it, so a caller needs it only for an
// exact SurveyRequest.
func (p *Plan) In(context Context) *Plan {
	providers, versions := p.providersIn(context), map[string]string{}
	if slices.Equal(providers, p.providers) {
		return p
	}
	for _, used := range providers {
		versions[used.Source] = used.Version
	}
	versioned := func(resources []*resourceChange) []*resourceChange {
		copies := make([]*resourceChange, len(resources))
		for i, resource := range resources {
			copies[i] = new(*resource)
			copies[i].providerVersion = versions[resource.descriptor().Provider.Source]
		}
		return copies
	}
	plan := *p
	plan.providers, plan.resources, plan.drift = providers, versioned(p.resources), versioned(p.drift)
	return &plan
}

// providersIn returns the providers that the plan uses, the one with the most resources first.
func (p *Plan) providersIn(context Context) (providers []model.Provider) {
	uses, constraints := map[string]int{}, p.constraints()
	for _, resource := range p.resources {
		uses[resource.descriptor().Provider.Source]++
	}
	for _, known := range provider.Providers {
		if uses[known.Source] > 0 || constraints[known.Source] != nil {
			providers = append(providers, p.correctAssumedVersion(context.versionOf(known, constraints[known.Source])))
		}
	}
	slices.SortStableFunc(providers, func(a, b model.Provider) int { return cmp.Compare(uses[b.Source], uses[a.Source]) })
	if len(providers) > 0 && context.ProviderVersion != "" {
		named := &providers[namedAmong(providers, context.ProviderVersion)]
		named.Version, named.Assumed = context.ProviderVersion, false
	}
	return providers
}

// constraints returns the plan's version constraints by provider source.
func (p *Plan) constraints() map[string][]string {
	constraints := map[string][]string{}
	for _, configured := range p.configuration.ProviderConfig {
		if known := provider.BySource(configured.FullName); known != nil {
			constraints[known.Source] = append(constraints[known.Source], configured.VersionConstraint)
		}
	}
	return constraints
}

// namedAmong returns the index of the provider that has a release of this number, or else of the first.
func namedAmong(providers []model.Provider, version string) int {
	return max(slices.IndexFunc(providers, func(used model.Provider) bool {
		return slices.Contains(provider.BySource(used.Source).Releases, version)
	}), 0)
}

// namedVersionFindings reports a --provider-version that contradicts the lock file or the plan.
func (p *Plan) namedVersionFindings(context Context) []model.Finding {
	version := context.ProviderVersion
	if version == "" || len(p.providers) == 0 {
		return nil
	}
	known := provider.BySource(p.providers[namedAmong(p.providers, version)].Source)
	constraints := p.constraints()[known.Source]
	owner := slices.IndexFunc(provider.Providers, func(other *provider.Provider) bool { return slices.Contains(other.Releases, version) })
	severity, against := model.Warning, ""
	switch found := context.versionOf(known, constraints); {
	case !found.Assumed && found.Version != version:
		against = "the lock file has " + found.Version
	case owner >= 0 && provider.Providers[owner] != known:
		against = "that is a release of " + provider.Providers[owner].Name
	case !provider.Allows(constraints, version):
		severity, against = model.Note, "the plan's version constraint rules that out"
	default:
		return nil
	}
	return []model.Finding{{
		Code: "provider-contradicted", Severity: severity,
		Message: fmt.Sprintf("restarts are predicted for %s %s, from --provider-version, but %s", known.Name, version, against),
		Fix:     "Leave out --provider-version, unless that version made this plan.",
	}}
}

// correctAssumedVersion replaces an assumed version that cannot have made this plan.
func (p *Plan) correctAssumedVersion(used model.Provider) model.Provider {
	for _, resource := range p.resources {
		if descriptor := resource.descriptor(); used.Assumed && descriptor.Provider.Source == used.Source {
			used.Version = descriptor.VersionFor(used.Version, resource.existing())
		}
	}
	return used
}

func (c Context) versionOf(known *provider.Provider, constraints []string) model.Provider {
	if c.Root != nil {
		for _, used := range c.Root.Providers() {
			if used.Source == known.Source {
				return used
			}
		}
	}
	for _, locked := range c.Locked {
		// A lock file that the plan's own constraints rule out belongs to another root.
		if locked.Source == known.Source && provider.Allows(constraints, locked.Version) {
			return locked
		}
	}
	return model.Provider{Source: known.Source, Version: known.Assume(constraints), Assumed: true}
}

// providerFindings reports provider versions that pvefleet has no rules for.
func (p *Plan) providerFindings() (findings []model.Finding) {
	for _, used := range p.providers {
		known := provider.BySource(used.Source)
		updates := slices.ContainsFunc(p.resources, func(c *resourceChange) bool {
			return c.isGuest() && c.actions.Update() && c.descriptor().Provider == known
		})
		switch {
		case known.IsNewer(used.Version):
			findings = append(findings, model.Finding{
				Code: "provider-new", Severity: model.Note, Fix: "Upgrade pvefleet when it has rules for this version.",
				Message: fmt.Sprintf("%s %s is newer than this pvefleet supports, so restarts are predicted with the rules of %s",
					known.Name, used.Version, known.Newest()),
			})
		case known.IsTooOld(used.Version) && updates:
			findings = append(findings, model.Finding{
				Code: "provider-old", Severity: model.Warning, Fix: "Upgrade the provider, or assume that each update restarts its guest.",
				Message: fmt.Sprintf("pvefleet has no rules for %s before %s, so the effect of an update with %s is unknown",
					known.Name, known.Oldest(), used.Version),
			})
		}
	}
	return findings
}
