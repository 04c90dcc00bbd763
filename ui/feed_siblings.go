package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/roots"
)

// siblingFeed reads the repository's other roots, but only once the cluster lists a guest that one of them may manage.
type siblingFeed struct {
	read  task
	known roots.Siblings
	// Clearing asked triggers another read. withStatus is set if the cluster status was known at the last read.
	asked, withStatus bool
}

type siblingsRead struct{ siblings roots.Siblings }

func (f *feed) readSiblingsIfNeeded(members []model.Member) tea.Cmd {
	s, root, status := &f.siblings, f.fleet.Root, f.fleet.Live.Cluster
	if s.asked && (s.withStatus || status == nil) || root == nil || !slices.ContainsFunc(members, roots.MayBeASiblings) {
		return nil
	}
	s.asked, s.withStatus = true, status != nil
	s.read.cmd = func() tea.Cmd {
		return func() tea.Msg { return siblingsRead{f.session.Index().SiblingsOf(root, status)} }
	}
	return s.read.start()
}

func (f *feed) onSiblingsRead(msg siblingsRead) tea.Cmd {
	var join tea.Cmd
	if len(f.siblings.known)+len(msg.siblings) > 0 {
		f.siblings.known = msg.siblings
		join = f.join.start()
	}
	return tea.Batch(f.siblings.read.finish(), join)
}
