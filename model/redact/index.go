package redact

import "slices"

// minLength is the length of the shortest secret that is masked.
const minLength = 4

// index finds any number of strings in one pass, so a password for each of many guests costs no more than one.
type index struct {
	known map[string]bool
	// lengths lists the lengths of the strings that start with a prefix.
	lengths map[[minLength]byte][]int
	starts  [256]bool
}

func (x *index) add(needles []string) {
	if x.known == nil {
		x.known, x.lengths = map[string]bool{}, map[[minLength]byte][]int{}
	}
	for _, needle := range needles {
		x.known[needle], x.starts[needle[0]] = true, true
		if prefix := prefixOf(needle); !slices.Contains(x.lengths[prefix], len(needle)) {
			x.lengths[prefix] = append(x.lengths[prefix], len(needle))
		}
	}
}

func (x *index) find(text string) (spans []span) {
	for at := 0; x.known != nil && at+minLength <= len(text); at++ {
		if !x.starts[text[at]] {
			continue
		}
		for _, length := range x.lengths[prefixOf(text[at:])] {
			if end := at + length; end <= len(text) && x.known[text[at:end]] {
				spans = append(spans, span{at, end})
			}
		}
	}
	return spans
}

func prefixOf(text string) (prefix [minLength]byte) {
	copy(prefix[:], text)
	return prefix
}
