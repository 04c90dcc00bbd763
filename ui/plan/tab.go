// Package plan is the Plan tab: it runs a plan, shows the impact on each guest, and offers fixes.
package plan

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/apply"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

type planFunc func(context.Context, applying.PlanOptions, func(applying.PlanProgress)) (*applying.Planned, error)

// request is a plan that the user asked for.
type request struct {
	applying.PlanOptions
	// leftOut contains the addresses of the guests to exclude from the plan.
	leftOut []string
	// only holds the guests that the user limited the plan to.
	only []event.Target
}

// limitedTo makes these guests the targets.
func (r request) limitedTo(only []event.Target) request {
	r.only = only
	for _, target := range only {
		r.Targets = append(r.Targets, target.Address)
	}
	return r
}

type tab struct {
	kit.Lifetime
	session *session.Session
	plan    planFunc
	now     func() time.Time
	fleet   event.Fleet

	request request
	// run is the plan in progress. If it is nil, the tab shows planned, err or status.
	run     *run
	planned *applying.Planned
	// counts and blockers are cached, because a large review is too slow to count on every frame.
	counts   []string
	blockers int
	err      error
	status   string
	// stale is why the plan no longer matches the files.
	stale error
	// remedyFingerprint is the files' fingerprint after the proposed remedy is saved.
	remedyFingerprint atomic.Pointer[string]

	list     *list
	filter   *kit.Filter
	scroller kit.Scroller
}

// New returns the Plan tab.
func New(s *session.Session) kit.Screen {
	plan := func(ctx context.Context, options applying.PlanOptions, report func(applying.PlanProgress)) (*applying.Planned, error) {
		return s.Planner().Plan(ctx, options, report)
	}
	return newTab(s, plan)
}

func newTab(s *session.Session, plan planFunc) *tab {
	t := &tab{session: s, plan: plan, now: time.Now, status: "No plan yet.", list: newList()}
	t.filter = kit.NewFilter("name, impact or cause", t.rebuild)
	return t
}

// checked carries the result of comparing a plan with the files.
type checked struct {
	planned *applying.Planned
	stale   error
}

func (t *tab) Typing() bool { return t.filter.Typing() }

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case event.Plan:
		options := applying.PlanOptions{Replace: msg.Replace, Destroy: msg.Destroy, Resume: msg.Resume}
		return t.start(request{PlanOptions: options}.limitedTo(msg.Only))
	case event.Fleet:
		return t.follow(msg)
	case event.Applying:
		if msg.Running && !msg.BackupOnly && t.run == nil {
			t.clear("The last plan was sent to apply. See the Activity tab.")
		} else if !msg.Running && errors.Is(t.err, journal.ErrApplyRunning) {
			t.clear("The apply has ended, so you can plan again.")
		}
	case progressed:
		if msg.run == t.run {
			t.run.progress = msg.progress
			return t.run.next
		}
	case finished:
		if msg.run == t.run {
			return t.finish(msg)
		}
	case checked:
		if msg.planned == t.planned {
			t.stale = msg.stale
		}
	case tea.MouseMsg:
		t.list.mouse(msg, len(t.banner(t.list.width)))
		t.scroller.Mouse(msg)
	default:
		t.filter.Update(msg)
	}
	return nil
}

// follow plans again after a remedy, and otherwise notices files that changed since the plan.
func (t *tab) follow(fleet event.Fleet) tea.Cmd {
	reloaded := fleet.Root != t.fleet.Root || (fleet.RootErr == nil) != (t.fleet.RootErr == nil)
	t.fleet = fleet
	if !reloaded {
		return nil
	}
	if expected := t.remedyFingerprint.Load(); expected != nil && fleet.Root != nil && *expected == fleet.Root.Fingerprint() {
		return t.start(request{PlanOptions: applying.PlanOptions{
			Destroy: t.request.Destroy, Replace: t.request.Replace, SkipRefresh: t.request.SkipRefresh, Resume: t.request.Resume,
		}}.limitedTo(t.request.only))
	}
	return t.checkFiles()
}

func (t *tab) checkFiles() tea.Cmd {
	planned := t.planned
	if planned == nil || planned.Root == nil {
		return nil
	}
	current := t.fleet.Root
	return func() tea.Msg {
		// The frame has just read the root. Read it again only to report what changed.
		if current != nil && current.Fingerprint() == planned.Root.Fingerprint() {
			return checked{planned, nil}
		}
		return checked{planned, planned.Stale()}
	}
}

func (t *tab) clear(status string) {
	if t.run != nil {
		t.run.cancel()
	}
	t.run, t.planned, t.err, t.stale, t.status = nil, nil, nil, nil, status
	t.remedyFingerprint.Store(nil)
	t.list = newList()
	t.filter.Set("")
}

func (t *tab) start(asked request) tea.Cmd {
	t.clear("")
	run, cmd := startRun(t.Context(), t.plan, asked.PlanOptions, t.now())
	t.request, t.run = asked, run
	return cmd
}

func (t *tab) finish(result finished) tea.Cmd {
	t.run = nil
	if errors.Is(result.err, context.Canceled) {
		t.status = cancelled
		return nil
	}
	if t.err = result.err; t.err == nil {
		t.err = result.planned.Review.Omits(t.request.leftOut)
	}
	if t.err != nil {
		return apply.Recover(t.session, t.err)
	}
	t.planned, t.counts, t.blockers = result.planned, result.planned.Review.Counts(), len(result.planned.Review.Blockers())
	t.rebuild()
	if t.planned.Failure != nil {
		return apply.Recover(t.session, t.planned.Failure)
	}
	// An init may have made the state readable, and the files may have changed meanwhile.
	return tea.Batch(kit.Send(event.StateChanged{}), t.checkFiles())
}

const (
	cancelled = "The plan was cancelled. Nothing was changed."
	stalePlan = "The files have changed since this plan. Press p to plan again."
)

func (t *tab) rebuild() {
	if t.planned != nil {
		t.list.setItems(outline(t.planned.Review, t.filter.Query()))
	}
}
