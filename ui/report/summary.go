package report

import (
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/review"
)

// Title summarises a review: "1 recreate · 2 restart · 1 blocker".
func Title(r *review.Review) string {
	if r.Errored {
		return "the plan failed, and cannot be applied"
	}
	if blockers := len(r.Blockers()); blockers > 0 {
		return r.Summary() + separator + model.Count(blockers, "blocker")
	}
	return r.Summary()
}

// DriftText says what was changed outside Terraform.
func DriftText(drift review.Drift) string {
	if drift.Deleted {
		return "is gone, or can no longer be seen"
	}
	return strings.Join(lists.Map(drift.Differences, impact.Difference.String), ", ")
}

// NodeLoads says for each node what changes: "memory 12G → 16G of 128G · cores 6 → 8 of 32".
func NodeLoads(loads []review.Load) (nodes, texts []string) {
	for _, load := range loads {
		if at := len(nodes) - 1; at >= 0 && nodes[at] == load.Node {
			texts[at] += separator + loadText(load)
		} else {
			nodes, texts = append(nodes, load.Node), append(texts, loadText(load))
		}
	}
	return nodes, texts
}

func loadText(load review.Load) string {
	amount := func(figure int64) string {
		if load.What == review.LoadCores {
			return strconv.FormatInt(figure, 10)
		}
		return model.Size(figure).String()
	}
	text := load.What + " " + amount(load.Before)
	switch growth := load.After - load.Before; {
	case amount(load.After) != amount(load.Before):
		text += " → " + amount(load.After)
	case growth > 0:
		text += " + " + amount(growth)
	case growth < 0:
		text += " - " + amount(-growth)
	}
	if load.Total > 0 {
		text += " of " + amount(load.Total)
	}
	return text
}

// Providers names the releases whose rules a review follows, or is "" for a plan that uses none.
func Providers(r *review.Review) string {
	if r.Provider == nil {
		return ""
	}
	var names []string
	for _, used := range append([]model.Provider{*r.Provider}, r.OtherProviders...) {
		name := used.Name() + " " + used.Version
		if used.Assumed {
			name += " (assumed, not from a lock file)"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// CapacityTitle says what the figures of the nodes count.
func CapacityTitle(r *review.Review) string {
	if r.ClusterChecked {
		return "Nodes, before and after"
	}
	return "Nodes, before and after (this plan's guests only)"
}

// SkippedTitle says why some checks were not made.
func SkippedTitle(r *review.Review) string {
	if r.ClusterChecked {
		return "Not checked: the cluster returned no data"
	}
	return "Not checked: the cluster was not read"
}

// DriftTitle heads what the refresh found.
const DriftTitle = "Changed outside Terraform"
