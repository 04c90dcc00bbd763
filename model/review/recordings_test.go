package review

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

const recordings = "../../testdata/recordings"

func recorded(t testing.TB, scenario string) *Plan {
	t.Helper()
	return parseFile(t, filepath.Join(recordings, scenario, "plan.json"))
}

func parseFile(t testing.TB, path string) *Plan {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plan, err := Parse(file)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return plan
}

// outcome is what the real provider did in one scenario.
type outcome struct {
	Errored bool
	Applied string
	Guests  map[string]struct {
		Impact              impact.Impact
		HardStop            bool `json:"hard_stop"`
		Failed, Foreseeable bool
	}
}

// eachOutcome visits the trimmed selection, or the whole set when PVEFLEET_CORPUS names it.
func eachOutcome(t *testing.T, visit func(t *testing.T, plan *Plan, want outcome)) {
	folder := recordings
	if corpus := os.Getenv("PVEFLEET_CORPUS"); corpus != "" {
		folder = filepath.Join(corpus, "recordings")
	}
	document, err := os.ReadFile(filepath.Join(folder, "outcomes.json"))
	if err != nil {
		t.Fatal(err)
	}
	var outcomes map[string]outcome
	if err := json.Unmarshal(document, &outcomes); err != nil || len(outcomes) == 0 {
		t.Fatalf("no outcomes: %v", err)
	}
	for scenario, want := range outcomes {
		t.Run(scenario, func(t *testing.T) {
			visit(t, parseFile(t, filepath.Join(folder, scenario, "plan.json")), want)
		})
	}
}

func TestImpactIsWhatTheProviderDid(t *testing.T) {
	eachOutcome(t, func(t *testing.T, plan *Plan, want outcome) {
		review := Of(plan, Context{})
		if review.Errored != want.Errored {
			t.Fatalf("errored = %v", review.Errored)
		}
		guests := review.where(func(c Change) bool { return c.Guest })
		if !want.Errored && len(guests) != len(want.Guests) {
			t.Errorf("%d guests change, want %d", len(guests), len(want.Guests))
		}
		for _, got := range guests {
			guest := want.Guests[got.Address]
			if guest.Impact != impact.None && (got.Impact != guest.Impact || got.HardStop != guest.HardStop) {
				t.Errorf("%s: %s, hard stop %v; want %s, %v (%v)", got.Address, got.Impact, got.HardStop, guest.Impact, guest.HardStop, got.Differences)
			}
		}
	})
}

func TestBlockersAreTheForeseeableFailures(t *testing.T) {
	eachOutcome(t, func(t *testing.T, plan *Plan, want outcome) {
		review := Of(plan, Context{})
		for _, got := range review.Changes {
			guest, listed := want.Guests[got.Address]
			certain := slices.DeleteFunc(slices.Clone(got.Findings), func(f model.Finding) bool { return f.Code == "vmid-race" })
			wentWell := want.Applied == "ok" || listed && guest.Impact != impact.None && !guest.Failed
			if guest.Foreseeable && !got.Blocked() {
				t.Errorf("%s failed foreseeably, and has no blocker", got.Address)
			}
			if wentWell && model.HasBlocker(certain) {
				t.Errorf("%s was applied, and has a blocker: %v", got.Address, certain)
			}
		}
		if want.Applied == "ok" && model.HasBlocker(review.Findings) {
			t.Errorf("the plan was applied, and has a blocker: %v", review.Findings)
		}
	})
}
