package review

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// Plan is what a review needs of the output of `terraform show -json`.
type Plan struct {
	// Errored is set when the plan failed. Its changes are then partial and misleading.
	Errored bool
	// Incomplete is set when targeting or deferral left changes out.
	Incomplete bool

	resources []*resourceChange
	// drift is what the refresh found changed, ignoring null versus empty.
	drift         []*resourceChange
	outputs       []Output
	checks        []tfjson.CheckResultStatic
	configuration configuration
	secrets       []string
	// severalClusters is set when the provider blocks may have different endpoints.
	severalClusters bool
	// providers are the provider versions whose rules apply. In sets them.
	providers []model.Provider
}

// Secrets returns every secret in the plan, marked or not. Add them to the redactor before showing Terraform's output.
func (p *Plan) Secrets() []string { return p.secrets }

// resourceChange is one resource instance of a plan. A side that does not exist has no attributes.
type resourceChange struct {
	address, previousAddress string
	resourceType             string
	// providerVersion picks the rules, and is "" for the newest.
	providerVersion string
	// key is the instance's for_each key or count index, or else that of its module.
	key     string
	actions tfjson.Actions
	reason  tfjson.ActionReason
	// deposed is set for a leftover of a create_before_destroy that failed halfway.
	deposed, imported bool
	deposedKey        string
	before, after     model.Attributes
	replacePaths      []string
	// was and will are the two sides of a guest.
	was, will model.Spec
}

func (c *resourceChange) old() model.Resource {
	return model.Resource{Address: c.address, Type: c.resourceType, Attributes: c.before, ProviderVersion: c.providerVersion}
}

func (c *resourceChange) next() model.Resource {
	return model.Resource{Address: c.address, Type: c.resourceType, Attributes: c.after, ProviderVersion: c.providerVersion}
}

// actionNames returns the actions as the exported types have them.
func (c *resourceChange) actionNames() (names []string) {
	for _, action := range c.actions {
		names = append(names, string(action))
	}
	return names
}

func (c *resourceChange) creates() bool { return slices.Contains(c.actions, tfjson.ActionCreate) }

func (c *resourceChange) deletes() bool { return slices.Contains(c.actions, tfjson.ActionDelete) }

func (c *resourceChange) replaces() bool { return c.actions.Replace() }

func (c *resourceChange) moved() bool {
	return c.previousAddress != "" && c.previousAddress != c.address
}

func (c *resourceChange) isGuest() bool { return impact.IsGuest(c.resourceType) }

func (c *resourceChange) descriptor() *provider.Type { return provider.For(c.resourceType) }

// writes reports whether the apply sends anything to the cluster for this resource.
func (c *resourceChange) writes() bool { return !c.actions.NoOp() && !c.actions.Forget() }

func (c *resourceChange) readSpecs() {
	if c.before != nil {
		c.was = specOf(c.old())
	}
	switch {
	case c.actions.NoOp():
		c.will = c.was
	case c.after != nil:
		c.will = specOf(c.next())
	}
}

func specOf(resource model.Resource) model.Spec {
	spec, _ := model.SpecOf(resource)
	return spec
}
