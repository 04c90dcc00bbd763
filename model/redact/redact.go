// Package redact detects secrets, and removes secrets and control characters from text that is shown or stored.
package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mask replaces a secret.
const Mask = "(sensitive)"

// Redactor masks the secrets that it was given, and anything shaped like a credential.
// It is safe for concurrent use. A nil Redactor masks only text that looks like a credential.
type Redactor struct {
	mu      sync.RWMutex
	secrets map[string]bool
	// anywhere contains the secrets that never occur in ordinary text, in every encoding.
	anywhere index
	// short contains secrets that could be part of an ordinary name. words contains secrets that are common words, such as "root".
	short, words index
	// wrapped contains the words of each secret that has spaces, since Terraform may break a line at a space.
	wrapped [][]string
}

// New returns a Redactor that masks these secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add adds secrets to mask.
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
		r.words.add(encodings(secret))
		return
	case utf8.RuneCountInString(secret) <= maxShortLength:
		r.short.add(encodings(secret))
		return
	}
	r.anywhere.add(encodings(secret))
	if words := strings.Fields(secret); len(words) > 1 {
		r.wrapped = append(r.wrapped, words)
	}
}

// Secrets returns the secrets, so that they can be passed to another process.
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

// Own masks a message, screen or table that pvefleet wrote. It skips secrets that are common words: there the word is
// pvefleet's own or a guest's name, and masking it would reveal the secret. Quoted text has already been through Text.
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

// level selects which of the known secrets to look for.
type level int

const (
	distinctive level = iota
	exceptWords
	everything
)

func (r *Redactor) find(text string, level level) []span {
	spans := findShapes(shapes, text)
	if r == nil {
		return spans
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	spans = append(spans, r.anywhere.find(text)...)
	inName := func(s span) bool { return isInsideName(text, s) }
	if level >= exceptWords {
		spans = append(spans, slices.DeleteFunc(r.short.find(text), inName)...)
	}
	if level == everything {
		spans = append(spans, slices.DeleteFunc(r.words.find(text), inName)...)
	}
	if strings.Contains(text, "\n") {
		for _, words := range r.wrapped {
			spans = append(spans, findWrapped(text, words)...)
		}
	}
	return spans
}

// mask merges overlapping spans, so that nested secrets are both fully hidden.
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
