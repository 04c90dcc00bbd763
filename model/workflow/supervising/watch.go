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
	"pvefleet/model/wait"
)

const (
	// The pause between reads of a node grows with the cluster, so that it gets at most ten requests a second.
	minPause     = 400 * time.Millisecond
	pausePerNode = 100 * time.Millisecond
	// readTimeout limits the delay that an unresponsive cluster can add before and after Terraform.
	readTimeout = 15 * time.Second
	// finalReadTries is how many times the final read is tried, because no later read can make up for it.
	finalReadTries = 2
)

// watch reads the nodes' tasks while Terraform runs, and cancels the apply at the first surprise.
type watch struct {
	supervisor  *Supervisor
	scope       surprise.Scope
	cancelApply func()

	began   time.Time
	cluster Cluster
	// nodes is nil until the cluster has been read.
	nodes    []*nodeTasks
	rejected atomic.Pointer[error]

	mu        sync.Mutex
	surprises map[int]model.Surprise
	unwatched []string
}

// begin records the existing tasks and starts watching. end reads the tasks one last time, and reports whether there was a surprise.
func (w *watch) begin(ctx context.Context) (end func() bool) {
	if len(w.scope.Guests) == 0 {
		return func() bool { return false }
	}
	w.began, w.surprises = time.Now(), map[int]model.Surprise{}
	if err := w.readAll(ctx); err != nil && ctx.Err() == nil {
		w.reportUnwatched(err.Error())
	}
	// A cancelled apply still finishes what is running, so the watch outlasts ctx.
	ctx = context.WithoutCancel(ctx)
	rounds, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.pollNodes(rounds)
	}()
	return func() bool {
		stop()
		<-stopped
		w.finalRead(ctx)
		return len(w.surprises) > 0
	}
}

// pollNodes polls each node separately, so that an unresponsive node does not delay a cancel.
func (w *watch) pollNodes(ctx context.Context) {
	for w.nodes == nil {
		if !w.pause(ctx) {
			return
		}
		_ = w.readAll(ctx)
	}
	var group sync.WaitGroup
	for _, node := range w.nodes {
		group.Go(func() {
			for failing := false; w.pause(ctx); {
				// A failure is only logged, because the next successful read returns the missed tasks.
				err := w.read(ctx, node)
				if err != nil && !failing && ctx.Err() == nil {
					w.supervisor.Log("Cannot watch " + node.name + " just now: " + err.Error())
				}
				failing = err != nil
			}
		})
	}
	group.Wait()
}

// pause returns false if ctx ended first.
func (w *watch) pause(ctx context.Context) bool {
	return wait.For(ctx, max(minPause, time.Duration(len(w.nodes))*pausePerNode))
}

func (w *watch) finalRead(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := w.readAll(ctx)
	for tries := 1; err != nil && ctx.Err() == nil && tries < finalReadTries; tries++ {
		err = w.readAll(ctx)
	}
	if err != nil {
		w.reportUnwatched(err.Error())
	}
}

// readAll reads all nodes in parallel.
func (w *watch) readAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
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
	return w.nodeErrors(errs)
}

// unlessRejected stops all requests after the first rejected login. The node logs each one, which can get this machine banned.
func (w *watch) unlessRejected(request func() error) error {
	if rejected := w.rejected.Load(); rejected != nil {
		return *rejected
	}
	err := request()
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
		w.findSurprises()
	}
	return nil
}

// nodeErrors returns one error that names the nodes that failed and wraps the first cause.
func (w *watch) nodeErrors(errs []error) error {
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

func (w *watch) findSurprises() {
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
		w.cancelApply()
	}
}

// withoutActions clears the login on tasks started by the user's own power actions, which may use the same login as the
// provider. An action records each request before sending it, so every listed task is already recorded.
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

// reportUnwatched records, once, a reason why a surprise could go unnoticed.
func (w *watch) reportUnwatched(reason string) {
	if !slices.Contains(w.unwatched, reason) {
		w.unwatched = append(w.unwatched, reason)
		w.supervisor.Emit(model.Event{Kind: model.EventUnwatched, Message: reason})
	}
}

// connect finds the online nodes and the guests' current status.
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
		w.reportUnwatched("the cluster lists no node as online")
	}
	reader := w.cluster.Identity()
	if len(w.scope.Logins) == 0 || slices.Contains(w.scope.Logins, "") {
		w.scope.Logins = append(slices.DeleteFunc(slices.Clone(w.scope.Logins), func(login string) bool { return login == "" }), reader)
		w.reportUnwatched("the provider's login cannot be read from the files, so it is assumed to be " + reader)
	}
	w.checkAuditPrivilege(ctx, reader)
	return nil
}

// checkAuditPrivilege reports when the reader cannot see the provider's tasks. Proxmox omits them without an error.
func (w *watch) checkAuditPrivilege(ctx context.Context, reader string) {
	at := slices.IndexFunc(w.scope.Logins, func(login string) bool { return login != reader && !strings.HasPrefix(login, reader+"!") })
	if at < 0 {
		return
	}
	permissions, err := w.cluster.Permissions(ctx)
	if err != nil {
		w.reportUnwatched(err.Error())
		return
	}
	for _, node := range w.nodes {
		if path := "/nodes/" + node.name; !permissions.Allows(path, "Sys.Audit") {
			w.reportUnwatched(fmt.Sprintf("%s needs Sys.Audit on %s to see the tasks of %s", reader, path, w.scope.Logins[at]))
			return
		}
	}
}
