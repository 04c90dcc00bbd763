package applying

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
	"pvefleet/model/workflow/watching"
)

const (
	// failureTries is how often a failed guest's tasks are read, a second apart, as the cluster's list lags a new guest.
	failureTries = 15
	// failureLength leaves room for the other steps.
	failureLength = 300
	// clockSlack is how far a node's clock may be behind this one.
	clockSlack = 5 * time.Second
)

// failedTrail shows how far a step got before it failed. Terraform's "create" covers the clone, the settings and the start.
func (s *Step) failedTrail() []string {
	failed := "failed while " + s.labelsFor(s.operation).doing
	switch {
	case s.failedTask != "":
		failed = "failed to " + model.Task{Type: s.failedTask}.Action()
	case s.operation == opCreate:
		failed = "failed while creating"
	}
	if s.Failure != "" {
		failed += ": " + s.Failure
	}
	if s.operation == opCreate && (s.failedTask == "qmstart" || s.failedTask == "vzstart") {
		return []string{s.labelsFor(opCreate).done, failed}
	}
	return []string{failed}
}

var (
	taskInError  = regexp.MustCompile(`UPID:[^:\s]+:\w+:\w+:\w+:(\w+):`)
	startInError = regexp.MustCompile(`(?i)start failed|\b(VM|container) start\b|error starting`)
	cloneInError = regexp.MustCompile(`(?i)clone failed|\b(VM|container) clone\b|error cloning`)
)

// failedTaskIn returns the type of the Proxmox task that an error mentions, or "".
func failedTaskIn(d model.Diagnostic) string {
	text := d.Summary + "\n" + d.Detail
	switch match := taskInError.FindStringSubmatch(text); {
	case match != nil:
		return match[1]
	case startInError.MatchString(text):
		return "qmstart"
	case cloneInError.MatchString(text):
		return "qmclone"
	}
	return ""
}

func (t *tracker) takeError(d model.Diagnostic) {
	for _, i := range t.byAddress[d.Address] {
		if step := &t.Steps[i]; step.Guest && !d.Warning && step.failedTask == "" {
			step.failedTask = failedTaskIn(d)
		}
	}
}

func (t *tracker) takeEarlyError(d *model.Diagnostic) {
	if d == nil || t.Cancelling && isInterruptError(*d) {
		return
	}
	t.takeError(*d)
	text := strings.Join(strings.Fields(strings.TrimSuffix(d.Summary+": "+d.Detail, ": ")), " ")
	if short := fmt.Sprintf("%.*s", failureLength, text); short != text {
		text = short + "…"
	}
	for _, i := range t.byAddress[d.Address] {
		if step := &t.Steps[i]; step.Failure == "" || step.failureFromLog {
			step.Failure, step.failureFromLog = text, true
		}
	}
}

// failureWatch reads from the cluster why a guest's task failed.
type failureWatch struct {
	Sources
	ctx     context.Context
	stop    context.CancelFunc
	started map[int]bool
	listing func() watching.GuestReader

	mu    sync.Mutex
	found map[int]model.Task
}

func newFailureWatch(ctx context.Context, sources Sources) *failureWatch {
	w := &failureWatch{Sources: sources, started: map[int]bool{}, found: map[int]model.Task{}}
	w.ctx, w.stop = context.WithCancel(ctx)
	w.listing = sync.OnceValue(func() watching.GuestReader {
		cluster, _ := sources.Cluster()
		return watching.ShareListing(cluster)
	})
	return w
}

// sync starts a lookup for each newly failed guest, and copies the results into the steps.
func (w *failureWatch) sync(steps []Step, running bool) (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, task := range w.found {
		steps[i].failedTask, steps[i].Failure, steps[i].failureFromLog, changed = task.Type, w.Redactor.Text(task.Status), false, true
	}
	clear(w.found)
	for i := range steps {
		if step := &steps[i]; running && step.Guest && step.State == Failed && !w.started[i] {
			w.started[i] = true
			go w.watch(i, *step)
		}
	}
	return changed
}

func (w *failureWatch) watch(at int, step Step) {
	cluster, err := w.Cluster()
	reader, reads := cluster.(taskReader)
	if err != nil || !reads {
		return
	}
	for range failureTries {
		task, listed, err := w.lastTask(reader, &step)
		if task.Failed() && task.Started.After(step.Started.Add(-clockSlack)) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.found[at] = task
			return
		}
		if listed && err == nil || model.IsDenied(err) {
			return
		}
		if !wait.For(w.ctx, time.Second) {
			return
		}
	}
}

// lastTask returns the guest's newest task, and whether the cluster lists the guest.
func (w *failureWatch) lastTask(reader taskReader, step *Step) (_ model.Task, listed bool, _ error) {
	snapshot, err := w.listing().Snapshot(w.ctx)
	at := slices.IndexFunc(snapshot.Guests, step.is)
	if at < 0 {
		return model.Task{}, false, err
	}
	tasks, err := reader.GuestTasks(w.ctx, snapshot.Guests[at])
	if len(tasks) == 0 {
		return model.Task{}, true, err
	}
	return tasks[0], true, err
}
