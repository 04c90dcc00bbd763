package model

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/lists"
)

// Value is one primitive of a resource: a string, number or bool, as text.
type Value struct {
	Text      string
	Unknown   bool
	Sensitive bool
}

// Attributes is a resource flattened to its primitives, keyed by the dotted
// paths of replace_paths, such as "disk.0.size" or "tags.1". A nested block is
// a list, so it always has an index. Nulls and empty collections have no key,
// and an unknown collection has a single key at its own path.
type Attributes map[string]Value

// Equal is fast for a guest that an edit did not change, which keeps the same map.
func (a Attributes) Equal(other Attributes) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(other).UnsafePointer() || maps.Equal(a, other)
}

// Text returns the value at path, or "" when it is unset or unknown.
func (a Attributes) Text(path string) string {
	return a[path].Text
}

// Int returns the whole part of the number at path, or 0 when there is none.
func (a Attributes) Int(path string) int {
	number, _ := strconv.ParseFloat(a.Text(path), 64)
	return int(number)
}

// Bool returns the flag at path, or fallback when it is unset or unknown.
func (a Attributes) Bool(path string, fallback bool) bool {
	flag, err := strconv.ParseBool(a.Text(path))
	if err != nil {
		return fallback
	}
	return flag
}

// Unknown reports whether path, or a collection that contains it, is unknown.
func (a Attributes) Unknown(path string) bool {
	for ; path != ""; path = attrpath.Parent(path) {
		if a[path].Unknown {
			return true
		}
	}
	return a[""].Unknown
}

// Has reports whether anything is set at or below path.
func (a Attributes) Has(path string) bool {
	if _, ok := a[path]; ok {
		return true
	}
	prefix := path + "."
	for key := range a {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// Paths returns every path that has a value, in no order.
func (a Attributes) Paths() iter.Seq[string] { return maps.Keys(a) }

// Elements returns the paths of the elements of the list at path, in order.
func (a Attributes) Elements(path string) []string {
	prefix := path + "."
	var indexes []int
	for key := range a {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			continue
		}
		head, _, _ := strings.Cut(rest, ".")
		if index, err := strconv.Atoi(head); err == nil && !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return lists.Map(indexes, func(index int) string { return prefix + strconv.Itoa(index) })
}

// Texts returns the known elements of the list of primitives at path.
func (a Attributes) Texts(path string) []string {
	var texts []string
	for _, element := range a.Elements(path) {
		if value := a[element]; !value.Unknown {
			texts = append(texts, value.Text)
		}
	}
	return texts
}
