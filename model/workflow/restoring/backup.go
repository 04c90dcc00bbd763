package restoring

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// mostOpened bounds how many backups are opened to find one that is the guest's own.
const mostOpened = 20

// candidates returns the backups that may be the guest's, newest first. Only their configuration proves it.
func (r *reading) candidates() []model.Backup {
	return slices.DeleteFunc(slices.Clone(r.survey.Cover.Backups), func(backup model.Backup) bool {
		if len(r.vmids) > 0 {
			return !slices.Contains(r.vmids, backup.VMID)
		}
		// With no VMID to go by, a backup under a VMID that is in use is that guest's, whatever its name.
		_, inUse := r.survey.Guest(backup.VMID)
		return inUse && backup.VMID != r.backup.VMID || backup.GuestName() != "" && !r.hasName(backup.GuestName())
	})
}

func (r *reading) chooseBackup(ctx context.Context, request Request) (err error) {
	from := strings.TrimSpace(request.From)
	if r.earlier, err = r.unfinished(); err != nil {
		return err
	}
	if r.earlier != nil && (cmp.Or(from, r.earlier.VolID) != r.earlier.VolID || r.listed(r.earlier.VolID) < 0) {
		r.earlier = nil
	}
	if r.earlier != nil {
		// The newest may by now be the backup that the first run made of the guest in its way.
		from, r.vmids = r.earlier.VolID, append(r.vmids, r.earlier.VMID)
	}
	if from != "" {
		err = r.openNamed(ctx, from)
	} else {
		err = r.openNewest(ctx, request.Apply)
	}
	if err != nil {
		return err
	}
	if r.address == "" {
		r.name = cmp.Or(r.saved.Name(), r.name)
		r.names = append(r.names, r.name)
	}
	r.old = r.entryFor(r.backup, r.saved)
	r.noteLaterLoss()
	return nil
}

func (r *reading) listed(volid string) int {
	return slices.IndexFunc(r.survey.Cover.Backups, func(backup model.Backup) bool { return backup.VolID == volid })
}

func (r *reading) openNamed(ctx context.Context, volid string) (err error) {
	at := r.listed(volid)
	if at < 0 {
		return r.noBackup(fmt.Sprintf("no backup %s is listed", volid))
	}
	r.backup = r.survey.Cover.Backups[at]
	if r.saved, err = r.cluster.BackupConfig(ctx, r.backup); err != nil || r.owns(r.backup, r.saved) {
		return err
	}
	other := fmt.Sprintf("%s is a backup of %s (%d)", volid, cmp.Or(r.saved.Name(), "another guest"), r.backup.VMID)
	if !slices.Contains(r.vmids, r.backup.VMID) {
		return model.Errorf(model.ErrRefused, "%s, not of %s, so nothing was restored: `pvefleet backups %[2]s` lists its own", other, r.name)
	}
	r.findings = append(r.findings, model.Finding{
		Code: "other-backup", Severity: model.Blocker, Message: other + ", which may be another guest that had the same VMID",
		Fix: "If it is " + r.name + " under an earlier name, give --force.",
	})
	return nil
}

func (r *reading) openNewest(ctx context.Context, applyID string) error {
	candidates := slices.DeleteFunc(r.candidates(), model.Backup.Damaged)
	if at := slices.IndexFunc(r.past, func(old *keptGuest) bool { return old.from.ID == applyID }); at >= 0 {
		candidates = slices.DeleteFunc(candidates, func(backup model.Backup) bool { return r.isAfter(backup, r.past[at]) })
	}
	// A job's note need not be a name, so one is believed only once a backup with that note has proved to be another's.
	foreign, opened := map[string]bool{}, 0
	for _, backup := range candidates {
		if name := backup.GuestName(); name != "" && foreign[name] || opened == mostOpened {
			continue
		}
		saved, err := r.cluster.BackupConfig(ctx, backup)
		if err != nil {
			return fmt.Errorf("%w\nName another backup with --from", err)
		}
		if r.owns(backup, saved) {
			r.backup, r.saved = backup, saved
			return r.checkOnlyOne(candidates)
		}
		foreign[saved.Name()], opened = !r.hasName(saved.Name()), opened+1
	}
	return r.noBackup(r.name + " has no backup")
}

// checkOnlyOne refuses to guess between the namesakes of a guest whose VMID is not known.
func (r *reading) checkOnlyOne(candidates []model.Backup) error {
	at := slices.IndexFunc(candidates, func(other model.Backup) bool { return other.VMID != r.backup.VMID && r.hasName(other.GuestName()) })
	if len(r.vmids) > 0 || at < 0 {
		return nil
	}
	return model.Errorf(model.ErrRefused, "both %d and %d were named %s: choose a backup with --from, from those that `pvefleet backups` lists",
		r.backup.VMID, candidates[at].VMID, r.name)
}

func (r *reading) noBackup(what string) error {
	if unseen := r.survey.Cover.Unseen(cmp.Or(r.vmids...), ""); unseen != "" {
		return fmt.Errorf("cannot tell which backups %s has, as %s: run `pvefleet doctor`", r.name, unseen)
	}
	return fmt.Errorf("%s: `pvefleet backups` lists those that there are", what)
}

// owns reports whether a backup is of this guest, and not of another that had its VMID or its name.
func (r *reading) owns(backup model.Backup, saved model.GuestConfig) bool {
	declared := r.declaredIn(r.root)
	switch {
	case declared != nil && declared.Kind != backup.Kind:
		return false
	case len(r.names) == 0:
		return slices.Contains(r.vmids, backup.VMID)
	}
	return r.hasName(saved.Name()) &&
		(declared == nil || declared.CouldBe(model.LiveGuest{Kind: backup.Kind, Name: declared.Name, Tags: model.SplitTags(saved["tags"])}))
}

// clockSlack allows for whole seconds, and for a node's clock that is ahead of this machine's.
const clockSlack = 2 * time.Second

// applyID ends the note of a backup that an apply made.
var applyID = regexp.MustCompile(`\d{8}-\d{6}\.\d{3}$`)

// isAfter reports whether a backup was made after the apply that ended a kept guest.
func (r *reading) isAfter(backup model.Backup, old *keptGuest) bool {
	// Applies are named by when they began, which orders them more finely than a backup's time can.
	if id := applyID.FindString(backup.Note()); id != "" {
		return id > old.from.ID
	}
	return backup.Created.After(old.from.Ended(r.folder).Add(clockSlack))
}

// entryFor returns the kept entry of the guest that is in a backup: the first that was kept after it, or else the last.
func (r *reading) entryFor(backup model.Backup, saved model.GuestConfig) *keptGuest {
	fitting := slices.DeleteFunc(slices.Clone(r.past), func(old *keptGuest) bool {
		return old.spec.VMID != backup.VMID || old.spec.Kind != backup.Kind || marksOf(saved).differ(macsOf(old.spec))
	})
	if at := slices.IndexFunc(fitting, func(old *keptGuest) bool { return !r.isAfter(backup, old) }); at >= 0 {
		return fitting[at]
	}
	// A guest that has outlived its last kept entry has a truer one in the state.
	if len(fitting) == 0 || r.recordedAt(r.root, r.address) != nil && r.earlier == nil {
		return nil
	}
	return fitting[len(fitting)-1]
}

// noteLaterLoss warns of a backup that holds the replacement, since the user may be after what the apply destroyed.
func (r *reading) noteLaterLoss() {
	if len(r.past) == 0 {
		return
	}
	last := r.past[len(r.past)-1]
	if !r.isAfter(r.backup, last) || r.old == last {
		return
	}
	candidates := r.candidates()
	if at := slices.IndexFunc(candidates, func(backup model.Backup) bool { return !r.isAfter(backup, last) }); at >= 0 {
		r.findings = append(r.findings, warning("backup-after-loss",
			fmt.Sprintf("This backup is from after %s lost its data in apply %s", r.name, last.from.ID),
			"For the data from before that, give --from "+candidates[at].VolID))
	}
}

// attempt is an earlier restore of the guest that did not finish.
type attempt struct {
	journal.Restore
	started time.Time
	// underway is set while Proxmox still works on its task.
	underway bool
}

// unfinished returns the guest's last restore if that was cut short, and no apply has changed anything since.
func (r *reading) unfinished() (*attempt, error) {
	applies, _ := r.folder.Applies()
	for _, apply := range applies {
		record, err := apply.Restore()
		switch {
		case err != nil:
			return nil, err
		case apply.Workspace != r.workspace || apply.Steps == journal.BackupStep:
		case record == nil:
			return nil, nil
		case record.Address != r.address && record.Name != r.name:
		case record.Plan != nil:
			return nil, nil
		default:
			return &attempt{Restore: *record, started: apply.Started}, nil
		}
	}
	return nil, nil
}

// catchUp finds out what became of the task that the attempt asked for.
func (a *attempt) catchUp(ctx context.Context, cluster Cluster) error {
	if a == nil || !a.Asked || a.Restored {
		return nil
	}
	tasks, err := cluster.GuestTasks(ctx, model.LiveGuest{VMID: a.VMID, Node: a.Node})
	if err != nil {
		return fmt.Errorf("cannot tell how far the last restore of %s came: %w", a.Name, err)
	}
	// Without its id, only a task that still runs is taken for the attempt's. Restoring once more is always right.
	at := slices.IndexFunc(tasks, func(task model.Task) bool {
		return task.UPID == a.Task || a.Task == "" && task.Running() && task.Action() == "restore"
	})
	if a.Task = ""; at >= 0 && !tasks[at].Failed() {
		a.Task, a.underway, a.Restored = tasks[at].UPID, tasks[at].Running(), !tasks[at].Running()
	}
	return nil
}
