package ui

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const separator = " · "

// header puts the cluster's freshness and the pending work first, and cuts the names to fit.
func (f *frame) header() string {
	freshness, work := f.freshness(), f.work()
	room := f.width - kit.Width(freshness+work) - kit.Width(" pvefleet  "+separator+"  ")
	place := f.rootName()
	if name := f.clusterName(); name != "" && kit.Width(place+separator+name) <= room {
		place += kit.Dim.Of(separator) + name
	}
	if kit.Width(place) > room {
		place = kit.Fit(place, room)
	}
	return kit.Spread(" "+kit.Accent.Of("pvefleet")+"  "+place+kit.Dim.Of(separator)+freshness, work+" ", f.width)
}

// rootName always shows the workspace, since the wrong one means the wrong fleet.
func (f *frame) rootName() string {
	if errors.Is(f.fleet.RootErr, config.ErrNoRoot) {
		return "no Terraform root"
	}
	name := filepath.Base(f.session.Dir)
	if f.fleet.Root != nil {
		name += "/" + f.fleet.Root.Workspace()
	}
	for _, file := range f.session.VarFiles {
		name += " " + filepath.Base(file)
	}
	return kit.Strong.Of(redact.Printable(name))
}

func (f *frame) clusterName() string {
	live := f.fleet.Live
	if live.Cluster != nil && live.Cluster.Name != "" {
		return redact.Printable(live.Cluster.Name)
	}
	if host, _, err := net.SplitHostPort(live.Endpoint); err == nil {
		return redact.Printable(host)
	}
	return redact.Printable(live.Endpoint)
}

func (f *frame) freshness() string {
	live := f.fleet.Live
	age := model.ShortDuration(f.now().Sub(live.Snapshot.At))
	switch {
	case errors.Is(live.Err, session.ErrOffline):
		return "offline"
	case live.Snapshot.At.IsZero() && live.Err != nil:
		return kit.Danger.Of("no cluster")
	case live.Snapshot.At.IsZero():
		return "connecting"
	case live.Stale:
		return kit.Danger.Of("STALE, " + age + " old")
	case f.clock.resting:
		return kit.Good.Of("live") + " <" + model.ShortDuration(freshFor) + " ago"
	default:
		return kit.Good.Of("live") + " " + age + " ago"
	}
}

func countPending(members []model.Member) (pending int) {
	for i := range members {
		if members[i].Sync.Pending() {
			pending++
		}
	}
	return pending
}

func (f *frame) work() string {
	switch {
	case f.applying:
		return kit.Caution.Of("applying")
	case f.pending > 0:
		return kit.Caution.Of(model.Count(f.pending, "edit") + " not applied")
	default:
		return ""
	}
}

func (f *frame) tabLabel(i int) string { return fmt.Sprintf(" %d %s ", i+1, f.tabs[i].name) }

func (f *frame) tabLine() string {
	var line strings.Builder
	for i := range f.tabs {
		style := kit.Plain
		if i == f.current {
			style = kit.Selected
		}
		line.WriteString(style.Of(f.tabLabel(i)))
	}
	badge := f.options.Badge
	if badge == "" && f.session.ReadOnly {
		badge = "read-only"
	}
	if kit.Width(line.String()+badge) >= f.width {
		badge = ""
	}
	return kit.Spread(line.String(), kit.Odd.Of(badge)+" ", f.width)
}

// tabAt returns the tab in a column of the tab line, or -1.
func (f *frame) tabAt(x int) int {
	for i := range f.tabs {
		if x -= kit.Width(f.tabLabel(i)); x < 0 {
			return i
		}
	}
	return -1
}
