// Package report puts a review into words: as text, as Markdown, and as the pieces that the Plan tab lays out.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/tfaddr"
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

// shownFixes contains the fixes of several lines that a report has given, such as the commands that grant a privilege.
type shownFixes []string

// once returns a long fix the first time, and refers to it after that.
func (s *shownFixes) once(fix string) string {
	switch {
	case !strings.Contains(fix, "\n"):
	case slices.Contains(*s, fix):
		return "The same commands as above."
	default:
		*s = append(*s, fix)
	}
	return fix
}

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
	texts := make([]string, len(drift.Differences))
	for i, difference := range drift.Differences {
		texts[i] = difference.String()
	}
	return strings.Join(texts, ", ")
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
