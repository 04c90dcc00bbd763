package editing

import (
	"errors"
	"strings"
	"testing"

	"pvefleet/model"
)

func TestSetPowerStopsOneGuestOrIsRefused(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		editor := w.editor()
		before := editor.Root.Guests()
		chosen := before[len(before)-1]
		proposal, err := editor.SetPower([]string{chosen.Address}, false)
		if errors.Is(err, model.ErrRefused) {
			if !strings.Contains(err.Error(), "ignore_changes") {
				t.Errorf("the refusal has no way out: %v", err)
			}
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if editor.Force = true; !proposal.Empty() {
			if err := editor.Save(proposal); err != nil {
				t.Fatal(err)
			}
		}
		for i, guest := range w.editor().Root.Guests() {
			if want := before[i].Started && guest.Address != chosen.Address; guest.Started != want {
				t.Errorf("%s: started is %v after\n%s", guest.Address, guest.Started, proposal.Diff)
			}
		}
	})
}

func TestSetPowerUsesTelmatesWords(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": `resource "proxmox_vm_qemu" "db" {
  name        = "db"
  power_state = "running"
}
`})
	w.wantInDiff(w.proposed(w.editor().SetPower([]string{"db"}, false)), `+  power_state = "stopped"`)
}
