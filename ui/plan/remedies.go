package plan

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/remedying"
	"pvefleet/ui/form"
	"pvefleet/ui/kit"
)

// remedyKeys has the one key of each remedy, in the order that they are offered.
var remedyKeys = []struct {
	kind             review.RemedyKind
	key, title, help string
}{
	{review.RemedyMove, "m", "Add a moved block…", "Turn a destroy and a create into a moved block"},
	{review.RemedyAccept, "w", "Accept drift…", "Accept drift: write the live values to the files"},
	{review.RemedyRevert, "u", "Revert the edit…", "Revert the edit that causes this change"},
	{review.RemedyIgnore, "f", "Ignore the attribute…", "Ignore changes to the attribute that forces the recreation"},
	{review.RemedySkip, "x", "Leave this guest out", "Leave this guest out of this apply"},
}

// remediesOf returns the remedies of one kind for the changes of an item.
func remediesOf(selected item, kind review.RemedyKind) (remedies []review.Remedy) {
	for _, change := range selected.changes {
		if at := slices.IndexFunc(change.Remedies, func(r review.Remedy) bool { return r.Kind == kind }); at >= 0 {
			remedies = append(remedies, change.Remedies[at])
		}
	}
	return remedies
}

func (t *tab) remedyKeys() (keys []kit.Binding) {
	selected, _ := t.list.selected()
	for _, offer := range remedyKeys {
		remedies := remediesOf(selected, offer.kind)
		key := kit.Key(offer.key, "", offer.help, func() tea.Cmd { return t.propose(remedies) }).Writing()
		if offer.kind == review.RemedySkip {
			key = kit.Key(offer.key, "", offer.help, func() tea.Cmd { return t.leaveOut(remedies) })
		}
		keys = append(keys, key.Titled(offer.title).Unless(len(remedies) == 0, "That fix does not apply to this entry.").
			Unless(t.stale != nil, stalePlan))
	}
	return keys
}

// remedyLines lists the fixes for the selected change, if it needs any.
func (t *tab) remedyLines(selected item, width int) (lines []string) {
	if len(selected.changes) == 0 || t.stale != nil {
		return nil
	}
	for _, offer := range remedyKeys {
		remedies := remediesOf(selected, offer.kind)
		edits := offer.kind != review.RemedySkip
		if len(remedies) == 0 || edits && t.session.ReadOnly ||
			selected.changes[0].Routine() && offer.kind != review.RemedyAccept && offer.kind != review.RemedyMove {
			continue
		}
		title := remedies[0].Title
		if len(remedies) > 1 && offer.kind != review.RemedyIgnore { // Its title names the whole block.
			title += fmt.Sprintf(" (for all %d)", len(remedies))
		}
		lines = append(lines, wrap(5, kit.Accent.Of(offer.key)+"  "+plain(title), width)...)
	}
	return lines
}

// leaveOut plans again with every other change as a target. The new plan is refused if it still includes the guests.
func (t *tab) leaveOut(remedies []review.Remedy) tea.Cmd {
	asked := t.request
	asked.leftOut = slices.Clone(asked.leftOut)
	for _, remedy := range remedies {
		asked.leftOut = append(asked.leftOut, remedy.Address)
	}
	asked.Replace = slices.DeleteFunc(slices.Clone(asked.Replace),
		func(address string) bool { return slices.Contains(asked.leftOut, address) })
	if asked.Targets = t.planned.Review.TargetsWithout(asked.leftOut); len(asked.Targets) == 0 {
		return kit.Notify("Nothing else is in this plan, so there would be nothing to apply.")
	}
	return t.start(asked)
}

// propose shows a remedy as a diff. The tab plans again when the files' fingerprint shows that it was saved.
func (t *tab) propose(remedies []review.Remedy) tea.Cmd {
	return form.Propose(t.session, t.fleet, func(editor editing.Editor) (*editing.Proposal, error) {
		proposal, err := remedying.Propose(editor, remedies)
		if err == nil && !proposal.Empty() {
			t.remedyFingerprint.Store(new(proposal.After.Fingerprint()))
		}
		return proposal, err
	})
}
