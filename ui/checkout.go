package ui

import (
	"errors"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/checkout"
)

// checkoutRead is what git and the root's other variable files say of the root.
type checkoutRead struct {
	// status is nil with no git.
	status       *checkout.Status
	wrongVarFile *model.Finding
}

// checkoutFeed reads the checkout in the background, after each reading of the files or the state.
type checkoutFeed struct {
	checkoutRead
	read task
	// due waits for the join, so that git never holds up the list.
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
			// Problems are gathered when a fleet arrives.
			rejoin = f.join.start()
		}
		if c.checkoutRead = msg; msg.status != nil {
			// A commit, a checkout or a fetch in another terminal then shows at once.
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
