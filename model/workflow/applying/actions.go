package applying

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
)

// Changing returns a function that reports whether the root's running apply, backup or restore changes a guest.
func Changing(folder journal.Folder) (func(model.LiveGuest) bool, error) {
	none := func(model.LiveGuest) bool { return false }
	apply, running := folder.RunningApply()
	if !running {
		return none, nil
	}
	changes, err := changedBy(apply)
	if err != nil {
		return none, fmt.Errorf("cannot tell which guests the running apply changes: %w", err)
	}
	return changes, nil
}

func changedBy(apply journal.Apply) (func(model.LiveGuest) bool, error) {
	t, err := newTracker(apply)
	if err != nil {
		return nil, err
	}
	restore, err := apply.Restore()
	vmids, unnumbered := map[int]bool{}, map[string]bool{}
	if restore != nil {
		vmids[restore.VMID], vmids[restore.Replacement] = true, true
	}
	for _, backup := range t.Backups {
		vmids[backup.VMID] = true
	}
	for _, step := range t.Steps {
		for _, guest := range step.Affects {
			vmids[guest.VMID] = true
		}
		// These change only the state.
		if !step.Guest || slices.Contains([]impact.Impact{impact.None, impact.Move, impact.Import, impact.Forget}, step.Impact) {
			continue
		}
		vmids[step.VMID], vmids[step.target.VMID] = true, true
		unnumbered[step.Name] = step.target.VMID == 0 && slices.Contains(operationsOf(step.Change), opCreate)
	}
	return func(guest model.LiveGuest) bool { return vmids[guest.VMID] || unnumbered[guest.Name] }, err
}

// CheckNoAction refuses an apply or restore that changes a guest with a running power or snapshot action.
// Call it after recording the apply.
func CheckNoAction(apply journal.Apply) error {
	acting := apply.Folder.Acting()
	if len(acting) == 0 {
		return nil
	}
	changes, err := changedBy(apply)
	if err != nil {
		return err
	}
	for vmid, verb := range acting {
		if changes(model.LiveGuest{VMID: vmid}) {
			return model.Errorf(model.ErrRefused,
				"an action on guest %d is running (%s), so nothing was changed: try again when it has ended", vmid, verb)
		}
	}
	return nil
}

// Actions returns the root's power and snapshot actions, newest first.
func (h History) Actions() ([]journal.Apply, error) {
	folder, err := journal.FolderFor(h.Dir)
	if err != nil {
		return nil, err
	}
	return folder.Actions().Applies()
}

// WithActions returns the applies and the actions together, newest first, and an error too if some could not be read.
func (h History) WithActions() ([]journal.Apply, error) {
	applies, err := h.List()
	actions, actionsErr := h.Actions()
	all := slices.Concat(applies, actions)
	slices.SortStableFunc(all, func(a, b journal.Apply) int { return cmp.Compare(b.ID, a.ID) })
	return all, errors.Join(err, actionsErr)
}

// FindAny is Find for an id that may be an action's. The empty prefix still returns the running or last apply.
func (h History) FindAny(prefix string) (journal.Apply, error) {
	all, _ := h.WithActions()
	if at := slices.IndexFunc(all, func(run journal.Apply) bool { return strings.HasPrefix(run.ID, prefix) }); at >= 0 && prefix != "" {
		return all[at], nil
	}
	return h.Find(prefix)
}
