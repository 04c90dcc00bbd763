package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reservedClaim(t *testing.T) *Claim {
	t.Helper()
	claim, err := Folder(t.TempDir()).Begin(Record{Started: time.Now()}, Reviewed{})
	check(t, err)
	t.Cleanup(claim.Close)
	claim.Reserve(model.MiB)
	return claim
}

func TestCheckRoom(t *testing.T) {
	dir := t.TempDir()
	check(t, CheckRoom(dir, model.KiB))
	if err := CheckRoom(dir, 1<<20*model.TiB); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
}

func TestReserveHoldsTheContentAloneAndTheRestIsFreed(t *testing.T) {
	claim := reservedClaim(t)
	path := claim.Folder.Path(copiesDir, "copy")
	check(t, writeOver(claim.Folder.stateReserve(), path, []byte("{}")))
	check(t, claim.Finish(Outcome{Result: Failed}))
	left, _ := filepath.Glob(claim.path("*.reserved"))
	if content, _ := os.ReadFile(path); string(content) != "{}" || len(left) > 0 {
		t.Errorf("the copy has %d bytes, and %q are left", len(content), left)
	}
}

func TestStateGoesToTheFirstPlaceThatTakesIt(t *testing.T) {
	folder, place := Folder(t.TempDir()), t.TempDir()
	check(t, os.WriteFile(folder.Path(copiesDir), nil, 0o600))
	if path, err := folder.RescueState("unsaved", []byte("{}"), []string{folder.Path("missing")}); path != "" || err == nil {
		t.Errorf("a copy that is not there is named: %q, %v", path, err)
	}
	path, err := folder.RescueState("unsaved", []byte("{}"), []string{folder.Path("missing"), place})
	check(t, err)
	dir, err := os.Stat(filepath.Dir(path))
	check(t, err)
	if content, _ := os.ReadFile(path); !strings.HasPrefix(path, place) || string(content) != "{}" || dir.Mode().Perm() != 0o700 {
		t.Errorf("%s, in a directory of mode %v, holds %q", path, dir.Mode(), content)
	}
}

func TestEventsWaitUntilTheDiskTakesThem(t *testing.T) {
	claim := reservedClaim(t)
	log, file := NewLogWriter(claim), claim.Log
	var err error
	claim.Log, err = os.Open(file.Name())
	check(t, err)
	_, err = log.Write([]byte(`{"message":"first"}` + "\n"))
	check(t, errors.Join(err, claim.Log.Close()))
	if _, err := os.Stat(claim.Folder.stateReserve()); err != nil {
		t.Errorf("the log took the state's room: %v", err)
	}
	claim.Log = file
	log.Flush()
	if events, _, _ := claim.Events(0); len(events) != 1 || events[0].Message != "first" {
		t.Errorf("the events are %v", events)
	}
}

func TestOfferStandsUntilTheStateIsDelivered(t *testing.T) {
	claim := reservedClaim(t)
	state := `{"large":"` + strings.Repeat("x", 200_000) + `"}`
	withdraw, err := claim.OfferState([]byte(state))
	check(t, err)
	defer withdraw()
	if err := claim.TakeState(func([]byte) error { return os.ErrClosed }); !errors.Is(err, os.ErrClosed) || !claim.OffersState() {
		t.Fatalf("a failed delivery gave %v, or ended the offer", err)
	}
	var got string
	for range 2 {
		check(t, claim.TakeState(func(state []byte) error { got += string(state); return nil }))
	}
	if got != state+"\n" || claim.OffersState() {
		t.Errorf("got %d bytes of %d, or the offer stands", len(got), len(state))
	}
}
