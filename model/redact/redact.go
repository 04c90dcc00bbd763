// Package redact keeps secrets and control characters out of all that is shown or stored.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "(sensitive)"

// Redactor masks the secrets that it was given, and anything shaped like a credential.
// It is safe for concurrent use. A nil Redactor masks by shape alone.
type Redactor struct {
	mu      sync.RWMutex
	secrets []string
	// anywhere holds the spellings of secrets that no ordinary text contains.
	anywhere []string
	// wholeWords holds secrets such as "ubuntu", which are also parts of ordinary names.
	wholeWords []string
	// wrapped matches secrets with spaces, at which Terraform may break a line.
	wrapped []*regexp.Regexp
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
			if isMaskable(part) && !slices.Contains(r.secrets, part) {
				r.learn(part)
			}
		}
	}
}

func (r *Redactor) learn(secret string) {
	r.secrets = append(r.secrets, secret)
	if isOrdinary(secret) {
		r.wholeWords = append(r.wholeWords, spellings(secret)...)
		return
	}
	r.anywhere = append(r.anywhere, spellings(secret)...)
	if pattern := wrappedPattern(secret); pattern != nil {
		r.wrapped = append(r.wrapped, pattern)
	}
}

// Secrets returns what the Redactor knows, to teach it to another process.
func (r *Redactor) Secrets() []string {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.secrets)
}

// Text masks every secret in text. Use JSON for a JSON document.
func (r *Redactor) Text(text string) string {
	return mask(text, r.find(text, true))
}

type span struct{ start, end int }

func (r *Redactor) find(text string, withWholeWords bool) []span {
	spans := findShapes(text)
	if r == nil {
		return spans
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, spelling := range r.anywhere {
		spans = append(spans, occurrences(text, spelling)...)
	}
	for _, pattern := range r.wrapped {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			spans = append(spans, span{match[0], match[1]})
		}
	}
	if withWholeWords {
		for _, word := range r.wholeWords {
			spans = append(spans, slices.DeleteFunc(occurrences(text, word), func(s span) bool { return isInsideName(text, s) })...)
		}
	}
	return spans
}

func occurrences(text, needle string) (spans []span) {
	for from := 0; ; {
		at := strings.Index(text[from:], needle)
		if at < 0 {
			return spans
		}
		spans = append(spans, span{from + at, from + at + len(needle)})
		from += at + 1
	}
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
