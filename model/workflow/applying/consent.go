package applying

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/lists"
	"pvefleet/model/shell"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/backingup"
)

// Consent is what a script allows in advance, with --yes.
type Consent struct {
	AllowDowntime bool
	// AllowLoss contains comma-separated lists of names, keys or addresses, or the word "all".
	AllowLoss []string
}

// Check refuses a plan with data loss or downtime that was not allowed, and names the flags that would allow it.
func (c Consent) Check(reviewed *review.Review) error {
	var reasons []string
	lost := slices.DeleteFunc(reviewed.Losses(), func(change review.Change) bool { return AllowsLoss(c.AllowLoss, change.Is) })
	if len(lost) > 0 {
		names := lists.Map(lost, func(change review.Change) string { return change.Name })
		list := strings.Join(names, ",")
		// A shell would strip the quotes from an address with a key.
		if strings.ContainsAny(list, `["' `) {
			list = shell.Quote(list)
		}
		reasons = append(reasons, fmt.Sprintf("%s would lose data: allow that with --allow-loss %s", review.Names(lost), list))
	}
	if down := reviewed.Downtime(); len(down) > 0 && !c.AllowDowntime {
		reasons = append(reasons, review.Names(down)+" would or might go down: allow that with --allow-downtime")
	}
	if reasons == nil {
		return nil
	}
	return model.Errorf(model.ErrRefused, "nothing was applied\n  %s", strings.Join(reasons, "\n  "))
}

// Confirmation is the question that the user must answer before an apply.
type Confirmation struct {
	Ask string
	// Typed is the answer that must be typed. It is empty when yes or no is enough.
	Typed string
}

// ConfirmationWith is ConfirmationFor for an apply that makes these backups first.
func ConfirmationWith(reviewed *review.Review, backups backingup.Plan) Confirmation {
	confirmation, lost := ConfirmationFor(reviewed), reviewed.Losses()
	switch {
	case len(backups.Backups) == 0 || !backups.Whole():
	case len(lost) == 1 && lost[0].Guest:
		confirmation.Ask = lost[0].Name + " loses data, but is backed up first. Type its name to apply:"
	case len(lost) == len(backups.Backups) && !slices.ContainsFunc(lost, func(change review.Change) bool { return !change.Guest }):
		confirmation.Ask = fmt.Sprintf("%d guests lose data, but are backed up first. Type %[1]d to apply:", len(lost))
	}
	return confirmation
}

// ConfirmationFor asks for the name of the one guest that loses data, or for their number if there are several.
func ConfirmationFor(reviewed *review.Review) Confirmation {
	lost, down := reviewed.Losses(), reviewed.Downtime()
	switch {
	case len(lost) == 1:
		return Confirmation{Typed: lost[0].Name, Ask: review.Names(lost) + " loses data for good. Type its name to apply:"}
	case slices.ContainsFunc(lost, func(change review.Change) bool { return !change.Guest }):
		ask := fmt.Sprintf("%d changes delete data for good. Type %[1]d to apply:", len(lost))
		return Confirmation{Typed: strconv.Itoa(len(lost)), Ask: ask}
	case len(lost) > 1:
		ask := fmt.Sprintf("%d guests lose data for good. Type %[1]d to apply:", len(lost))
		return Confirmation{Typed: strconv.Itoa(len(lost)), Ask: ask}
	case len(down) > 0:
		return Confirmation{Ask: "Apply this plan, with downtime for " + review.Names(down) + "?"}
	}
	return Confirmation{Ask: "Apply this plan?"}
}

// AllowsLoss reports whether the values of --allow-loss include "all", or a name for which isGuest is true.
func AllowsLoss(values []string, isGuest func(name string) bool) bool {
	// A key may contain a comma, so each whole value also counts as one name.
	names := slices.Concat(values, strings.Split(strings.Join(values, ","), ","))
	return slices.ContainsFunc(names, func(name string) bool {
		name = strings.TrimSpace(name)
		return name == "all" || name != "" && isGuest(name)
	})
}
