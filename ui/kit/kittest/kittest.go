// Package kittest drives a screen in a test as the frame would, and compares it with golden files.
package kittest

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/aymanbagabas/go-udiff"
	"github.com/charmbracelet/x/ansi"

	"pvefleet/ui/kit"
)

// frameLines is the height of the frame's header, tabs, lower border and footer.
const frameLines = 4

// Driver holds a stack of screens, and runs their commands to completion.
// A command that ticks for ever must be filtered out with Drop.
type Driver struct {
	t     testing.TB
	stack []kit.Screen
	// Sent holds every message that a command produced.
	Sent []tea.Msg
	// Drop, if set, says which messages are not delivered.
	Drop func(tea.Msg) bool
}

// Drive starts with one screen. Send it kit.Shown if it loads something when it is shown.
func Drive(t testing.TB, screen kit.Screen) *Driver {
	return &Driver{t: t, stack: []kit.Screen{screen}}
}

// Top returns the screen that has the keyboard.
func (d *Driver) Top() kit.Screen { return d.stack[len(d.stack)-1] }

// Run runs a command, and delivers what it produces.
func (d *Driver) Run(cmd tea.Cmd) *Driver {
	Unfold(cmd, func(msg tea.Msg) {
		if d.Drop == nil || !d.Drop(msg) {
			d.Sent = append(d.Sent, msg)
			d.Send(msg)
		}
	})
	return d
}

// Unfold runs a command, and each command of a batch or sequence in turn, passing on their messages.
func Unfold(cmd tea.Cmd, deliver func(tea.Msg)) {
	if cmd == nil {
		return
	}
	msg := cmd()
	// tea.Sequence keeps its message type private, but like tea.Batch it is a list of commands.
	if list := reflect.ValueOf(msg); list.Kind() == reflect.Slice && list.CanConvert(reflect.TypeFor[tea.BatchMsg]()) {
		for _, part := range list.Convert(reflect.TypeFor[tea.BatchMsg]()).Interface().(tea.BatchMsg) {
			Unfold(part, deliver)
		}
	} else if msg != nil {
		deliver(msg)
	}
}

// Send delivers a message to every screen.
func (d *Driver) Send(msg tea.Msg) *Driver {
	switch msg := msg.(type) {
	case kit.OpenMsg:
		d.stack = append(d.stack, msg.Screen)
		d.Run(msg.Screen.Update(kit.Shown{}))
	case kit.CloseMsg:
		kit.End(msg.Screen)
		// The first screen stays, so that there is always one to look at.
		d.stack = append(d.stack[:1:1], slices.DeleteFunc(d.stack[1:], func(s kit.Screen) bool { return s == msg.Screen })...)
	default:
		for _, screen := range slices.Clone(d.stack) {
			d.Run(screen.Update(msg))
		}
	}
	return d
}

// Press presses keys by name: "enter", "ctrl+s", "e".
func (d *Driver) Press(names ...string) *Driver {
	for _, name := range names {
		// A screen learns its page size by being drawn.
		d.Screen(80, 24)
		key := Key(name)
		cmd, bound := kit.Dispatch(d.Top().Keys(), key)
		switch {
		case bound:
		case name == "esc":
			cmd = kit.Close(d.Top())
		default:
			cmd = d.Top().Update(key)
		}
		d.Run(cmd)
	}
	return d
}

// Choose runs the top screen's action whose title starts with this text, as the palette would.
func (d *Driver) Choose(title string) *Driver {
	d.t.Helper()
	d.Screen(80, 24)
	var names []string
	for _, binding := range d.Top().Keys() {
		if names = append(names, binding.Name()); strings.HasPrefix(binding.Name(), title) {
			return d.Run(binding.Invoke())
		}
	}
	d.t.Fatalf("there is no action %q among %q", title, names)
	return d
}

// Type presses the key of each character.
func (d *Driver) Type(text string) *Driver {
	return d.Press(strings.Split(text, "")...)
}

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd,
}

// Key returns the key press that has this name.
func Key(name string) tea.KeyPressMsg {
	for prefix, modifier := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "shift+": tea.ModShift, "alt+": tea.ModAlt} {
		if rest, modified := strings.CutPrefix(name, prefix); modified {
			key := Key(rest)
			return tea.KeyPressMsg{Code: key.Code, Mod: key.Mod | modifier}
		}
	}
	if code, named := namedKeys[name]; named {
		return tea.KeyPressMsg{Code: code}
	}
	if name == "space" {
		name = " "
	}
	return tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
}

// Screen returns the top screen and its footer as plain text, on a terminal of this size.
// It fails the test when the screen draws more lines than it was given.
func (d *Driver) Screen(width, height int) string {
	d.t.Helper()
	body := d.Top().View(width-2, height-frameLines)
	edge := strings.TrimSuffix(kit.Edge(" "), " ")
	if lines := strings.Count(body, "\n") + 1 - strings.Count(body, edge); lines > height-frameLines {
		d.t.Errorf("the screen draws %d lines where %d fit:\n%s", lines, height-frameLines, ansi.Strip(body))
	}
	lines := append(kit.Pane(body, width, height-frameLines+1, kit.Border), kit.Footer(d.Top().Keys(), nil, width))
	return Plain(strings.Join(lines, "\n"))
}

// Plain removes styles, and the spaces at the end of each line.
func Plain(screen string) string {
	lines := strings.Split(ansi.Strip(screen), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

// Expect fails the test unless the screen shows each text at 80x24.
func (d *Driver) Expect(texts ...string) *Driver {
	d.t.Helper()
	screen := d.Screen(80, 24)
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			d.t.Fatalf("the screen lacks %q:\n%s", text, screen)
		}
	}
	return d
}

// Golden compares the screen at 80x24 and 160x45 with testdata/NAME.SIZE.golden.
func (d *Driver) Golden(name string) *Driver {
	d.t.Helper()
	Compare(d.t, name+".160x45", d.Screen(160, 45))
	Compare(d.t, name+".80x24", d.Screen(80, 24))
	return d
}

// Compare compares text with testdata/NAME.golden.
func Compare(t testing.TB, name, got string) {
	t.Helper()
	CompareFile(t, filepath.Join("testdata", name+".golden"), got)
}

// CompareFile compares text with a file, or writes that file when PVEFLEET_UPDATE is set.
func CompareFile(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv("PVEFLEET_UPDATE") != "" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(got), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v: PVEFLEET_UPDATE=1 writes it", err)
	}
	if got != string(want) {
		t.Errorf("the text differs (PVEFLEET_UPDATE=1 accepts it):\n%s", udiff.Unified(path, "got", string(want), got))
	}
}
