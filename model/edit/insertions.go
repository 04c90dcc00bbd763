package edit

import (
	"bytes"
	"fmt"
)

// WithInsertions combines versions of the document that each insert text at the same place. It parses the file once,
// instead of once per insertion.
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
