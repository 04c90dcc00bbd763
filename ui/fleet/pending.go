package fleet

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/ui/kit"
)

// pendingKinds has the worst first, so that a narrow border cuts off the least important.
var pendingKinds = [...]model.Sync{model.ToDestroy, model.Edited, model.ToCreate, model.ToImport, model.ToRelease}

// pending has the positions of the guests that an apply would change.
type pending struct {
	total int
	// rows holds, for each of pendingKinds, its positions in the table in order.
	rows [len(pendingKinds)][]int
	// hidden counts those that the filter hides.
	hidden int
}

func pendingOf(all, shown []row) (p pending) {
	for i := range all {
		if all[i].Sync.Pending() {
			p.total++
		}
	}
	p.hidden = p.total
	for i := range shown {
		if kind := slices.Index(pendingKinds[:], shown[i].Sync); kind >= 0 {
			p.rows[kind] = append(p.rows[kind], i)
			p.hidden--
		}
	}
	return p
}

// outOfView counts the changes above the row first, from the row end on, and behind the filter.
func (p *pending) outOfView(first, end int) string {
	var notes []string
	for kind, rows := range p.rows {
		style := kit.Caution
		if pendingKinds[kind] == model.ToDestroy {
			style = kit.Danger
		}
		above, _ := slices.BinarySearch(rows, first)
		if above > 0 {
			notes = append(notes, style.Of(fmt.Sprintf("↑ %d %s", above, pendingKinds[kind])))
		}
		if upTo, _ := slices.BinarySearch(rows, end); upTo < len(rows) {
			notes = append(notes, style.Of(fmt.Sprintf("↓ %d %s", len(rows)-upTo, pendingKinds[kind])))
		}
	}
	if p.hidden > 0 {
		notes = append(notes, kit.Caution.Of(model.Count(p.hidden, "edit")+" filtered out"))
	}
	return strings.Join(notes, kit.Dim.Of(" · "))
}
