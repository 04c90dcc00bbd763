package review

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// Resource is a change as Terraform planned it, for comparing two plans. Its attributes contain secrets in plain text.
type Resource struct {
	Address, Deposed, Type string
	// MovedFrom is the address in the state, if that is another.
	MovedFrom     string
	Imported      bool
	Actions       []string
	ReplacePaths  []string
	Before, After model.Attributes
	// Running is set for a guest that runs now, and LinkedTo holds the templates that its disks are built on.
	Running  bool
	LinkedTo []int
	// Fleeting is set for a replacement that a later plan would not show once the rest is applied: one that was requested with
	// -replace, was triggered, or comes from an unknown value.
	Fleeting bool
}

// Replaces reports whether the resource is deleted and created, in either order.
func (r Resource) Replaces() bool {
	return slices.Contains(r.Actions, "create") && slices.Contains(r.Actions, "delete")
}

// Resources returns what the plan changes, moves or imports. survey may be nil.
func (p *Plan) Resources(survey *model.Survey) (resources []Resource) {
	live := liveByVMID(survey)
	for _, c := range p.resources {
		if c.actions.NoOp() && !c.moved() && !c.imported {
			continue
		}
		resource := Resource{
			Address: c.address, Deposed: c.deposedKey, Type: c.resourceType, Imported: c.imported, Actions: c.actionNames(),
			ReplacePaths: c.replacePaths, Before: c.before, After: c.after,
		}
		if c.moved() {
			resource.MovedFrom = c.previousAddress
		}
		if c.isGuest() && c.before != nil {
			resource.Running, resource.LinkedTo = runs(c.was, live), c.linkedTo(survey)
		}
		settled := func(path string) bool { return !c.after.Unknown(path) && !c.holdsUnknown(path) }
		resource.Fleeting = c.replaces() && !c.tainted() && !slices.ContainsFunc(c.replacePaths, settled)
		resources = append(resources, resource)
	}
	return resources
}

func (c *resourceChange) holdsUnknown(block string) bool {
	for path, value := range c.after {
		if value.Unknown && attrpath.Within(path, block) {
			return true
		}
	}
	return false
}

func (c *resourceChange) linkedTo(survey *model.Survey) (templates []int) {
	var volumes []string
	for _, disk := range c.descriptor().DisksIn(c.before) {
		volumes = append(volumes, disk.Text(c.before, disk.Volume))
	}
	if survey != nil {
		volumes = slices.AppendSeq(volumes, maps.Values(survey.Configs[c.was.VMID]))
	}
	for _, volume := range volumes {
		if template := provider.LinkedTemplate(volume); template > 0 {
			templates = append(templates, template)
		}
	}
	return templates
}

// Guests returns, by address, each guest that exists before the apply.
func (p *Plan) Guests() map[string]model.Spec {
	guests := map[string]model.Spec{}
	for _, c := range p.resources {
		if c.was.Kind != "" && !c.deposed {
			guests[c.address] = c.was
		}
	}
	return guests
}
