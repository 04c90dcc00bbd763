package ui

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/git"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const separator = " · "

// part is one entry of the header. If they do not all fit, the highest spare is dropped first. Zero always stays.
type part struct {
	text  string
	spare int
}

// locationParts is the left of the header.
func (f *frame) locationParts() []part {
	return []part{
		f.allRootsPart(),
		{f.rootName(), 0},
		{git.Header(f.checkout.status), 2},
	}
}

// health is the right of the header.
func (f *frame) health() []part {
	parts := []part{{f.clusterName(), 6}}
	if live := f.fleet.Live; !live.Stale && len(live.Snapshot.Nodes) > 0 {
		parts = append(parts, nodeParts(live)...)
	}
	if f.guestCounts.drifted > 0 {
		parts = append(parts, part{kit.Odd.Of(fmt.Sprint(f.guestCounts.drifted, " drifted")), 3})
	}
	if f.applying {
		parts = append(parts, part{kit.Caution.Of(f.work), 0})
	}
	return append(parts, f.otherWorkPart(), part{f.freshness(), 0})
}

// nodeParts ranks problems so that they are the last to be dropped.
func nodeParts(live watching.View) []part {
	const tight = 0.9
	whole, online := live.Snapshot.Capacity()
	nodes := part{fmt.Sprintf("%d/%s", online, model.Count(len(live.Snapshot.Nodes), "node")), 4}
	if online < len(live.Snapshot.Nodes) {
		nodes = part{kit.Danger.Of(nodes.text), 1}
	}
	parts := []part{nodes}
	if status := live.Cluster; status != nil && status.Name != "" && !status.Quorate {
		parts = append(parts, part{kit.Danger.Of("NO QUORUM"), 0})
	}
	if whole.Memory > 0 {
		used := whole.MemoryUsed.In(whole.Memory)
		memory := part{fmt.Sprintf("mem %.0f%%", used*100), 5}
		if used >= tight {
			memory = part{kit.Caution.Of(memory.text), 3}
		}
		parts = append(parts, memory)
	}
	return parts
}

func (f *frame) header() string {
	left, right := f.locationParts(), f.health()
	name := " " + kit.Accent.Of("pvefleet") + "  "
	room := f.width - kit.Width(name) - 3
	spare := slices.MaxFunc(slices.Concat(left, right), func(a, b part) int { return a.spare - b.spare }).spare
	for spare > 0 && kit.Width(joinParts(left, spare)+joinParts(right, spare)) > room {
		spare--
	}
	return kit.Spread(name+joinParts(left, spare), joinParts(right, spare)+" ", f.width)
}

func joinParts(parts []part, maxSpare int) string {
	var texts []string
	for _, part := range parts {
		if part.text != "" && part.spare <= maxSpare {
			texts = append(texts, part.text)
		}
	}
	return strings.Join(texts, kit.Dim.Of(separator))
}

func (f *frame) rootName() string {
	switch {
	case errors.Is(f.fleet.RootErr, config.ErrNoRoot):
		return "no Terraform root"
	case f.place.production:
		return kit.Production.Inverted().Of(" " + f.place.name + " ")
	}
	return kit.Strong.Of(f.place.name)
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
	case f.clock.idle:
		return kit.Good.Of("live") + " <" + model.ShortDuration(freshFor)
	default:
		return kit.Good.Of("live") + " " + age
	}
}

// guestCounts holds the counts that the header shows.
type guestCounts struct{ pending, drifted int }

func countGuests(members []model.Member) (t guestCounts) {
	for i := range members {
		if members[i].Sync.Pending() {
			t.pending++
		}
		if len(members[i].Drift) > 0 {
			t.drifted++
		}
	}
	return t
}

func (f *frame) tabLabel(i int) string { return fmt.Sprintf(" %d %s ", i+1, f.tabs[i].name) }

func (f *frame) tabLine() string {
	var line strings.Builder
	for i, tab := range f.tabs {
		if i == f.current {
			line.WriteString(f.place.accent().Inverted().Of(f.tabLabel(i)))
		} else {
			fmt.Fprintf(&line, " %s %s ", kit.Dim.Of(strconv.Itoa(i+1)), tab.name)
		}
	}
	badge := f.options.Badge
	if badge == "" && f.session.ReadOnly {
		badge = "read-only"
	}
	parts := []part{{"", 2}, {kit.Odd.Of(badge), 1}}
	// The Fleet tab shows this count in its own title.
	if f.guestCounts.pending > 0 && (len(f.stack) > 0 || f.tabs[f.current].name != kit.FleetTab) {
		parts[0].text = kit.Caution.Of(model.Count(f.guestCounts.pending, "edit") + " not applied")
	}
	spare := len(parts)
	for spare > 0 && kit.Width(line.String()+joinParts(parts, spare))+2 > f.width {
		spare--
	}
	return kit.Spread(line.String(), joinParts(parts, spare)+" ", f.width)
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
