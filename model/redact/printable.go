package redact

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Printable returns text as one line that cannot move the cursor, recolour the
// terminal or reorder what follows it. Line breaks and tabs become spaces.
func Printable(text string) string {
	return printable(text, ' ', ' ')
}

// PrintableLines is Printable for text of several lines: it keeps line breaks and tabs.
func PrintableLines(text string) string {
	return printable(text, '\n', '\t')
}

func printable(text string, lineBreak, tab rune) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.Contains(text, "\x1b") {
		text = ansi.Strip(text)
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\n' || r == '\u2028' || r == '\u2029':
			return lineBreak
		case r == '\t':
			return tab
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}
