package masking

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pvefleet/model/edit"
)

// Diff returns a masked unified diff. parse returns a file before and after its change, or nil to mask it as plain text.
func (m Masker) Diff(changes []edit.FileChange, parse func(edit.FileChange, edit.Span) (before, after *edit.Document)) string {
	var diff strings.Builder
	for _, change := range changes {
		before, after := parse(change, marginsOf(change).shown(change.After))
		m.writeDiff(&diff, change, before, after)
	}
	return m.Redactor.Own(diff.String())
}

// ParseVersions parses a file before and after a change that no draft made.
func ParseVersions(change edit.FileChange, _ edit.Span) (before, after *edit.Document) {
	return parseIfData(change.File, change.Before), parseIfData(change.File, change.After)
}

// parseIfData returns nil for a script or a template, which is masked as plain text.
func parseIfData(file string, source []byte) *edit.Document {
	syntax := edit.SyntaxOf(file)
	if syntax == edit.YAML && !slices.Contains([]string{".yaml", ".yml"}, path.Ext(file)) {
		return nil
	}
	document, _ := edit.Parse(file, syntax, source)
	return document
}

// writeDiff compares the real lines but prints the masked ones, so that a changed secret still shows as changed.
func (m Masker) writeDiff(diff *strings.Builder, change edit.FileChange, original, edited *edit.Document) {
	before, after := string(change.Before), string(change.After)
	unified, _ := udiff.ToUnifiedDiff("", "", before, lineEdits(before, after), udiff.DefaultContextLines)
	fmt.Fprintf(diff, "--- %s\n+++ %s\n", diffName("a/", change.File, change.Before), diffName("b/", change.File, change.After))
	hidden := marginsOf(change)
	oldLines, newLines := m.lines(original, change.Before, hidden), m.lines(edited, change.After, hidden)
	shift := 0
	for _, hunk := range unified.Hunks {
		shift += writeHunk(diff, hunk, shift, oldLines, newLines)
	}
}

func lineEdits(before, after string) (edits []udiff.Edit) {
	oldLines, newLines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	offsets := make([]int, len(oldLines)+1)
	for i, line := range oldLines {
		offsets[i+1] = offsets[i] + len(line)
	}
	for _, diff := range edit.LineDiffs(oldLines, newLines) {
		text := strings.Join(newLines[diff.ReplStart:diff.ReplEnd], "")
		edits = append(edits, udiff.Edit{Start: offsets[diff.Start], End: offsets[diff.End], New: text})
	}
	return edits
}

func diffName(side, file string, content []byte) string {
	if content == nil {
		return "/dev/null"
	}
	return side + file
}

// writeHunk returns by how many lines the hunk makes the file longer.
func writeHunk(diff *strings.Builder, hunk *udiff.Hunk, shift int, oldLines, newLines []string) int {
	var body strings.Builder
	oldStart, newStart := hunk.FromLine-1, hunk.FromLine-1+shift
	oldAt, newAt := oldStart, newStart
	for _, line := range hunk.Lines {
		var text string
		switch line.Kind {
		case udiff.Delete:
			text, oldAt = "-"+oldLines[oldAt], oldAt+1
		case udiff.Insert:
			text, newAt = "+"+newLines[newAt], newAt+1
		default:
			text, oldAt, newAt = " "+oldLines[oldAt], oldAt+1, newAt+1
		}
		if body.WriteString(text); !strings.HasSuffix(text, "\n") {
			body.WriteString("\n\\ No newline at end of file\n")
		}
	}
	oldCount, newCount := oldAt-oldStart, newAt-newStart
	fmt.Fprintf(diff, "@@ -%d,%d +%d,%d @@\n%s", oldStart+min(oldCount, 1), oldCount, newStart+min(newCount, 1), newCount, body.String())
	return newCount - oldCount
}
