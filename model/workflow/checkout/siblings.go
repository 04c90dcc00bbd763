package checkout

import (
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/roots"
)

// sharedWithSiblings warns of guests that the plan destroys or imports while another root declares them,
// as when an entry is moved between roots by hand. Other plans do not read the siblings.
func (c Checkout) sharedWithSiblings(changes []review.Change, root *config.Root) (findings []model.Finding) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(change review.Change) bool {
		return change.VMID == 0 || change.Impact != impact.Destroy && !change.Imported
	})
	if len(changes) == 0 || c.Roots == nil {
		return nil
	}
	for _, sibling := range c.Roots().SiblingsOf(root, nil) {
		var destroyed, imported []review.Change
		for _, change := range changes {
			switch {
			case !declares(sibling, change):
			case change.Imported:
				imported = append(imported, change)
			default:
				destroyed = append(destroyed, change)
			}
		}
		warn := func(verb string, guests []review.Change, fix string) {
			if len(guests) > 0 {
				message := fmt.Sprintf("this plan %s %s, which the root %s declares", verb, review.Names(guests), sibling.Label())
				findings = append(findings, model.Finding{Code: review.CodeInOtherRoot, Severity: model.Warning, Message: message, Fix: fix})
			}
		}
		warn("destroys", destroyed, "To move a guest with its data, put its entry back, release it and apply. Then adopt it there.")
		warn("imports", imported, "Release it in that root and apply there first, or either root could destroy it.")
	}
	return findings
}

// declares needs the VMID to match, because staging and production often share names.
func declares(sibling roots.Sibling, change review.Change) bool {
	return sibling.Certain && slices.ContainsFunc(sibling.Guests, func(guest model.Guest) bool {
		return guest.VMID == change.VMID && agree(guest.Name, change.Name)
	})
}
