package report

import (
	"cmp"
	"fmt"

	"pvefleet/model"
	"pvefleet/model/impact"
)

var harmWords = map[model.Harm]struct{ done, attempt string }{
	model.Restarted:   {"was restarted", "restart"},
	model.Stopped:     {"was shut down", "shut down"},
	model.HardStopped: {"had its power cut", "cut the power of"},
	model.Destroyed:   {"was destroyed", "destroy"},
}

var reviewedWords = map[string]string{
	model.Unchanged:        "no change to it",
	string(impact.Update):  "an update with no downtime",
	string(impact.Restart): "a restart",
	string(impact.Stop):    "a stop",
	string(impact.Unknown): "an update that might restart it",
	string(impact.Move):    "only a move in the state",
	string(impact.Import):  "only an import",
	string(impact.Forget):  "only its removal from the state",
}

// Surprise describes what happened to a guest, and what its review showed.
func Surprise(s model.Surprise) string {
	guest, words := fmt.Sprintf("%s (%d)", s.Name, s.VMID), harmWords[s.Observed]
	happened := guest + " " + cmp.Or(words.done, "had a "+string(s.Observed))
	if s.Failed {
		happened = fmt.Sprintf("the provider tried to %s %s", cmp.Or(words.attempt, string(s.Observed)), guest)
	}
	reviewed := cmp.Or(reviewedWords[s.Reviewed], s.Reviewed)
	if s.Observed == model.HardStopped && impact.Impact(s.Reviewed).Interrupts() {
		reviewed = "a clean " + s.Reviewed
	}
	return happened + ", but the review showed " + reviewed + "."
}

// SurpriseSummary fits in a table: "surprise restart of web-01 and 2 more".
func SurpriseSummary(surprises []model.Surprise) string {
	if len(surprises) == 0 {
		return "surprise"
	}
	summary := fmt.Sprintf("surprise %s of %s", surprises[0].Observed, surprises[0].Name)
	if len(surprises) > 1 {
		summary += fmt.Sprintf(" and %d more", len(surprises)-1)
	}
	return summary
}

// AfterSurprise describes what happened to the apply, which may already have been complete.
func AfterSurprise(complete bool) string {
	if complete {
		return "Terraform made every change before it could be stopped."
	}
	return "pvefleet cancelled the apply, so that nothing more starts."
}

// Unwatched says, while an apply runs, why a surprise may not stop it.
func Unwatched(reason string) string { return "A surprise may not stop this apply: " + reason }

// HeldStateWarning precedes a state that is printed because it could not be saved.
const HeldStateWarning = `The state could not be saved on any disk, so here it is. This is the only copy.
It contains secrets in plain text: keep it out of shared logs.
Free some space, save the next line as errored.tfstate in the root, and run "pvefleet recover".`

// HeldStateAdvice is for a screen, which cannot print a state.
const HeldStateAdvice = "The state could not be saved on any disk, and is kept in memory. " +
	"Free some space and it is saved, or run `pvefleet attach`, which prints it with its secrets."
