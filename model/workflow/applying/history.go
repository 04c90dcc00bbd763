package applying

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// History reads the applies of one root. It needs neither the files, Terraform nor the cluster.
type History struct{ Dir string }

// List returns the applies, newest first, and an error too if some could not be read.
func (h History) List() ([]journal.Apply, error) {
	folder, err := journal.FolderFor(h.Dir)
	if err != nil {
		return nil, err
	}
	return folder.Applies()
}

// Running returns the apply that is running now, if there is one.
func (h History) Running() (journal.Apply, bool) {
	folder, err := journal.FolderFor(h.Dir)
	if err != nil {
		return journal.Apply{}, false
	}
	return folder.RunningApply()
}

// checkIdle returns an error while an apply or a backup runs in the root.
func (h History) checkIdle() error {
	switch apply, running := h.Running(); {
	case !running:
		return nil
	case apply.BackupOnly():
		return model.Errorf(journal.ErrApplyRunning, "a backup is running in this root: follow it with `pvefleet attach`, then try again")
	}
	return journal.ErrApplyRunning
}

// lastWithState returns the last apply that could write the state, skipping manual backups.
func (h History) lastWithState() (journal.Apply, error) {
	last, err := h.Find("")
	if err != nil || !last.BackupOnly() {
		return last, err
	}
	applies, _ := h.List()
	if at := slices.IndexFunc(applies, func(apply journal.Apply) bool { return !apply.BackupOnly() }); at >= 0 {
		last = applies[at]
	}
	return last, nil
}

// Find returns the latest apply whose id starts with prefix. The empty prefix returns the running or last one.
func (h History) Find(prefix string) (journal.Apply, error) {
	applies, err := h.List()
	at := slices.IndexFunc(applies, func(apply journal.Apply) bool { return strings.HasPrefix(apply.ID, prefix) })
	switch {
	// An unreadable apply may be the last one, and an older one must not be mistaken for it.
	case at >= 0 && (prefix != "" || err == nil || applies[at].IsLatest()):
		return applies[at], nil
	case err != nil:
		return journal.Apply{}, err
	case prefix == "":
		return journal.Apply{}, errors.New("pvefleet has run no apply in this root: start one with `pvefleet apply`")
	}
	return journal.Apply{}, fmt.Errorf("this root has no apply %s: `pvefleet history` lists them", prefix)
}

// Log returns an apply's redacted log.
func Log(apply journal.Apply) (string, error) {
	events, _, err := apply.Events(0)
	var log strings.Builder
	for _, event := range events {
		text := event.Message
		if event.Diagnostic != nil && event.Kind != model.EventFailing {
			text = event.Diagnostic.String()
		}
		fmt.Fprintf(&log, "%s %s\n", event.At.Local().Format("15:04:05"), strings.ReplaceAll(text, "\n", "\n         "))
	}
	return log.String(), err
}

// Provenance describes who started an apply, when, and from which workspace and commit.
func Provenance(apply journal.Apply) string {
	text := apply.Started.Local().Format("2006-01-02 15:04:05") + " · " + apply.User
	if apply.Workspace != "" {
		text += " · workspace " + apply.Workspace
	}
	if apply.Commit != "" {
		text += " · commit " + apply.Commit
	}
	if apply.Forced {
		text += " · blockers overridden"
	}
	return text
}
