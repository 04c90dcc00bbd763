package report

import (
	"strings"

	"pvefleet/model/review"
)

// Entry is a set of changes with the same text, which a confirmation shows once.
type Entry struct {
	Changes []review.Change
	// Text is the FullHeadline of each.
	Text string
}

// Entries groups the changes that differ only in their names, uptimes and the ages of their backups.
func Entries(changes []review.Change) (entries []Entry) {
	at := map[string]int{}
	for _, change := range changes {
		key := Verb(change) + kindOf(change) + "\n" + sharedText(change, backupRemarks(change))
		if _, found := at[key]; !found {
			at[key], entries = len(entries), append(entries, Entry{})
		}
		entries[at[key]].Changes = append(entries[at[key]].Changes, change)
	}
	for i, entry := range entries {
		first := entry.Changes[0]
		if entries[i].Text = FullHeadline(first); len(entry.Changes) == 1 {
			continue
		}
		if entries[i].Text = sharedText(first, WorstBackup(entry.Changes)+backupRemarks(first)); len(first.Loses) > 0 {
			entries[i].Text = "each " + entries[i].Text
		}
	}
	return entries
}

func sharedText(change review.Change, backups string) string {
	change.Live = ""
	return headline(change, allDifferences(change), backups)
}

// backupRemarks is backupText without the age.
func backupRemarks(change review.Change) string {
	return strings.TrimPrefix(backupText(change), backupAge(change))
}
