// Package terminal hands the user's terminal to a guest's console, and takes it back.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"

	"pvefleet/model/redact"
	"pvefleet/model/workflow/console"
)

// EscapeKey leaves a console.
const EscapeKey = "Ctrl-]"

// escapeKey also matches the key as a terminal sends it once a program in the guest has turned on extended keys.
var escapeKey = regexp.MustCompile("\x1d|\x1b\\[93(?::\\d*)*;5(?::1)?u|\x1b\\[27;5;93~")

// The ways in which a console ends, other than by the escape key or a failure.
var (
	ErrClosed    = errors.New("the node closed the console")
	ErrSignalled = errors.New("the console was ended by a signal")
)

// Attach connects the terminal to a console until the escape key is pressed, and closes the stream.
// It always restores the terminal and stops reading from it before it returns.
func Attach(name string, stream console.Stream, in *os.File, out io.Writer) error {
	defer stream.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	keys, err := cancelreader.NewReader(in)
	if err != nil {
		return fmt.Errorf("cannot read from the terminal: %w", err)
	}
	defer keys.Close()
	saved, err := term.MakeRaw(in.Fd())
	if err != nil {
		return fmt.Errorf("cannot set up the terminal: %w", err)
	}
	defer func() { _ = term.Restore(in.Fd(), saved) }()

	name = redact.Printable(name)
	display := &screen{out: out}
	// The title keeps the key in view after the guest has cleared the screen.
	_, _ = io.WriteString(out, pushTitle+ansi.SetWindowTitle(name+" · "+EscapeKey+" to leave"))
	_, _ = fmt.Fprintf(out, "Console of %s. Press %s to leave.\r\nIf you see no prompt, press Enter.\r\n", name, EscapeKey)
	defer display.reset()

	var copying sync.WaitGroup
	defer func() {
		keys.Cancel()
		_ = stream.Close()
		copying.Wait()
	}()
	resize(stream, in)
	ended := make(chan error, 2)
	copying.Go(func() { ended <- sendKeys(stream, keys) })
	copying.Go(func() { ended <- show(display, stream) })
	for {
		select {
		case <-resized:
			resize(stream, in)
		case <-ctx.Done():
			return ErrSignalled
		case err := <-ended:
			return err
		}
	}
}

func resize(stream console.Stream, in *os.File) {
	if columns, rows, err := term.GetSize(in.Fd()); err == nil && columns > 0 {
		// A broken connection shows in the output.
		_ = stream.Resize(columns, rows)
	}
}

// sendKeys returns nil at the escape key.
func sendKeys(stream io.Writer, keys io.Reader) error {
	for buffer := make([]byte, 4096); ; {
		n, err := keys.Read(buffer)
		if err != nil {
			return fmt.Errorf("cannot read from the terminal: %w", err)
		}
		if escape := escapeKey.FindIndex(buffer[:n]); escape != nil {
			_, _ = stream.Write(buffer[:escape[0]])
			return nil
		}
		// A broken connection shows in the output.
		_, _ = stream.Write(buffer[:n])
	}
}

func show(display io.Writer, stream io.Reader) error {
	if _, err := io.Copy(display, stream); err != nil {
		return err
	}
	return ErrClosed
}
