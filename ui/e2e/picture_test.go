//go:build picture

package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"pvefleet/tfrunner/host"
)

// frame is one screen of the recording.
type frame struct {
	rows    [][]uv.Cell
	caption string
	seconds float64
}

// TestPicture records the README's animation from the running demo.
func TestPicture(t *testing.T) {
	term := startTerminal(t, newLab(t, unapplied).command("demo"), 96, 19)
	var frames []frame
	record := func(seconds float64, caption string) {
		frames = append(frames, frame{withoutUser(term.settledCells()), caption, seconds})
	}

	term.expect("Welcome").send(keyEscape).expectMatch(`▌db-01 .* 10\.0\.0\.21 +none +in sync`).expect("agent off").
		await("show every address", func(screen string) bool { return !strings.Contains(screen, "not asked") })
	record(3, "Your Terraform files, the state and the cluster in one table")

	const edit = "1/4 · Edit: the form shows what a change will do, as you type"
	term.send("e").expect("Edit db-01").send(keyDown, keyDown, keyDown).expectMatch(`▌ +memory`)
	record(1, edit)
	term.send("16G").expect("restarts db-01")
	record(2.5, edit)
	term.send(keyEnter).expect("Save?")
	record(2.5, "1/4 · Edit: only that value changes in your file")
	term.send("y").expect("Saved terraform.tfvars", "? help")
	term.send("jjj", "c").expect("like web-02", "CREATE")
	record(2.5, "1/4 · Edit: a copy gets the next free name, VMID and address")
	term.save().expect("to create")

	term.send("p").expect("RESTART", "CREATE", "a apply")
	record(4, `2/4 · Review: Terraform says "update in-place", but db-01 will restart`)

	const apply = "3/4 · Apply: it keeps running if you quit or lose the connection"
	term.send("a").expect("Apply to")
	record(2, "3/4 · Apply: downtime and data loss need your consent")
	term.send("y").expectMatch(`web-03 .*cloning`)
	record(1.5, apply)
	term.expectMatch(`web-03 .*started`)
	record(1.5, apply)
	term.expectMatch(`✓ web-03 .*10\.0\.0\.13`)
	record(3, "4/4 · Address: each guest is followed until it is up")
	term.send(keyEnter).expectMatch(`▌web-03 .*10\.0\.0\.13 .*in sync`).expectMatch(`db-01 .*16G .*in sync`)
	record(3, "4/4 · Address: web-03 is ready, and s logs in")

	term.send("q").wait()
	must(t, os.WriteFile("../../docs/console.svg", animatedSVG(frames), 0o644))
}

// withoutUser empties the line of an apply that names who made the recording, and keeps its border.
func withoutUser(rows [][]uv.Cell) [][]uv.Cell {
	for _, row := range rows {
		if strings.Contains(uv.Line(row).String(), host.User()) {
			for x := 1; x < len(row)-1; x++ {
				row[x] = uv.EmptyCell
			}
		}
	}
	return rows
}

// settledCells copies the screen between two redraws, so that no frame is half drawn.
func (term *terminal) settledCells() [][]uv.Cell {
	for drawing := true; drawing; {
		select {
		case <-term.drawn:
		case <-time.After(40 * time.Millisecond):
			drawing = false
		}
	}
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
