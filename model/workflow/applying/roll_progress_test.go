package applying

import (
	"testing"

	"pvefleet/model"
)

func TestAGuestThatARollSawComeBackLacksNoAddress(t *testing.T) {
	plain := Step{State: Done}
	plain.Seen.Address.State = model.AddressStopped
	rolled := plain
	rolled.Health = model.Health{State: model.HealthUp, IP: "10.0.0.11"}
	if findings := missingAddresses([]Step{plain, rolled}); len(findings) != 1 {
		t.Errorf("got %v, want one for the guest that was not rolled", findings)
	}
}
