package edit

import "github.com/aymanbagabas/go-udiff/lcs"

// LineDiffs returns the runs of lines that differ. A copied entry ends with the same lines as its original, so an
// insertion or deletion can have several valid positions. The lowest one shows the entry in one piece.
func LineDiffs(before, after []string) []lcs.Diff {
	diffs := lcs.DiffLines(before, after)
	limit := len(before)
	for i := len(diffs) - 1; i >= 0; i-- {
		for diff := &diffs[i]; diff.End < limit && diff.ReplEnd < len(after) && canSlide(*diff, before, after); {
			*diff = lcs.Diff{Start: diff.Start + 1, End: diff.End + 1, ReplStart: diff.ReplStart + 1, ReplEnd: diff.ReplEnd + 1}
		}
		limit = diffs[i].Start
	}
	return diffs
}

func canSlide(diff lcs.Diff, before, after []string) bool {
	if diff.Start == diff.End {
		return after[diff.ReplStart] == after[diff.ReplEnd]
	}
	return diff.ReplStart == diff.ReplEnd && before[diff.Start] == before[diff.End]
}
