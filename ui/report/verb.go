// Package report puts a review into words: as text, as Markdown, and as the pieces that the Plan tab lays out.
package report

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

const separator = " · "

var signs = map[impact.Impact]string{
	impact.Destroy: "-", impact.Recreate: "±", impact.Unknown: "?", impact.Stop: "■", impact.Restart: "↻",
	impact.Update: "~", impact.Create: "+", impact.Move: "→", impact.Import: "←", impact.Forget: "○",
}

// Verb returns the sign and the word that open a change's line: "± RECREATE".
func Verb(change review.Change) string {
	sign, word := verbOf(change)
	return sign + " " + word
}

// Sign returns the sign of a change's verb.
func Sign(change review.Change) string {
	sign, _ := verbOf(change)
	return sign
}

func verbOf(change review.Change) (sign, word string) {
	switch {
	case change.Impact.Deletes():
	case change.Blocked():
		return "✗", "WILL FAIL"
	case detaches(change):
		return "-", "DETACH"
	case Migrates(change):
		return "~", "MIGRATE"
	case change.Harm == review.Stops:
		return signs[impact.Stop], "STOP"
	}
	return signs[change.Impact], strings.ToUpper(string(change.Impact))
}

func detaches(change review.Change) bool {
	return len(change.Loses) > 0 && !slices.Contains(change.Actions, "delete")
}

// VerbWidth is the width of the longest verb.
const VerbWidth = 11

// Migrates reports whether a change is a live migration with no downtime.
func Migrates(change review.Change) bool {
	stays := slices.ContainsFunc(change.Findings, func(f model.Finding) bool { return f.Code == "not-migrated" })
	return change.Guest && change.Impact == impact.Update && !change.Blocked() && !stays &&
		slices.ContainsFunc(change.Differences, func(d impact.Difference) bool { return d.Path == nodePath(change) })
}

func nodePath(change review.Change) string {
	return model.Resource{Type: change.Type}.FactPath(model.FactNode)
}
