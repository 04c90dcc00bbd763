// Package redact knows what a secret is, and keeps secrets and control characters out of all that is shown or stored.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mask stands where a secret was.
const Mask = "(sensitive)"

// Redactor masks the secrets that it was given, and anything shaped like a credential.
// It is safe for concurrent use. A nil Redactor masks by shape alone.
type Redactor struct {
	mu      sync.RWMutex
	secrets map[string]bool
	// anywhere holds the spellings of secrets that no ordinary text contains.
	anywhere index
	// short holds secrets that could be part of an ordinary name, and words those such as "root", which ordinary text has as they are.
	short, words index
	// wrapped holds the words of secrets with spaces, at which Terraform may break a line.
	wrapped [][]string
}

// New returns a Redactor that knows these secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add teaches the Redactor more secrets.
func (r *Redactor) Add(secrets ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		for _, part := range secretParts(secret) {
			if isMaskable(part) && !r.secrets[part] {
				r.learn(part)
			}
		}
	}
}

func (r *Redactor) learn(secret string) {
	if r.secrets == nil {
		r.secrets = map[string]bool{}
	}
	r.secrets[secret] = true
	switch {
	case commonWord.MatchString(secret):
		r.words.add(spellings(secret))
		return
	case utf8.RuneCountInString(secret) <= longestShort:
		r.short.add(spellings(secret))
		return
	}
	r.anywhere.add(spellings(secret))
	if words := strings.Fields(secret); len(words) > 1 {
		r.wrapped = append(r.wrapped, words)
	}
}

// Secrets returns what the Redactor knows, to teach it to another process.
func (r *Redactor) Secrets() []string {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Keys(r.secrets))
}

// Text masks every secret in text that others wrote, such as a log or a value. Use JSON for a JSON document.
func (r *Redactor) Text(text string) string {
	return mask(text, r.find(text, everything))
}

// Own masks a message, a screen or a table of pvefleet's own. A secret that is a common word is left, as there it is
// pvefleet's word or a guest's name, and a mask would only give it away. Text that is quoted there has been through Text.
func (r *Redactor) Own(text string) string {
	return mask(text, r.find(text, exceptWords))
}

// Source is Text for a part of the user's files. It also masks what Inside finds, and keeps the number of lines.
func (r *Redactor) Source(text string) string {
	var lines []span
	for _, s := range append(r.find(text, everything), findInside(text)...) {
		for line := range strings.Lines(text[s.start:s.end]) {
			if length := len(strings.TrimRight(line, "\r\n")); length > 0 {
				lines = append(lines, span{s.start, s.start + length})
			}
			s.start += len(line)
		}
	}
	return mask(text, lines)
}

type span struct{ start, end int }

// reach says which of the known secrets are looked for.
type reach int

const (
	distinctive reach = iota
	exceptWords
	everything
)

func (r *Redactor) find(text string, reach reach) []span {
	spans := findShapes(shapes, text)
	if r == nil {
		return spans
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	spans = append(spans, r.anywhere.find(text)...)
	inName := func(s span) bool { return isInsideName(text, s) }
	if reach >= exceptWords {
		spans = append(spans, slices.DeleteFunc(r.short.find(text), inName)...)
	}
	if reach == everything {
		spans = append(spans, slices.DeleteFunc(r.words.find(text), inName)...)
	}
	if strings.Contains(text, "\n") {
		for _, words := range r.wrapped {
			spans = append(spans, findWrapped(text, words)...)
		}
	}
	return spans
}

// mask joins spans that overlap, so that one secret inside another leaves nothing of either.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var masked strings.Builder
	written := 0
	for _, s := range spans {
		if s.start >= written {
			masked.WriteString(text[written:s.start])
			masked.WriteString(Mask)
		}
		written = max(written, s.end)
	}
	masked.WriteString(text[written:])
	return masked.String()
}
