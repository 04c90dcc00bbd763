package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/tfaddr"
)

// HarmText describes a non-guest resource's effect on running guests, or is "".
func HarmText(change review.Change) string {
	switch names := change.AffectedNames(); {
	case change.Harm == review.Stops:
		return "stops " + cmp.Or(names, "its guest")
	case change.Harm == review.Restarts:
		return "HA may restart " + cmp.Or(names, "containers") + " on another node"
	case change.Harm == review.CutsOff && names == "":
		return "may cut off guests that use it"
	case change.Harm == review.CutsOff:
		return "cuts off " + names
	}
	return ""
}

// interruptions describe the downtime of a change whose verb shows something worse.
var interruptions = map[impact.Impact]string{
	impact.Restart: "needs a restart", impact.Stop: "stops the guest", impact.Unknown: "may need a restart",
}

// Headline says in one line what matters most about a change.
func Headline(change review.Change) string {
	shown := headlineDifferences(change)
	if len(shown) == 0 {
		return headline(change, "", backupText(change))
	}
	return headline(change, differencesText(shown, len(change.Differences)-len(shown)), backupText(change))
}

// FullHeadline is Headline with every difference, for a screen that wraps it.
func FullHeadline(change review.Change) string {
	return headline(change, allDifferences(change), backupText(change))
}

// allDifferences leaves out only the values that the provider recomputes for a replaced guest.
func allDifferences(change review.Change) string {
	var texts []string
	for _, d := range importantFirst(change) {
		if !change.Impact.Deletes() || d.After != impact.ShownUnknown {
			texts = append(texts, d.String())
		}
	}
	// A disk that is added has commas of its own.
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, ", ") }) {
		return strings.Join(texts, "; ")
	}
	return strings.Join(texts, ", ")
}

func headline(change review.Change, differences, backups string) string {
	var parts []string
	if len(change.Loses) > 0 {
		parts = append(parts, "loses "+strings.Join(change.Loses, ", "), backups)
	} else if change.HasDowntime() && !change.Guest {
		parts = append(parts, HarmText(change))
	}
	parts = append(parts, differences)
	switch {
	case change.Uncertain:
		parts = append(parts, "may restart: Proxmox was not queried")
	case change.HardStop && change.After.Kind == model.KindLXC:
		parts = append(parts, "stopped with no shutdown")
	case change.HardStop:
		parts = append(parts, "power is cut, since its agent is off")
	}
	if change.Impact.Interrupts() && !change.Uncertain && (change.Blocked() || detaches(change)) {
		parts = append(parts, interruptions[change.Impact])
	}
	parts = append(parts, change.Outline, change.Live)
	if change.PreviousAddress != "" && change.Impact != impact.Forget {
		parts = append(parts, "moved from "+previousAddressText(change))
	}
	switch {
	case change.Imported:
		parts = append(parts, "imported")
	case change.Impact == impact.Forget:
		parts = append(parts, "kept, but no longer managed")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// previousAddressText leaves the block out of an address that differs only by its key.
func previousAddressText(change review.Change) string {
	suffix := tfaddr.LastSuffix(change.PreviousAddress)
	block, last := strings.CutSuffix(change.PreviousAddress, suffix)
	if last && strings.HasPrefix(suffix, `["`) && tfaddr.Within(change.Address, block) {
		return "the key " + tfaddr.Key(change.PreviousAddress)
	}
	return change.PreviousAddress
}

// headlineDifferences returns the few differences that fit a headline. That of a deletion is about the loss.
func headlineDifferences(change review.Change) []impact.Difference {
	const most = 2
	if change.Impact.Deletes() && change.Guest || len(change.Loses) > 0 {
		return nil
	}
	return importantFirst(change)[:min(len(change.Differences), most)]
}

// importantFirst starts with the differences that are refused, or that move or stop a guest.
func importantFirst(change review.Change) []impact.Difference {
	var important, rest []impact.Difference
	for _, d := range change.Differences {
		refused := slices.ContainsFunc(change.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker && f.Path == d.Path })
		if refused || impact.MovesOrPowers(change.Type, d.Path) {
			important = append(important, d)
		} else {
			rest = append(rest, d)
		}
	}
	return append(important, rest...)
}

// fitsHeadline reports whether a headline has room for a difference's values.
func fitsHeadline(difference impact.Difference) bool {
	const longest = 72
	return len(difference.String()) <= longest
}

func shownInHeadline(change review.Change) []impact.Difference {
	return slices.DeleteFunc(headlineDifferences(change), func(d impact.Difference) bool { return !fitsHeadline(d) })
}

func differencesText(shown []impact.Difference, more int) string {
	texts := make([]string, len(shown))
	for i, difference := range shown {
		if texts[i] = difference.String(); !fitsHeadline(difference) {
			texts[i] = difference.Label + " changes"
		}
	}
	if more > 0 {
		texts = append(texts, fmt.Sprintf("%d more", more))
	}
	return strings.Join(texts, ", ")
}

// furtherDifferences returns the differences of a guest that neither its headline nor the group's reasons spell out.
func (g Group) furtherDifferences(change review.Change) []impact.Difference {
	if !change.Guest {
		return nil
	}
	said := Headline(change) + "\n" + strings.Join(g.Reasons, "\n")
	return slices.DeleteFunc(slices.Clone(change.Differences), func(d impact.Difference) bool {
		fromUpstream := d.Effect == impact.Replaces && d.After == impact.ShownUnknown
		return fromUpstream || strings.Contains(said, d.String())
	})
}

var effectNotes = map[impact.Effect]string{
	impact.Replaces: "forces replacement", impact.NotKnown: "effect unknown",
	impact.NeedsPowerOff: "needs power off", impact.NeedsRestart: "needs a restart", impact.MayRestart: "may need a restart",
}

// DifferenceText formats a difference with its effect.
func DifferenceText(change review.Change, difference impact.Difference) string {
	note := effectNotes[difference.Effect]
	if note == "" || !change.Guest && difference.Effect != impact.Replaces {
		return difference.String()
	}
	return difference.String() + " (" + note + ")"
}
