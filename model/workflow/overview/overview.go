// Package overview reads a root and its state into the forms that the other use cases compare.
package overview

import (
	"cmp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// Paired returns the declared and recorded views, without computing each edit's impact. Either argument may be nil.
func Paired(root *config.Root, state *model.State) model.Views {
	views := model.Views{State: state}
	if root == nil {
		return views
	}
	views.Declared, views.AllDeclared = root.Guests(), !slices.ContainsFunc(root.Findings(), config.HidesGuests)
	if state == nil {
		return views
	}
	views.Moves, views.Releases, views.Edits = map[string]string{}, map[string]bool{}, map[string]string{}
	for _, recorded := range state.Guests {
		views.Moves[recorded.Address], views.Releases[recorded.Address] = root.MovedTo(recorded.Address), root.Releases(recorded.Address)
	}
	return views
}

// Written is like Paired, and also computes the impact of each pending edit. The caller adds the live view.
func Written(root *config.Root, state *model.State) model.Views {
	views := Paired(root, state)
	if root == nil || state == nil {
		return views
	}
	optionsFor := review.Pending(root, state)
	pendingImpact := func(member model.Member, settled []string) string {
		recorded, declared := member.Recorded, member.Declared
		if recorded.Tainted {
			return string(impact.Recreate)
		}
		options := optionsFor(*declared)
		options.IgnoreChanges = slices.Concat(options.IgnoreChanges, settled)
		pending := impact.Between(recorded.Resource, declared.Resource, options).Impact
		if recorded.Address != declared.Address {
			pending = cmp.Or(pending, impact.Move)
		}
		return string(pending)
	}
	for _, member := range model.Join(views) {
		if member.Declared != nil && member.Recorded != nil {
			views.Edits[member.Declared.Address] = pendingImpact(member, nil)
		}
	}
	views.EditWithout, views.DriftMemory = pendingImpact, &model.DriftMemory{}
	return views
}
