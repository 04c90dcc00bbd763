package fleet

import (
	"testing"

	"pvefleet/model"
	"pvefleet/ui/event"
)

func TestTheNoteUnderTheTableListsAllDrift(t *testing.T) {
	drift := []model.Difference{{What: "cores", Recorded: "2", Live: "4"}, {What: "NIC net1", Recorded: "none", Live: "vmbr1"}}
	r := row{Member: &model.Member{Sync: model.Drifted, Drift: drift}}
	if got := r.firstNote(false); got != "Changed by hand: cores 2 → 4; NIC net1 none → vmbr1." {
		t.Errorf("got %q", got)
	}
}

func TestAnUnreadGuestOnAnOfflineNodeIsNotInSync(t *testing.T) {
	fleet := event.Fleet{Members: []model.Member{{Sync: model.InSync, Live: &model.LiveGuest{VMID: 101, NodeDown: true}}}}
	if got := syncCell(rowsOf(fleet)[0]).Text; got != "drift unknown" {
		t.Errorf("unread: got %q", got)
	}
	fleet.Live.Configs = map[int]model.GuestConfig{101: {"cores": "2"}}
	if got := syncCell(rowsOf(fleet)[0]).Text; got != "in sync" {
		t.Errorf("read before the node went down: got %q", got)
	}
}
