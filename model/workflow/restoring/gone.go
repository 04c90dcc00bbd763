package restoring

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
)

// Gone is a guest that is no longer on the cluster, and has a backup.
type Gone struct {
	// Name is empty when the backup's notes do not contain it.
	Name   string
	Newest model.Backup
}

// Gone lists the guests that exist only as backups, most recently backed up first.
func (r Restorer) Gone(ctx context.Context) (gone []Gone, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	read, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, backup := range read.survey.Cover.Backups {
		name := backup.GuestName()
		live, listed := read.survey.Guest(backup.VMID)
		known := slices.ContainsFunc(gone, func(other Gone) bool { return other.Name == name && other.Newest.VMID == backup.VMID })
		if !known && !backup.Damaged() && (!listed || name != "" && name != live.Name) {
			gone = append(gone, Gone{Name: name, Newest: backup})
		}
	}
	if unseen := read.survey.Cover.Unseen(0, ""); len(gone) == 0 && unseen != "" {
		return nil, fmt.Errorf("cannot tell which guests have backups, as %s: run `pvefleet doctor`", unseen)
	}
	return gone, nil
}

// Harmed lists the guests that an apply planned data loss for. For an apply by an earlier release, it reads the review.
func Harmed(apply journal.Apply) (names []string, err error) {
	kept, err := apply.Kept()
	for _, guest := range kept.Guests {
		names = append(names, guest.Name)
	}
	if err != nil || names != nil {
		return names, err
	}
	var agreed review.Review
	reviewed, err := apply.Reviewed()
	if err == nil {
		err = json.Unmarshal(reviewed.Review, &agreed)
	}
	for _, change := range agreed.Losses() {
		if change.Guest {
			names = append(names, change.Name)
		}
	}
	return lists.SortedSet(names), err
}
