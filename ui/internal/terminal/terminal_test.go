package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
)

// pipe is a console whose other end the test controls.
type pipe struct {
	net.Conn
	sizes chan string
}

func (p pipe) Resize(columns, rows int) error {
	p.sizes <- fmt.Sprintf("%dx%d", columns, rows)
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type session struct {
	keyboard, tty *os.File
	guest, own    net.Conn
	sizes         chan string
	output        strings.Builder
	ended         chan error
}

// attach returns once the terminal is in raw mode.
func attach(t *testing.T) (s *session, before *term.State) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(keyboard.Close(), tty.Close()) })
	s = &session{keyboard: keyboard, tty: tty, sizes: make(chan string, 8), ended: make(chan error, 1)}
	s.guest, s.own = net.Pipe()
	s.resize(t, 80)
	before = must(term.GetState(tty.Fd()))
	go func() { s.ended <- Attach("web\x1b[2J-01", pipe{s.own, s.sizes}, tty, &s.output) }()
	if size := <-s.sizes; size != "80x24" {
		t.Fatalf("the first size is %s", size)
	}
	return s, before
}

func (s *session) resize(t *testing.T, columns uint16) {
	if err := pty.Setsize(s.keyboard, &pty.Winsize{Cols: columns, Rows: 24}); err != nil {
		t.Fatal(err)
	}
}

func TestTheTerminalIsRestoredHoweverItEnds(t *testing.T) {
	press := func(key string) func(*session) {
		return func(s *session) {
			go func() { _, _ = io.Copy(io.Discard, s.guest) }()
			must(s.keyboard.WriteString(key))
		}
	}
	for name, test := range map[string]struct {
		end  func(*session)
		want error
	}{
		"the escape key":     {press("ab\x1d"), nil},
		"as a kitty key":     {press("\x1b[93;5u"), nil},
		"as an extended key": {press("\x1b[27;5;93~"), nil},
		"the node":           {func(s *session) { _ = s.guest.Close() }, ErrClosed},
		"a lost connection":  {func(s *session) { _ = s.own.Close() }, io.ErrClosedPipe},
		"a signal":           {func(*session) { _ = syscall.Kill(os.Getpid(), syscall.SIGTERM) }, ErrSignalled},
	} {
		t.Run(name, func(t *testing.T) {
			s, before := attach(t)
			must(io.WriteString(s.guest, "\x1b[?10"))
			must(io.WriteString(s.guest, "49h\x1b[?25leditor"))
			test.end(s)
			if err := <-s.ended; !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
			if !reflect.DeepEqual(before, must(term.GetState(s.tty.Fd()))) {
				t.Error("the terminal's mode has changed")
			}
			output := s.output.String()
			_, after, _ := strings.Cut(output, "editor")
			if !strings.Contains(after, leaveAltScreen+resetModes) || strings.Contains(output, "[2J") {
				t.Errorf("the output is %q", output)
			}
			must(s.keyboard.WriteString("next\n"))
			if line := must(bufio.NewReader(s.tty).ReadString('\n')); line != "next\n" {
				t.Errorf("the next program reads %q", line)
			}
		})
	}
}

func TestKeysAndSizesReachTheGuest(t *testing.T) {
	s, _ := attach(t)
	const keys = "é\x03\x1b[A\r"
	must(s.keyboard.WriteString(keys))
	typed := make([]byte, len(keys))
	if must(io.ReadFull(s.guest, typed)); string(typed) != keys {
		t.Errorf("the guest got %q", typed)
	}
	s.resize(t, 132)
	if err := syscall.Kill(os.Getpid(), syscall.SIGWINCH); err != nil || <-s.sizes != "132x24" {
		t.Errorf("the new size was not sent: %v", err)
	}
	_ = s.guest.Close()
	if <-s.ended; strings.Contains(s.output.String(), leaveAltScreen) {
		t.Error("it left an alternate screen that was not in use")
	}
}
