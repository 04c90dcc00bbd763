package nodes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/kit"
)

const separator = " · "

// gaugeWidth grows with the screen.
func gaugeWidth(width int) int { return min(max((width-70)/4, 6), 24) }

func columns(width int) []kit.Column[row] {
	return []kit.Column[row]{
		{Title: "NODE", Min: 8 + width/10, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.Name} }},
		{Title: "STATUS", Cell: statusCell},
		{Title: "VERSION", Spare: 1, Cell: func(r row) kit.Cell { return kit.Cell{Text: cmp.Or(r.nodeInfo.version, "–")} }},
		{Title: "UP", Right: true, Spare: 2, Cell: metricCell(func(r row) string { return model.ShortDuration(r.Uptime) })},
		{Title: "CPU", Cell: loadCell(width, func(r row) float64 { return r.CPU })},
		{Title: "MEMORY", Cell: loadCell(width, func(r row) float64 { return r.MemoryUsed.In(r.Memory) })},
		{Title: "FREE", Right: true, Cell: freeCell},
		{Title: "CORES ALLOC", Right: true, Spare: 3,
			Cell: metricCell(func(r row) string { return fmt.Sprintf("%s/%d", cores(r.allocated.Cores), r.Cores) })},
		{Title: "MEMORY ALLOC", Right: true, Spare: 3,
			Cell: metricCell(func(r row) string { return fmt.Sprintf("%s/%s", r.allocated.Memory, r.Memory) })},
		{Title: "GUESTS", Right: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: fmt.Sprint(r.allocated.Guests)} }},
	}
}

func loadCell(width int, fraction func(row) float64) func(row) kit.Cell {
	plain := metricCell(func(r row) string { return load(fraction(r), width) })
	return func(r row) kit.Cell {
		cell := plain(r)
		if r.hasMetrics() && !r.stale {
			cell.Style = kit.LoadStyle(fraction(r))
		}
		return cell
	}
}

func statusCell(r row) kit.Cell {
	switch {
	case r.stale:
		return kit.Cell{Text: "? " + r.Status, Style: kit.Dim}
	case r.Online() && r.away > 0 && r.running > 0:
		return kit.Cell{Text: "● draining", Style: kit.Caution}
	case r.Online() && r.away > 0:
		return kit.Cell{Text: "● drained", Style: kit.Caution}
	case r.Online():
		return kit.Cell{Text: "● online", Style: kit.Good}
	}
	return kit.Cell{Text: "✗ " + r.Status, Style: kit.Danger}
}

// hasMetrics is false for a node that is down, and for one that the credentials may not audit.
func (r row) hasMetrics() bool { return r.Online() && r.Memory > 0 }

func metricCell(text func(row) string) func(row) kit.Cell {
	return func(r row) kit.Cell {
		switch {
		case !r.hasMetrics():
			return kit.Cell{Text: "–", Style: kit.Dim}
		case r.stale:
			return kit.Cell{Text: text(r), Style: kit.Dim}
		}
		return kit.Cell{Text: text(r)}
	}
}

func freeCell(r row) kit.Cell {
	cell := metricCell(func(r row) string { return r.free.String() })(r)
	if r.hasMetrics() && !r.stale && r.free < 0 {
		cell.Style = kit.Caution
	}
	return cell
}

func load(fraction float64, width int) string {
	return fmt.Sprintf("%s %3.0f%%", kit.Gauge(fraction, gaugeWidth(width)), fraction*100)
}

func cores(count float64) string { return fmt.Sprint(math.Round(count*10) / 10) }

func whyEmpty(err error) string {
	if err == nil {
		return "Reading the cluster…"
	}
	return "There are no nodes to show: " + err.Error()
}

func summary(live watching.View, left headroom, width int) []string {
	snapshot := live.Snapshot
	whole, online := snapshot.Capacity()
	name, quorum := "Cluster", kit.Dim.Of("quorum unknown")
	switch status := live.Cluster; {
	case status == nil && live.Permissions != nil && !live.Permissions.Allows("/", "Sys.Audit"):
		quorum = kit.Dim.Of("quorum needs Sys.Audit")
	case status == nil || live.Stale:
	case status.Name == "":
		name, quorum = "Single node", "no quorum needed"
	case status.Quorate:
		name, quorum = status.Name, kit.Good.Of("quorate")
	default:
		name, quorum = status.Name, kit.Danger.Of("NO QUORUM: guests cannot be started or changed")
	}
	first := kit.Spread(kit.Title(name)+kit.Dim.Of(separator)+quorum,
		fmt.Sprintf("%d of %s online ", online, model.Count(len(snapshot.Nodes), "node")), width)
	var totals []string
	if whole.Memory > 0 {
		totals = append(totals, "allocated "+allocation(left.allocated(), whole))
	}
	var used, total model.Size
	for _, storage := range snapshot.DistinctStorages() {
		used, total = used+storage.Used, total+storage.Total
	}
	if total > 0 {
		totals = append(totals, fmt.Sprintf("storage %s of %s", used, total))
	}
	return slices.Concat([]string{first}, kit.Wrap(" "+strings.Join(totals, separator), width, 0), left.reserveLines(live.Stale, width))
}

func allocation(allocated model.Allocation, node model.Node) string {
	memory := fmt.Sprintf("%s of %s memory", allocated.Memory, node.Memory)
	if allocated.Memory > node.Memory {
		memory = kit.Caution.Of(memory + " (overcommitted)")
	}
	return fmt.Sprintf("%s of %d cores, %s", cores(allocated.Cores), node.Cores, memory)
}

// pane draws one node in height lines. Its guests get the room that is left.
func pane(r row, live watching.View, left headroom, width, height int) []string {
	lines := []string{kit.Title(r.Name)}
	if live.Cluster != nil && live.Cluster.NodeIPs[r.Name] != "" {
		lines[0] += " " + kit.Dim.Of(live.Cluster.NodeIPs[r.Name])
	}
	// A short pane has no room for headings.
	const headingsFrom = 24
	heading := func(title string) []string {
		if height < headingsFrom {
			return nil
		}
		return []string{"", " " + kit.Accent.Of(title)}
	}
	switch {
	case !r.Online():
		lines = append(lines, " It does not answer, so the state of its guests is unknown.")
	case !r.hasMetrics():
		lines = append(lines, kit.Paragraphs("Its metrics need Sys.Audit on /nodes/"+r.Name+".")(width)...)
	default:
		lines[0] += kit.Dim.Of(separator) + "allocated " + allocation(r.allocated, r.Node)
		lines = append(lines, left.nodeLines(r, width)...)
		lines = append(append(lines, heading("Last hour")...), historyLines(r.nodeInfo, width)...)
		lines = append(lines, heading("Storage")...)
		storages := lists.Keep(live.Snapshot.Storages, func(s model.Storage) bool { return s.Node == r.Name })
		lines = append(lines, cut(storageLines(storages, width), height-len(lines)-2, "i lists them all")...)
	}
	lines[0] = kit.Heading(lines[0], width)
	if height >= headingsFrom {
		lines = append(lines, "")
	}
	return append(lines, cut(guestLines(r, live.Snapshot, width, height), height-len(lines), "enter lists them all")...)
}

func historyLines(read nodeInfo, width int) []string {
	switch {
	case read.err != nil:
		return kit.Paragraphs(read.err.Error())(width)
	case len(read.history) == 0:
		return []string{kit.Dim.Of(" No history yet.")}
	}
	return kit.Shift(1, kit.History(read.history, width-2))
}

func cut(lines []string, room int, hint string) []string {
	if len(lines) <= room {
		return lines
	}
	return append(lines[:max(room-1, 0)], kit.Dim.Of(" … "+hint))
}

func storageLines(storages []model.Storage, width int) (lines []string) {
	nameWidth, nodeWidth := 0, len("shared")
	for _, storage := range storages {
		nameWidth, nodeWidth = max(nameWidth, kit.Width(storage.Name)), max(nodeWidth, kit.Width(storage.Node))
	}
	for _, storage := range storages {
		where, usage := storage.Node, kit.Caution.Of("not available")
		if storage.Shared {
			where = "shared"
		}
		if storage.Active && storage.Total > 0 {
			usage = fmt.Sprintf("%s  %s of %s", load(storage.Used.In(storage.Total), width), storage.Used, storage.Total)
		}
		kind := kit.Dim.Of(kit.Fit(where, nodeWidth) + "  " + kit.Fit(storage.Type, 8))
		lines = append(lines, " "+kit.Fit(storage.Name, min(nameWidth, width/4))+"  "+kind+" "+usage)
	}
	return lines
}

// guestLines lays a node's guests out in columns, and stops once more than most lines are full.
func guestLines(r row, snapshot model.Snapshot, width, most int) []string {
	const cellWidth = 25
	now := snapshot.Allocated(r.Name)
	heading := " " + model.Count(now.Guests, "guest")
	if r.Online() {
		heading += fmt.Sprintf(", %d running", now.Running)
	}
	if r.allocated.Guests != now.Guests {
		heading += fmt.Sprintf("%s%d after the next apply", separator, r.allocated.Guests)
	}
	lines, perLine, drawn := []string{kit.Accent.Of(heading)}, max(width/(cellWidth+1), 1), 0
	for _, guest := range snapshot.Guests {
		if guest.Node != r.Name || guest.Template || len(lines) > most {
			continue
		}
		if drawn%perLine == 0 {
			lines = append(lines, "")
		}
		sign := cmp.Or(map[string]string{"running": kit.Good.Of("●"), "stopped": "○"}[guest.Status], "?")
		if r.stale {
			sign = "?"
		}
		lines[len(lines)-1] += " " + kit.Fit(fmt.Sprintf("%s %s %s", sign, kit.Dim.Of(fmt.Sprint(guest.VMID)),
			redact.Printable(guest.Name)), cellWidth)
		drawn++
	}
	return lines
}
