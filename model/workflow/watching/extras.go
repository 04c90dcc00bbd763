package watching

import (
	"context"
	"errors"
	"reflect"
	"slices"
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

// extras is what a refresh reads after the guest list: two requests, and occasionally two more.
type extras struct {
	tasks       reading[[]model.Task]
	status      reading[model.ClusterStatus]
	permissions reading[model.Permissions]
	version     reading[string]
	// permissionResets is the value of loop.permissionResets when the requests were sent.
	permissionResets int
}

// resetPermissions clears the permissions until they are read again, because a lost privilege looks like a deleted guest.
func (l *loop) resetPermissions() {
	l.view.Permissions = nil
	l.permissionResets++
}

// readPermissions also checks whether each absent guest still exists. It counts as hidden unless it is confirmed deleted.
func readPermissions(ctx context.Context, cluster Cluster, absent []int) (model.Permissions, error) {
	permissions, err := cluster.Permissions(ctx)
	for _, vmid := range absent {
		if !permissions.Sees(vmid) {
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
	read, cluster := &extras{permissionResets: l.permissionResets}, l.cluster
	absent := l.scheduler.absent()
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
		l.scheduler.noteTasks(read.tasks.value, time.Now())
		l.view.Tasks = read.tasks.value
		l.cover.noteTasks(read.tasks.value)
	} else {
		// Drop the running tasks, which may have ended since.
		l.view.Tasks = slices.DeleteFunc(slices.Clone(l.view.Tasks), model.Task.Running)
	}
	if read.status.made {
		l.view.Cluster, l.statusForbidden = nil, errors.Is(read.status.err, model.ErrForbidden)
	}
	if read.status.good() {
		l.view.Cluster = &read.status.value
	}
	if read.permissionResets != l.permissionResets {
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
