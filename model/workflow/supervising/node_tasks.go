package supervising

import (
	"iter"
	"maps"
	"time"

	"pvefleet/model"
	"pvefleet/model/surprise"
)

// overlap is how far back each read goes, to catch a task that is listed late or a node whose clock was set back.
const overlap = 5 * time.Minute

// nodeTasks separates a node's new tasks from its old ones by UPID. It uses only the node's own clock.
type nodeTasks struct {
	name string
	// baseline has the tasks from the first read, and is nil until then.
	baseline map[string]bool
	// since is where the next read begins.
	since time.Time
	begun map[string]model.Task
}

// take records the result of a read, and reports whether a relevant task is new or has changed.
func (n *nodeTasks) take(tasks []model.Task) (changed bool) {
	if n.baseline == nil {
		n.baseline, n.begun = map[string]bool{}, map[string]model.Task{}
		for _, task := range tasks {
			n.baseline[task.UPID] = true
		}
	}
	var newest time.Time
	for _, task := range tasks {
		if task.Started.After(newest) {
			newest = task.Started
		}
		if !n.baseline[task.UPID] && surprise.Matters(task) && n.begun[task.UPID] != task {
			n.begun[task.UPID], changed = task, true
		}
	}
	if newest.IsZero() {
		return changed
	}
	// Keep reading a running task: the result of a long shutdown decides what the stop after it means.
	for _, task := range n.begun {
		if task.Running() && task.Started.Before(newest) {
			newest = task.Started
		}
	}
	n.since = newest.Add(-overlap)
	return changed
}

func (n *nodeTasks) sinceBaseline() iter.Seq[model.Task] { return maps.Values(n.begun) }
