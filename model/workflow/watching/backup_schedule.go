package watching

import (
	"context"
	"slices"
	"time"

	"pvefleet/model"
)

// coverReader is a Cluster that can read the backups too.
type coverReader interface {
	Cover(ctx context.Context, snapshot model.Snapshot) (*model.Cover, error)
}

// backupSchedule schedules reads of the backups. Listing a storage is slow, so it is not part of a refresh.
type backupSchedule struct {
	// dueAt is zero until the next refresh sets it.
	dueAt, begunAt time.Time
	reading        bool
	// lastTask is the newest finished task that may have changed the backups.
	lastTask model.Task
}

func (l *loop) readCover(now time.Time) {
	cluster, snapshot := l.cluster, l.view.Snapshot
	l.cover.dueAt, l.cover.begunAt = now.Add(coverEvery), now
	reader, able := cluster.(coverReader)
	if !able {
		return
	}
	l.cover.reading = true
	l.start(func() func() {
		cover, err := reader.Cover(l.ctx, snapshot)
		return func() {
			if l.cover.reading = false; cluster == l.cluster && !l.rejected(err) && err == nil {
				l.view.Cover = cover
				l.publishIn(0)
			}
		}
	})
}

// noteTasks schedules an earlier read after a task that creates, deletes or orphans a backup.
func (s *backupSchedule) noteTasks(tasks []model.Task) {
	for _, task := range tasks {
		matters := task.Type == "imgdel" || slices.Contains([]string{"back up", "destroy", "restore"}, task.Action())
		if !matters || task.Running() || task.UPID == s.lastTask.UPID || !task.Ended.After(s.lastTask.Ended) {
			continue
		}
		s.lastTask = task
		if soon := s.begunAt.Add(coverAtMostEvery); !s.begunAt.IsZero() && soon.Before(s.dueAt) {
			s.dueAt = soon
		}
	}
}
