package supervising

import (
	"iter"
	"maps"
	"time"

	"pvefleet/model"
	"pvefleet/model/surprise"
)

// overlap is how far each reading reaches back, for a task that is listed late or a node whose clock is set back.
const overlap = 5 * time.Minute

// nodeTasks tells a node's new tasks from its old ones by their ids. The only times that it uses are the node's own.
type nodeTasks struct {
	name string
	// baseline holds the tasks of the first reading, and is nil before it.
	baseline map[string]bool
	// since is where the next reading begins.
	since time.Time
	begun map[string]model.Task
}

// take reports whether a reading holds anything new that matters.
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
	// How a long shutdown ends decides what the stop after it means.
	for _, task := range n.begun {
		if task.Running() && task.Started.Before(newest) {
			newest = task.Started
		}
	}
	n.since = newest.Add(-overlap)
	return changed
}

func (n *nodeTasks) sinceBaseline() iter.Seq[model.Task] { return maps.Values(n.begun) }
