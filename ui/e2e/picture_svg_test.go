//go:build picture

package e2e

import (
	"fmt"
	"html"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const cellWidth, cellHeight, margin, captionHeight = 9, 17, 10, 34

// pictureStyle has a class for the background (p), the text (t) and each ANSI colour, for dark and light pages.
const pictureStyle = `svg{font:14.95px "DejaVu Sans Mono",Menlo,Consolas,monospace}text{white-space:pre}
.b{font-weight:bold}.f{opacity:.65}.caption{font:600 16px system-ui,sans-serif}
.p{fill:#1b1e24}.t{fill:#d7dae0}.c1{fill:#f0717b}.c2{fill:#98c379}.c3{fill:#e5c07b}.c4{fill:#6ea8ec}.c5{fill:#c678dd}.c6{fill:#56b6c2}
@media(prefers-color-scheme:light){
.p{fill:#f6f8fa}.t{fill:#24292f}.c1{fill:#cf222e}.c2{fill:#116329}.c3{fill:#8a6100}.c4{fill:#0969da}.c5{fill:#8250df}.c6{fill:#1b7c83}}
@media(prefers-reduced-motion:reduce){#film{animation:none!important}}
`

// animatedSVG stacks the frames like a film strip, and moves it with CSS, because GitHub runs no script in an image.
// A viewer without animation shows the first frame. A row that repeats is stored once.
func animatedSVG(frames []frame) []byte {
	width := len(frames[0].rows[0])*cellWidth + 2*margin
	height := len(frames[0].rows)*cellHeight + 2*margin + captionHeight
	var total, elapsed float64
	for _, frame := range frames {
		total += frame.seconds
	}
	var rows []string
	var keyframes, film, definitions strings.Builder
	for i, frame := range frames {
		fmt.Fprintf(&keyframes, "%.2f%%{transform:translateY(%dpx)}", 100*elapsed/total, -i*height)
		elapsed += frame.seconds
		fmt.Fprintf(&film, `<g transform="translate(%d %d)">`, margin, i*height+margin)
		for y, cells := range frame.rows {
			row := drawRow(cells)
			if !slices.Contains(rows, row) {
				fmt.Fprintf(&definitions, "<g id=\"r%d\">%s</g>\n", len(rows), row)
				rows = append(rows, row)
			}
			fmt.Fprintf(&film, `<use href="#r%d" y="%d"/>`, slices.Index(rows, row), y*cellHeight)
		}
		fmt.Fprintf(&film, "<text class=\"t caption\" x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text></g>\n",
			width/2-margin, height-2*margin-6, html.EscapeString(frame.caption))
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<style>%[3]s#film{animation:play %.1[4]fs step-end infinite}@keyframes play{%[5]s}</style>
<defs>
%[6]s</defs>
<rect class="p" width="%[1]d" height="%[2]d" rx="8"/>
<svg width="%[1]d" height="%[2]d"><g id="film">
%[7]s</g></svg>
</svg>
`, width, height, pictureStyle, total, &keyframes, &definitions, &film)
}

// drawRow draws runs of one style. A wide gap or a border starts a new run, so that no font's widths can bend the columns.
func drawRow(cells []uv.Cell) string {
	var bars, texts strings.Builder
	for start, end := 0, 0; start < len(cells); start = end {
		style, text := cells[start].Style, ""
		for ; end < len(cells) && cells[end].Style.Equal(&style) && cellKind(cells, end) == cellKind(cells, start); end++ {
			text += cells[end].Content
		}
		class := "t"
		if colour, basic := style.Fg.(ansi.BasicColor); basic && colour >= ansi.Red && colour <= ansi.Cyan {
			class = fmt.Sprintf("c%d", colour)
		}
		x, width := start*cellWidth, (end-start)*cellWidth
		if style.Attrs&uv.AttrReverse != 0 {
			// The extra pixel hides the seam between two parts of one bar.
			fmt.Fprintf(&bars, `<rect class="%s" x="%d" y="-13" width="%d" height="%d"/>`, class, x, width+1, cellHeight)
			class = "p"
		}
		if style.Attrs&uv.AttrBold != 0 {
			class += " b"
		} else if style.Attrs&uv.AttrFaint != 0 {
			class += " f"
		}
		if strings.TrimSpace(text) != "" {
			fmt.Fprintf(&texts, `<text class="%s" x="%d" textLength="%d" lengthAdjust="spacingAndGlyphs">%s</text>`,
				class, x, width, html.EscapeString(text))
		}
	}
	return `<g transform="translate(0 13)">` + bars.String() + texts.String() + "</g>"
}

// cellKind is "word" for ASCII text and the single spaces in it. Any other character is a kind of its own.
func cellKind(cells []uv.Cell, x int) string {
	isLetter := func(x int) bool {
		return x >= 0 && x < len(cells) && len(cells[x].Content) == 1 && cells[x].Content != " "
	}
	between := isLetter(x-1) && isLetter(x+1) && cells[x-1].Style.Equal(&cells[x+1].Style)
	if isLetter(x) || cells[x].Content == " " && between {
		return "word"
	}
	return cells[x].Content
}
