package applying

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

const migrationEvery = time.Second

// migratesTo returns the node that an update moves a VM to, or "".
func (s *Step) migratesTo() string {
	t := provider.For(s.Type)
	at := slices.IndexFunc(s.Differences, func(d impact.Difference) bool { return t.Paths.Node.Is(d.Path) && !d.Added() })
	if at < 0 || t.Kind != provider.VM || s.Impact.Deletes() {
		return ""
	}
	return s.Differences[at].After
}

// migrationLabels describes a migration, plus any downtime caused by another change in the same update.
func (s *Step) migrationLabels(node string) labels {
	text := labels{"migrating to " + node, "migrated to " + node}
	if s.State == Running && s.Migrated != "" {
		text.doing += ": " + s.Migrated
	}
	text.done += map[impact.Impact]string{impact.Restart: " → restarted", impact.Stop: " → stopped"}[s.Impact]
	return text
}

// taskReader is a cluster that can read a task's progress.
type taskReader interface {
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	TaskLog(ctx context.Context, task model.Task) ([]string, error)
}

// migrationWatch reads the log of each migration while Terraform waits for it.
type migrationWatch struct {
	cluster func() (Cluster, error)
	watches map[int]context.CancelFunc

	mu       sync.Mutex
	progress map[int]string
}

func newMigrationWatch(sources Sources) *migrationWatch {
	return &migrationWatch{cluster: sources.Cluster, watches: map[int]context.CancelFunc{}, progress: map[int]string{}}
}

// sync starts and stops watches as the steps progress, and copies their results into the steps.
func (w *migrationWatch) sync(ctx context.Context, steps []Step) (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range steps {
		step := &steps[i]
		switch stop := w.watches[i]; {
		case step.State != Running && stop != nil:
			stop()
		case step.State == Running && stop == nil && step.migratesTo() != "":
			var watching context.Context
			watching, w.watches[i] = context.WithCancel(ctx)
			go w.watch(watching, i, model.LiveGuest{VMID: step.VMID, Kind: model.KindVM, Name: step.Name, Node: step.Node})
		case step.Migrated != w.progress[i]:
			step.Migrated, changed = w.progress[i], true
		}
	}
	return changed
}

func (w *migrationWatch) stop() {
	for _, stop := range w.watches {
		stop()
	}
}

// watch stops if access is denied. The apply does not need the progress figure.
func (w *migrationWatch) watch(ctx context.Context, step int, guest model.LiveGuest) {
	cluster, err := w.cluster()
	reader, reads := cluster.(taskReader)
	for tick := time.Tick(migrationEvery); reads && !model.IsDenied(err); {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		var progress string
		if progress, err = readMigration(ctx, reader, guest); progress != "" {
			w.mu.Lock()
			w.progress[step] = progress
			w.mu.Unlock()
		}
	}
}

func readMigration(ctx context.Context, reader taskReader, guest model.LiveGuest) (string, error) {
	tasks, err := reader.GuestTasks(ctx, guest)
	at := slices.IndexFunc(tasks, func(task model.Task) bool { return task.Type == "qmigrate" && task.Running() })
	if at < 0 {
		return "", err
	}
	lines, err := reader.TaskLog(ctx, tasks[at])
	return migrationProgress(lines), err
}

// transferred matches "drive-scsi0: transferred 1.0 GiB of 20.0 GiB (5.00%) in 3s" and
// "migration active, transferred 1.2 GiB of 4.0 GiB VM-state, 110.0 MiB/s".
var transferred = regexp.MustCompile(`(?:(?:drive|mirror)-(\w+): )?transferred ([\d.]+ (?:[KMGT]i)?)B of ([\d.]+ (?:[KMGT]i)?)B`)

// migrationProgress rounds down to 5%, because the CLI prints a line for each change.
func migrationProgress(log []string) string {
	for _, line := range slices.Backward(log) {
		match := transferred.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		done, _ := model.ParseSize(match[2], model.Byte)
		if total, _ := model.ParseSize(match[3], model.Byte); total > 0 {
			// Memory that changes is sent again, so the count can pass the total.
			return fmt.Sprintf("%s %d%% of %s", cmp.Or(match[1], "memory"), min(int(done.In(total)*20)*5, 99), total)
		}
	}
	return ""
}
