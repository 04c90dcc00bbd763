package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"pvefleet/model/edit"
)

// ErrOvertaken says that the lines of an edit have been changed again by something else.
var ErrOvertaken = errors.New("has since been changed in the same place")

// Reversal takes an edit of one file back. It keeps only the bytes that the edit
// took out, since credentials often share the file; of the rest it keeps digests.
type Reversal struct {
	File string `json:"file"`
	// Before and After are digests of the whole file, and empty where there was none.
	Before string `json:"before"`
	After  string `json:"after"`
	// Lines holds a short digest of each line after the edit, to find the hunks once lines have moved.
	Lines []byte `json:"lines"`
	Hunks []Hunk `json:"hunks"`
}

// Hunk puts Text in place of a run of lines, but for their first Prefix and last Suffix bytes.
type Hunk struct {
	Line   int    `json:"line"`
	Count  int    `json:"count"`
	Prefix int    `json:"prefix"`
	Suffix int    `json:"suffix"`
	Text   []byte `json:"text"`
}

const lineDigestSize = 4

// ReversalOf returns what takes a change back.
func ReversalOf(change edit.FileChange) Reversal {
	before, after := slices.Collect(bytes.Lines(change.Before)), slices.Collect(bytes.Lines(change.After))
	reversal := Reversal{File: change.File, Before: fileDigest(change.Before), After: fileDigest(change.After)}
	for _, digest := range lineDigests(after) {
		reversal.Lines = append(reversal.Lines, digest...)
	}
	for _, diff := range edit.LineDiffs(asStrings(after), asStrings(before)) {
		written, original := bytes.Join(after[diff.Start:diff.End], nil), bytes.Join(before[diff.ReplStart:diff.ReplEnd], nil)
		prefix, suffix := edit.CommonEnds(written, original)
		reversal.Hunks = append(reversal.Hunks, Hunk{
			Line: diff.Start, Count: diff.End - diff.Start, Prefix: prefix, Suffix: suffix, Text: original[prefix : len(original)-suffix],
		})
	}
	return reversal
}

// Untouched reports whether a file is still as the edit left it.
func (r Reversal) Untouched(current []byte) bool { return fileDigest(current) == r.After }

// Revert returns a file's content without the edit, and with any later change
// to other lines. Nil stands for no file.
func (r Reversal) Revert(current []byte) ([]byte, error) {
	if fileDigest(current) == r.Before {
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
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = string(line)
	}
	return texts
}
