package kit

import (
	"cmp"
	"slices"
)

// wideFrom is the width from which a table hides optional columns instead of narrowing the gaps.
const wideFrom = 100

// columnSize is a column's minimum and full width, and its Column.Spare rank.
type columnSize struct{ least, full, spare int }

// layout holds the width of each column. A width of zero hides it.
type layout struct {
	widths []int
	gap    int
}

// layOut picks the columns that fit at their minimum width, by rank, and then shares out the remaining room.
func layOut(sizes []columnSize, room int) layout {
	// Use the narrow gap only if the wide one would hide over a third of the columns.
	spaced, hidden, fits := fitColumns(sizes, room-1, 2)
	if fits && hidden*3 <= len(sizes) || room >= wideFrom {
		return spaced
	}
	tight, _, _ := fitColumns(sizes, room, 1)
	return tight
}

func fitColumns(sizes []columnSize, room, gap int) (chosen layout, hidden int, fits bool) {
	byRank := make([]int, len(sizes))
	for c := range byRank {
		byRank[c] = c
	}
	slices.SortStableFunc(byRank, func(a, b int) int { return cmp.Compare(sizes[a].spare, sizes[b].spare) })
	chosen = layout{make([]int, len(sizes)), gap}
	room += gap
	for _, c := range byRank {
		if need := sizes[c].least + gap; sizes[c].least > 0 && (need <= room || sizes[c].spare == 0) {
			chosen.widths[c] = sizes[c].least
			room -= need
		} else if sizes[c].least > 0 {
			hidden++
		}
	}
	// Required columns get their full width before an optional one grows.
	for _, spare := range []bool{false, true} {
		for before := -1; room > 0 && room != before; {
			before = room
			for c, width := range chosen.widths {
				if room > 0 && width > 0 && width < sizes[c].full && (sizes[c].spare > 0) == spare {
					chosen.widths[c]++
					room--
				}
			}
		}
	}
	return chosen, hidden, room >= 0
}
