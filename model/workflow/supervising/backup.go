package supervising

import (
	"context"
	"encoding/gob"
	"sync"
	"sync/atomic"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/wait"
)

func init() { gob.Register(Backup{}) }

// BackupCluster has the calls that start and follow a backup.
type BackupCluster interface {
	StartBackup(ctx context.Context, request model.BackupRequest) (model.Task, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	TaskReader
	StopTask(ctx context.Context, task model.Task) error
	Backups(ctx context.Context, datastore model.Datastore) ([]model.Backup, error)
}

// Backup is the step that backs guests up, one at a time on each node. It succeeds only if the storages list every backup.
type Backup struct {
	Guests []model.GuestBackup
	// Reason goes into each backup's notes: "before an apply".
	Reason string
	// KeepGoing continues with the other backups when one fails. Before an apply there is no point, as the apply will not run.
	KeepGoing bool
}

// Kind implements Step.
func (Backup) Kind() string { return journal.BackupStep }

// Run implements Step.
func (b Backup) Run(ctx context.Context, s *Supervisor) journal.Outcome {
	cluster, err := s.Cluster()
	if err != nil {
		return s.Fail(err)
	}
	byNode := map[string][]*backupJob{}
	for _, guest := range b.Guests {
		job := &backupJob{supervisor: s, cluster: cluster, status: guest, note: b.Reason + ", " + s.Claim.ID}
		byNode[guest.Node] = append(byNode[guest.Node], job)
	}
	var (
		group        sync.WaitGroup
		made, failed atomic.Int64
	)
	work, stop := context.WithCancel(ctx)
	defer stop()
	for _, jobs := range byNode {
		group.Go(func() {
			for _, job := range jobs {
				switch err := job.run(work); {
				case err == nil:
					made.Add(1)
				case work.Err() != nil:
					return
				case failed.Add(1) > 0 && !b.KeepGoing:
					stop()
					return
				}
			}
		})
	}
	s.awaitBackups(ctx, &group)
	switch {
	case int(made.Load()) == len(b.Guests):
		return journal.Outcome{Result: journal.Applied}
	case failed.Load() > 0:
		return journal.Outcome{Result: journal.Failed}
	}
	return journal.Outcome{Result: journal.Cancelled}
}

// awaitBackups reports a cancel immediately, because stopping the tasks takes a while.
func (s *Supervisor) awaitBackups(ctx context.Context, group *sync.WaitGroup) {
	announced := make(chan struct{})
	stopListening := context.AfterFunc(ctx, func() {
		defer close(announced)
		s.Emit(model.Event{Kind: model.EventCancelling, Message: "Cancelled: the running backups are stopped, and nothing else starts"})
	})
	if group.Wait(); !stopListening() {
		<-announced
	}
}

// stopTimeout is how long a cancelled backup gets to clean up and unlock its guest.
const stopTimeout = time.Minute

// cleanupContext returns a context for cleaning up after a cancel. A forced stop cancels it.
func (s *Supervisor) cleanupContext() (context.Context, func()) {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	go func() {
		defer cancel()
		for going := true; going; {
			going = wait.For(ctx, 10*requestsEvery) && !s.Claim.Asked(journal.ForceStop)
		}
	}()
	return ctx, cancel
}
