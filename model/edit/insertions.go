package edit

import (
	"bytes"
	"fmt"
)

// WithInsertions joins versions of the document that each have some text inserted at one and the same place.
// That parses the growing file once, where inserting the texts in turn would parse it for each.
func (d *Document) WithInsertions(versions [][]byte) (*Document, error) {
	at := len(d.Source)
	for _, version := range versions {
		prefix, _ := CommonEnds(d.Source, version)
		at = min(at, prefix)
	}
	var inserted []byte
	for _, version := range versions {
		text, onlyInserts := bytes.CutSuffix(version[at:], d.Source[at:])
		if !onlyInserts {
			return nil, fmt.Errorf("%s: %w", d.File, errOverlap)
		}
		inserted = append(inserted, text...)
	}
	return d.With([]Splice{d.splice(at, at, string(inserted))})
}
