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
	"pvefleet/model/lists"
	"pvefleet/model/workflow/applying"
)

// maxBackupsRead limits how many backup configurations are read to find one that belongs to the guest.
const maxBackupsRead = 20

// candidates returns the backups that may be the guest's, newest first. Only a backup's configuration can confirm that.
func (r *preparation) candidates() []model.Backup {
	return slices.DeleteFunc(slices.Clone(r.survey.Cover.Backups), func(backup model.Backup) bool {
		if len(r.vmids) > 0 {
			return !slices.Contains(r.vmids, backup.VMID)
		}
		// If the guest's VMID is unknown, a backup whose VMID is in use belongs to the guest that uses it, whatever its name.
		_, inUse := r.survey.Guest(backup.VMID)
		return inUse && backup.VMID != r.backup.VMID || backup.GuestName() != "" && !r.hasName(backup.GuestName())
	})
}

func (r *preparation) chooseBackup(ctx context.Context, request Request) (err error) {
	from := strings.TrimSpace(request.From)
	if r.earlier, err = r.unfinished(); err != nil {
		return err
	}
	if r.earlier != nil && (cmp.Or(from, r.earlier.VolID) != r.earlier.VolID || r.listed(r.earlier.VolID) < 0) {
		r.earlier = nil
	}
	if r.earlier != nil {
		// Reuse the same backup. The newest may now be the one that the first run made of the guest it was overwriting.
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

func (r *preparation) listed(volid string) int {
	return slices.IndexFunc(r.survey.Cover.Backups, func(backup model.Backup) bool { return backup.VolID == volid })
}

func (r *preparation) openNamed(ctx context.Context, volid string) (err error) {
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
		return model.Errorf(model.ErrRefused, "%s, not of %s, so nothing was restored: `pvefleet backups %[2]s` lists its backups",
			other, r.name)
	}
	r.findings = append(r.findings, model.Finding{
		Code: "other-backup", Severity: model.Blocker, Message: other + ", which may be another guest that had the same VMID",
		Fix: "If it is " + r.name + " under an earlier name, give --force.",
	})
	return nil
}

func (r *preparation) openNewest(ctx context.Context, applyID string) error {
	candidates := slices.DeleteFunc(r.candidates(), model.Backup.Damaged)
	if at := slices.IndexFunc(r.history, func(old *keptGuest) bool { return old.from.ID == applyID }); at >= 0 {
		candidates = slices.DeleteFunc(candidates, func(backup model.Backup) bool { return r.isAfter(backup, r.history[at]) })
	}
	// A note is not always a guest name, so it is trusted only after a backup with that note turned out to be another guest's.
	foreign, opened := map[string]bool{}, 0
	for _, backup := range candidates {
		if name := backup.GuestName(); name != "" && foreign[name] || opened == maxBackupsRead {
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

// checkOnlyOne refuses to guess when the VMID is unknown and several guests had the same name.
func (r *preparation) checkOnlyOne(candidates []model.Backup) error {
	at := slices.IndexFunc(candidates, func(other model.Backup) bool { return other.VMID != r.backup.VMID && r.hasName(other.GuestName()) })
	if len(r.vmids) > 0 || at < 0 {
		return nil
	}
	return model.Errorf(model.ErrRefused, "both %d and %d were named %s: run `pvefleet backups`, and choose one with --from",
		r.backup.VMID, candidates[at].VMID, r.name)
}

func (r *preparation) noBackup(what string) error {
	if unseen := r.survey.Cover.Unseen(cmp.Or(r.vmids...), ""); unseen != "" {
		return fmt.Errorf("cannot tell which backups %s has, as %s: run `pvefleet doctor`", r.name, unseen)
	}
	return fmt.Errorf("%s: `pvefleet backups` lists the available backups", what)
}

// owns reports whether a backup is of this guest, and not of another that had its VMID or its name.
func (r *preparation) owns(backup model.Backup, saved model.GuestConfig) bool {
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

// clockSlack allows for rounding to seconds, and for a node's clock being ahead of this machine's.
const clockSlack = 2 * time.Second

// applyID matches the end of the note of a backup that an apply created.
var applyID = regexp.MustCompile(`\d{8}-\d{6}\.\d{3}$`)

// isAfter reports whether a backup was made after the apply in which a guest lost its data.
func (r *preparation) isAfter(backup model.Backup, old *keptGuest) bool {
	// Apply ids are start times in milliseconds, so they are more precise than a backup's time.
	if id := applyID.FindString(backup.Note()); id != "" {
		return id > old.from.ID
	}
	return backup.Created.After(old.from.Ended(r.folder).Add(clockSlack))
}

// entryFor returns the saved state entry that matches a backup: the first one saved after the backup, or else the last.
func (r *preparation) entryFor(backup model.Backup, saved model.GuestConfig) *keptGuest {
	fitting := slices.DeleteFunc(slices.Clone(r.history), func(old *keptGuest) bool {
		return old.spec.VMID != backup.VMID || old.spec.Kind != backup.Kind || identityOf(saved).differ(macsOf(old.spec))
	})
	if at := slices.IndexFunc(fitting, func(old *keptGuest) bool { return !r.isAfter(backup, old) }); at >= 0 {
		return fitting[at]
	}
	// If the guest survived its last saved entry, the entry in the state is more accurate.
	if len(fitting) == 0 || r.recordedAt(r.root, r.address) != nil && r.earlier == nil {
		return nil
	}
	return fitting[len(fitting)-1]
}

// noteLaterLoss warns when the backup is of the replacement, because the user may want the data that the apply destroyed.
func (r *preparation) noteLaterLoss() {
	if len(r.history) == 0 {
		return
	}
	last := r.history[len(r.history)-1]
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
	applying.UnfinishedRestore
	// underway is set while Proxmox is still running its task, and used if the guest at its VMID has been started since.
	underway, used bool
}

// unfinished returns the guest's last restore if that can be resumed.
func (r *preparation) unfinished() (*attempt, error) {
	all, err := applying.UnfinishedRestores(r.folder, r.workspace)
	for _, restore := range all {
		if restore.Address == r.address || restore.Name == r.name {
			return &attempt{UnfinishedRestore: restore}, nil
		}
	}
	return nil, err
}

// refreshTask reads the status of the restore task that the attempt started.
func (a *attempt) refreshTask(ctx context.Context, cluster Cluster) error {
	if a == nil || !a.Asked || a.Restored {
		return nil
	}
	tasks, err := cluster.GuestTasks(ctx, model.LiveGuest{VMID: a.VMID, Node: a.Node})
	if err != nil {
		return fmt.Errorf("cannot tell how far the last restore of %s got: %w", a.Name, err)
	}
	// The attempt may have resumed an earlier one, and ended before it asked again.
	since := a.Started.Truncate(time.Second)
	last, found := lists.Find(tasks, func(task model.Task) bool { return task.Action() == "restore" })
	if found && last.Started.Before(since) {
		since = last.Started
	}
	a.used = slices.ContainsFunc(tasks, func(task model.Task) bool { return task.Action() == "start" && !task.Started.Before(since) })
	// Without the task's id, only a running task is assumed to be the attempt's. Restoring an unused guest again is safe.
	at := slices.IndexFunc(tasks, func(task model.Task) bool {
		return task.UPID == a.Task || a.Task == "" && task.Running() && task.Action() == "restore"
	})
	if a.Task = ""; at >= 0 && !tasks[at].Failed() {
		a.Task, a.underway, a.Restored = tasks[at].UPID, tasks[at].Running(), !tasks[at].Running()
	}
	return nil
}
