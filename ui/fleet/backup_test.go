package fleet

import (
	"testing"
	"time"

	"pvefleet/model"
)

func TestUnprotectedIsOnlyWhatIsKnownToBe(t *testing.T) {
	backups := []model.Backup{{VMID: 101, Kind: model.KindVM, Created: time.Now().Add(-7*time.Hour - time.Minute)}}
	sighted := &model.Cover{At: time.Now(), Backups: backups, Permissions: model.Permissions{"/": {"Datastore.Audit": true}}}
	for _, c := range []struct {
		vmid        int
		cover       *model.Cover
		cell        string
		unprotected bool
	}{{101, sighted, "7h", false}, {102, sighted, "none", true}, {102, &model.Cover{}, "?", false}, {102, nil, "", false}} {
		r := row{Member: &model.Member{Live: &model.LiveGuest{VMID: c.vmid, Kind: model.KindVM}}, cover: c.cover}
		if cell, matches := backupCell(r).Text, parseQuery("is:unprotected").matches(r); cell != c.cell || matches != c.unprotected {
			t.Errorf("want %q and %t, got %q and %t", c.cell, c.unprotected, cell, matches)
		}
	}
}

func TestAReplacedGuestIsNotSaidToHaveNoBackupToRestore(t *testing.T) {
	cover := &model.Cover{
		At: time.Now(), Permissions: model.Permissions{"/": {"Datastore.Audit": true}},
		Backups: []model.Backup{{VMID: 101, Kind: model.KindVM, Created: time.Now().Add(-time.Hour)}},
		Births:  map[int][]model.Birth{101: {{At: time.Now()}}},
	}
	for vmid, want := range map[int]string{101: "1 backup of an earlier guest", 102: "it has no backup"} {
		r := row{Member: &model.Member{Live: &model.LiveGuest{VMID: vmid, Kind: model.KindVM}}, cover: cover}
		if got := r.backupNote(); got != want {
			t.Errorf("%d: want %q, got %q", vmid, want, got)
		}
	}
}
