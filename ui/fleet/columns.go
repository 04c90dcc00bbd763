package fleet

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/guestip"
	"pvefleet/model/image"
	"pvefleet/model/impact"
	"pvefleet/ui/kit"
)

// column is one column of the table, with its sort order.
type column struct {
	kit.Column[row]
	compare func(a, b row) int
}

func by[Key cmp.Ordered](key func(row) Key) func(a, b row) int {
	return func(a, b row) int { return cmp.Compare(key(a), key(b)) }
}

const (
	nameTitle    = "NAME"
	nodeTitle    = "NODE"
	statusTitle  = "STATUS"
	memoryTitle  = "MEMORY"
	addressTitle = "ADDRESS"
	syncTitle    = "TERRAFORM"
	tagsTitle    = "TAGS"
)

// The widths that depend on the fleet are set by sizes.
var columns = []column{
	{kit.Column[row]{Title: nameTitle, Cell: nameCell}, compareNames},
	{kit.Column[row]{Title: "ID", Right: true, Spare: 4, Cell: idCell}, by(row.VMID)},
	{kit.Column[row]{Title: "KIND", Width: 4, Spare: 9, Cell: kindCell}, by(row.Kind)},
	{kit.Column[row]{Title: nodeTitle, Spare: 1, Cell: nodeCell}, by(row.Node)},
	{kit.Column[row]{Title: statusTitle, Cell: statusCell}, by(row.status)},
	{kit.Column[row]{Title: "CPU", Width: 4, Right: true, Spare: 5, Cell: cpuCell}, by(func(r row) float64 { return r.metrics().CPU })},
	{kit.Column[row]{Title: memoryTitle, Right: true, Spare: 2, Cell: memoryCell}, by(row.Memory)},
	{kit.Column[row]{Title: "DISK", Width: 5, Right: true, Spare: 7, Cell: diskCell}, by(row.Disk)},
	{
		kit.Column[row]{Title: "UP", Width: 4, Right: true, Spare: 8, Cell: uptimeCell},
		by(func(r row) time.Duration { return r.metrics().Uptime }),
	},
	{kit.Column[row]{Title: addressTitle, Cell: addressCell}, func(a, b row) int { return a.ip().Compare(b.ip()) }},
	{
		kit.Column[row]{Title: backupTitle, Width: 6, Spare: 3, Cell: backupCell},
		func(a, b row) int { return a.backedUpAt().Compare(b.backedUpAt()) },
	},
	{kit.Column[row]{Title: syncTitle, Cell: syncCell}, by(func(r row) string { return syncCell(r).Text })},
	{kit.Column[row]{Title: tagsTitle, Spare: 6, Words: true, Cell: tagsCell}, by(func(r row) string { return tagsCell(r).Text })},
}

// compareNames puts web-9 before web-10.
func compareNames(a, b row) int {
	return cmp.Or(
		strings.Compare(a.sortName[:a.stemLength], b.sortName[:b.stemLength]),
		cmp.Compare(len(a.sortName), len(b.sortName)),
		strings.Compare(a.sortName, b.sortName),
	)
}

// metrics returns the live metrics of a running guest, and zeroes for any other.
func (r row) metrics() model.LiveGuest {
	if r.running() {
		return *r.Live
	}
	return model.LiveGuest{}
}

func (r row) ip() netip.Addr {
	prefix, _ := guestip.Fixed(cmp.Or(r.address.IP, r.DeclaredIP()))
	return prefix.Addr()
}

// liveCell dims a live value once it is stale.
func (r row) liveCell(text string, style kit.Style) kit.Cell {
	if r.stale {
		style = kit.Dim
	}
	return kit.Cell{Text: text, Style: style}
}

// absent draws a fact that has no value: a question mark if it could not be evaluated, or else a dash.
func (r row) absent(fact model.Fact) kit.Cell {
	if r.Declared != nil && r.Declared.Unknowns[fact] != "" {
		return kit.Cell{Text: "?", Style: kit.Dim}
	}
	return kit.Cell{Text: "–", Style: kit.Dim}
}

func (r row) fact(fact model.Fact, text string) kit.Cell {
	if text == "" || text == "0" {
		return r.absent(fact)
	}
	return kit.Cell{Text: text}
}

func nameCell(r row) kit.Cell { return r.fact(model.FactName, r.Name()) }
func idCell(r row) kit.Cell   { return r.fact(model.FactVMID, strconv.Itoa(r.VMID())) }
func nodeCell(r row) kit.Cell { return r.fact(model.FactNode, r.Node()) }
func diskCell(r row) kit.Cell { return r.fact(model.FactDisk, r.Disk().String()) }
func kindCell(r row) kit.Cell { return kit.Cell{Text: string(r.Kind())} }

func tagsCell(r row) kit.Cell {
	return kit.Cell{Text: strings.Join(r.tagsRarestFirst(), " "), Style: kit.Dim}
}

func statusCell(r row) kit.Cell {
	switch status := r.status(); {
	case status == "":
		return kit.Cell{Text: "–", Style: kit.Dim}
	case r.stale:
		return kit.Cell{Text: "? " + status, Style: kit.Dim}
	case r.task != "":
		return kit.Cell{Text: "» " + r.task, Style: kit.Caution}
	case status == "running":
		return kit.Cell{Text: "● running", Style: kit.Good}
	case status == "stopped":
		return kit.Cell{Text: "○ stopped"}
	case status == "template":
		return kit.Cell{Text: "◇ template", Style: kit.Dim}
	default:
		return kit.Cell{Text: "? " + status, Style: kit.Caution}
	}
}

func cpuCell(r row) kit.Cell {
	if !r.running() {
		return kit.Cell{}
	}
	return r.liveCell(fmt.Sprintf("%.0f%%", r.Live.CPU*100), kit.Plain)
}

func memoryCell(r row) kit.Cell {
	total := r.Memory()
	if !r.running() || total == 0 {
		return r.fact(model.FactMemory, total.String())
	}
	if total < model.GiB {
		return r.liveCell(fmt.Sprintf("%.0f/%s", r.Live.MemoryUsed.In(model.MiB), total), kit.Plain)
	}
	return r.liveCell(fmt.Sprintf("%.1f/%.4gG", r.Live.MemoryUsed.In(model.GiB), math.Round(total.In(model.GiB)*10)/10), kit.Plain)
}

func uptimeCell(r row) kit.Cell {
	if !r.running() {
		return kit.Cell{}
	}
	return r.liveCell(model.ShortDuration(r.Live.Uptime), kit.Plain)
}

// addressCell shows an address that is only declared in brackets.
func addressCell(r row) kit.Cell {
	switch declared, _, _ := strings.Cut(r.DeclaredIP(), "/"); {
	case r.Strays(r.address):
		return r.liveCell("≠ "+r.address.IP, kit.Caution)
	case r.address.IP != "":
		return r.liveCell(r.address.IP, kit.Plain)
	case r.Template():
		return kit.Cell{}
	case r.Live != nil:
		return kit.Cell{Text: r.address.String(), Style: kit.Dim}
	case declared != "":
		return kit.Cell{Text: "(" + declared + ")", Style: kit.Dim}
	default:
		return r.absent(model.FactIP)
	}
}

func syncCell(r row) kit.Cell {
	text := string(r.Sync)
	switch r.Sync {
	case model.Edited:
		if r.Recorded.Tainted {
			return kit.Cell{Text: "tainted", Style: kit.Danger}
		}
		if impact.Impact(r.Edit).Deletes() {
			return kit.Cell{Text: text + ": " + r.Edit, Style: kit.Danger}
		}
		return kit.Cell{Text: text + ": " + r.Edit, Style: kit.Caution}
	case model.Drifted:
		if len(r.Drift) > 1 {
			return kit.Cell{Text: fmt.Sprintf("%s: %s +%d", text, r.Drift[0].What, len(r.Drift)-1), Style: kit.Odd}
		}
		return kit.Cell{Text: text + ": " + r.Drift[0].What, Style: kit.Odd}
	case model.ToDestroy, model.Missing:
		return kit.Cell{Text: text, Style: kit.Danger}
	case model.ToCreate, model.ToImport, model.ToRelease:
		return kit.Cell{Text: text, Style: kit.Caution}
	case model.InSync:
		if len(r.ExtraDisks) > 0 {
			return kit.Cell{Text: "extra disk: " + r.ExtraDisks[0].What, Style: kit.Odd}
		}
		if r.image.Age == image.Old {
			return kit.Cell{Text: "old image", Style: kit.Caution}
		}
		if r.unread {
			return kit.Cell{Text: "drift unknown", Style: kit.Dim}
		}
		return kit.Cell{Text: text}
	case model.InOtherRoot:
		return otherRootCell(r)
	case model.Unrecorded:
		if r.Declared != nil {
			return kit.Cell{Text: "declared", Style: kit.Dim}
		}
		return kit.Cell{Text: "not declared", Style: kit.Dim}
	default:
		return kit.Cell{Text: text, Style: kit.Dim}
	}
}
