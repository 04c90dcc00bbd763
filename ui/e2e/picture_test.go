//go:build picture

package e2e

import (
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const cellWidth, cellHeight = 9, 17

// palette is a terminal's colour scheme.
type palette struct {
	background, foreground string
	colours                map[ansi.BasicColor]string
}

var (
	dark = palette{"#1b1e24", "#d7dae0", map[ansi.BasicColor]string{
		ansi.Red: "#f0717b", ansi.Green: "#98c379", ansi.Yellow: "#e5c07b", ansi.Blue: "#5a8fd0", ansi.Magenta: "#c678dd",
		ansi.Cyan: "#56b6c2",
	}}
	light = palette{"#fbfbfa", "#24292f", map[ansi.BasicColor]string{
		ansi.Red: "#cf222e", ansi.Green: "#116329", ansi.Yellow: "#8a6100", ansi.Blue: "#0969da", ansi.Magenta: "#8250df",
		ansi.Cyan: "#1b7c83",
	}}
)

// TestPicture draws the README's picture from the running demo, in a dark and a light scheme.
func TestPicture(t *testing.T) {
	term := startTerminal(t, newLab(t, unapplied).command("demo"), 100, 17)
	term.expect("Welcome").send(keyEscape).expectMatch(`▌db-01 .* 10\.0\.0\.21`)
	term.send("e").expect("Edit db-01").send("/memory", keyEnter, "16G").expect("restarts db-01").save()
	term.send("j", "e").expect("Edit proxy-01").send("/node", keyEnter, keyClear, "pve2").expect("recreates proxy-01").save()
	term.send("jj", "c").expect("Add more like web-02", "CREATE").save()
	term.send("g").expect("▌db-01", "to create", "3 edits").
		await("show every address", func(screen string) bool { return !strings.Contains(screen, "not asked") })
	cells := term.cells()
	term.send("p").expect("1 recreate", "a apply")
	cells = append(append(cells, nil), term.cells()...)
	term.send("q").wait()
	must(t, os.WriteFile("../../docs/console-dark.svg", dark.draw(cells), 0o644))
	must(t, os.WriteFile("../../docs/console-light.svg", light.draw(cells), 0o644))
}

func (term *terminal) cells() [][]uv.Cell {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	rows := make([][]uv.Cell, term.emulator.Height())
	for y := range rows {
		for x := range term.emulator.Width() {
			rows[y] = append(rows[y], *term.emulator.CellAt(x, y))
		}
	}
	return rows
}

func (p palette) draw(rows [][]uv.Cell) []byte {
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14.95">`+"\n"+
		`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", (len(rows[0])+2)*cellWidth, (len(rows)+1)*cellHeight, p.background)
	for y, row := range rows {
		for start, end := 0, 0; start < len(row); start = end {
			var text string
			// Each word is placed by itself, so that no font's widths can bend the columns.
			for ; end < len(row) && row[end].Style.Equal(&row[start].Style) &&
				(row[end].Content == " ") == (row[start].Content == " "); end++ {
				text += row[end].Content
			}
			svg = append(svg, p.run(text, row[start].Style, (start+1)*cellWidth, y*cellHeight+cellHeight/2, (end-start)*cellWidth)...)
		}
	}
	return append(svg, "</svg>\n"...)
}

func (p palette) run(text string, style uv.Style, x, y, width int) (svg string) {
	ink, emphasis := p.foreground, ""
	if colour, basic := style.Fg.(ansi.BasicColor); basic {
		ink = p.colours[colour]
	}
	if style.Attrs&uv.AttrReverse != 0 {
		svg = fmt.Sprintf(`<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, cellHeight, ink)
		ink = p.background
	}
	if style.Attrs&uv.AttrBold != 0 {
		emphasis = ` font-weight="bold"`
	} else if style.Attrs&uv.AttrFaint != 0 {
		emphasis = ` opacity=".6"`
	}
	if strings.TrimSpace(text) != "" {
		svg += fmt.Sprintf(`<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n", x, y+cellHeight-4, width, ink, emphasis,
			html.EscapeString(text))
	}
	return svg
}
