package report

import (
	"testing"

	"pvefleet/model"
)

func TestSurpriseSaysWhatHappenedAndWhatWasReviewed(t *testing.T) {
	for want, surprise := range map[string]model.Surprise{
		"db (101) had its power cut, but the review showed a clean restart.":    {Reviewed: "restart", Observed: model.HardStopped},
		"db (101) was shut down, but the review showed no change to it.":        {Reviewed: model.Unchanged, Observed: model.Stopped},
		"the provider tried to destroy db (101), but the review showed a stop.": {Reviewed: "stop", Observed: model.Destroyed, Failed: true},
	} {
		surprise.Name, surprise.VMID = "db", 101
		if got := Surprise(surprise); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
