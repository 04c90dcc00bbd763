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

// powerTimeout is how long the HA manager gets to carry out a request.
const powerTimeout = 5 * time.Minute

var (
	progressLine = regexp.MustCompile(`^progress (\d+)%`)
	errTask      = errors.New("the task failed")
)

// await follows a task to its end, and copies its log to the journal.
func (r *run) await(ctx context.Context, task model.Task) error {
	shown := 0
	task, err := r.poll().Task(ctx, r.cluster, task, func(line string) {
		if match := progressLine.FindStringSubmatch(line); match == nil {
			r.Log(r.Redactor.Text(line))
		} else if percent, _ := strconv.Atoi(match[1]); percent >= shown+5 {
			shown = percent
			r.progress(match[1] + "%")
		}
	})
	if err == nil && task.Failed() {
		return model.Errorf(errTask, "Proxmox could not %s %d: %s", task.Action(), task.VMID, r.Redactor.Text(task.Status))
	}
	return err
}

// find waits until no backup or restore is running on the guest, and returns it. It fails if another guest now has the VMID.
func (r *run) find(ctx context.Context, expected occupant) (live model.LiveGuest, found bool, err error) {
	vmid, reported := expected.Guest.VMID, false
	var survey *model.Survey
	err = r.poll().Until(ctx, func() (bool, error) {
		if survey, err = r.cluster.Survey(ctx, model.SurveyRequest{Configs: []int{vmid}}); err != nil {
			return false, err
		}
		if live, found = survey.Guest(vmid); !found || survey.Configs[vmid]["lock"] == "" {
			return true, nil
		}
		// A backup job's task does not name the guest, so a backup lock alone counts as busy.
		tasks, err := r.cluster.GuestTasks(ctx, live)
		busy := survey.Configs[vmid]["lock"] == "backup" || slices.ContainsFunc(tasks, model.Task.Running)
		if busy && !reported {
			reported = true
			r.progress("waiting while it is locked (" + survey.Configs[vmid]["lock"] + ")")
		}
		return !busy, err
	})
	if err != nil || !found {
		return live, false, err
	}
	switch config := survey.Configs[vmid]; {
	case config == nil:
		err = fmt.Errorf("the configuration of %d could not be read, so it was left alone", vmid)
	case live.Kind != expected.Guest.Kind || config.Name() != expected.Name || identityOf(config).differ(expected.Marks):
		err = fmt.Errorf("another guest, %s, has taken VMID %d, and was left alone", cmp.Or(live.Name, "with no name"), vmid)
	case live.Node != expected.Guest.Node:
		err = fmt.Errorf("%d has moved to %s, and was left alone", vmid, live.Node)
	}
	return live, true, err
}

// power starts or stops a guest if needed, and waits for it. Under HA the task ends before the guest's state changes.
func (r *run) power(ctx context.Context, guest model.LiveGuest, action model.PowerAction) error {
	reached := false
	check := func() (bool, error) {
		running, err := r.cluster.IsRunning(ctx, guest)
		reached = running == (action == model.PowerStart)
		return reached, err
	}
	if err := r.poll().Read(ctx, func() error { _, err := check(); return err }); err != nil || reached {
		return err
	}
	task, err := r.cluster.Power(ctx, guest, action)
	if err == nil {
		err = r.await(ctx, task)
	}
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, powerTimeout)
	defer cancel()
	if err = r.poll().Until(waiting, check); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%d did not %s within %s: check its HA state in Proxmox", guest.VMID, action, model.ShortDuration(powerTimeout))
	}
	return err
}

type shutDown struct{ Occupant occupant }

func (s shutDown) do(ctx context.Context, r *run) error {
	live, found, err := r.find(ctx, s.Occupant)
	if err != nil || !found {
		return err
	}
	// Its disks are about to be deleted, so a hard stop loses nothing.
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
		if err := d.sendRequest(ctx, r); err != nil {
			return err
		}
	}
	err := r.await(ctx, model.Task{UPID: r.record.Task, Node: d.Request.Node})
	switch {
	case errors.Is(err, errTask) && d.Over != nil:
		return fmt.Errorf("%w. The disks that it had before may be gone", err)
	case err == nil:
		r.record.Restored = true
		return r.save()
	}
	return err
}

func (d restoreData) sendRequest(ctx context.Context, r *run) (err error) {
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
	// Cancelling the request could leave a task running whose id is unknown.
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
