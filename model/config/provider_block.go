package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// providerBlock is a provider configuration in the module that declares it. Its block may be nil.
type providerBlock struct {
	block  *block
	module *moduleInstance
}

// provider resolves a name such as proxmox.lab, which a module may declare, receive or inherit.
func (m *moduleInstance) provider(name string) providerBlock {
	isSetting := func(n *Node) bool { return n.Key != "alias" }
	if b := m.config.named["provider."+name]; b != nil && (m.call == nil || slices.ContainsFunc(b.Children, isSetting)) {
		return providerBlock{b, m}
	}
	if m.call == nil {
		// The root may use a different local name for the provider than its modules do.
		for _, b := range m.config.all("provider") {
			if b.Child("alias") == nil && m.config.isProxmox(b.Labels[0]) {
				return providerBlock{b, m}
			}
		}
		return providerBlock{module: m}
	}
	if passed := m.call.block.Child("providers"); passed != nil {
		for _, pair := range passed.Children {
			if pair.Key == name || (pair.keyExpr != nil && dottedName(pair.keyExpr) == name) {
				return m.parent().provider(dottedName(pair.syntax()))
			}
		}
	}
	return m.parent().provider(cmp.Or(m.parent().config.localName(m.config.providerSource(name)), name))
}

// localName returns the module's name for a provider, or "". A module inherits a provider by its source, not by its name.
func (m *module) localName(source string) string {
	wanted := provider.BySource(source)
	for _, required := range m.settingsBlocks("required_providers") {
		for _, entry := range required.Children {
			if wanted != nil && provider.BySource(m.providerSource(entry.Key)) == wanted {
				return entry.Key
			}
		}
	}
	return ""
}

func dottedName(expr hcl.Expression) string {
	if expr == nil {
		return ""
	}
	// OpenTofu picks one of a provider's instances with an index, which is left out.
	variables := expr.Variables()
	if len(variables) == 0 {
		return ""
	}
	return strings.Join(PathOf(variables[0][:min(len(variables[0]), 2)]), ".")
}

func (m *module) providerSource(localName string) string {
	for _, required := range m.settingsBlocks("required_providers") {
		if source := required.At(localName, "source").text(); source != "" {
			return strings.ToLower(source)
		}
	}
	return ""
}

func (m *module) isProxmox(localName string) bool {
	return localName == "proxmox" || strings.HasSuffix(m.providerSource(localName), "/proxmox")
}

// mainProvider picks the provider block that most guests use, and reports a finding if the guests are on several clusters.
// It also returns the other blocks that guests use for the same cluster.
func (r *Root) mainProvider(root *moduleInstance) (main providerBlock, others []providerBlock) {
	var providers []providerBlock
	guests := map[*block]int{}
	for _, guest := range r.guests {
		i := r.instances[guest.Address]
		used := i.scope.module.provider(cmp.Or(dottedName(i.block.Child("provider").syntax()), "proxmox"))
		if guests[used.block]++; guests[used.block] == 1 {
			providers = append(providers, used)
		}
	}
	if len(providers) == 0 {
		for _, b := range root.config.all("provider") {
			if root.provider("proxmox").block == nil && root.config.isProxmox(b.Labels[0]) {
				return providerBlock{b, root}, nil
			}
		}
		return root.provider("proxmox"), nil
	}
	main = slices.MaxFunc(providers, func(a, b providerBlock) int { return guests[a.block] - guests[b.block] })
	for _, other := range providers {
		switch {
		case other == main:
		case other.block == nil || model.SameEndpoint(other.connection().Endpoint, main.connection().Endpoint):
			others = append(others, other)
		default:
			root.report(model.Finding{
				Code: CodeSeveralEndpoints, Severity: model.Note,
				Message: fmt.Sprintf("%s has a different endpoint from most guests, and pvefleet reads only one cluster at a time", other.block.name),
				Fix:     "Pass that endpoint with --endpoint to see its guests live.",
			})
		}
	}
	return main, others
}
