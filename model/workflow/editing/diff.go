package editing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pvefleet/model/edit"
	"pvefleet/model/redact"
)

// maskedDiff compares the real lines and shows the masked ones, so that a changed secret is still seen to change.
func (d *draft) maskedDiff(changes []edit.FileChange) string {
	masker := secretMasker{texts: map[string]bool{}, variables: map[string]bool{}}
	secrets := slices.Concat(d.editor.Root.Secrets(), d.root.Secrets())
	for _, secret := range secrets {
		masker.texts[secret] = true
	}
	for _, variable := range d.root.Variables() {
		masker.variables[variable.Name] = variable.Sensitive && !variable.Fleet
	}
	// A redactor of its own, as the half-typed secrets of a form must not spoil the session's.
	redactor := redact.New(secrets...)
	var diff strings.Builder
	for _, change := range changes {
		before, after := string(change.Before), string(change.After)
		unified, _ := udiff.ToUnifiedDiff("", "", before, lineEdits(before, after), udiff.DefaultContextLines)
		fmt.Fprintf(&diff, "--- %s\n+++ %s\n", diffName("a/", change.File, change.Before), diffName("b/", change.File, change.After))
		original := d.originals[change.File]
		if original == nil {
			original, _ = edit.Parse(change.File, edit.SyntaxOf(change.File), change.Before)
		}
		edited, _ := d.Document(change.File)
		oldLines, newLines := masker.lines(original, change.Before), masker.lines(edited, change.After)
		shift := 0
		for _, hunk := range unified.Hunks {
			shift += writeHunk(&diff, hunk, shift, oldLines, newLines)
		}
	}
	return d.editor.Redactor.Text(redactor.Text(diff.String()))
}

func lineEdits(before, after string) (edits []udiff.Edit) {
	oldLines, newLines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	offsets := make([]int, len(oldLines)+1)
	for i, line := range oldLines {
		offsets[i+1] = offsets[i] + len(line)
	}
	for _, diff := range edit.LineDiffs(oldLines, newLines) {
		edits = append(edits, udiff.Edit{Start: offsets[diff.Start], End: offsets[diff.End], New: strings.Join(newLines[diff.ReplStart:diff.ReplEnd], "")})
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

// secretMasker hides secrets by where they are written, which also covers the
// short ones, and those of several lines, that no search of the text would find.
type secretMasker struct {
	texts, variables map[string]bool
}

// lines returns a file's lines with each secret masked, and as many as the file has. One that does not parse is left to the redactor.
func (m secretMasker) lines(document *edit.Document, source []byte) []string {
	if document != nil {
		if masked, err := edit.Apply(source, m.splices(document.Root, false)); err == nil {
			source = masked
		}
	}
	return slices.Collect(strings.Lines(string(source)))
}

func (m secretMasker) splices(node *edit.Node, secret bool) (splices []edit.Splice) {
	if node.Kind == edit.Literal {
		value := node.Value()
		named := node.Owner != nil && redact.IsSecretName(node.Owner.Key)
		if value.Text == "" || !secret && (value.Type != edit.StringType || !named && !m.texts[value.Text]) {
			return nil
		}
		mask := redact.Mask + strings.Repeat("\n"+redact.Mask, strings.Count(node.Text(), "\n"))
		return []edit.Splice{{Span: node.Span, Text: mask}}
	}
	for _, item := range node.Items {
		setsVariable := node.Owner == nil && !item.IsBlock() && m.variables[item.Key]
		isDefault := item.Key == "default" && node.Owner != nil && node.Owner.Key == "variable" && m.variables[strings.Join(node.Owner.Labels, "")]
		splices = append(splices, m.splices(item.Value, secret || setsVariable || isDefault || node.Function == "sensitive")...)
	}
	return splices
}
