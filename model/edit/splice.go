package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// errOverlap means that two splices change the same bytes.
var errOverlap = errors.New("two changes touch the same text")

// Splice replaces a range of a file with new text.
type Splice struct {
	File string
	Span
	Text string
}

// Apply returns source with the splices applied. Their spans refer to the original source. Equal splices count once, and
// insertions at the same offset keep their order.
func Apply(source []byte, splices []Splice) ([]byte, error) {
	splices = slices.Clone(splices)
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	result := make([]byte, 0, len(source)+256)
	done := 0
	for _, splice := range slices.Compact(splices) {
		if splice.Start < done || splice.End < splice.Start || splice.End > len(source) {
			return nil, fmt.Errorf("%s: %w", splice.File, errOverlap)
		}
		result = append(append(result, source[done:splice.Start]...), splice.Text...)
		done = splice.End
	}
	return append(result, source[done:]...), nil
}

// To returns the one splice that turns the document into a later version of it.
func (d *Document) To(later *Document) []Splice {
	before, after := d.Source, later.Source
	prefix, suffix := CommonEnds(before, after)
	if prefix == len(before) && prefix == len(after) {
		return nil
	}
	return []Splice{d.splice(prefix, len(before)-suffix, string(after[prefix:len(after)-suffix]))}
}

// CommonEnds returns how many bytes a and b share at their start and, after those, at their end.
func CommonEnds(a, b []byte) (prefix, suffix int) {
	shorter := min(len(a), len(b))
	for prefix < shorter && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix+suffix < shorter && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return prefix, suffix
}

func (d *Document) splice(start, end int, text string) Splice {
	return Splice{File: d.File, Span: Span{start, end}, Text: text}
}
