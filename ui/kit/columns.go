package kit

import (
	"cmp"
	"slices"
)

// roomyFrom is the width from which a table would rather leave out a spare column than draw the others close together.
const roomyFrom = 100

// demand is the room that a column asks for.
type demand struct{ least, full, spare int }

// layout is the room that the columns get. A width of zero hides one.
type layout struct {
	widths []int
	gap    int
}

// layOut shows the columns that fit when cut to their least, the spare ones by their rank, and shares out the rest of the room.
func layOut(demands []demand, room int) layout {
	// The columns close up only where a wider gap would cost a third of them.
	roomy, hidden, fits := choose(demands, room-1, 2)
	if fits && hidden*3 <= len(demands) || room >= roomyFrom {
		return roomy
	}
	tight, _, _ := choose(demands, room, 1)
	return tight
}

func choose(demands []demand, room, gap int) (chosen layout, hidden int, fits bool) {
	byRank := make([]int, len(demands))
	for c := range byRank {
		byRank[c] = c
	}
	slices.SortStableFunc(byRank, func(a, b int) int { return cmp.Compare(demands[a].spare, demands[b].spare) })
	chosen = layout{make([]int, len(demands)), gap}
	room += gap
	for _, c := range byRank {
		if need := demands[c].least + gap; demands[c].least > 0 && (need <= room || demands[c].spare == 0) {
			chosen.widths[c] = demands[c].least
			room -= need
		} else if demands[c].least > 0 {
			hidden++
		}
	}
	// The columns that always stay are whole before a spare one grows.
	for _, spare := range []bool{false, true} {
		for before := -1; room > 0 && room != before; {
			before = room
			for c, width := range chosen.widths {
				if room > 0 && width > 0 && width < demands[c].full && (demands[c].spare > 0) == spare {
					chosen.widths[c]++
					room--
				}
			}
		}
	}
	return chosen, hidden, room >= 0
}
