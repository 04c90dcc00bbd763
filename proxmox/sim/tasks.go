package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	cloneTask      = "qmclone"
	firstTaskPID   = 0x1000
	tasksInAnswers = 50
)

// task is a piece of work that takes effect when its time is up.
type task struct {
	upid, node, kind, subject, user string
	pid                             int
	started, due, ended             time.Time
	log                             []string
	exitStatus                      string
	work                            func() error
}

// Cloning counts the clones that have begun and not ended.
func (c *Cluster) Cloning() int {
	defer c.lock()()
	count := 0
	for _, t := range c.tasks {
		if t.kind == cloneTask && t.running() {
			count++
		}
	}
	return count
}

func (t *task) running() bool { return t.exitStatus == "" }

// startTask returns the UPID of a new task, which logs the lines and then does the work.
func (c *Cluster) startTask(r *request, kind, subject string, work func() error, log ...string) string {
	now, duration := time.Now(), c.faults.TaskTime
	if kind == cloneTask {
		duration = c.faults.CloneTime
	}
	t := &task{
		node: r.node, kind: kind, subject: subject, user: r.user, pid: firstTaskPID + len(c.tasks),
		started: now, due: now.Add(duration), log: log, work: work,
	}
	t.upid = fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%s:%s:", t.node, t.pid, t.pid*16, now.Unix(), kind, subject, t.user)
	c.tasks = append(c.tasks, t)
	c.finishDueTasks()
	return t.upid
}

// finishDueTasks runs before anyone looks at the cluster, so tasks need no goroutines.
func (c *Cluster) finishDueTasks() {
	for _, t := range c.tasks {
		if !t.running() || time.Now().Before(t.due) || (t.kind == cloneTask && c.faults.HoldClones) {
			continue
		}
		t.ended, t.exitStatus = time.Now(), "OK"
		lastLine := "TASK OK"
		if err := t.work(); err != nil {
			t.exitStatus, lastLine = err.Error(), "TASK ERROR: "+err.Error()
		}
		t.log = append(t.log, lastLine)
	}
}

func (t *task) record() object {
	return object{"upid": t.upid, "node": t.node, "type": t.kind, "id": t.subject, "user": t.user, "pid": t.pid, "starttime": t.started.Unix()}
}

func (c *Cluster) listTasks(r *request) (any, error) {
	records := []object{}
	limit := cmp.Or(number(r.params["limit"]), tasksInAnswers)
	for _, t := range slices.Backward(c.tasks) {
		mayRead := t.user == r.user || c.holds("Sys.Audit")
		if !mayRead || cmp.Or(r.node, t.node) != t.node || cmp.Or(r.params["vmid"], t.subject) != t.subject {
			continue
		}
		record := t.record()
		if !t.running() {
			record["endtime"], record["status"] = t.ended.Unix(), t.exitStatus
		}
		if records = append(records, record); len(records) == limit {
			break
		}
	}
	return records, nil
}

func (c *Cluster) findTask(r *request) (*task, error) {
	at := slices.IndexFunc(c.tasks, func(t *task) bool { return t.upid == r.PathValue("upid") })
	if at < 0 {
		return nil, badParameter("upid", "no such task")
	}
	if t := c.tasks[at]; t.user == r.user {
		return t, nil
	}
	return c.tasks[at], c.require("/nodes/"+r.node, "Sys.Audit")
}

func (c *Cluster) taskStatus(r *request) (any, error) {
	t, err := c.findTask(r)
	if err != nil {
		return nil, err
	}
	record := t.record()
	record["status"] = "running"
	if !t.running() {
		record["status"], record["exitstatus"] = "stopped", t.exitStatus
	}
	return record, nil
}

func (c *Cluster) taskLog(r *request) (any, error) {
	t, err := c.findTask(r)
	if err != nil {
		return nil, err
	}
	lines := []object{}
	for i, text := range t.log {
		if i >= number(r.params["start"]) {
			lines = append(lines, object{"n": i + 1, "t": text})
		}
	}
	return lines, nil
}
