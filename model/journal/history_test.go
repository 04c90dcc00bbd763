package journal

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func beginAt(t *testing.T, folder Folder, started time.Time) *Claim {
	t.Helper()
	claim, err := folder.Begin(Record{Started: started}, Reviewed{})
	if err != nil {
		t.Fatal(err)
	}
	return claim
}

func TestAnApplyRunsWhileItsClaimIsHeld(t *testing.T) {
	folder := Folder(t.TempDir())
	claim := beginAt(t, folder, time.Now())
	if running, found := folder.RunningApply(); !found || running.ID != claim.ID || claim.Outcome().Result != Running {
		t.Errorf("the running apply is %+v, %v", running, found)
	}
	if _, err := folder.Begin(Record{}, Reviewed{}); !errors.Is(err, ErrApplyRunning) {
		t.Errorf("a second claim gave %v", err)
	}
	claim.Close()
	if outcome := claim.Outcome(); outcome.Result != Failed || !outcome.Abrupt {
		t.Errorf("an apply that vanished ended as %+v", outcome)
	}
}

func TestEventsAreReadInWholeLinesOfAnyLength(t *testing.T) {
	claim := beginAt(t, Folder(t.TempDir()), time.Now())
	defer claim.Close()
	var offset int64
	for _, step := range []struct {
		written string
		want    int
	}{{`{"message":"` + strings.Repeat("x", 200_000) + "\"}\n{\"mess", 1}, {"age\":\"b\"}\n", 1}, {"{\"cut\n{}\n", 1}, {"", 0}} {
		if _, err := claim.Log.WriteString(step.written); err != nil {
			t.Fatal(err)
		}
		events, next, err := claim.Events(offset)
		if offset = next; err != nil || len(events) != step.want {
			t.Errorf("after %.20q: %d events, %v", step.written, len(events), err)
		}
	}
}

func TestPruningSparesTheRecentAndWhatANewerVersionWrote(t *testing.T) {
	folder, now := Folder(t.TempDir()), time.Now()
	store := func(id string, record Record) {
		dir, err := folder.Sub(appliesDir, id)
		content, _ := json.Marshal(record)
		if err := errors.Join(err, os.WriteFile(Folder(dir).Path(recordFile), content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	store("0", Record{Version: historyVersion + 1})
	store("1-old", Record{Version: historyVersion, Started: now.Add(-2 * keptFor)})
	for i := range keptApplies + 1 {
		store("10"+strconv.Itoa(i), Record{Version: historyVersion, Started: now})
	}
	beginAt(t, folder, now).Close()
	applies, err := folder.Applies()
	if len(applies) != keptApplies+2 || !applies[0].IsLatest() || applies[1].IsLatest() || applies[len(applies)-1].ID == "1-old" {
		t.Errorf("%d applies are left, the oldest being %s", len(applies), applies[len(applies)-1].ID)
	}
	if err == nil || !strings.Contains(err.Error(), "newer pvefleet") {
		t.Errorf("the newer record gave %v", err)
	}
}
