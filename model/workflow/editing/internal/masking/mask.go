package masking

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
)

// Masker hides secrets by their position in the file. This also covers short and multi-line secrets, which a text search would miss.
type Masker struct {
	Redactor         *redact.Redactor
	texts, variables map[string]bool
	// guests holds the entries of the guests that are named like a secret. Such a name says nothing about their values.
	guests map[place]bool
}

type place struct {
	file, key string
	offset    int
}

// New returns a Masker for the secrets of some roots.
func New(roots ...*config.Root) Masker {
	// Use a separate redactor, so that half-typed secrets from a form do not end up in the session's.
	masker := Masker{Redactor: redact.New(), texts: map[string]bool{}, variables: map[string]bool{}, guests: map[place]bool{}}
	for _, root := range roots {
		masker.Redactor.Add(root.Secrets()...)
		for _, secret := range root.Secrets() {
			masker.texts[secret] = true
		}
		for _, variable := range root.Variables() {
			masker.variables[variable.Name] = masker.variables[variable.Name] || variable.Sensitive && !variable.Fleet
		}
		for _, node := range root.EntriesNamedLikeSecrets() {
			masker.guests[place{node.File, node.Key, node.Range.Start}] = true
		}
	}
	return masker
}

// margins counts the bytes at a file's start and end that its diff does not show.
type margins struct{ head, tail int }

func marginsOf(change edit.FileChange) margins {
	head, tail := edit.CommonEnds(change.Before, change.After)
	for range udiff.DefaultContextLines + 2 {
		head = max(bytes.LastIndexByte(change.Before[:head], '\n'), 0)
		_, rest, _ := bytes.Cut(change.Before[len(change.Before)-tail:], []byte("\n"))
		tail = len(rest)
	}
	return margins{head, tail}
}

func (m margins) shown(source []byte) edit.Span {
	return edit.Span{Start: m.head, End: len(source) - m.tail}
}

var (
	comments      = regexp.MustCompile(`(?:(?:#|//).*\n?[ \t]*)+|/\*(?s:.*?)\*/`)
	quotedSetting = regexp.MustCompile(`([\w-]+)([ \t]*=[ \t]*)".+"`)
	// secretsByKey matches the name of a map whose every value is a secret.
	secretsByKey = regexp.MustCompile(`(?i)(password|secret|token|credential|key)s$`)
	// fallbackFunctions return one of their arguments.
	fallbackFunctions = []string{"coalesce", "try", "optional", "lookup", "bcrypt", "base64encode", "trimspace"}
)

// lines returns a file's lines, as many as it has, with each secret between the margins masked.
func (m Masker) lines(document *edit.Document, source []byte, hidden margins) []string {
	if document == nil {
		return slices.Collect(strings.Lines(m.Redactor.Source(string(source))))
	}
	shown := hidden.shown(source)
	values := m.values(document.Root, shown, false)
	slices.SortStableFunc(values, func(a, b edit.Splice) int { return cmp.Compare(a.Start, b.Start) })
	var masked strings.Builder
	masked.Grow(len(source))
	done := 0
	for _, value := range append(values, edit.Splice{Span: edit.Span{Start: len(source), End: len(source)}}) {
		if value.Start < done {
			continue
		}
		text := string(source[done:value.Start])
		if value.Start >= shown.Start && done <= shown.End {
			text = m.between(text)
		}
		masked.WriteString(text)
		masked.WriteString(value.Text)
		done = value.End
	}
	return slices.Collect(strings.Lines(masked.String()))
}

// between masks the text between two values. Keys and labels stay, even if one equals a password.
func (m Masker) between(text string) string {
	if !strings.ContainsAny(text, "#/") {
		return redact.New().Source(text)
	}
	return redact.New().Source(comments.ReplaceAllStringFunc(text, m.comment))
}

// comment also masks a sensitive variable's value that is commented out.
func (m Masker) comment(text string) string {
	return m.Redactor.Source(quotedSetting.ReplaceAllStringFunc(text, func(setting string) string {
		if match := quotedSetting.FindStringSubmatch(setting); m.variables[match[1]] {
			return match[1] + match[2] + redact.Mask
		}
		return setting
	}))
}

// values returns the masked text of each value below node. A value outside the diff is returned unchanged.
func (m Masker) values(node *edit.Node, shown edit.Span, secret bool) (splices []edit.Splice) {
	switch {
	case node.Owner != nil && (node.End < shown.Start || node.Start > shown.End):
		return []edit.Splice{{Span: node.Span, Text: node.Text()}}
	case node.Kind == edit.Literal && m.isSecret(node, secret):
		return []edit.Splice{{Span: node.Span, Text: redact.Mask + strings.Repeat("\n"+redact.Mask, strings.Count(node.Text(), "\n"))}}
	case node.Kind == edit.Literal || node.Kind == edit.Expression && len(node.Items) == 0:
		return []edit.Splice{{Span: node.Span, Text: m.Redactor.Source(node.Text())}}
	}
	for i, item := range node.Items {
		// Of the items outside the diff, only the nearest on each side is needed, to bound the text between values.
		previous, next := node.Items[max(i-1, 0)], node.Items[min(i+1, len(node.Items)-1)]
		if next != item && max(item.End, next.End) < shown.Start || previous != item && min(item.Start, previous.Start) > shown.End {
			continue
		}
		setsVariable := node.Owner == nil && !item.IsBlock() && m.variables[item.Key]
		inVariable := node.Owner != nil && node.Owner.Key == "variable"
		isDefault := inVariable && item.Key == "default" && m.variables[strings.Join(node.Owner.Labels, "")]
		splices = append(splices, m.values(item.Value, shown, secret || setsVariable || isDefault || node.Function == "sensitive")...)
	}
	return splices
}

func (m Masker) isSecret(literal *edit.Node, marked bool) bool {
	value := literal.Value()
	isPIN := value.Type == edit.NumberType && literal.Owner != nil && redact.IsPasswordName(literal.Owner.Key)
	return value.Text != "" && (marked || isPIN || value.Type == edit.StringType && (m.texts[value.Text] || m.isNamedSecret(literal.Owner)))
}

func (m Masker) isGuest(item *edit.Item) bool {
	return m.guests[place{item.Value.Document().File, item.Key, item.Value.Start}]
}

// isNamedSecret checks an item's own key, the key of the list, map or fallback call around it, and the name field beside it.
func (m Masker) isNamedSecret(item *edit.Item) bool {
	if item == nil || m.isGuest(item) {
		return false
	}
	parent := item.Parent
	switch {
	case parent.Kind == edit.List || slices.Contains(fallbackFunctions, parent.Function) && item == parent.Items[len(parent.Items)-1]:
		return m.isNamedSecret(parent.Owner)
	case item.Key == "value":
		return slices.ContainsFunc(parent.Items, func(other *edit.Item) bool {
			return (other.Key == "name" || other.Key == "key") && other.Value.Kind == edit.Literal && redact.IsSecretName(other.Value.Value().Text)
		})
	case parent.Kind == edit.Object && parent.Owner != nil && isMapOfSecrets(parent.Owner.Key) && !m.isGuest(parent.Owner):
		return true
	}
	return redact.IsSecretName(item.Key)
}

func isMapOfSecrets(name string) bool {
	return secretsByKey.MatchString(name) && redact.IsSecretName(name)
}
