package applying

import (
	"encoding/json"

	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// Recap summarizes what a history entry was meant to do.
type Recap struct {
	Review review.Review
	// Guests lists the guests that it changed, backed up or restored, most affected first.
	Guests []string
	// BatchSize is 0 unless it was rolled out.
	BatchSize int
}

// RecapOf reads an apply's stored files. It returns an empty recap if they are unreadable.
func RecapOf(apply journal.Apply) (recap Recap) {
	named := map[string]bool{}
	add := func(name string) {
		if !named[name] {
			named[name], recap.Guests = true, append(recap.Guests, name)
		}
	}
	reviewed, _ := apply.Reviewed()
	if json.Unmarshal(reviewed.Review, &recap.Review) != nil {
		recap.Review = review.Review{}
	}
	for _, change := range recap.Review.Changes {
		if change.Guest {
			add(change.Name)
		}
	}
	if restore, _ := apply.Restore(); restore != nil {
		add(restore.Name)
	}
	action, _ := apply.Action()
	for _, target := range action.Targets {
		add(target.Name)
	}
	for _, backup := range reviewed.Backups {
		add(backup.Name)
	}
	if reviewed.Roll != nil {
		recap.BatchSize = reviewed.Roll.Size
	}
	return recap
}
