package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestTheClockRestsOnlyOnFreshDataThatNobodyTouches(t *testing.T) {
	f, now := newFrame(t.Context(), session.New(session.Options{Dir: t.TempDir()}), Options{}), time.Now()
	f.now = func() time.Time { return now }
	pass := func(duration, age time.Duration, want string) {
		t.Helper()
		now = now.Add(duration)
		f.fleet.Live.Snapshot.At = now.Add(-age)
		if _, next := f.Update(clockTicked{f.clock.serial}); next == nil || !strings.Contains(ansi.Strip(f.freshness()), want) {
			t.Fatalf("got %q, want %q and another tick", f.freshness(), want)
		}
	}
	pass(0, time.Second, "live 1s")
	pass(idleAfter, time.Second, "live <15s")
	pass(time.Minute, freshFor, "live 15s")
	pass(time.Second, 0, "live <15s")
	if _, next := f.Update(kittest.Key("j")); next == nil || f.clock.idle {
		t.Error("a key does not wake the clock")
	}
}
