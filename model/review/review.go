// Package review reads a plan, or an edit, and says what will really happen to
// each guest: the impact, what is lost, the first cause, and what would make the apply fail.
package review

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// Context is what is known beside the plan. Every part may be missing.
type Context struct {
	// Survey is what the cluster said to the plan's SurveyRequest.
	Survey *model.Survey
	// Errors are the diagnosed errors of a plan that failed, and the warnings of one that did not.
	Errors []model.Finding
}

// Review is a plan in terms of its consequences. It holds no secret, and reads back from its own JSON.
type Review struct {
	Errored        bool `json:"errored"`
	ClusterChecked bool `json:"cluster_checked"`
	// Changes has the guests first, the worst at the top, and then the other resources.
	Changes []Change `json:"changes"`
	// Findings are about the plan as a whole.
	Findings []model.Finding `json:"findings"`
	Outputs  []Output        `json:"outputs,omitempty"`
	Drift    []Drift         `json:"drift,omitempty"`
	Capacity []Load          `json:"capacity,omitempty"`
	// Skipped names the checks that could not be made.
	Skipped []string `json:"skipped_checks,omitempty"`
}

// Output is a root output that changes. Its value is left out, as it may be a secret.
type Output struct {
	Name   string        `json:"name"`
	Impact impact.Impact `json:"impact"`
}

// Drift is a resource that was changed or deleted outside Terraform.
type Drift struct {
	Address     string              `json:"address"`
	Name        string              `json:"name"`
	Deleted     bool                `json:"deleted"`
	Differences []impact.Difference `json:"differences,omitempty"`
}

// The figures of a node that are not datastores.
const (
	LoadMemory = "memory"
	LoadCores  = "cores"
)

// From leads from a cause to the one before it.
const From = " ← "

// Load is one figure of one node, before and after the apply.
type Load struct {
	Node string `json:"node"`
	// What is "memory", "cores" or the name of a datastore.
	What string `json:"what"`
	// The figures are bytes, or cores. Without the cluster Total is 0, and the others count only the plan's guests.
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	Total  int64 `json:"total"`
}

// Of reviews a plan.
func Of(plan *Plan, context Context) *Review {
	r := newReviewer(plan, context)
	r.Errored, r.ClusterChecked = plan.Errored, context.Survey != nil
	r.Findings = append([]model.Finding{}, context.Errors...)
	r.Outputs = slices.Clone(plan.outputs)
	r.Changes = []Change{}
	for _, resource := range plan.resources {
		if change := newChange(resource, assess(resource)); change.Impact != impact.None {
			if s := (subject{resource, &change}); resource.isGuest() && resource.after != nil && resource.writes() {
				s.checkValues()
			} else if impact.IsDownload(resource.resourceType) && resource.creates() {
				s.checkDownload()
			}
			r.Changes = append(r.Changes, change)
		}
	}
	sortChanges(r.Changes)
	return &r.Review
}

type reviewer struct {
	Review
	Context
	plan *Plan
}

func newReviewer(plan *Plan, context Context) *reviewer {
	return &reviewer{plan: plan, Context: context}
}

// assess applies the rule table to a guest, and takes Terraform's word for any other resource.
func assess(resource *resourceChange) impact.Assessment {
	action := plainAction(resource.actions)
	assessment := impact.Assessment{Impact: action}
	switch {
	case action == impact.Update || action == impact.Recreate:
		assessment = impact.Between(resource.old(), resource.next(),
			impact.Options{Sides: impact.Planned, Replaced: resource.replaces(), ReplacePaths: resource.replacePaths})
	case resource.deletes():
		assessment = impact.Removal(resource.old())
	}
	if !resource.isGuest() || action == impact.Unknown {
		assessment.Impact = action
	}
	return assessment
}
