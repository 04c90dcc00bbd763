// Package ui is the console's frame: it runs the screens, feeds them the
// fleet, and draws the header, tabs and footer around them.
package ui

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/watching"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const (
	// gcPercent is the console's GOGC, and largeGCPercent replaces it once the console holds largeFrom guests' configurations.
	gcPercent, largeGCPercent = 50, 20
	largeFrom                 = 1000
)

// limitGarbage collects more often in a large cluster, whose heap is mostly data that stays.
func limitGarbage(before, after watching.View) {
	if len(before.Configs) < largeFrom && len(after.Configs) >= largeFrom {
		debug.SetGCPercent(largeGCPercent)
	}
}

// Options configures the console.
type Options struct {
	// Badge is shown beside the tabs on every screen. About 20 characters fit.
	Badge string
	// First, if set, is opened over the Fleet tab at the start. The palette can open it again.
	First kit.Screen
	// OfferChoice prompts for a root or a variable file at the start, if one is needed.
	OfferChoice bool
	// LeftApplying, if set, is called after the console closes, for each root whose apply is still running.
	LeftApplying func(dir string)
}

// Run shows the console until the user quits or ctx ends.
func Run(ctx context.Context, s *session.Session, options Options) (err error) {
	// A console stays open all day, so trade a little more garbage collection for a smaller heap.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	for s != nil && err == nil {
		s, err = runSession(ctx, s, options)
		options.First, options.OfferChoice = nil, false
	}
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

func runSession(ctx context.Context, s *session.Session, options Options) (next *session.Session, err error) {
	if s.AllRoots {
		return runAllRoots(ctx, s, options)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := newFrame(ctx, s, options)
	defer f.end()
	_, err = tea.NewProgram(f, tea.WithContext(ctx)).Run()
	if f.applying && options.LeftApplying != nil {
		options.LeftApplying(s.Dir)
	}
	return f.next, err
}

func newFrame(ctx context.Context, s *session.Session, options Options) *frame {
	return &frame{session: s, options: options, feed: newFeed(ctx, s), tabs: newTabs(s), place: placeOf(s, nil), now: time.Now}
}
