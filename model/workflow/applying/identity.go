package applying

import (
	"fmt"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/internal/identity"
)

// changedGuest explains why a change would now affect a different guest than the one reviewed, or returns "".
func (p *Planned) changedGuest(change review.Change, survey *model.Survey) string {
	vmid := change.Before.VMID
	if !change.Guest || vmid == 0 || len(operationsOf(change)) == 0 && !change.Imported {
		return ""
	}
	live, isListed := survey.Guest(vmid)
	// Without an earlier survey, only the plan can identify the guest. The VMID means nothing if the guest is on another cluster.
	was := identity.Of(model.LiveGuest{Kind: change.Before.Kind, Name: change.Before.Name}, nil)
	if p.Survey == nil && (!isListed || p.severalClusters()) {
		return ""
	}
	if p.Survey != nil {
		earlier, wasListed := p.Survey.Guest(vmid)
		switch {
		case wasListed && !isListed:
			return fmt.Sprintf("%s (%d) is no longer listed", change.Name, vmid)
		case !wasListed && isListed:
			return fmt.Sprintf("another guest has taken VMID %d of %s", vmid, change.Name)
		}
		was = identity.Of(earlier, p.Survey.Configs[vmid])
	}
	now := identity.Of(live, survey.Configs[vmid])
	if difference := was.Difference(now); difference != "" {
		return fmt.Sprintf("VMID %d may no longer be %s: %s", vmid, change.Name, difference)
	}
	if volume := was.Gained(now); volume != "" && change.Impact.Deletes() {
		return change.Name + " would now lose " + volume
	}
	return ""
}
