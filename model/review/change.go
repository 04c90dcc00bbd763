package review

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// Change is what a plan or an edit does to one resource. It reads back from its own JSON.
type Change struct {
	Address string `json:"address"`
	// Name is the guest's name in Proxmox. For one that is deleted, it is the name that it has now.
	Name     string        `json:"name"`
	Impact   impact.Impact `json:"impact"`
	HardStop bool          `json:"hard_stop"`
	// Uncertain is set for a restart that only the cluster could confirm or rule out.
	Uncertain bool `json:"uncertain,omitempty"`
	// ReplacePaths are the dotted attributes that force the recreation.
	ReplacePaths []string `json:"replace_paths"`
	// Causes and Loses are Why and Lost as text. Guests with the same cause get the same text.
	Causes   []string        `json:"causes"`
	Loses    []string        `json:"loses"`
	Findings []model.Finding `json:"findings"`
	// ShortCauses are the Causes without helper resources such as terraform_data. It is empty if they would be the same.
	ShortCauses []string `json:"short_causes,omitempty"`

	Type string `json:"type"`
	// Actions are Terraform's own. An edit has none.
	Actions []string `json:"actions,omitempty"`
	// Before and After describe a guest. A side that does not exist is zero.
	Before model.Spec `json:"-"`
	After  model.Spec `json:"-"`
	// Guest is set for a VM, container or template.
	Guest           bool   `json:"guest"`
	VMID            int    `json:"vmid,omitempty"`
	Node            string `json:"node,omitempty"`
	PreviousAddress string `json:"previous_address,omitempty"`
	Imported        bool   `json:"imported,omitempty"`
	// Live is the guest's uptime and address, if the cluster was read.
	Live string `json:"live,omitempty"`
	// Outline summarises a new guest: "2 cores · 4G · pve3 · 10.0.0.13/24".
	Outline     string              `json:"outline,omitempty"`
	Differences []impact.Difference `json:"differences,omitempty"`
	Remedies    []Remedy            `json:"-"`
	// Harm is set for a non-guest resource whose change needs the same consent as a guest's. Affects lists the guests known to be
	// affected.
	Harm    Harm       `json:"harm,omitempty"`
	Affects []Affected `json:"affects,omitempty"`

	// Backup is set for a guest that loses data, if the cluster was queried.
	Backup *Backup `json:"backup,omitempty"`

	// Why and Lost are not in the JSON, so a decoded change has only Causes and Loses.
	Why  []Cause `json:"-"`
	Lost []Loss  `json:"-"`
	// Deposed is the key of a leftover object, which shares its address with the current one.
	Deposed string `json:"-"`

	// files are the snippets and images whose change reaches this guest.
	files []string
}

// MarshalJSON writes an empty list as [], never as null.
func (c Change) MarshalJSON() ([]byte, error) {
	type fields Change
	c.ReplacePaths, c.Causes, c.Loses = lists.OrEmpty(c.ReplacePaths), lists.OrEmpty(c.Causes), lists.OrEmpty(c.Loses)
	c.Findings = lists.OrEmpty(c.Findings)
	return json.Marshal(fields(c))
}

// LosesData reports whether a guest is destroyed, is recreated or loses a disk, or whether another resource's data is deleted.
func (c Change) LosesData() bool {
	return c.Guest && (c.Impact.Deletes() || len(c.Lost)+len(c.Loses) > 0) || c.Harm == Deletes
}

// HasDowntime reports whether a guest is restarted, stopped or cut off, or may be.
func (c Change) HasDowntime() bool {
	return c.Guest && c.Impact.Interrupts() || c.Harm != "" && c.Harm != Deletes
}

// Blocked reports whether the change has a blocker.
func (c Change) Blocked() bool { return model.HasBlocker(c.Findings) }

// Is reports whether word is this resource's name, key or address.
func (c Change) Is(word string) bool {
	return word != "" && (word == c.Name || word == c.Address || word == tfaddr.Key(c.Address) && !isNumber(word))
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// Routine reports whether the change can be folded away: it interrupts nothing, deletes nothing and has no warning.
func (c Change) Routine() bool {
	warned := slices.ContainsFunc(c.Findings, func(f model.Finding) bool { return f.Severity != model.Note })
	return !warned && !c.Impact.Deletes() && !c.Impact.Interrupts() && len(c.Loses) == 0 && c.Harm == ""
}

// newChange fills in the fields that are the same for a plan and an edit.
func newChange(resource *resourceChange, assessment impact.Assessment) Change {
	change := Change{
		Address: resource.address, Name: nameOf(resource), Type: resource.resourceType, Guest: resource.isGuest(),
		Impact: assessment.Impact, HardStop: assessment.HardStop, Uncertain: assessment.Uncertain, ReplacePaths: resource.replacePaths,
		Differences: assessment.Differences, Findings: assessment.Findings, Imported: resource.imported, Deposed: resource.deposedKey,
		Actions: resource.actionNames(), Before: resource.was, After: resource.will,
		VMID: cmp.Or(resource.was.VMID, resource.will.VMID), Node: cmp.Or(resource.was.Node, resource.will.Node),
	}
	if resource.moved() {
		change.PreviousAddress = resource.previousAddress
	}
	switch {
	case change.Impact == impact.None && resource.imported:
		change.Impact = impact.Import
	case change.Impact == impact.None && resource.moved():
		change.Impact = impact.Move
	case change.Impact == impact.Create && change.Guest:
		change.Outline = outline(specOf(withoutSensitive(resource.next())))
	}
	if change.Guest {
		if change.Lost = lostDisks(assessment.Lost); change.Lost == nil && change.Impact.Deletes() {
			change.Lost = []Loss{{Kind: LostUnknownDisks}}
		}
	}
	return change
}

func nameOf(resource *resourceChange) string {
	if !resource.isGuest() {
		return resource.address
	}
	var names []string
	for _, side := range []model.Resource{resource.next(), resource.old()} {
		if name := side.Attributes[cmp.Or(side.FactPath(model.FactName), "name")]; !name.Sensitive {
			names = append(names, name.Text)
		}
	}
	if resource.deletes() {
		slices.Reverse(names)
	}
	if !isNumber(resource.key) {
		names = append(names, resource.key)
	}
	return cmp.Or(append(names, resource.address)...)
}

func withoutSensitive(resource model.Resource) model.Resource {
	resource.Attributes = maps.Clone(resource.Attributes)
	maps.DeleteFunc(resource.Attributes, func(_ string, value model.Value) bool { return value.Sensitive })
	return resource
}

func outline(spec model.Spec) string {
	var parts []string
	add := func(known bool, part string) {
		if known {
			parts = append(parts, part)
		}
	}
	add(spec.Template, "template")
	add(spec.Kind == model.KindLXC, "container")
	add(spec.Cores > 0, model.Count(spec.VCPUs(), "core"))
	add(spec.MemoryMB > 0, spec.Memory().String())
	add(spec.DiskGB() > 0, model.Gigabytes(spec.DiskGB()).String()+" disk")
	add(spec.Node != "", spec.Node)
	add(spec.IP() != "", spec.IP())
	return strings.Join(parts, " · ")
}

// sortChanges puts guests before other resources, and the worst first. A lost disk
// ranks just below a recreation, and a blocker just below the downtimes.
func sortChanges(changes []Change) {
	rank := func(c Change) int {
		rank := 2 * c.Impact.Rank()
		if len(c.Loses) > 0 {
			rank = min(rank, 2*impact.Recreate.Rank()+1)
		}
		if c.Blocked() {
			rank = min(rank, 2*impact.Restart.Rank()+1)
		}
		return rank
	}
	first := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case a:
			return -1
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(first(a.Guest, b.Guest), first(a.Harm != "", b.Harm != ""),
			cmp.Compare(rank(a), rank(b)), first(a.Blocked(), b.Blocked()),
			first(a.HardStop, b.HardStop), cmp.Compare(a.Name, b.Name))
	})
}
