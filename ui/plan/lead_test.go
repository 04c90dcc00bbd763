package plan

import (
	"testing"

	"pvefleet/model"
	"pvefleet/model/review"
)

func TestBeingBehindComesBeforeBlockersAndLosses(t *testing.T) {
	reviewed := reviewOf(t, recording(t, "vm-remove"), review.Context{})
	reviewed.Findings = []model.Finding{
		{Code: review.CodeBehindUpstream, Severity: model.Warning, Message: "you are 1 commit behind origin/main, which declares web-02"},
		{Severity: model.Blocker, Message: "the cluster has no quorum"},
	}
	reviewed.Changes[0].Remedies = nil
	driver, _ := planned(t, reviewed)
	driver.Golden("behind")
}
