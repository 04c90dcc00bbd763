package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"pvefleet/model/edit"
	"pvefleet/model/lists"
)

// ErrOvertaken means that something else has changed the edited lines since.
var ErrOvertaken = errors.New("has since been changed in the same place")

// Reversal undoes an edit of one file. It stores only the bytes that the edit removed, and
// digests of the rest, because the file often contains credentials too.
type Reversal struct {
	File string `json:"file"`
	// Before and After are digests of the whole file, or empty if the file did not exist.
	Before string `json:"before"`
	After  string `json:"after"`
	// Lines holds a short digest of each line after the edit, to find the hunks once lines have moved.
	Lines []byte `json:"lines"`
	Hunks []Hunk `json:"hunks"`
}

// Hunk replaces a range of lines with Text, except for the first Prefix and last Suffix bytes.
type Hunk struct {
	Line   int    `json:"line"`
	Count  int    `json:"count"`
	Prefix int    `json:"prefix"`
	Suffix int    `json:"suffix"`
	Text   []byte `json:"text"`
	// Spacing marks a hunk that only realigns a neighbouring line. It is skipped if that line has changed since.
	Spacing bool `json:"spacing,omitempty"`
}

const lineDigestSize = 4

// ReversalOf returns the Reversal that undoes a change.
func ReversalOf(change edit.FileChange) Reversal {
	before, after := slices.Collect(bytes.Lines(change.Before)), slices.Collect(bytes.Lines(change.After))
	reversal := Reversal{File: change.File, Before: fileDigest(change.Before), After: fileDigest(change.After)}
	for _, digest := range lineDigests(after) {
		reversal.Lines = append(reversal.Lines, digest...)
	}
	line, shift := 0, 0
	respaceUpTo := func(end int) {
		for ; line < end; line++ {
			reversal.Hunks = append(reversal.Hunks, respacings(line, after[line], before[line+shift])...)
		}
	}
	for _, diff := range edit.LineDiffs(withoutPadding(after), withoutPadding(before)) {
		respaceUpTo(diff.Start)
		written, original := bytes.Join(after[diff.Start:diff.End], nil), bytes.Join(before[diff.ReplStart:diff.ReplEnd], nil)
		prefix, suffix := edit.CommonEnds(written, original)
		reversal.Hunks = append(reversal.Hunks, Hunk{
			Line: diff.Start, Count: diff.End - diff.Start, Prefix: prefix, Suffix: suffix, Text: original[prefix : len(original)-suffix],
		})
		line, shift = diff.End, diff.ReplEnd-diff.End
	}
	respaceUpTo(len(after))
	return reversal
}

var padding = regexp.MustCompile(`[^ ] +`)

// withoutPadding collapses alignment spaces, so that realigned lines compare equal. It keeps the indentation.
func withoutPadding(lines [][]byte) []string {
	texts := asStrings(lines)
	for i, text := range texts {
		if strings.Contains(strings.TrimLeft(text, " "), "  ") {
			texts[i] = padding.ReplaceAllStringFunc(text, func(run string) string { return strings.TrimRight(run, " ") + " " })
		}
	}
	return texts
}

// respacings undoes a line's realignment. It stores only the spaces, because the line may contain a password.
func respacings(line int, written, original []byte) (hunks []Hunk) {
	if bytes.Equal(written, original) {
		return nil
	}
	originalRuns := padding.FindAll(original, -1)
	for i, at := range padding.FindAllIndex(written, -1) {
		if run := written[at[0]:at[1]]; !bytes.Equal(run, originalRuns[i]) {
			lead := len(bytes.TrimRight(run, " "))
			hunks = append(hunks, Hunk{
				Line: line, Count: 1, Prefix: at[0] + lead, Suffix: len(written) - at[1], Text: originalRuns[i][lead:], Spacing: true,
			})
		}
	}
	return hunks
}

// Restored reports whether content is the file as it was before the edit.
func (r Reversal) Restored(content []byte) bool { return fileDigest(content) == r.Before }

// Untouched reports whether a file is still as the edit left it.
func (r Reversal) Untouched(current []byte) bool { return fileDigest(current) == r.After }

// Revert returns a file's content without the edit, and with any later change
// to other lines. Nil means that there is no file.
func (r Reversal) Revert(current []byte) ([]byte, error) {
	if r.Restored(current) {
		return current, nil
	}
	overtaken := fmt.Errorf("%s %w", r.File, ErrOvertaken)
	if current == nil && r.After != "" {
		return nil, overtaken
	}
	lines := slices.Collect(bytes.Lines(current))
	offsets := make([]int, len(lines)+1)
	for i, line := range lines {
		offsets[i+1] = offsets[i] + len(line)
	}
	since := lcs.DiffLines(asStrings(slices.Collect(slices.Chunk(r.Lines, lineDigestSize))), lineDigests(lines))
	var splices []edit.Splice
	for _, hunk := range r.Hunks {
		line, found := hunk.follow(since)
		if !found && hunk.Spacing {
			continue
		}
		if !found || line < 0 || hunk.Count < 0 || line+hunk.Count > len(lines) {
			return nil, overtaken
		}
		span := edit.Span{Start: offsets[line] + hunk.Prefix, End: offsets[line+hunk.Count] - hunk.Suffix}
		splices = append(splices, edit.Splice{File: r.File, Span: span, Text: string(hunk.Text)})
	}
	reverted, err := edit.Apply(current, splices)
	if r.Before == "" && len(reverted) == 0 {
		return nil, err
	}
	return reverted, err
}

// follow returns the line at which the hunk now starts, unless a later change has touched it.
func (h Hunk) follow(since []lcs.Diff) (line int, found bool) {
	line = h.Line
	for _, diff := range since {
		switch {
		case diff.End <= h.Line:
			line = h.Line + diff.ReplEnd - diff.End
		case diff.Start < h.Line+h.Count:
			return 0, false
		}
	}
	return line, true
}

func fileDigest(content []byte) string {
	if content == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func lineDigests(lines [][]byte) []string {
	digests := make([]string, len(lines))
	for i, line := range lines {
		digest := sha256.Sum256(line)
		digests[i] = string(digest[:lineDigestSize])
	}
	return digests
}

func asStrings(lines [][]byte) []string {
	return lists.Map(lines, func(line []byte) string { return string(line) })
}
