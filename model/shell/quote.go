// Package shell quotes text for a POSIX shell.
package shell

import (
	"regexp"
	"strings"
)

// Quote always wraps text in single quotes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Word quotes text only if a shell would not read it as one literal word.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return Quote(text)
}
