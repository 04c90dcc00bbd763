package supervising

import (
	"context"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
)

const firstPollPause = 50 * time.Millisecond

// TaskReader reads the status and log of a Proxmox task.
type TaskReader interface {
	TaskStatus(ctx context.Context, task model.Task) (model.Task, error)
	TaskLogFrom(ctx context.Context, task model.Task, start int) ([]string, error)
}

// Poller reads the cluster for a step, and waits out any outage.
type Poller struct {
	// MaxPause limits the pause between reads, which doubles each time.
	MaxPause time.Duration
	// Status shows the user why the step is waiting.
	Status func(text string)
	// retry replaces Persist and Status, for a step that reports an outage in its own way.
	retry func(ctx context.Context, read func() error) error
}

// Read retries a read through an outage. See Persist.
func (p Poller) Read(ctx context.Context, read func() error) error {
	if p.retry != nil {
		return p.retry(ctx, read)
	}
	return Persist(ctx, read, func(error) { p.Status("waiting for the cluster to answer again") })
}

// Until repeats a read until it returns true.
func (p Poller) Until(ctx context.Context, done func() (bool, error)) error {
	return wait.Until(ctx, firstPollPause, p.MaxPause, func() (finished bool, err error) {
		err = p.Read(ctx, func() (err error) {
			finished, err = done()
			return err
		})
		return finished, err
	})
}

// Task waits for a task to end, passes each line of its log to log, and returns its last status.
func (p Poller) Task(ctx context.Context, cluster TaskReader, task model.Task, log func(line string)) (model.Task, error) {
	return p.taskFrom(ctx, cluster, task, 0, func(lines []string) {
		for _, line := range lines {
			log(line)
		}
	})
}

// taskFrom is Task for a log whose first lines are already seen. It calls log after every read, with the new lines.
func (p Poller) taskFrom(ctx context.Context, cluster TaskReader, task model.Task, seen int, log func([]string)) (model.Task, error) {
	err := wait.Until(ctx, firstPollPause, p.MaxPause, func() (bool, error) {
		// The status is read first, so that the log of a finished task is complete.
		if err := p.Read(ctx, func() error {
			now, err := cluster.TaskStatus(ctx, task)
			if err == nil {
				task = now
			}
			return err
		}); err != nil {
			return false, err
		}
		// After a failure, the next read returns the missed lines.
		lines, _ := cluster.TaskLogFrom(ctx, task, seen)
		seen += len(lines)
		log(lines)
		return !task.Running(), nil
	})
	return task, err
}
