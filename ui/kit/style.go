package kit

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
	"pvefleet/model/review"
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
	graph    = Style{ansi.NewStyle().ForegroundColor(ansi.Cyan)}
	// Border is a pane's border. Production replaces it in a root that is named like production.
	Border     = Style{ansi.NewStyle().ForegroundColor(ansi.Blue)}
	Production = Style{ansi.NewStyle().Bold().ForegroundColor(ansi.Magenta)}
)

// Of returns one line of text in the style.
func (s Style) Of(text string) string {
	if text == "" {
		return ""
	}
	return s.sgr.Styled(text)
}

// Inverted returns the style as a bar of its colour, which still shows where there is no colour.
func (s Style) Inverted() Style { return Style{slices.Clone(s.sgr).Reverse(true)} }

// RowBar draws the selected row of a list: a bar of the whole width, with a pointer in its first cell.
// The bar removes the row's colours, so it is red if the row has any text in Danger.
func RowBar(row string, width int) string {
	style := Accent
	if strings.Contains(row, Danger.sgr.String()) {
		style = Danger
	}
	return style.Inverted().Of(Fit("▌"+ansi.Strip(row), width))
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

// ChangeStyle returns the colour of a change that loses data, is blocked or causes downtime, and otherwise harmless.
func ChangeStyle(change review.Change, harmless Style) Style {
	switch {
	case change.LosesData() || change.Blocked():
		return Danger
	case change.HasDowntime():
		return Caution
	}
	return harmless
}
