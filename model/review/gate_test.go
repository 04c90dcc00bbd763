package review

import (
	"errors"
	"strings"
	"testing"

	"pvefleet/model"
)

func TestVerdict(t *testing.T) {
	// Each plan is refused by the thresholds up to its own impact.
	thresholds := []Threshold{"", "restart", "stop", "unknown", "recreate", "destroy"}
	for scenario, want := range map[string]string{
		"vm-tags": "......", "vm-add": "......", "removed-block": "......", "vendor-data-disable": "......",
		"vm-cores": ".3....", "vm-stop": ".33...", "vm-id": ".33333", "vm-remove": ".33333", "vm-disk-second-removed": ".33333",
		"vm-disk-shrink": "333333", "precondition-duplicate-id": "111111",
	} {
		review := Of(recorded(t, scenario), Context{})
		var got strings.Builder
		for _, threshold := range thresholds {
			switch err := review.Verdict(threshold, false); {
			case err == nil:
				got.WriteString(".")
			case errors.Is(err, model.ErrRefused):
				got.WriteString("3")
			default:
				got.WriteString("1")
			}
		}
		if got.String() != want {
			t.Errorf("%s: got %s, want %s", scenario, got.String(), want)
		}
	}
}

func TestForcePassesOnlyABlocker(t *testing.T) {
	protected := Of(recorded(t, "protection-remove"), Context{})
	if protected.Verdict("", true) != nil || protected.Verdict("destroy", true) == nil {
		t.Error("--force must pass the blocker, and not --fail-on")
	}
	if Of(recorded(t, "precondition-duplicate-id"), Context{}).Verdict("", true) == nil {
		t.Error("--force passed a plan that failed")
	}
}

func TestThresholdAsTyped(t *testing.T) {
	var threshold Threshold
	if err := threshold.Set(" Recreate"); err != nil || threshold != "recreate" {
		t.Errorf("got %q, %v", threshold, err)
	}
	if err := threshold.Set("update"); !errors.Is(err, model.ErrUsage) {
		t.Errorf("an impact with no downtime gave %v", err)
	}
}

func TestALostGuestGoesByItsPresentName(t *testing.T) {
	// dc[1] is dc-b now, and is recreated as dc-c. Consent to losing dc-c must not cover it.
	shifted := named(t, Of(recorded(t, "count-remove-middle"), Context{}).Losses(), "dc[1]")
	if !shifted.Is("dc-b") || !shifted.Is(shifted.Address) || shifted.Is("dc-c") || shifted.Is("1") {
		t.Errorf("it is called %s", shifted.Name)
	}
}
