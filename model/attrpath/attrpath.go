// Package attrpath works on dotted attribute paths, such as "disk.0.size".
package attrpath

import (
	"slices"
	"strings"
)

// Within reports whether path equals outer or is nested in it.
func Within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.')
}

// Overlaps reports whether one of two paths is within the other.
func Overlaps(a, b string) bool { return Within(a, b) || Within(b, a) }

// Ignored is a resource's ignore_changes: dotted paths, or the one word "all".
type Ignored []string

// Covers reports whether every change to an attribute is ignored. An entry without indexes covers each element.
func (i Ignored) Covers(path string) bool {
	return slices.ContainsFunc(i, func(entry string) bool { return entry == "all" || Within(path, entry) || Within(Pattern(path), entry) })
}

// Touches reports whether changes to any part of an attribute are ignored.
func (i Ignored) Touches(path string) bool {
	return i.Covers(path) || slices.ContainsFunc(i, func(entry string) bool { return Within(entry, path) })
}

// Pattern returns a path without its indexes: "disk.size".
func Pattern(path string) string {
	pattern := make([]byte, 0, 64)
	for step := range strings.SplitSeq(path, ".") {
		if !IsIndex(step) {
			pattern = append(append(pattern, '.'), step...)
		}
	}
	return string(pattern[min(len(pattern), 1):])
}

// Parent returns a path without its last step, or "" for a top-level attribute.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '.'), 0)] }

// Last returns the last step of a path.
func Last(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// Name returns the last step of a path that is not an index.
func Name(path string) string { return Last(Pattern(path)) }

// IsIndex reports whether a step is a position in a list.
func IsIndex(step string) bool {
	return step != "" && !strings.ContainsFunc(step, func(r rune) bool { return r < '0' || r > '9' })
}
