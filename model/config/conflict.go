package config

import (
	"bytes"

	"pvefleet/model"
)

// conflictIn returns an error for the first of git's conflict markers in a file that does not parse, or nil.
func conflictIn(f *file) error {
	before, after, found := bytes.Cut(append([]byte("\n"), bytes.TrimPrefix(f.source, byteOrderMark)...), []byte("\n<<<<<<< "))
	if !found || !bytes.Contains(after, []byte("\n>>>>>>> ")) {
		return nil
	}
	return &FileError{
		Location: model.Location{File: f.name, Line: bytes.Count(before, []byte("\n")) + 1},
		Cause:    "the file has a git merge conflict", Fix: "Keep the lines that you want, and delete the conflict markers.",
	}
}
