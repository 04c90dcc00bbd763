package fleet

import (
	"slices"
	"testing"

	"pvefleet/model/image"
	"pvefleet/ui/event"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestGuestsOnAnOldImageCanBeFoundAndReplaced(t *testing.T) {
	fleet := shop(nil)
	old := image.Verdict{Age: image.Old, Reason: "its template was built again"}
	fleet.Images = map[string]image.Verdict{"vm.web-9": old, "vm.web-10": old, "vm.db-01": {Age: image.Unknown}}
	d := kittest.Drive(t, New(session.New(session.Options{}))).Send(fleet).Send(event.FilterFleet{Query: "is:old-image"})
	d.Expect("old image", "not known for 1 (is:unknown-image)", "2 of 8 guests").Press("*", "R")
	plan, _ := d.Sent[len(d.Sent)-1].(event.Plan)
	if !slices.Equal(plan.Replace, []string{"vm.web-9", "vm.web-10"}) {
		t.Errorf("sent %v", d.Sent[len(d.Sent)-1])
	}
}
