package watching

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"pvefleet/model"
)

// reading is the result of a request that may not have been made.
type reading[T any] struct {
	value T
	err   error
	made  bool
}

func (r *reading[T]) set(value T, err error) { *r = reading[T]{value: value, err: err, made: true} }

func (r *reading[T]) good() bool { return r.made && r.err == nil }

// extras is what a refresh reads after the list: two requests, and now and then two more.
type extras struct {
	tasks       reading[[]model.Task]
	status      reading[model.ClusterStatus]
	permissions reading[model.Permissions]
	version     reading[string]
	// doubts is the loop's count when they were asked for.
	doubts int
}

// doubtPermissions withdraws the permissions until they are read again: lost rights look just like deleted guests.
func (l *loop) doubtPermissions() {
	l.view.Permissions = nil
	l.doubts++
}

// readPermissions also asks whether each absent guest still exists, and counts it as hidden unless it is surely gone.
func readPermissions(ctx context.Context, cluster Cluster, absent []int) (model.Permissions, error) {
	permissions, err := cluster.Permissions(ctx)
	for _, vmid := range absent {
		if !permissions.Allows("/vms/"+strconv.Itoa(vmid), "VM.Audit") {
			continue
		}
		if taken, err := cluster.VMIDTaken(ctx, vmid); errors.Is(err, model.ErrUnauthorized) {
			return nil, err
		} else if taken || err != nil {
			permissions.Hide(vmid)
		}
	}
	return permissions, err
}

func (l *loop) readExtras(now time.Time) {
	if l.readingExtras || l.view.Err != nil || l.view.Snapshot.At.IsZero() {
		return
	}
	settings := l.view.Permissions == nil || now.Sub(l.settingsAt) >= settingsEvery
	status := settings || !l.statusForbidden
	read, cluster := &extras{doubts: l.doubts}, l.cluster
	absent := l.roster.absent()
	l.readingExtras = true
	l.start(func() func() {
		var group sync.WaitGroup
		group.Go(func() { read.tasks.set(cluster.Tasks(l.ctx)) })
		if status {
			group.Go(func() { read.status.set(cluster.ClusterStatus(l.ctx)) })
		}
		if settings {
			group.Go(func() { read.permissions.set(readPermissions(l.ctx, cluster, absent)) })
			group.Go(func() { read.version.set(cluster.Version(l.ctx)) })
		}
		group.Wait()
		return func() { l.acceptExtras(read) }
	})
}

func (l *loop) acceptExtras(read *extras) {
	l.readingExtras = false
	if l.rejected(read.tasks.err) {
		return
	}
	before := l.view
	if read.tasks.good() {
		l.roster.noteTasks(read.tasks.value, time.Now())
		l.view.Tasks = read.tasks.value
		l.cover.noteTasks(read.tasks.value)
	} else {
		// Those that were running may have ended since.
		l.view.Tasks = slices.DeleteFunc(slices.Clone(l.view.Tasks), model.Task.Running)
	}
	if read.status.made {
		l.view.Cluster, l.statusForbidden = nil, errors.Is(read.status.err, model.ErrForbidden)
	}
	if read.status.good() {
		l.view.Cluster = &read.status.value
	}
	if read.doubts != l.doubts {
		l.readExtras(time.Now())
	} else if read.permissions.good() {
		l.view.Permissions, l.settingsAt = read.permissions.value, time.Now()
	}
	if read.version.good() {
		l.view.Version = read.version.value
	}
	if read.permissions.made || !reflect.DeepEqual(before.Tasks, l.view.Tasks) || !reflect.DeepEqual(before.Cluster, l.view.Cluster) {
		l.publishIn(0)
	}
}
