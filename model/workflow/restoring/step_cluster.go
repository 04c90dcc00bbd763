package restoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	// powerPatience is how long the HA manager gets to carry out a request.
	powerPatience = 5 * time.Minute
)

// until repeats a reading until it reports true.
func (r *run) until(ctx context.Context, done func() (bool, error)) error {
	for pause, finished := firstPause, false; ; pause = min(2*pause, longestPause) {
		err := r.read(ctx, func() (err error) {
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

var (
	progressLine = regexp.MustCompile(`^progress (\d+)%`)
	errTask      = errors.New("the task failed")
)

// await follows a task to its end, and copies its log to the journal.
func (r *run) await(ctx context.Context, task model.Task) error {
	seen, shown := 0, 0
	err := r.until(ctx, func() (bool, error) {
		now, err := r.cluster.TaskStatus(ctx, task)
		if err != nil {
			return false, err
		}
		task = now
		// The log only tells of progress, so the task is followed without it too.
		lines, _ := r.cluster.TaskLogFrom(ctx, task, seen)
		seen += len(lines)
		for _, line := range lines {
			if match := progressLine.FindStringSubmatch(line); match == nil {
				r.log("%s", r.Redactor.Text(line))
			} else if percent, _ := strconv.Atoi(match[1]); percent >= shown+5 {
				shown = percent
				r.progress(match[1] + "%")
			}
		}
		return !task.Running(), nil
	})
	if err == nil && task.Failed() {
		return model.Errorf(errTask, "Proxmox could not %s %d: %s", task.Action(), task.VMID, r.Redactor.Text(task.Status))
	}
	return err
}

// find returns the guest once no backup or restore works on it. It fails if another guest has taken its place.
func (r *run) find(ctx context.Context, expected occupant) (live model.LiveGuest, found bool, err error) {
	vmid, told := expected.Guest.VMID, false
	var survey *model.Survey
	err = r.until(ctx, func() (bool, error) {
		if survey, err = r.cluster.Survey(ctx, model.SurveyRequest{Configs: []int{vmid}}); err != nil {
			return false, err
		}
		if live, found = survey.Guest(vmid); !found || survey.Configs[vmid]["lock"] == "" {
			return true, nil
		}
		// A job's task names no guest, so a backup's lock has to speak for itself.
		tasks, err := r.cluster.GuestTasks(ctx, live)
		busy := survey.Configs[vmid]["lock"] == "backup" || slices.ContainsFunc(tasks, model.Task.Running)
		if busy && !told {
			told = true
			r.progress("waiting while it is locked (" + survey.Configs[vmid]["lock"] + ")")
		}
		return !busy, err
	})
	switch {
	case err != nil || !found:
		return live, false, err
	case survey.Configs[vmid] == nil:
		err = fmt.Errorf("the configuration of %d could not be read, so it was left alone", vmid)
	case live.Kind != expected.Guest.Kind || survey.Configs[vmid].Name() != expected.Name || marksOf(survey.Configs[vmid]).differ(expected.Marks):
		err = fmt.Errorf("another guest, %s, has taken VMID %d, and was left alone", cmp.Or(live.Name, "with no name"), vmid)
	case live.Node != expected.Guest.Node:
		err = fmt.Errorf("%d has moved to %s, and was left alone", vmid, live.Node)
	}
	return live, true, err
}

// power brings a guest to a state, unless it is there. Under HA the task ends before the guest follows.
func (r *run) power(ctx context.Context, guest model.LiveGuest, action model.PowerAction) error {
	reached := false
	look := func() (bool, error) {
		running, err := r.cluster.IsRunning(ctx, guest)
		reached = running == (action == model.PowerStart)
		return reached, err
	}
	if err := r.read(ctx, func() error { _, err := look(); return err }); err != nil || reached {
		return err
	}
	task, err := r.cluster.Power(ctx, guest, action)
	if err == nil {
		err = r.await(ctx, task)
	}
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, powerPatience)
	defer cancel()
	if err = r.until(waiting, look); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%d did not %s within %s: look at its HA state in Proxmox", guest.VMID, action, model.ShortDuration(powerPatience))
	}
	return err
}

type shutDown struct{ Occupant occupant }

func (s shutDown) do(ctx context.Context, r *run) error {
	live, found, err := r.find(ctx, s.Occupant)
	if err != nil || !found {
		return err
	}
	// Its disks are about to go, so a cut of the power costs nothing.
	if err = r.power(ctx, live, model.PowerShutdown); errors.Is(err, errTask) {
		r.progress("it does not shut down, so its power is cut")
		return r.power(ctx, live, model.PowerStop)
	}
	return err
}

type deleteGuest struct{ Occupant occupant }

func (d deleteGuest) do(ctx context.Context, r *run) error {
	live, found, err := r.find(ctx, d.Occupant)
	if err != nil || !found {
		return err
	}
	task, err := r.cluster.DeleteGuest(ctx, live)
	if err != nil {
		return err
	}
	return r.await(ctx, task)
}

type restoreData struct {
	Request model.RestoreRequest
	// Over is the guest that is overwritten. Without one, Proxmox refuses a VMID that has been taken meanwhile.
	Over *occupant
}

func (d restoreData) do(ctx context.Context, r *run) error {
	if r.record.Restored {
		return nil
	}
	if r.record.Task == "" {
		if err := d.ask(ctx, r); err != nil {
			return err
		}
	}
	err := r.await(ctx, model.Task{UPID: r.record.Task, Node: d.Request.Node})
	switch {
	case ctx.Err() != nil && err != nil:
		r.log("The restore task goes on in Proxmox, as stopping it would leave the guest without its data")
	case errors.Is(err, errTask) && d.Over != nil:
		return fmt.Errorf("%w. The disks that it had before may be gone", err)
	case err == nil:
		r.record.Restored = true
		return r.save()
	}
	return err
}

func (d restoreData) ask(ctx context.Context, r *run) (err error) {
	if d.Request.Force = false; d.Over != nil {
		if _, d.Request.Force, err = r.find(ctx, *d.Over); err != nil {
			return err
		}
	}
	askedBefore := r.record.Asked
	r.record.Asked = true
	if err := cmp.Or(ctx.Err(), r.save()); err != nil {
		return err
	}
	// A cancel must not cut the request off, or its task would be unknown.
	task, err := r.cluster.Restore(context.WithoutCancel(ctx), d.Request)
	if err != nil && !errors.Is(err, model.ErrOutcomeUnknown) {
		r.record.Asked = askedBefore
	}
	r.record.Task = task.UPID
	return cmp.Or(err, r.save())
}

type startGuest struct{ Guest model.LiveGuest }

func (s startGuest) do(ctx context.Context, r *run) error {
	return r.power(ctx, s.Guest, model.PowerStart)
}
