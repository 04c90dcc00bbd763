package terminal

import (
	"io"
	"regexp"
)

const (
	pushTitle, popTitle = "\x1b[22;0t", "\x1b[23;0t"
	// cancelSequence ends an escape sequence that was cut short.
	cancelSequence = "\x18"
	leaveAltScreen = "\x1b[?1049l"
	// resetModes undoes what a program in the guest may have left on.
	resetModes = "\x1b[?2026l" + // held drawing
		"\x1b7\x1b[r\x1b[?6l\x1b8" + // the scroll region, with the cursor kept in place
		"\x1b[m\x1b(B\x0f\x1b[4l\x1b[?7h" + // colours, line drawing, insert mode, wrapping
		"\x1b[?25h\x1b[0 q" + // the cursor
		"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l" + // the mouse, focus events, bracketed paste
		"\x1b[?1l\x1b>\x1b[=0;1u\x1b[>4m" // application keys and extended keys
)

var altScreenSwitch = regexp.MustCompile(`\x1b\[\?(?:1049|1047|47)[hl]`)

// screen passes a guest's output on, and notes whether it is on the alternate screen.
// Leaving that screen when it is not in use would move the cursor.
type screen struct {
	out       io.Writer
	alternate bool
	// tail is the end of the output so far, because a sequence can be split over two writes.
	tail []byte
}

func (s *screen) Write(output []byte) (int, error) {
	s.tail = append(s.tail, output...)
	for _, found := range altScreenSwitch.FindAll(s.tail, -1) {
		s.alternate = found[len(found)-1] == 'h'
	}
	s.tail = s.tail[max(len(s.tail)-len(leaveAltScreen), 0):]
	return s.out.Write(output)
}

func (s *screen) reset() {
	sequence := cancelSequence
	if s.alternate {
		sequence += leaveAltScreen
	}
	_, _ = io.WriteString(s.out, sequence+resetModes+popTitle+"\r\n")
}
