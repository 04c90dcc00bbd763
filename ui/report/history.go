package report

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// ByName summarises a review with its guests' names: "restart db-01 · create web-03, web-04 · 1 other resource".
// It is "" for one that changes no guest.
func ByName(r *review.Review, most int) string {
	guests, others := Split(r.Changes)
	var verbs, parts []string
	names := map[string][]string{}
	for _, change := range guests {
		verb := plainVerb(change)
		if names[verb] == nil {
			verbs = append(verbs, verb)
		}
		names[verb] = append(names[verb], change.Name)
	}
	for _, verb := range verbs {
		parts = append(parts, verb+" "+model.FirstNames(names[verb], most))
	}
	if len(guests) > 0 && len(others) > 0 {
		parts = slices.Concat(parts, (&review.Review{Changes: others}).Counts())
	}
	return strings.Join(parts, separator)
}

func plainVerb(change review.Change) string {
	switch {
	case change.Impact.Deletes():
	case detaches(change):
		return "detach a disk from"
	case Migrates(change):
		return "migrate"
	case change.Impact == impact.Unknown:
		return "update (effect unknown)"
	}
	return string(change.Impact)
}
