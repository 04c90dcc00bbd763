package editing

import (
	"encoding/json"
	"testing"

	"pvefleet/model"
	"pvefleet/model/journal"
)

func TestAnEditWarnsOnlyOfAnApplyThatReadsTheFilesAgain(t *testing.T) {
	for _, c := range []struct {
		steps, passed string
		warns         bool
	}{
		{"apply", "", false},
		{"backup", "", false},
		{journal.RollStep, "", true},
		{journal.RestoreKind, "", true},
		{"backup check apply", "1", true},
		{"backup check apply", "2", false},
		{"backup check " + journal.RollStep, "2", true},
	} {
		w := typedMap(t, 8)
		claim, err := w.folder.Begin(journal.Record{Steps: c.steps}, journal.WithoutPlan(nil))
		w.must(err)
		w.must(json.NewEncoder(claim.Log).Encode(model.Event{Kind: model.EventStep, ID: c.passed, Action: string(journal.Applied)}))
		proposal := w.proposed(w.script().Run(t.Context(), ScriptOptions{}, func(e Editor) (*Proposal, error) { return setOnAll(e, 8) }))
		if warns := proposal.finding("disturbs-apply").Severity == model.Warning; warns != c.warns {
			t.Errorf("%+v: got %v", c, proposal.Findings)
		}
		claim.Close()
	}
}
