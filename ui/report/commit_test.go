package report

import (
	"slices"
	"strings"
	"testing"

	"pvefleet/model/impact"
	"pvefleet/model/review"
)

func TestCommitMessageSaysWhatChangedForWhichGuests(t *testing.T) {
	memory := impact.Difference{Label: "memory", Before: "4G", After: "8G"}
	grown := review.Change{Name: "db-01", Impact: impact.Restart, Differences: []impact.Difference{memory}}
	added := review.Change{Name: "api-01", Impact: impact.Create, Outline: "2 cores"}
	for want, changes := range map[string][]review.Change{
		"Update main.tf": nil,
		"Change db-01: memory 4G → 8G (restarts it)": {grown},
		"Add api-01; change db-01; remove old\n\n- Add api-01: 2 cores\n- Change db-01: memory 4G → 8G (restarts it)\n- Remove old": {
			{Name: "old", Impact: impact.Destroy}, grown, added,
		},
	} {
		if got := CommitMessage(changes, []string{"main.tf"}); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
	many := CommitMessage(slices.Concat(manyChanges(60, impact.Create), manyChanges(1, impact.Destroy)), nil)
	if !strings.HasPrefix(many, "Add 60 guests, remove 1 guest\n\n") || !strings.HasSuffix(many, "\n- And 11 more") {
		t.Errorf("got:\n%s", many)
	}
}
