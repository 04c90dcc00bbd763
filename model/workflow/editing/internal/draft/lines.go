package draft

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"pvefleet/model/edit"
)

func lineDiffs(change edit.FileChange) (diffs []lcs.Diff, after []string) {
	after = slices.Collect(strings.Lines(string(change.After)))
	return edit.LineDiffs(slices.Collect(strings.Lines(string(change.Before))), after), after
}

// LineBefore returns the line number on disk for a line of a changed file.
func LineBefore(change edit.FileChange, line int) int {
	diffs, _ := lineDiffs(change)
	for _, diff := range slices.Backward(diffs) {
		if diff.ReplEnd < line {
			return line + diff.End - diff.ReplEnd
		}
	}
	return line
}

// WithLinesKept pads the draft with a blank line for each deleted one, so that the other lines keep their numbers.
func (d *Draft) WithLinesKept() *Draft {
	contents := map[string][]byte{}
	for file, change := range d.Files {
		diffs, lines := lineDiffs(change)
		for _, diff := range slices.Backward(diffs) {
			if deleted := diff.End - diff.Start - (diff.ReplEnd - diff.ReplStart); deleted > 0 && diff.ReplEnd < len(lines) {
				lines[diff.ReplEnd] = strings.Repeat("\n", deleted) + lines[diff.ReplEnd]
				contents[file] = nil
			}
		}
		if _, padded := contents[file]; padded {
			contents[file] = []byte(strings.Join(lines, ""))
		}
	}
	if next, err := d.WithFiles(contents); err == nil {
		return next
	}
	return d
}
