package ui

import (
	"errors"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/checkout"
)

// checkoutRead is the root's git status, and the result of checking its variable file.
type checkoutRead struct {
	// status is nil with no git.
	status       *checkout.Status
	wrongVarFile *model.Finding
}

// checkoutFeed reads the checkout in the background, each time the files or the state are read.
type checkoutFeed struct {
	checkoutRead
	read task
	// due defers the read until after the join, so that git never delays the list.
	due bool
}

func (c *checkoutFeed) update(msg tea.Msg, f *feed) tea.Cmd {
	switch msg := msg.(type) {
	case rootRead, stateRead:
		c.due = true
	case joined:
		if c.due {
			c.due, c.read.cmd = false, f.readCheckout
			return c.read.start()
		}
	case checkoutRead:
		var rejoin tea.Cmd
		if msg.wrongVarFile != nil || c.wrongVarFile != nil {
			// The frame collects problems on each event.Fleet, so trigger one.
			rejoin = f.join.start()
		}
		if c.checkoutRead = msg; msg.status != nil {
			// Watch HEAD, so that a commit, checkout or fetch in another terminal shows immediately.
			for _, dir := range msg.status.GitDirs {
				f.watcher.add([]string{filepath.Join(dir, "HEAD"), filepath.Join(dir, "logs", "HEAD")})
			}
		}
		return tea.Batch(c.read.finish(), rejoin)
	}
	return nil
}

func (f *feed) readCheckout() tea.Cmd {
	c, root, state := f.session.Checkout(), f.fleet.Root, f.fleet.State
	return func() tea.Msg {
		read := checkoutRead{wrongVarFile: c.WrongVarFile(f.ctx, root, state)}
		if status, err := c.Status(f.ctx, root); err == nil {
			read.status = &status
		}
		return read
	}
}

func (r checkoutRead) problems() []problem {
	if r.wrongVarFile == nil {
		return nil
	}
	advice := r.wrongVarFile.Fix + " On the Fleet tab, w switches the variable file or the workspace."
	return []problem{{"Variables", errors.New(r.wrongVarFile.Message + "\n" + advice)}}
}
