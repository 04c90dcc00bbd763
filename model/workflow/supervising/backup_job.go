package supervising

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
)

const (
	// startTries limits the requests for one backup. A request is retried only if the last one is known to have started nothing.
	startTries = 3
	// findTaskTries is how many times the task list is searched for the task of a request that got no response.
	findTaskTries = 3
)

// backupJob is one guest's backup.
type backupJob struct {
	supervisor *Supervisor
	cluster    Cluster
	// note identifies the backup as this run's.
	note   string
	status model.GuestBackup
	task   model.Task
	log    backupLog
	// mayBeRunning is set from when a task may have started until it is seen to end.
	mayBeRunning bool
}

func (j *backupJob) run(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	j.status.State, j.status.Started = model.BackupRunning, time.Now()
	j.report()
	err := j.start(ctx)
	if err == nil {
		err = j.follow(ctx)
	}
	cancelled := err != nil && ctx.Err() != nil
	if cancelled && j.task.UPID != "" {
		j.stop()
	}
	// A backup that succeeded is kept, so it is reported even after a cancel.
	if !j.task.Running() && !j.task.Failed() {
		err = j.confirm(ctx)
	}
	j.end(err, cancelled)
	return err
}

func (j *backupJob) end(err error, cancelled bool) {
	j.status.Ended, j.status.Unreachable = time.Now(), false
	switch {
	case err == nil:
		j.status.State = model.BackupDone
	case j.mayBeRunning:
		j.status.State = model.BackupUnfollowed
	case cancelled:
		j.status.State = model.BackupStopped
	default:
		j.status.State = model.BackupFailed
	}
	if err != nil && !cancelled {
		j.status.Error = err.Error()
	}
	j.report()
}

func (j *backupJob) report() {
	status := j.status
	message := status.Name + ": " + status.Status()
	if status.Error != "" {
		message += ": " + status.Error
	}
	j.supervisor.Emit(model.Event{Kind: model.EventBackup, Message: message, Backup: &status})
}

func (j *backupJob) logLine(text string) {
	j.supervisor.Log(j.status.Name + ": " + text)
}

func (j *backupJob) persist(ctx context.Context, read func() error) error {
	err := Persist(ctx, read, func(outage error) {
		j.logLine(outage.Error())
		j.status.Unreachable = true
		j.report()
	})
	if err == nil && j.status.Unreachable {
		j.status.Unreachable = false
		j.report()
	}
	return err
}

func (j *backupJob) start(ctx context.Context) error {
	for tries := 1; ; tries++ {
		guest, earlier, err := j.locate(ctx)
		if err != nil {
			return err
		}
		// Cancelling the request could leave a task running whose id is unknown.
		request := model.BackupRequest{Guest: guest, Storage: j.status.Storage, Note: j.note}
		j.task, err = j.cluster.StartBackup(context.WithoutCancel(ctx), request)
		if j.mayBeRunning = errors.Is(err, model.ErrOutcomeUnknown); j.mayBeRunning {
			if err := j.findTask(ctx, guest, earlier); err != nil {
				return err
			}
		}
		if j.mayBeRunning = j.task.UPID != ""; j.mayBeRunning {
			j.status.Node, j.status.Task = guest.Node, j.task.UPID
			j.report()
			return nil
		}
		retryable := errors.Is(err, model.ErrOutcomeUnknown) || errors.Is(err, model.ErrGuestMoved) || model.IsOutage(err)
		if !retryable || tries == startTries || !wait.For(ctx, longestPause) {
			return err
		}
	}
}

// locate looks the guest up again, because it may have migrated during earlier backups. It also returns the guest's tasks.
func (j *backupJob) locate(ctx context.Context) (guest model.LiveGuest, tasks []model.Task, err error) {
	err = j.persist(ctx, func() error {
		snapshot, err := j.cluster.Snapshot(ctx)
		if err != nil {
			return err
		}
		listed := false
		if guest, listed = snapshot.Guest(j.status.VMID); !listed {
			return errors.New("the cluster no longer lists it")
		}
		tasks, err = j.cluster.GuestTasks(ctx, guest)
		return err
	})
	return guest, tasks, cmp.Or(err, ctx.Err())
}

// findTask looks for the task of a request that got no response.
func (j *backupJob) findTask(ctx context.Context, guest model.LiveGuest, earlier []model.Task) error {
	for range findTaskTries {
		var tasks []model.Task
		if err := j.persist(ctx, func() (err error) {
			tasks, err = j.cluster.GuestTasks(ctx, guest)
			return err
		}); err != nil {
			return err
		}
		for _, task := range tasks {
			isNew := !slices.ContainsFunc(earlier, func(old model.Task) bool { return old.UPID == task.UPID })
			if isNew && task.Type == "vzdump" && strings.EqualFold(task.Login(), j.cluster.Identity()) {
				j.task = task
				return nil
			}
		}
		if !wait.For(ctx, longestPause) {
			return ctx.Err()
		}
	}
	return nil
}

// follow waits for the task to end, and returns an error if it failed.
func (j *backupJob) follow(ctx context.Context) (err error) {
	j.task, err = Poller{MaxPause: longestPause, retry: j.persist}.taskFrom(ctx, j.cluster, j.task, j.log.lines, j.takeLog)
	if j.mayBeRunning = j.task.Running(); err != nil {
		return err
	}
	if j.task.Failed() {
		return errors.New(j.supervisor.Redactor.Text(cmp.Or(j.log.failure, j.task.Status)))
	}
	return nil
}

func (j *backupJob) takeLog(lines []string) {
	for _, line := range lines {
		j.log.take(line)
		j.logLine(j.supervisor.Redactor.Text(line))
	}
	state := model.BackupRunning
	if j.log.queued {
		state = model.BackupQueued
	}
	if state != j.status.State || j.log.percent != j.status.Percent {
		j.status.State, j.status.Percent = state, j.log.percent
		j.report()
	}
}

// stop stops the task and waits until it has unlocked the guest.
func (j *backupJob) stop() {
	ctx, done := j.supervisor.cleanupContext()
	defer done()
	if err := j.cluster.StopTask(ctx, j.task); err != nil {
		j.logLine("its backup could not be stopped: " + err.Error())
		return
	}
	// The task's result is in j.task.
	_ = j.follow(ctx)
}

// confirm checks that the storage lists the backup, because a task can succeed without creating one.
func (j *backupJob) confirm(ctx context.Context) error {
	if ctx.Err() != nil {
		var done func()
		ctx, done = j.supervisor.cleanupContext()
		defer done()
	}
	return j.persist(ctx, func() error {
		backups, err := j.cluster.Backups(ctx, model.Datastore{Node: j.status.Node, Name: j.status.Storage})
		if err != nil {
			return err
		}
		at := slices.IndexFunc(backups, func(b model.Backup) bool {
			return b.VMID == j.status.VMID && (b.Note() == j.note || b.VolID == j.log.volID(j.status.Storage))
		})
		if at < 0 {
			return fmt.Errorf("its task succeeded, but %s does not list the backup", j.status.Storage)
		}
		made := backups[at]
		j.status.VolID, j.status.Created, j.status.Size, j.status.Protected = made.VolID, made.Created, made.Size, made.Protected
		return nil
	})
}
