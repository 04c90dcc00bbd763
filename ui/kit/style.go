package kit

import (
	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
)

// Style is a way to emphasise text. Only the terminal's own sixteen colours are
// used, so the user's palette decides what suits the background.
type Style struct{ sgr ansi.Style }

// The styles. Colour never carries a meaning alone: pair it with a word or a sign.
var (
	Plain    = Style{}
	Strong   = Style{ansi.NewStyle().Bold()}
	Dim      = Style{ansi.NewStyle().Faint()}
	Selected = Style{ansi.NewStyle().Reverse(true)}
	Accent   = Style{ansi.NewStyle().Bold().ForegroundColor(ansi.Cyan)}
	Good     = Style{ansi.NewStyle().ForegroundColor(ansi.Green)}
	Caution  = Style{ansi.NewStyle().ForegroundColor(ansi.Yellow)}
	Danger   = Style{ansi.NewStyle().Bold().ForegroundColor(ansi.Red)}
	Odd      = Style{ansi.NewStyle().ForegroundColor(ansi.Magenta)}
)

// Of returns one line of text in the style.
func (s Style) Of(text string) string {
	if text == "" {
		return ""
	}
	return s.sgr.Styled(text)
}

// SeverityMark returns the sign and the style of a finding.
func SeverityMark(severity model.Severity) (string, Style) {
	switch severity {
	case model.Blocker:
		return "✗", Danger
	case model.Warning:
		return "!", Caution
	default:
		return "·", Dim
	}
}
