package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/review"
)

// longestSubject is where git's tools cut a commit's first line.
const longestSubject = 72

// commitVerbs leaves out the impacts that are a "change".
var commitVerbs = map[impact.Impact]string{
	impact.Create: "add", impact.Import: "adopt", impact.Destroy: "remove", impact.Forget: "release", impact.Move: "rename",
}

var commitEffects = map[impact.Impact]string{impact.Recreate: "recreates it", impact.Restart: "restarts it", impact.Stop: "stops it"}

func commitVerb(change review.Change) string { return cmp.Or(commitVerbs[change.Impact], "change") }

// CommitMessage says what a commit of these files changes for which guests.
func CommitMessage(changes []review.Change, files []string) string {
	if len(changes) == 0 {
		return firstThatFits("Update "+strings.Join(files, ", "), "Update "+model.Count(len(files), "Terraform file"))
	}
	var named, counted, lines []string
	for _, verb := range []string{"add", "adopt", "change", "rename", "release", "remove"} {
		group := lists.Keep(changes, func(change review.Change) bool { return commitVerb(change) == verb })
		if len(group) == 0 {
			continue
		}
		named, counted = append(named, verb+" "+review.Names(group)), append(counted, verb+" "+model.Count(len(group), "guest"))
		for _, change := range group {
			lines = append(lines, commitLine(change))
		}
	}
	subject := firstThatFits(Capitalize(strings.Join(named, "; ")), Capitalize(strings.Join(counted, ", ")))
	if len(lines) == 1 && firstThatFits(lines[0], "") != "" {
		return lines[0]
	}
	if more := len(lines) - longestList; more > 0 {
		lines = append(lines[:longestList], fmt.Sprintf("And %d more", more))
	}
	return subject + "\n\n- " + strings.Join(lines, "\n- ")
}

func commitLine(change review.Change) string {
	details := []string{change.Outline}
	if change.PreviousAddress != "" && change.Impact != impact.Forget {
		details = append(details, "was "+previousAddressText(change))
	}
	if change.Impact != impact.Destroy && len(change.Differences) > 0 {
		const most = 6
		shown := change.Differences[:min(len(change.Differences), most)]
		details = append(details, differencesText(shown, len(change.Differences)-len(shown)))
	}
	line := Capitalize(commitVerb(change)) + " " + change.Name
	if details = slices.DeleteFunc(details, func(text string) bool { return text == "" }); len(details) > 0 {
		line += ": " + strings.Join(details, ", ")
	}
	if effect := commitEffects[change.Impact]; effect != "" {
		line += " (" + effect + ")"
	}
	return redact.Printable(line)
}

func firstThatFits(long, short string) string {
	if utf8.RuneCountInString(long) > longestSubject {
		return short
	}
	return redact.Printable(long)
}
