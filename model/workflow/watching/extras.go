package watching

import (
	"errors"
	"reflect"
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
	// at is the time of the snapshot that they follow.
	at time.Time
}

func (l *loop) readExtras(now time.Time) {
	settings := l.view.Permissions == nil || now.Sub(l.settingsAt) >= settingsEvery
	status := settings || !l.statusForbidden
	read, cluster := &extras{at: l.view.Snapshot.At}, l.cluster
	l.readingExtras = true
	l.start(func() func() {
		var group sync.WaitGroup
		group.Go(func() { read.tasks.set(cluster.Tasks(l.ctx)) })
		if status {
			group.Go(func() { read.status.set(cluster.ClusterStatus(l.ctx)) })
		}
		if settings {
			group.Go(func() { read.permissions.set(cluster.Permissions(l.ctx)) })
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
	}
	if read.status.made {
		l.view.Cluster, l.statusForbidden = nil, errors.Is(read.status.err, model.ErrForbidden)
	}
	if read.status.good() {
		l.view.Cluster = &read.status.value
	}
	// Permissions that are older than the list cannot vouch for it.
	if read.permissions.good() && read.at.Equal(l.view.Snapshot.At) {
		l.view.Permissions, l.settingsAt = read.permissions.value, time.Now()
	}
	if read.version.good() {
		l.view.Version = read.version.value
	}
	if read.permissions.made || !reflect.DeepEqual(before.Tasks, l.view.Tasks) || !reflect.DeepEqual(before.Cluster, l.view.Cluster) {
		l.publishIn(0)
	}
}
