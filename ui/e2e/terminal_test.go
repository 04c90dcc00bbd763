package e2e

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"pvefleet/ui/kit/kittest"
)

// screenDeadline only bounds a test that has already failed.
const screenDeadline = 90 * time.Second

// The bytes that a terminal sends for keys without a character.
const (
	keyEnter, keyEscape, keyTab  = "\r", "\x1b[27u", "\t"
	keyUp, keyDown               = "\x1b[A", "\x1b[B"
	keyCtrlC, keyCtrlR, keyCtrlS = "\x03", "\x12", "\x13"
	// keyClear empties a text field whose cursor is at its end.
	keyClear = "\x15"
)

// terminal runs a program in a pseudo-terminal, and reads its screen as a person would.
type terminal struct {
	t       testing.TB
	process *exec.Cmd
	pty     *os.File
	exited  chan struct{}
	drawn   chan struct{}

	mutex    sync.Mutex
	emulator *vt.Emulator
	written  strings.Builder
}

// startTerminal starts the program. It is killed at the end of the test if it still runs.
func startTerminal(t testing.TB, program *exec.Cmd, width, height int) *terminal {
	t.Helper()
	program.Env = append(program.Env, "TERM=xterm-256color")
	master, err := pty.StartWithSize(program, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{
		t: t, process: program, pty: pollable(t, master), emulator: vt.NewEmulator(width, height),
		exited: make(chan struct{}), drawn: make(chan struct{}, 1),
	}
	// The emulator answers the program's queries, and must be drained even when nobody listens.
	go func() {
		_, _ = io.Copy(term.pty, term.emulator)
		_, _ = io.Copy(io.Discard, term.emulator)
	}()
	go func() {
		_, _ = io.Copy(term, term.pty)
		_ = program.Wait()
		close(term.exited)
	}()
	t.Cleanup(func() {
		_ = program.Process.Kill()
		_ = term.pty.Close()
		<-term.exited
	})
	return term
}

// pollable reopens the master so that closing it ends a read, as a real hang-up does.
func pollable(t testing.TB, master *os.File) *os.File {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(master.Fd()))
	if err := errors.Join(err, syscall.SetNonblock(fd, true), master.Close()); err != nil {
		t.Fatal(err)
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "pty")
}

// Write takes what the program draws.
func (term *terminal) Write(output []byte) (int, error) {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	term.written.Write(output)
	select {
	case term.drawn <- struct{}{}:
	default:
	}
	return term.emulator.Write(output)
}

// screen returns what is on the screen now, as plain text.
func (term *terminal) screen() string {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return kittest.Plain(term.emulator.String())
}

// transcript returns every byte that the program has written.
func (term *terminal) transcript() string {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return term.written.String()
}

// send types text and keys.
func (term *terminal) send(keys ...string) *terminal {
	term.t.Helper()
	if _, err := term.pty.WriteString(strings.Join(keys, "")); err != nil {
		term.t.Fatalf("typing: %v\n%s", err, term.screen())
	}
	return term
}

// expect waits until the screen shows all the texts at once.
func (term *terminal) expect(texts ...string) *terminal {
	term.t.Helper()
	return term.await("show "+strings.Join(texts, " and "), func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

// expectMatch waits until the screen matches a regular expression.
func (term *terminal) expectMatch(pattern string) *terminal {
	term.t.Helper()
	return term.await("match "+pattern, regexp.MustCompile(pattern).MatchString)
}

func (term *terminal) await(what string, ready func(screen string) bool) *terminal {
	term.t.Helper()
	deadline := time.After(screenDeadline)
	for !ready(term.screen()) {
		select {
		case <-term.drawn:
		case <-term.exited:
			if !ready(term.screen()) {
				term.t.Fatalf("the program ended, and the screen does not %s:\n%s", what, term.screen())
			}
		case <-deadline:
			term.t.Fatalf("the screen does not %s:\n%s", what, term.screen())
		}
	}
	return term
}

// choose puts the Fleet tab's cursor on a guest, by filtering for it.
func (term *terminal) choose(name string) *terminal {
	term.t.Helper()
	return term.send("/", keyClear, name, keyEnter).expect("▌"+name, "/ "+name, "? help")
}

// act runs an action from the palette. Its title must be the best match for itself, as a whole title is.
func (term *terminal) act(title string) *terminal {
	term.t.Helper()
	return term.send(":", title).expect("▌"+title, "enter run").send(keyEnter)
}

// hangUp closes the terminal, as a dropped SSH connection does.
func (term *terminal) hangUp() { _ = term.pty.Close() }

// wait returns the program's exit status once it has ended.
func (term *terminal) wait() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(screenDeadline):
		term.t.Fatalf("the program has not ended:\n%s", term.screen())
	}
	return term.process.ProcessState.ExitCode()
}
