package review

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/versions"
)

// In returns the plan with each resource's provider version set from the context. Of calls it, so a caller needs it only for an
// exact SurveyRequest.
func (p *Plan) In(context Context) *Plan {
	providers, numbers := p.providersIn(context), map[string]string{}
	if named := p.judgeNamedVersion(providers, context.ProviderVersion); named.used {
		providers[named.at].Version, providers[named.at].Assumed = context.ProviderVersion, false
	}
	if slices.Equal(providers, p.providers) {
		return p
	}
	for _, used := range providers {
		numbers[used.Source] = used.Version
	}
	versioned := func(resources []*resourceChange) []*resourceChange {
		copies := make([]*resourceChange, len(resources))
		for i, resource := range resources {
			copies[i] = resource.at(numbers[resource.descriptor().Provider.Source])
		}
		return copies
	}
	plan := *p
	plan.providers, plan.resources, plan.drift = providers, versioned(p.resources), versioned(p.drift)
	return &plan
}

// at returns a copy that follows the rules of a provider version.
func (c *resourceChange) at(version string) *resourceChange {
	versioned := *c
	versioned.providerVersion = version
	return &versioned
}

// providersIn returns the providers that the plan uses, the one with the most resources first, each with its locked or assumed version.
func (p *Plan) providersIn(context Context) (providers []model.Provider) {
	uses, constraints := map[string]int{}, p.constraints()
	for _, resource := range p.resources {
		uses[resource.descriptor().Provider.Source]++
	}
	for _, known := range provider.Providers {
		if uses[known.Source] > 0 || constraints[known] != nil {
			providers = append(providers, p.correctAssumedVersion(context.versionOf(known, constraints.On(known))))
		}
	}
	slices.SortStableFunc(providers, func(a, b model.Provider) int { return cmp.Compare(uses[b.Source], uses[a.Source]) })
	return providers
}

func (p *Plan) constraints() provider.Constraints {
	constraints := provider.Constraints{}
	for _, configured := range p.configuration.ProviderConfig {
		constraints.Add(configured.FullName, configured.VersionConstraint)
	}
	return constraints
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
		if locked.Source == known.Source && versions.Meets(locked.Version, constraints...) {
			return locked
		}
	}
	return model.Provider{Source: known.Source, Version: known.Assume(constraints), Assumed: true}
}

// providerFindings reports providers and versions that pvefleet has no rules for.
func (p *Plan) providerFindings() (findings []model.Finding) {
	var forks []string
	for _, configured := range p.configuration.ProviderConfig {
		if provider.IsFork(configured.FullName) {
			forks = append(forks, configured.FullName)
		}
	}
	if len(forks) > 0 && len(p.providers) > 0 {
		findings = append(findings, ForkWarning(slices.Min(forks)))
	}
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
			findings = append(findings, providerTooOld(known, used.Version))
		}
	}
	return findings
}

// ForkWarning says which rules a fork or a private copy of a provider gets.
func ForkWarning(source string) model.Finding {
	return model.Finding{
		Code: "provider-other", Severity: model.Warning, Fix: "Assume that an update may restart its guest.",
		Message: fmt.Sprintf("pvefleet has no rules for %s, so it uses those of the provider that has the same resource types", source),
	}
}

func providerTooOld(known *provider.Provider, version string) model.Finding {
	return model.Finding{
		Code: "provider-old", Severity: model.Warning, Fix: "Upgrade the provider, or assume that each update restarts its guest.",
		Message: fmt.Sprintf("pvefleet has no rules for %s before %s, so the effect of an update with %s is unknown",
			known.Name, known.Oldest(), version),
	}
}
