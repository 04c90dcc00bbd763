package review

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/versions"
)

// CheckProviderVersion returns a version that a user typed as releases write it, or a usage error.
func CheckProviderVersion(typed string) (string, error) {
	version, valid := provider.CleanVersion(typed)
	if !valid {
		return "", model.Errorf(model.ErrUsage, "%q is not a provider version: use one such as %s", typed, provider.Providers[0].Newest())
	}
	return version, nil
}

// namedVersion is what becomes of --provider-version.
type namedVersion struct {
	// at is the index of the provider that it is meant for.
	at   int
	used bool
	// against is the evidence that another version made the plan, if there is any.
	against string
}

// judgeNamedVersion weighs a version that the user named against those that were found. A flag in a script outlives an upgrade,
// so it loses to a lock file, and against a constraint it may only add warnings.
func (p *Plan) judgeNamedVersion(providers []model.Provider, version string) (named namedVersion) {
	if version == "" || len(providers) == 0 {
		return named
	}
	major, _, _ := strings.Cut(version, ".")
	named.at = max(slices.IndexFunc(providers, func(used model.Provider) bool {
		return slices.ContainsFunc(provider.BySource(used.Source).Releases, func(r string) bool { return strings.HasPrefix(r, major+".") })
	}), 0)
	found := providers[named.at]
	known := provider.BySource(found.Source)
	owner := slices.IndexFunc(provider.Providers, func(other *provider.Provider) bool { return slices.Contains(other.Releases, version) })
	switch constraints := p.constraints().On(known); {
	case !found.Assumed && found.Version != version:
		named.against = "the lock file has " + found.Name() + " " + found.Version
	case owner >= 0 && provider.Providers[owner] != known:
		named.against = "it is a release of " + provider.Providers[owner].Name
	case !versions.Meets(version, constraints...):
		named.used, named.against = !p.isMilderAt(version, found), "the plan requires "+strings.Join(constraints, ", ")
	default:
		named.used = true
	}
	return named
}

// isMilderAt reports whether some guest's update does less harm under a version's rules than under those of the one that was found.
func (p *Plan) isMilderAt(version string, found model.Provider) bool {
	return slices.ContainsFunc(p.resources, func(c *resourceChange) bool {
		if !c.isGuest() || !c.actions.Update() || c.descriptor().Provider.Source != found.Source {
			return false
		}
		named, other := assess(c.at(version), impact.Cluster{}), assess(c.at(found.Version), impact.Cluster{})
		return severityOf[named.Impact] < severityOf[other.Impact] || len(named.Lost) < len(other.Lost) ||
			other.HardStop && !named.HardStop && named.Impact != impact.Unknown ||
			model.HasBlocker(other.Findings) && !model.HasBlocker(named.Findings)
	})
}

// namedVersionFindings reports a --provider-version that contradicts the lock file or the plan.
func (p *Plan) namedVersionFindings(context Context) []model.Finding {
	named := p.judgeNamedVersion(p.providersIn(context), context.ProviderVersion)
	if named.against == "" {
		return nil
	}
	finding := model.Finding{
		Code: "provider-contradicted", Severity: model.Warning, Fix: "Leave out --provider-version.",
		Message: fmt.Sprintf("--provider-version %s is ignored, because %s", context.ProviderVersion, named.against),
	}
	if named.used {
		finding.Severity = model.Note
		finding.Message = fmt.Sprintf("restarts are predicted for --provider-version %s, but %s", context.ProviderVersion, named.against)
	}
	return []model.Finding{finding}
}
