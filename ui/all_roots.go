package ui

import (
	"context"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/lists"
	"pvefleet/ui/event"
	"pvefleet/ui/fleet"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// rebuildDelay batches the updates of many roots into one rebuild of the list.
const rebuildDelay = 20 * time.Millisecond

// allRoots is the console on several roots. Each root has its own frame and gets only its own messages, so screens
// are unaware of other roots. The frames share one Fleet tab, whose cursor selects the frame that is shown.
type allRoots struct {
	ctx     context.Context
	options Options
	roots   *session.Roots
	list    *fleet.All
	frames  []*rootFrame
	shown   *rootFrame
	// problems lists the problems of all roots.
	problems   []problem
	rebuildDue bool
	// next is the session to open once this console has ended.
	next *session.Session
}

type rootFrame struct {
	*frame
	at     int
	cancel context.CancelFunc
}

type (
	// routed is a message for one root's frame.
	routed struct {
		to  *rootFrame
		msg tea.Msg
	}
	rebuild struct{}
)

func runAllRoots(ctx context.Context, s *session.Session, options Options) (next *session.Session, err error) {
	a, err := newAllRoots(ctx, s, options)
	if err != nil {
		return nil, err
	}
	_, err = tea.NewProgram(a, tea.WithContext(ctx)).Run()
	for _, f := range a.frames {
		if f.leave(); f.applying && options.LeftApplying != nil {
			options.LeftApplying(f.session.Dir)
		}
	}
	return a.next, err
}

func newAllRoots(ctx context.Context, s *session.Session, options Options) (*allRoots, error) {
	opened, err := s.OpenRoots()
	if err != nil {
		return nil, err
	}
	sessions := opened.Sessions()
	a := &allRoots{ctx: ctx, options: Options{Badge: options.Badge}, roots: opened, list: fleet.NewAll(len(sessions))}
	for at, own := range sessions {
		a.frames = append(a.frames, a.newFrame(at, own))
	}
	a.shown = a.frames[0]
	a.list.Rebuild()
	return a, nil
}

func (a *allRoots) newFrame(at int, s *session.Session) *rootFrame {
	ctx, cancel := context.WithCancel(a.ctx)
	f := newFrame(ctx, s, a.options)
	f.allRoots, f.tabs[0].screen = a, a.list.Tab(at, s)
	return &rootFrame{f, at, cancel}
}

func (f *rootFrame) leave() {
	f.end()
	f.cancel()
}

func (a *allRoots) Init() tea.Cmd {
	return a.inEach(func(f *rootFrame) tea.Cmd { return f.Init() })
}

func (a *allRoots) inEach(start func(*rootFrame) tea.Cmd) tea.Cmd {
	cmds := lists.Map(a.frames, func(f *rootFrame) tea.Cmd { return f.tagMessages(start(f)) })
	return tea.Batch(cmds...)
}

var (
	batchType = reflect.TypeFor[tea.BatchMsg]()
	teaPath   = batchType.PkgPath()
)

// tagMessages tags a command's messages with this frame. Bubble Tea's own messages, such as QuitMsg, pass unchanged.
func (f *rootFrame) tagMessages(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg {
		msg := cmd()
		if _, addressed := msg.(routed); addressed || msg == nil {
			return msg
		}
		switch value := reflect.ValueOf(msg); {
		case value.Type().PkgPath() != teaPath:
			return routed{f, msg}
		case value.CanConvert(batchType):
			// A sequence has a private type, and like a batch it is a list of commands.
			var cmds tea.BatchMsg
			for _, part := range value.Convert(batchType).Interface().(tea.BatchMsg) {
				cmds = append(cmds, f.tagMessages(part))
			}
			return reflect.ValueOf(cmds).Convert(value.Type()).Interface()
		}
		return msg
	}
}

func (a *allRoots) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case routed:
		cmd = a.deliver(msg.to, msg.msg)
	case tea.WindowSizeMsg:
		cmd = a.inEach(func(f *rootFrame) tea.Cmd { return f.update(msg) })
	case rebuild:
		a.rebuildDue, a.problems = false, a.allProblems()
		a.list.Rebuild()
	default:
		cmd = a.deliver(a.shown, msg)
	}
	a.follow()
	return a, cmd
}

func (a *allRoots) deliver(f *rootFrame, msg tea.Msg) tea.Cmd {
	if a.frames[f.at] != f {
		return nil
	}
	var rebuildSoon tea.Cmd
	inView := f == a.shown
	switch msg := msg.(type) {
	case fleet.InRoot:
		return a.frames[msg.At].tagMessages(msg.Cmd)
	case event.Reopen:
		return a.reopen(msg.Session)
	case kit.NoticeMsg:
		if !inView {
			a.shown.notice = f.session.RootName() + ": " + msg.Text
			return nil
		}
	case event.Applying:
		inView = true
	case event.Fleet:
		if !a.rebuildDue {
			a.rebuildDue, rebuildSoon = true, tea.Tick(rebuildDelay, func(time.Time) tea.Msg { return rebuild{} })
		}
	}
	_, cmd := f.Update(msg)
	if f != a.shown {
		a.shown.unchanged = !inView && a.shown.drawn != ""
	}
	return tea.Batch(f.tagMessages(cmd), rebuildSoon)
}

// reopen gives a root another variable file or workspace, and leaves the others as they are.
func (a *allRoots) reopen(next *session.Session) tea.Cmd {
	at := a.roots.Replace(next)
	if at < 0 {
		a.next = next
		return tea.Quit
	}
	old, f := a.frames[at], a.newFrame(at, next)
	old.leave()
	if a.frames[at], f.width, f.height = f, old.width, old.height; a.shown == old {
		a.shown = f
	}
	a.list.Rebuild()
	a.list.Select(at)
	return f.tagMessages(f.Init())
}

// onList reports whether the frame shows the Fleet tab, with nothing over it.
func (f *frame) onList() bool { return f.current == 0 && len(f.stack) == 0 }

// follow picks the frame to show. It switches only while the list is on top: to a root
// that has opened a screen, or else to the root of the row under the cursor.
func (a *allRoots) follow() {
	if !a.shown.onList() || a.shown.palette != nil {
		return
	}
	waiting := slices.IndexFunc(a.frames, func(f *rootFrame) bool { return !f.onList() })
	if at, exists := a.list.Selected(); waiting >= 0 && !kit.IsTyping(a.shown.top()) {
		a.show(a.frames[waiting])
	} else if exists {
		a.show(a.frames[at])
	}
}

func (a *allRoots) show(f *rootFrame) {
	if f != a.shown {
		f.notice, f.unchanged, a.shown.notice, a.shown = a.shown.notice, false, "", f
	}
}

// step goes to the next or the previous root, and stays on the same tab.
func (a *allRoots) step(by int) tea.Cmd {
	from := a.shown
	to := a.frames[(from.at+by+len(a.frames))%len(a.frames)]
	tab := from.current
	from.current = 0
	a.list.Select(to.at)
	a.show(to)
	return to.tagMessages(to.show(tab))
}

func (a *allRoots) View() tea.View { return a.shown.View() }
