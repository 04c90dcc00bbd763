// Package review reads a plan, or an edit, and says what will really happen to
// each guest: the impact, what is lost, the first cause, and what would make the apply fail.
package review

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/redact"
)

// Context is the information that a review uses besides the plan. Every field is optional.
type Context struct {
	// Root is the files that the plan was made from. With it, a cause has a file and a line.
	Root *config.Root
	// Survey is the cluster's response to the plan's SurveyRequest.
	Survey *model.Survey
	// Errors are the diagnosed errors of a plan that failed, and the warnings of one that did not.
	Errors []model.Finding
	// Parallelism is the user's limit on operations at once, or 0 for Terraform's own.
	Parallelism int
	// Locked contains the providers of a lock file that was found with no root.
	Locked []model.Provider
	// ProviderVersion is the version that the user named. A lock file overrides it.
	ProviderVersion string
}

// CodeClusterNotRead is the code, in Context.Errors, for a failed survey. The impact of an update that needs cluster data is
// then unknown.
const CodeClusterNotRead = "cluster-not-read"

// Review is a plan in terms of its consequences. It holds no secret, and reads back from its own JSON.
type Review struct {
	Errored        bool `json:"errored"`
	ClusterChecked bool `json:"cluster_checked"`
	// Provider is the release whose rules the review follows. A root that mixes providers has the rest in OtherProviders.
	Provider       *model.Provider  `json:"provider,omitempty"`
	OtherProviders []model.Provider `json:"other_providers,omitempty"`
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

	resource *resourceChange
}

// The figures of a node that are not datastores.
const (
	loadMemory = "memory"
	LoadCores  = "cores"
)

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
	plan = plan.In(context)
	r := newReviewer(plan, context)
	review := &Review{Errored: plan.Errored, ClusterChecked: context.Survey != nil, Outputs: slices.Clone(plan.outputs)}
	if len(plan.providers) > 0 {
		review.Provider = new(plan.providers[0])
		review.OtherProviders = append(review.OtherProviders, plan.providers[1:]...)
	}
	review.Drift = r.findDrift()
	r.pairRenames()
	for _, s := range r.changes {
		r.explain(s)
	}
	if !plan.Errored {
		r.check()
		r.noteBackups()
		review.Capacity, review.Skipped = r.capacity(), r.skippedChecks()
	}
	r.findings = append(r.findings, plan.namedVersionFindings(context)...)
	review.Findings = r.planFindings()
	review.Changes = make([]Change, len(r.changes))
	for i, s := range r.changes {
		check.Sort(s.Findings)
		review.Changes[i] = *s.Change
	}
	redactor := redact.New(plan.secrets...)
	if context.Root != nil {
		redactor.Add(context.Root.Secrets()...)
	}
	review.mask(redactor)
	sortChanges(review.Changes)
	return review
}

// assess applies the provider's rules to a guest, and uses Terraform's action for any other resource.
func assess(resource *resourceChange, cluster impact.Cluster) impact.Assessment {
	action := plainAction(resource.actions)
	assessment := impact.Assessment{Impact: action}
	switch {
	case action == impact.Update || action == impact.Recreate:
		assessment = impact.Between(resource.old(), resource.next(),
			impact.Options{Sides: impact.Planned, Replaced: resource.replaces(), ReplacePaths: resource.replacePaths, Cluster: cluster})
	case resource.deletes():
		assessment = impact.Removal(resource.old())
	}
	if !resource.isGuest() || action == impact.Unknown {
		assessment.Impact = action
	}
	return assessment
}
