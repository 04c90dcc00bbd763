package operating

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/supervising"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, time.Second
	// powerPatience is how long the HA manager, or a node that restarts a VM, gets beyond the guest's own time.
	powerPatience = 3 * time.Minute
	// taskLooks is how often the task list is read for a request that got no answer.
	taskLooks = 5
)

// read repeats a reading through an outage.
func (j *job) read(ctx context.Context, reading func() error) error {
	return supervising.Persist(ctx, reading, func(error) { j.tell(journal.TargetWorking, "waiting for the cluster to answer again") })
}

// until repeats a reading until it reports true.
func (j *job) until(ctx context.Context, done func() (bool, error)) error {
	for pause, finished := firstPause, false; ; pause = min(2*pause, longestPause) {
		err := j.read(ctx, func() (err error) {
			finished, err = done()
			return err
		})
		if err != nil || finished {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// power ends when the guest is as it should be. Under HA, and for a VM's reboot, the task ends before that.
func (j *job) power(ctx context.Context, verb journal.Verb) error {
	err := j.task(ctx, verb, func(ctx context.Context) (model.Task, error) {
		hangs := slices.ContainsFunc(j.earlier, func(t model.Task) bool { return t.Running() && journal.Shutdown.Causes(t) })
		return j.cluster.RequestPower(ctx, model.PowerRequest{
			Guest: j.Live, Action: model.PowerAction(verb), Timeout: j.Timeout, Overrule: hangs && !j.Live.UnderHA(),
		})
	})
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, j.Timeout+powerPatience)
	defer cancel()
	var failedStart *model.Task
	wanted := verb == journal.Start || verb == journal.Reboot
	err = j.until(waiting, func() (bool, error) {
		running, err := j.cluster.IsRunning(waiting, j.Live)
		if err != nil {
			return false, errors.Join(err, j.relocate(waiting))
		}
		// HA tries again, and on other nodes too.
		if wanted && !running && j.Live.UnderHA() {
			return j.relocate(waiting) == nil && j.Live.HAState == "error", nil
		}
		if wanted && !running {
			failedStart = j.newTask(waiting, func(t model.Task) bool { return t.Failed() && journal.Start.Causes(t) })
		}
		return running == wanted || failedStart != nil, nil
	})
	switch {
	case failedStart != nil:
		return fmt.Errorf("it did not start again: %s", j.Redactor.Text(failedStart.Status))
	case wanted && j.Live.HAState == "error":
		return errors.New("HA could not start it, and has it in the error state")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it was not %s after %s: look at its tasks and its HA state in Proxmox",
			wording[verb].done, model.ShortDuration(j.Timeout+powerPatience))
	case err == nil:
		j.passed(wording[verb].done)
	}
	return err
}

// newTask finds a task that has begun since the last request was sent.
func (j *job) newTask(ctx context.Context, matches func(model.Task) bool) *model.Task {
	tasks, _ := j.cluster.GuestTasks(ctx, j.Live)
	for _, task := range tasks {
		if matches(task) && !slices.ContainsFunc(j.earlier, func(old model.Task) bool { return old.UPID == task.UPID }) {
			return &task
		}
	}
	return nil
}

// task sends one request, once, and follows its task to the end.
func (j *job) task(ctx context.Context, verb journal.Verb, send func(context.Context) (model.Task, error)) error {
	var unread error
	j.earlier, unread = j.cluster.GuestTasks(ctx, j.Live)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// An apply's watch reads this, so it must be on disk before the task exists.
	if err := j.record(func(t *journal.Target) { t.Asking, t.Detail = verb, wording[verb].doing }); err != nil {
		return fmt.Errorf("the request could not be recorded, so it was not sent: %w", err)
	}
	// A request that is cut off would leave a task that nobody knows of.
	task, err := send(context.WithoutCancel(ctx))
	if errors.Is(err, model.ErrOutcomeUnknown) {
		if unread != nil {
			return err
		}
		if task = j.findLost(ctx, verb); task.UPID == "" {
			return err
		}
	}
	_ = j.record(func(t *journal.Target) {
		if t.Asking = ""; task.UPID != "" {
			t.Tasks = append(t.Tasks, task.UPID)
		}
	})
	if task.UPID == "" {
		return err
	}
	j.log(wording[verb].doing + ": " + task.UPID)
	return j.follow(ctx, verb, task)
}

// findLost looks for the task of a request that got no answer.
func (j *job) findLost(ctx context.Context, verb journal.Verb) (task model.Task) {
	looks := 0
	_ = j.until(ctx, func() (bool, error) {
		own := func(t model.Task) bool { return verb.Causes(t) && strings.EqualFold(t.Login(), j.cluster.Identity()) }
		if found := j.newTask(ctx, own); found != nil {
			task = *found
		}
		looks++
		return task.UPID != "" || looks == taskLooks, nil
	})
	return task
}

// follow copies the task's log to the journal.
func (j *job) follow(ctx context.Context, verb journal.Verb, task model.Task) error {
	seen := 0
	err := j.until(ctx, func() (bool, error) {
		now, err := j.cluster.TaskStatus(ctx, task)
		if err != nil {
			return false, err
		}
		task = now
		lines, _ := j.cluster.TaskLogFrom(ctx, task, seen)
		for _, line := range lines {
			j.log(j.Redactor.Text(line))
		}
		seen += len(lines)
		return !task.Running(), nil
	})
	switch {
	case err != nil:
		return fmt.Errorf("its task could not be followed, and may still be running: %w", err)
	case task.Failed():
		return fmt.Errorf("%s failed: %s", wording[verb].doing, j.Redactor.Text(task.Status))
	}
	return nil
}
