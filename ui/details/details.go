// Package details is the screen of one guest, and the keys that open ssh to it and copy its address.
package details

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const (
	rereadAfter = 30 * time.Second
	// From this width on, the sections are shown in two columns.
	twoColumnsFrom = 140
)

// reader is the cluster requests that the screen needs beyond the shared view.
type reader interface {
	Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error)
	Interfaces(ctx context.Context, guest model.LiveGuest, config model.GuestConfig) ([]model.Interface, model.Address, error)
	Pending(ctx context.Context, guest model.LiveGuest) ([]model.PendingChange, error)
	History(ctx context.Context, guest model.LiveGuest) ([]model.Sample, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	Snapshots(ctx context.Context, guest model.LiveGuest) ([]model.GuestSnapshot, error)
}

// response is the result of one request. After a failure it keeps the previous value.
type response[T any] struct {
	value         T
	err           error
	read, loading bool
}

type network struct {
	interfaces []model.Interface
	address    model.Address
}

type screen struct {
	kit.Lifetime
	connect  func() (reader, error)
	fleet    event.Fleet
	member   model.Member
	gone     bool
	scroller kit.Scroller
	// actions returns the keys that act on the guest.
	actions func(model.Member) []kit.Binding
	// headings are those of the last View, and jumped is the title of the one that was last jumped to.
	headings []heading
	jumped   string
	// jumpedTop is where that jump left the window.
	jumpedTop int

	// requestedAt and requestedFor are the time of the last requests, and the guest's state then.
	requestedAt  time.Time
	requestedFor guestState
	config       response[model.GuestConfig]
	network      response[network]
	pending      response[[]model.PendingChange]
	history      response[[]model.Sample]
	tasks        response[[]model.Task]

	snapshots response[[]model.GuestSnapshot]
}

type guestState struct {
	vmid               int
	node, status, lock string
	ip                 string
}

// responded carries a response to the screen that sent the request.
type responded struct {
	screen *screen
	store  func()
}

// New returns the details of a member of the fleet. It follows the guest through refreshes.
func New(s *session.Session, member model.Member) kit.Screen {
	return WithActions(s, member, nil)
}

// WithActions is New with the caller's actions on the guest, instead of only ssh and copying the address.
func WithActions(s *session.Session, member model.Member, actions func(model.Member) []kit.Binding) kit.Screen {
	return &screen{member: member, actions: actions, connect: func() (reader, error) { return s.Cluster() }}
}

// Subject implements kit.Subject.
func (s *screen) Subject() string { return s.member.Name() }

func (s *screen) Update(msg tea.Msg) tea.Cmd {
	s.scroller.Mouse(msg)
	switch msg := msg.(type) {
	case event.Fleet:
		s.follow(msg)
		return s.readIfDue()
	case event.StateChanged:
		s.requestedAt = time.Time{}
		return s.readIfDue()
	case kit.TabMsg:
		return kit.Close(s)
	case responded:
		if msg.screen == s {
			msg.store()
		}
	}
	return nil
}

func (s *screen) follow(fleet event.Fleet) {
	s.fleet = fleet
	identity := s.member.Identity()
	at := slices.IndexFunc(fleet.Members, func(m model.Member) bool { return m.Identity() == identity })
	if at < 0 && s.member.Live != nil {
		// It has been adopted, released or renamed.
		at = slices.IndexFunc(fleet.Members, func(m model.Member) bool { return m.Live != nil && m.Live.VMID == s.member.Live.VMID })
	}
	if s.gone = at < 0; s.gone {
		s.member.Live = nil
	} else {
		s.member = fleet.Members[at]
	}
}

// readIfDue sends each request separately, so that an unresponsive guest agent delays no other.
func (s *screen) readIfDue() tea.Cmd {
	if s.member.Live == nil || s.member.Live.NodeDown || s.fleet.Live.Err != nil {
		return nil
	}
	guest, config := *s.member.Live, s.liveConfig()
	state := guestState{guest.VMID, guest.Node, guest.Status, guest.Lock, s.fleet.Live.Addresses[guest.VMID].IP}
	if state == s.requestedFor && time.Since(s.requestedAt) < rereadAfter {
		return nil
	}
	s.requestedAt, s.requestedFor = time.Now(), state
	return tea.Batch(
		request(s, &s.config, reader.Config),
		request(s, &s.pending, reader.Pending),
		request(s, &s.history, reader.History),
		request(s, &s.snapshots, reader.Snapshots),
		request(s, &s.tasks, reader.GuestTasks),
		request(s, &s.network, func(cluster reader, ctx context.Context, guest model.LiveGuest) (answer network, err error) {
			answer.interfaces, answer.address, err = cluster.Interfaces(ctx, guest, config)
			return answer, err
		}),
	)
}

func request[T any](s *screen, p *response[T], read func(reader, context.Context, model.LiveGuest) (T, error)) tea.Cmd {
	if p.loading {
		return nil
	}
	p.loading = true
	guest := *s.member.Live
	return func() tea.Msg {
		var value T
		cluster, err := s.connect()
		if err == nil {
			value, err = read(cluster, s.Context(), guest)
		}
		return responded{s, func() {
			if p.err, p.loading = err, false; err == nil {
				p.value, p.read = value, true
			}
		}}
	}
}

func (s *screen) liveConfig() model.GuestConfig {
	if s.member.Live == nil {
		return nil
	}
	if s.config.read {
		return s.config.value
	}
	return s.fleet.Live.Configs[s.member.Live.VMID]
}

func (s *screen) Keys() []kit.Binding {
	actions := ReachKeys(s.fleet, s.member, "copy the address")
	if s.actions != nil {
		actions = s.actions(s.member)
	}
	return slices.Concat(s.sectionKeys(), actions, s.jumpActions(), s.scroller.Keys())
}

func (s *screen) View(width, height int) string {
	var lines []string
	s.headings = nil
	if width < twoColumnsFrom {
		lines = s.index(slices.Concat(s.overview(width), s.liveSections(width)))
	} else {
		half := width / 2
		lines = kit.TwoColumns(s.index(s.overview(half-1)), s.index(s.liveSections(width-half)), half)
	}
	return s.title(width) + "\n" + s.scroller.View(lines, height-1)
}
