package doctor

import (
	"cmp"
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// GuestExaminer finds out why a guest is not up.
type GuestExaminer interface {
	ExamineGuest(ctx context.Context, member model.Member) (doctor.GuestReport, error)
}

type guestExamined struct {
	screen *guestScreen
	report doctor.GuestReport
	err    error
}

type guestScreen struct {
	checklist
	examiner GuestExaminer
	member   model.Member
	extra    []kit.Binding
	report   doctor.GuestReport
	seen     *sighting
}

// sighting is what the console last saw of the guest.
type sighting struct{ node, status, lock, ip string }

// NewGuest returns the screen that shows why a guest is not up. The extra keys are the next things to try.
func NewGuest(examiner GuestExaminer, member model.Member, extra ...kit.Binding) kit.Screen {
	return &guestScreen{examiner: examiner, member: member, extra: extra}
}

func (s *guestScreen) examine() tea.Cmd {
	s.running = true
	member := s.member
	return func() tea.Msg {
		report, err := s.examiner.ExamineGuest(s.Context(), member)
		return guestExamined{s, report, err}
	}
}

// follow reports whether the guest has changed since the last check, as it does when the user takes the fix.
func (s *guestScreen) follow(fleet event.Fleet) bool {
	at := slices.IndexFunc(fleet.Members, func(m model.Member) bool { return m.Identity() == s.member.Identity() })
	if at < 0 || s.running && s.seen != nil {
		return false
	}
	before := s.seen
	s.member, s.seen = fleet.Members[at], &sighting{}
	if live := s.member.Live; live != nil {
		s.seen = &sighting{live.Node, live.Status, live.Lock, fleet.Live.Addresses[live.VMID].IP}
	}
	return before != nil && *before != *s.seen
}

// Update implements kit.Screen.
func (s *guestScreen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown:
		if !s.running {
			return s.examine()
		}
	case event.Fleet:
		if s.follow(msg) {
			return s.examine()
		}
	case guestExamined:
		if msg.screen != s {
			return nil
		}
		if s.running, s.report = false, msg.report; msg.err != nil {
			return tea.Sequence(kit.Close(s), kit.Fail(msg.err))
		}
	default:
		s.scroller.Mouse(msg)
	}
	return nil
}

// Keys implements kit.Screen.
func (s *guestScreen) Keys() []kit.Binding {
	return append(s.keys(s.examine, "copy fix", s.report.Findings()), s.extra...)
}

// View implements kit.Screen.
func (s *guestScreen) View(width, height int) string {
	title := kit.Title("Why is " + cmp.Or(s.member.Name(), s.member.Identity()) + " not up?")
	if s.running {
		return title + "\n\n " + kit.Dim.Of("Checking…")
	}
	// The answer comes first, so that it is on the first screen.
	lines := kit.Paragraphs(s.report.Conclusion())(width)
	if cause := s.report.Cause(); cause != nil {
		// The keys of the fix work on this screen, so there is no guest to go to first.
		cause.Advice.Guest = ""
		lines = kit.Findings([]model.Finding{*cause}, width)
	} else if s.report.IP != "" {
		title = kit.Title(s.report.Name + " is up")
	}
	lines = append(lines, "")
	for _, check := range s.report.Checks {
		check.Findings = slices.DeleteFunc(slices.Clone(check.Findings), func(f model.Finding) bool { return f.Severity == model.Blocker })
		lines = append(lines, draw(check, width)...)
	}
	return title + "\n" + s.scroller.View(lines, height-1)
}
