// Package lists has the few operations on slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
	"strings"
)

// Keep returns the wanted items in a new slice, or nil if there are none.
func Keep[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// OrEmpty turns nil into an empty slice, which JSON prints as [] and not as null.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// SortedSet returns the distinct items in order, in a new slice.
func SortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Set returns the items as the keys of a map.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// CompareNumbered sorts scsi2 before scsi10, and web-9 before web-10.
func CompareNumbered(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// Find returns the first wanted item.
func Find[T any](items []T, wanted func(T) bool) (item T, found bool) {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return items[at], true
	}
	return item, false
}

// Map converts each item. The result is never nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
