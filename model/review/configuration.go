package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// configuration is the plan's own summary of the files. It leaves out locals and dynamic blocks.
type configuration struct {
	ProviderConfig map[string]providerConfig `json:"provider_config"`
	RootModule     configModule              `json:"root_module"`
}

type providerConfig struct {
	Name              string
	FullName          string `json:"full_name"`
	VersionConstraint string `json:"version_constraint"`
	Module            string `json:"module_address"`
	Expressions       map[string]any
}

func (c providerConfig) login() *provider.Login {
	return &cmp.Or(provider.BySource(c.FullName), provider.Providers[0]).Login
}

// endpoint returns the block's endpoint if it is a constant or a variable of the root, and otherwise what it refers to.
func (c providerConfig) endpoint(variables map[string]tfjson.PlanVariable) string {
	expression, _ := c.Expressions[c.login().Endpoint.Argument].(map[string]any)
	value := expression["constant_value"]
	references, _ := expression["references"].([]any)
	if len(references) == 1 && c.Module == "" {
		value = variables[strings.TrimPrefix(fmt.Sprint(references[0]), "var.")].Value
	}
	if text, known := value.(string); known {
		return text
	}
	return fmt.Sprintf("%q", references)
}

// proxmoxProviders returns the provider blocks that name their own cluster or credentials.
func (c configuration) proxmoxProviders() (providers []providerConfig) {
	for _, provider := range c.ProviderConfig {
		if len(provider.Expressions) > 0 && strings.HasSuffix(cmp.Or(provider.FullName, provider.Name), "proxmox") {
			providers = append(providers, provider)
		}
	}
	return providers
}

// severalClusters reports whether the root's providers may have different endpoints.
func (c configuration) severalClusters(variables map[string]tfjson.PlanVariable) bool {
	providers := c.proxmoxProviders()
	return slices.ContainsFunc(providers, func(configured providerConfig) bool {
		return !model.SameEndpoint(configured.endpoint(variables), providers[0].endpoint(variables))
	})
}

type configModule struct {
	Resources []struct {
		Address      string
		Expressions  any
		Provisioners []skipped
	}
	ModuleCalls map[string]struct {
		Expressions any
		Module      configModule
	} `json:"module_calls"`
	Variables map[string]struct {
		Default   any
		Sensitive bool
	}
}

// provisions reports whether a resource block runs a program when it is created.
func (m configModule) provisions(block string) bool {
	if rest, nested := strings.CutPrefix(block, "module."); nested {
		name, inner, _ := strings.Cut(rest, ".")
		return m.ModuleCalls[name].Module.provisions(inner)
	}
	for _, resource := range m.Resources {
		if resource.Address == block {
			return len(resource.Provisioners) > 0
		}
	}
	return false
}

// constantsOf returns a tree of expressions with each constant in place of its expression, and no references.
func constantsOf(expressions any) any {
	switch tree := expressions.(type) {
	case []any:
		return lists.Map(tree, constantsOf)
	case map[string]any:
		if constant, ok := tree["constant_value"]; ok {
			return constant
		}
		constants := map[string]any{}
		for name, member := range tree {
			constants[name] = constantsOf(member)
		}
		return constants
	}
	return nil
}

// references returns what an attribute of a resource block refers to. A module's
// variable is followed to its call, and a resource gets its module's prefix.
func (m configModule) references(block, path string) []string {
	rest, nested := strings.CutPrefix(block, "module.")
	if !nested {
		for _, resource := range m.Resources {
			if resource.Address == block {
				return referencesAt(resource.Expressions, path)
			}
		}
		return nil
	}
	name, inner, _ := strings.Cut(rest, ".")
	call := m.ModuleCalls[name]
	var found []string
	for _, reference := range call.Module.references(inner, path) {
		switch scope, member, _ := strings.Cut(reference, "."); scope {
		case "var":
			argument, _, _ := strings.Cut(tfaddr.Block(member), ".")
			found = append(found, referencesAt(call.Expressions, argument)...)
		case "each", "count", "local", "path":
		default:
			found = append(found, "module."+name+"."+reference)
		}
	}
	return found
}

// referencesAt returns the references of the expression that contains path, each in its longest form.
func referencesAt(expressions any, path string) []string {
	for step := range strings.SplitSeq(path, ".") {
		switch tree := expressions.(type) {
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(tree) {
				return nil
			}
			expressions = tree[index]
		case map[string]any:
			if _, isExpression := tree["references"]; !isExpression {
				expressions = tree[step]
			}
		}
	}
	expression, _ := expressions.(map[string]any)
	listed, _ := expression["references"].([]any)
	var references []string
	for _, entry := range listed {
		reference, _ := entry.(string)
		// Terraform lists each prefix of a reference after the reference itself.
		if !slices.ContainsFunc(references, func(longer string) bool { return tfaddr.Within(longer, reference) }) {
			references = append(references, reference)
		}
	}
	return references
}
