package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/login"
	"pvefleet/ui/picker"
	"pvefleet/ui/session"
)

const (
	minWidth, minHeight = 60, 16
	// linesAbove is the height of the header and the tabs.
	linesAbove = 2
	// noticeLines is the most that a notice takes.
	noticeLines = 3
)

// frame draws the header, tabs and footer, and routes each message to its screens.
type frame struct {
	session *session.Session
	options Options
	feed    *feed
	tabs    []tab
	current int
	// stack holds the screens opened over the tabs, topmost last.
	stack []kit.Screen
	// palette is nil unless it is open over the top screen.
	palette    *palette
	quitPrompt kit.Screen
	loginOffer login.Offer

	checkout checkoutFeed

	fleet       event.Fleet
	problems    []problem
	guestCounts guestCounts
	place       place
	applying    bool
	// work is the header's text, such as "applying", while applying is set.
	work          string
	notice        string
	width, height int
	now           func() time.Time
	clock         clock
	// drawn is the last view. It is reused while unchanged is set.
	drawn     string
	unchanged bool
	// allRoots is nil unless this frame belongs to the console on all roots.
	allRoots *allRoots
	// started is the last start or end of an apply, for the screens that open later.
	started event.Applying
	// next is the session to open once this one has ended.
	next *session.Session
}

func (f *frame) Init() tea.Cmd {
	cmds := []tea.Cmd{f.feed.start(), f.clock.tick(), kit.Send(event.Started{})}
	if f.options.First != nil {
		cmds = append(cmds, f.open(f.options.First))
	}
	return tea.Batch(cmds...)
}

func (f *frame) top() kit.Screen {
	if len(f.stack) > 0 {
		return f.stack[len(f.stack)-1]
	}
	return f.tabs[f.current].screen
}

func (f *frame) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	wasIdle := f.clock.idle
	cmd := tea.Batch(f.update(msg), f.checkout.update(msg, f.feed), f.scheduleTick(msg))
	if f.clock.idle != wasIdle && f.feed.monitor != nil {
		f.feed.monitor.SetResting(f.clock.idle)
	}
	switch msg.(type) {
	case liveRead, joined, clockTicked:
		f.unchanged = wasIdle && f.clock.idle
	}
	return f, cmd
}

func (f *frame) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case clockTicked:
		return nil
	case tea.WindowSizeMsg:
		f.width, f.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return f.press(msg)
	case tea.MouseClickMsg:
		return f.click(msg)
	case tea.PasteMsg, tea.MouseMsg:
		if f.palette != nil {
			f.palette.update(msg)
			return nil
		}
		return f.top().Update(msg)
	case kit.OpenMsg:
		return f.open(msg.Screen)
	case kit.CloseMsg:
		f.close(msg.Screen)
	case kit.NoticeMsg:
		f.notice = msg.Text
	case kit.FailureMsg:
		if errors.Is(msg.Err, context.Canceled) {
			return nil // The user cancelled, or the screen has closed.
		}
		return f.open(f.failureScreen(msg.Err))
	case kit.TabMsg:
		return tea.Batch(f.show(slices.IndexFunc(f.tabs, func(t tab) bool { return t.name == msg.Tab })), f.broadcast(msg))
	case event.Reopen:
		f.next = msg.Session
		return tea.Quit
	case event.Fleet:
		if msg.Root != f.fleet.Root || msg.Root == nil {
			f.place = placeOf(f.session, msg.Root)
		}
		f.fleet, f.problems, f.guestCounts = msg, append(problemsOf(msg), f.checkout.problems()...), countGuests(msg.Members)
		return tea.Batch(f.feed.update(msg), f.broadcast(msg), f.loginOffer.For(f.session, msg))
	case rootRead:
		return tea.Batch(f.feed.update(msg), f.offerChoice(msg))
	case event.Applying:
		f.started = msg
		if f.applying, f.work = msg.Running, "applying"; msg.BackupOnly {
			f.work = "backing up"
		}
	}
	return tea.Batch(f.feed.update(msg), f.broadcast(msg))
}

func (f *frame) offerChoice(read rootRead) tea.Cmd {
	if !f.options.OfferChoice {
		return nil
	}
	f.options.OfferChoice = false
	if choice := picker.AtStart(f.session, read.root, read.err); choice != nil {
		return f.open(choice)
	}
	return nil
}

func (f *frame) broadcast(msg tea.Msg) tea.Cmd {
	var cmds []tea.Cmd
	for _, tab := range f.tabs {
		cmds = append(cmds, tab.screen.Update(msg))
	}
	for _, screen := range f.stack {
		cmds = append(cmds, screen.Update(msg))
	}
	return tea.Batch(cmds...)
}

// open pushes a screen, and sends it the current fleet and the start of any running apply.
func (f *frame) open(screen kit.Screen) tea.Cmd {
	f.stack, f.palette = append(f.stack, screen), nil
	cmds := []tea.Cmd{screen.Update(f.fleet)}
	if f.started.Running {
		cmds = append(cmds, screen.Update(f.started))
	}
	return tea.Batch(append(cmds, screen.Update(kit.Shown{}))...)
}

func (f *frame) close(screens ...kit.Screen) {
	kit.End(screens...)
	if slices.Contains(screens, f.top()) {
		f.palette = nil
	}
	f.stack = slices.DeleteFunc(slices.Clone(f.stack), func(screen kit.Screen) bool { return slices.Contains(screens, screen) })
}

// end stops the work of every screen, so that no plan keeps the state lock of a root that the console has left.
func (f *frame) end() {
	f.close(f.stack...)
	for _, tab := range f.tabs {
		kit.End(tab.screen)
	}
}

func (f *frame) show(tab int) tea.Cmd {
	if tab < 0 {
		return nil
	}
	f.current, f.palette = tab, nil
	return f.tabs[tab].screen.Update(kit.Shown{})
}

func (f *frame) click(msg tea.MouseClickMsg) tea.Cmd {
	if f.palette != nil {
		f.palette = nil
		return nil
	}
	if msg.Y == 1 && !kit.IsTyping(f.top()) {
		return f.switchTo(f.tabAt(msg.X))
	}
	msg.X, msg.Y = msg.X-1, msg.Y-linesAbove-len(f.problemLines())
	return f.top().Update(msg)
}

func (f *frame) tooSmall() bool { return f.width < minWidth || f.height < minHeight }

func (f *frame) View() tea.View {
	if !f.unchanged {
		f.drawn = f.session.Redactor.Own(f.draw())
	}
	f.unchanged = false
	view := tea.NewView(f.drawn)
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	return view
}

func (f *frame) draw() string {
	if f.width == 0 {
		return ""
	}
	if f.tooSmall() {
		const advice = "Enlarge it, or press ctrl+c to quit."
		text := fmt.Sprintf("The terminal is %dx%d. pvefleet needs %dx%d or more. "+advice, f.width, f.height, minWidth, minHeight)
		return strings.Join(kit.Wrap(text, f.width, 0), "\n")
	}
	above, notice := append([]string{f.header(), f.tabLine()}, f.problemLines()...), f.noticeLines()
	height := f.height - len(above) - len(notice) - 1
	view := f.top().View(f.width-2, height-1)
	view += f.rootEdge()
	if f.place.production && len(f.stack) > 0 {
		view += kit.Edge(kit.Production.Of("production"))
	}
	pane := kit.Pane(view, f.width, height, f.place.border())
	if f.palette != nil {
		pane = f.withPalette(pane)
	}
	return strings.Join(slices.Concat(above, pane, notice, []string{f.footer()}), "\n")
}

func (f *frame) noticeLines() []string {
	if f.notice == "" {
		return nil
	}
	lines := kit.Wrap(redact.Printable(f.session.Redactor.Own(f.notice)), f.width-4, 0)
	sign := kit.Accent.Of(" » ")
	for i, line := range lines {
		lines[i], sign = sign+kit.Strong.Of(line), "   "
	}
	return lines[:min(len(lines), noticeLines)]
}
