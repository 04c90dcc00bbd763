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
}

// Read retries a read through an outage. See Persist.
func (p Poller) Read(ctx context.Context, read func() error) error {
	return Persist(ctx, read, func(error) { p.Status("waiting for the cluster to answer again") })
}

// Until repeats a read until it returns true.
func (p Poller) Until(ctx context.Context, done func() (bool, error)) error {
	for pause, finished := firstPollPause, false; ; pause = min(2*pause, p.MaxPause) {
		err := p.Read(ctx, func() (err error) {
			finished, err = done()
			return err
		})
		if err != nil || finished {
			return err
		}
		if !wait.For(ctx, pause) {
			return ctx.Err()
		}
	}
}

// Task waits for a task to end, passes each line of its log to log, and returns its last status.
func (p Poller) Task(ctx context.Context, cluster TaskReader, task model.Task, log func(line string)) (model.Task, error) {
	seen := 0
	err := p.Until(ctx, func() (bool, error) {
		now, err := cluster.TaskStatus(ctx, task)
		if err != nil {
			return false, err
		}
		task = now
		// The log only shows progress, so a failure to read it is ignored.
		lines, _ := cluster.TaskLogFrom(ctx, task, seen)
		seen += len(lines)
		for _, line := range lines {
			log(line)
		}
		return !task.Running(), nil
	})
	return task, err
}
