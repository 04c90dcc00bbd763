package config

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"

	"pvefleet/model"
)

// checkSpelling warns about an unused field in an untyped entry whose name is close to one that is read.
func (r *Root) checkSpelling(e *evaluator) {
	read := sync.OnceValue(e.allNamesRead)
	meant := map[string]string{}
	for _, guest := range r.guests {
		found := r.entries[guest.Address]
		body := found.node.Container()
		if found.isBlock() || body == nil || body.Kind != Object || (found.declared != nil && found.declared.Kind == ObjectType) {
			continue
		}
		for _, field := range body.Children {
			if e.wasRead(field.Key) || field.mergesIn {
				continue
			}
			if _, seen := meant[field.Key]; !seen {
				meant[field.Key] = closest(field.Key, read())
			}
			// Names with digits are skipped: ipv6 is not a typo for ipv4.
			if name := meant[field.Key]; len(name) > 3 && body.Child(name) == nil && !strings.ContainsAny(name+field.Key, "0123456789") {
				e.report(model.Finding{
					Code: "unknown-field", Severity: model.Warning, Address: guest.Address,
					Message: fmt.Sprintf("nothing reads %s, so it has no effect", field.Name()),
					Fix:     fmt.Sprintf("Did you mean %s? Correct it at %s.", name, field.Location),
				})
			}
		}
	}
}

// closest returns the candidate that name is most likely a misspelling of, or "".
func closest(name string, candidates []string) (best string) {
	least := min(len(name)/3, 2) + 1
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		// Two swapped letters count as one typo.
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(name))), slices.Sorted(slices.Values([]rune(candidate)))) {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// didYouMean returns a sentence and a space, or "".
func didYouMean(name string, candidates []string) string {
	if best := closest(name, candidates); best != "" {
		return "Did you mean " + best + "? "
	}
	return ""
}
