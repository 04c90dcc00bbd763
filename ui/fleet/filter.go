package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/image"
)

// query is a parsed filter. A guest must pass every term.
type query []term

type term struct {
	negated bool
	// field is "" for plain text.
	field string
	// values are alternatives, written with commas between them.
	values []string
}

var filterFields = map[string]func(row) []string{
	"tag":     func(r row) []string { return r.Tags() },
	"node":    func(r row) []string { return []string{r.Node()} },
	"status":  func(r row) []string { return []string{r.status()} },
	"is":      row.isValues,
	"root":    row.rootNames,
	"cluster": row.clusterNames,
}

// parseQuery reads terms such as: web tag:role-db node:pve1,pve2 -status:stopped !is:template
func parseQuery(text string) query {
	var terms query
	words := strings.Fields(strings.ToLower(text))
	for i := 0; i < len(words); i++ {
		word := words[i]
		t := term{negated: word[0] == '-' || word[0] == '!'}
		if t.negated {
			word = word[1:]
		}
		// Only a known field counts as one, so an IPv6 address stays text.
		if field, value, named := strings.Cut(word, ":"); named && filterFields[field] != nil {
			t.field, word = field, value
			if value == "" && i+1 < len(words) && !strings.Contains(words[i+1], ":") {
				i++
				word = words[i]
			}
		}
		if t.values = strings.FieldsFunc(word, func(r rune) bool { return r == ',' }); len(t.values) > 0 {
			terms = append(terms, t)
		}
	}
	return terms
}

func (q query) matches(r row) bool {
	return !slices.ContainsFunc(q, func(t term) bool { return t.matches(r) == t.negated })
}

func (t term) matches(r row) bool {
	if t.field == "" {
		text := r.searchText()
		return slices.ContainsFunc(t.values, func(value string) bool { return strings.Contains(text, value) })
	}
	for _, have := range filterFields[t.field](r) {
		have = strings.ToLower(have)
		for _, want := range t.values {
			if prefix, open := strings.CutSuffix(want, "*"); have == want || (open && strings.HasPrefix(have, prefix)) {
				return true
			}
		}
	}
	return false
}

// searchText omits placeholders for missing values, which would match guests for no visible reason.
func (r row) searchText() string {
	words := append([]string{r.Name(), r.Node(), r.address.IP, r.DeclaredIP(), r.rootName()}, r.Tags()...)
	if vmid := r.VMID(); vmid != 0 {
		words = append(words, strconv.Itoa(vmid))
	}
	if r.Sync != model.Unrecorded {
		words = append(words, string(r.Sync))
	}
	return strings.ToLower(strings.Join(words, "\n"))
}

// isValues returns the values of the is: filter that match a guest.
func (r row) isValues() []string {
	sync := string(r.Sync)
	isValues := []string{string(r.Kind()), r.status(), strings.ReplaceAll(sync, " ", "-"), sync[strings.LastIndexByte(sync, ' ')+1:]}
	for trait, holds := range map[string]bool{
		"container":     r.Kind() == model.KindLXC,
		"unprotected":   r.unprotected(),
		"template":      r.Template(),
		"managed":       r.Address() != "",
		"unmanaged":     r.Address() == "" && r.OtherRoot == "" && r.placeholder == "",
		"pending":       r.Sync.Pending(),
		"drifted":       len(r.Drift) > 0,
		"extra-disk":    len(r.ExtraDisks) > 0,
		"old-image":     r.image.Age == image.Old,
		"unknown-image": r.image.Age == image.Unknown,
	} {
		if holds {
			isValues = append(isValues, trait)
		}
	}
	return isValues
}

// hint lists the valid values of a field, for a query that matches nothing.
func (q query) hint(rows []row) string {
	if note := q.imageNote(rows); note != "" {
		return "Whether the image is old is " + note + "."
	}
	for _, t := range q {
		if t.field == "" || slices.ContainsFunc(rows, t.matches) {
			continue
		}
		var values []string
		for _, r := range rows {
			values = append(values, filterFields[t.field](r)...)
		}
		values = slices.DeleteFunc(model.CanonicalTags(values), func(value string) bool { return value == "" })
		return fmt.Sprintf(`Values for "%s:" in this fleet: %s.`, t.field, strings.Join(values[:min(len(values), 30)], ", "))
	}
	return "Filter by text, or by tag:, node:, status:, root: and is:. A leading - negates."
}
