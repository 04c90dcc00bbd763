// Package kit holds the parts that every screen of the console is built from:
// the contract with the frame, key bindings, styles, and a few components.
package kit

import (
	"fmt"

	tea "charm.land/bubbletea/v2"
)

// Screen is a tab, or a screen opened on top of one.
//
// Keys, pastes and the mouse go to the top screen only. Every other message
// goes to all screens, so each screen needs its own message types.
type Screen interface {
	// Update gets each message, and each key that no binding handled.
	Update(tea.Msg) tea.Cmd
	// View draws the inside of a Pane. Its first line is the title, and goes on the border.
	View(width, height int) string
	// Keys returns the active bindings. They drive dispatch, the footer and the help.
	Keys() []Binding
}

// Typist is a screen with a text field. The frame's own keys are off while the user types.
type Typist interface {
	Typing() bool
}

// IsTyping reports whether the screen has an active text field.
func IsTyping(screen Screen) bool {
	typist, ok := screen.(Typist)
	return ok && typist.Typing()
}

// Subject is a screen that can name the target of its actions, such as the selected guest.
type Subject interface {
	Subject() string
}

// Shown is sent to a screen when it is opened, and to a tab each time it is selected.
type Shown struct{}

// The requests that a screen makes of the frame.
type (
	// OpenMsg puts a screen on top.
	OpenMsg struct{ Screen Screen }
	// CloseMsg removes a screen, wherever it is in the stack.
	CloseMsg struct{ Screen Screen }
	// NoticeMsg shows one line above the footer until the next key.
	NoticeMsg struct{ Text string }
	// FailureMsg opens an error, with its cause and fix where they are known.
	FailureMsg struct{ Err error }
	// TabMsg selects a tab. Open screens get it too, so that they can close.
	TabMsg struct{ Tab Tab }
)

// Tab names one of the frame's tabs.
type Tab string

// The tabs, in order.
const (
	FleetTab    Tab = "Fleet"
	NodesTab    Tab = "Nodes"
	TagsTab     Tab = "Tags"
	PlanTab     Tab = "Plan"
	ActivityTab Tab = "Activity"
	DoctorTab   Tab = "Doctor"
)

// Send returns a command that delivers a message.
func Send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

// Open puts a screen on top.
func Open(screen Screen) tea.Cmd { return Send(OpenMsg{screen}) }

// Close removes a screen that was opened. The frame does it on esc unless the screen binds that key.
func Close(screen Screen) tea.Cmd { return Send(CloseMsg{screen}) }

// Notify shows one line above the footer.
func Notify(format string, args ...any) tea.Cmd {
	return Send(NoticeMsg{fmt.Sprintf(format, args...)})
}

// Fail opens an error.
func Fail(err error) tea.Cmd { return Send(FailureMsg{err}) }

// ShowTab selects a tab.
func ShowTab(tab Tab) tea.Cmd { return Send(TabMsg{tab}) }

// Draft is a screen that can have unsaved changes.
// The frame asks before it closes one.
type Draft interface {
	Unsaved() bool
}
