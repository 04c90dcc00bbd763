package supervising

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pvefleet/model"
	"pvefleet/model/surprise"
)

const (
	// The pause between two readings of a node grows with the cluster, which gets at most ten requests a second.
	leastPause   = 400 * time.Millisecond
	pausePerNode = 100 * time.Millisecond
	// lookTimeout bounds what a silent cluster can add before and after Terraform.
	lookTimeout = 15 * time.Second
	// lastLooks is how often the last look is tried, since no later one makes up for it.
	lastLooks = 2
)

// watch reads the nodes' tasks while Terraform runs, and calls trip at the first surprise.
type watch struct {
	supervisor *Supervisor
	scope      surprise.Scope
	trip       func()

	began   time.Time
	cluster Cluster
	// nodes is nil until the cluster has been read.
	nodes    []*nodeTasks
	rejected atomic.Pointer[error]

	mu        sync.Mutex
	surprises map[int]model.Surprise
	missed    []string
}

// begin notes the tasks that are already there, and then watches. end takes
// a last look, and reports whether there was a surprise.
func (w *watch) begin(ctx context.Context) (end func() bool) {
	if len(w.scope.Guests) == 0 {
		return func() bool { return false }
	}
	w.began, w.surprises = time.Now(), map[int]model.Surprise{}
	if err := w.look(ctx); err != nil && ctx.Err() == nil {
		w.miss(err.Error())
	}
	// A cancelled apply still finishes what is running, so the watch outlasts ctx.
	ctx = context.WithoutCancel(ctx)
	rounds, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.keepLooking(rounds)
	}()
	return func() bool {
		stop()
		<-stopped
		w.lookLast(ctx)
		return len(w.surprises) > 0
	}
}

// keepLooking asks each node on its own, so that a silent one delays no trip.
func (w *watch) keepLooking(ctx context.Context) {
	for w.nodes == nil {
		if !w.pause(ctx) {
			return
		}
		_ = w.look(ctx)
	}
	var group sync.WaitGroup
	for _, node := range w.nodes {
		group.Go(func() {
			for failing := false; w.pause(ctx); {
				// A failure is only logged, as the next reading that works holds all that was missed.
				err := w.read(ctx, node)
				if err != nil && !failing && ctx.Err() == nil {
					w.supervisor.Emit(model.Event{Kind: model.EventLog, Message: "Cannot watch " + node.name + " just now: " + err.Error()})
				}
				failing = err != nil
			}
		})
	}
	group.Wait()
}

// pause reports whether to go on.
func (w *watch) pause(ctx context.Context) bool {
	return sleep(ctx, max(leastPause, time.Duration(len(w.nodes))*pausePerNode))
}

func (w *watch) lookLast(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	err := w.look(ctx)
	for tries := 1; err != nil && ctx.Err() == nil && tries < lastLooks; tries++ {
		err = w.look(ctx)
	}
	if err != nil {
		w.miss(err.Error())
	}
}

// look reads all nodes side by side.
func (w *watch) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if w.nodes == nil {
		if err := w.unlessRejected(func() error { return w.connect(ctx) }); err != nil {
			return err
		}
	}
	errs := make([]error, len(w.nodes))
	var group sync.WaitGroup
	for i, node := range w.nodes {
		group.Go(func() { errs[i] = w.read(ctx, node) })
	}
	group.Wait()
	return w.unread(errs)
}

// unlessRejected ends all asking at the first refused login, as each is logged on the node and can get this machine banned.
func (w *watch) unlessRejected(ask func() error) error {
	if rejected := w.rejected.Load(); rejected != nil {
		return *rejected
	}
	err := ask()
	if errors.Is(err, model.ErrUnauthorized) {
		w.rejected.Store(&err)
	}
	return err
}

func (w *watch) read(ctx context.Context, node *nodeTasks) error {
	var tasks []model.Task
	if err := w.unlessRejected(func() (err error) {
		tasks, err = w.cluster.NodeTasks(ctx, node.name, node.since)
		return err
	}); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if node.take(tasks) {
		w.judge()
	}
	return nil
}

// unread names the nodes that failed, with the first one's reason.
func (w *watch) unread(errs []error) error {
	var names []string
	for i, err := range errs {
		if err != nil {
			names = append(names, w.nodes[i].name)
		}
	}
	if names == nil {
		return nil
	}
	first := errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	return fmt.Errorf("no task list from %s: %w", strings.Join(names, ", "), first)
}

func (w *watch) judge() {
	var tasks []model.Task
	for _, node := range w.nodes {
		tasks = slices.AppendSeq(tasks, node.sinceBaseline())
	}
	surprises := w.scope.Find(tasks)
	if len(surprises) > 0 {
		surprises = w.scope.Find(w.withoutActions(tasks))
	}
	for _, found := range surprises {
		if w.surprises[found.VMID] == found {
			continue
		}
		w.surprises[found.VMID] = found
		w.supervisor.Emit(model.Event{
			Kind: model.EventSurprise, Address: found.Address, Surprise: &found,
			Message: fmt.Sprintf("Surprise: %s (%d): reviewed %s, observed %s: %s",
				found.Name, found.VMID, found.Reviewed, found.Observed, found.Task),
		})
		w.trip()
	}
}

// withoutActions takes the login off the tasks of the user's own power actions, which may share it with the provider.
// An action records a request before it sends it, so no task can be listed and not be recorded yet.
func (w *watch) withoutActions(tasks []model.Task) []model.Task {
	for _, action := range w.supervisor.Claim.Folder.ActionsSince(w.began) {
		for i, task := range tasks {
			if action.Began(task) {
				tasks[i].User, tasks[i].Token = "", ""
			}
		}
	}
	return tasks
}

// miss journals, once, a reason why a surprise could go unnoticed.
func (w *watch) miss(reason string) {
	if !slices.Contains(w.missed, reason) {
		w.missed = append(w.missed, reason)
		w.supervisor.Emit(model.Event{Kind: model.EventUnwatched, Message: reason})
	}
}

// connect finds the nodes to ask, and how the guests stand.
func (w *watch) connect(ctx context.Context) (err error) {
	if w.cluster, err = w.supervisor.Cluster(); err != nil {
		return err
	}
	snapshot, err := w.cluster.Snapshot(ctx)
	if err != nil {
		return err
	}
	w.scope, w.nodes = w.scope.On(snapshot), []*nodeTasks{}
	for _, node := range snapshot.Nodes {
		if node.Online() {
			w.nodes = append(w.nodes, &nodeTasks{name: node.Name})
		}
	}
	if len(w.nodes) == 0 {
		w.miss("the cluster lists no node as online")
	}
	reader := w.cluster.Identity()
	if len(w.scope.Logins) == 0 || slices.Contains(w.scope.Logins, "") {
		w.scope.Logins = append(slices.DeleteFunc(slices.Clone(w.scope.Logins), func(login string) bool { return login == "" }), reader)
		w.miss("the provider's login cannot be read from the files, so it was taken to be " + reader)
	}
	w.checkSight(ctx, reader)
	return nil
}

// checkSight says when the reader may not see the provider's tasks, for which Proxmox gives no error.
func (w *watch) checkSight(ctx context.Context, reader string) {
	at := slices.IndexFunc(w.scope.Logins, func(login string) bool { return login != reader && !strings.HasPrefix(login, reader+"!") })
	if at < 0 {
		return
	}
	permissions, err := w.cluster.Permissions(ctx)
	if err != nil {
		w.miss(err.Error())
		return
	}
	for _, node := range w.nodes {
		if path := "/nodes/" + node.name; !permissions.Allows(path, "Sys.Audit") {
			w.miss(fmt.Sprintf("%s needs Sys.Audit on %s to see the tasks of %s", reader, path, w.scope.Logins[at]))
			return
		}
	}
}
