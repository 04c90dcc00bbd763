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
	// powerTimeout is added to the shutdown timeout, to give the HA manager or a rebooting VM time to finish.
	powerTimeout = 3 * time.Minute
	// findTaskTries is how many times the task list is searched for the task of a request that got no response.
	findTaskTries = 5
)

func (j *job) poll() supervising.Poller {
	return supervising.Poller{MaxPause: time.Second, Status: func(text string) { j.setState(journal.TargetWorking, text) }}
}

// power waits until the guest has the requested power state. Under HA, and for a VM's reboot, the task ends before that.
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
	waiting, cancel := context.WithTimeout(ctx, j.Timeout+powerTimeout)
	defer cancel()
	var failedStart *model.Task
	wanted := verb == journal.Start || verb == journal.Reboot
	err = j.poll().Until(waiting, func() (bool, error) {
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
		return errors.New("HA could not start it, and its HA state is now error")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it was not %s after %s: check its tasks and its HA state in Proxmox",
			verbLabels[verb].done, model.ShortDuration(j.Timeout+powerTimeout))
	case err == nil:
		j.addToTrail(verbLabels[verb].done)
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
	if err := j.record(func(t *journal.Target) { t.Asking, t.Detail = verb, verbLabels[verb].doing }); err != nil {
		return fmt.Errorf("the request could not be recorded, so it was not sent: %w", err)
	}
	// Cancelling the request could leave a task running whose id is unknown.
	task, err := send(context.WithoutCancel(ctx))
	if errors.Is(err, model.ErrOutcomeUnknown) {
		if unread != nil {
			return err
		}
		if task = j.findUnansweredTask(ctx, verb); task.UPID == "" {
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
	j.log(verbLabels[verb].doing + ": " + task.UPID)
	return j.follow(ctx, verb, task)
}

// findUnansweredTask looks for the task of a request that got no response.
func (j *job) findUnansweredTask(ctx context.Context, verb journal.Verb) (task model.Task) {
	tries := 0
	_ = j.poll().Until(ctx, func() (bool, error) {
		own := func(t model.Task) bool { return verb.Causes(t) && strings.EqualFold(t.Login(), j.cluster.Identity()) }
		if found := j.newTask(ctx, own); found != nil {
			task = *found
		}
		tries++
		return task.UPID != "" || tries == findTaskTries, nil
	})
	return task
}

// follow waits for the task and copies its log to the journal.
func (j *job) follow(ctx context.Context, verb journal.Verb, task model.Task) error {
	task, err := j.poll().Task(ctx, j.cluster, task, func(line string) { j.log(j.Redactor.Text(line)) })
	switch {
	case err != nil:
		return fmt.Errorf("its task could not be followed, and may still be running: %w", err)
	case task.Failed():
		return fmt.Errorf("%s failed: %s", verbLabels[verb].doing, j.Redactor.Text(task.Status))
	}
	return nil
}
