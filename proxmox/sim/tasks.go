package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	cloneTask      = "qmclone"
	firstTaskPID   = 0x1000
	tasksInAnswers = 50
	// recentTasks is how many of a node's tasks the cluster-wide list keeps, unless more are running.
	recentTasks = 25
)

// task is a piece of work that takes effect when its time is up.
type task struct {
	actor
	upid, kind, targetID string
	pid                  int
	started, due, ended  time.Time
	log                  []string
	exitStatus           string
	work                 func() error
	// ready can delay a task, and may log its progress. cleanUp runs if the task is stopped.
	ready   func() bool
	cleanUp func()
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
func (c *Cluster) startTask(by actor, kind, targetID string, work func() error, log ...string) string {
	t := c.newTask(by, kind, targetID, work, log...)
	c.finishDueTasks()
	return t.upid
}

func (c *Cluster) newTask(by actor, kind, targetID string, work func() error, log ...string) *task {
	now, duration := time.Now(), c.faults.TaskTime
	if kind == cloneTask {
		duration = c.faults.CloneTime
	}
	t := &task{
		actor: by, kind: kind, targetID: targetID, pid: firstTaskPID + len(c.tasks),
		started: now, due: now.Add(duration), log: log, work: work,
	}
	t.upid = fmt.Sprintf("UPID:%s:%08X:%08X:%08X:%s:%s:%s:", t.node, t.pid, t.processStart(), now.Unix(), kind, targetID, t.user)
	c.tasks = append(c.tasks, t)
	return t
}

func (t *task) processStart() int { return t.pid * 16 }

// finishDueTasks runs before every read of the cluster, so tasks need no goroutines.
func (c *Cluster) finishDueTasks() {
	for _, t := range c.tasks {
		if t.running() && (t.ready == nil || t.ready()) && !time.Now().Before(t.due) && (t.kind != cloneTask || !c.faults.HoldClones) {
			_ = t.finish()
		}
	}
}

func (t *task) finish() error {
	t.ended, t.exitStatus = time.Now(), "OK"
	lastLine := "TASK OK"
	err := t.work()
	if err != nil {
		t.exitStatus, lastLine = err.Error(), "TASK ERROR: "+err.Error()
	}
	t.log = append(t.log, lastLine)
	return err
}

// owner is the user behind the task, without the name of the token.
func (t *task) owner() string {
	user, _, _ := strings.Cut(t.user, "!")
	return user
}

func (t *task) record() object {
	record := object{
		"upid": t.upid, "node": t.node, "type": t.kind, "id": t.targetID, "user": t.owner(),
		"pid": t.pid, "pstart": t.processStart(), "starttime": t.started.Unix(),
	}
	if _, token, byToken := strings.Cut(t.user, "!"); byToken {
		record["tokenid"] = token
	}
	return record
}

func (t *task) listRecord() object {
	record := t.record()
	if !t.running() {
		record["endtime"], record["status"] = t.ended.Unix(), t.exitStatus
	}
	return record
}

// clusterTasks lists each node's recent tasks. Proxmox compares the caller with a task's owner,
// so a token without Sys.Audit does not even see its own.
func (c *Cluster) clusterTasks(r *request) (any, error) {
	records, listed := []object{}, map[string]int{}
	for _, running := range []bool{true, false} {
		for _, t := range slices.Backward(c.tasks) {
			if t.running() != running || (!running && listed[t.node] >= recentTasks) {
				continue
			}
			if listed[t.node]++; t.owner() == r.user || c.hasPrivilege("Sys.Audit") {
				records = append(records, t.listRecord())
			}
		}
	}
	return records, nil
}

// matches applies the filters of a node's task list, which omits running tasks by default.
func (t *task) matches(filter map[string]string) bool {
	source, started := cmp.Or(filter["source"], "archive"), int(t.started.Unix())
	return (source == "all" || t.running() == (source == "active")) &&
		cmp.Or(filter["vmid"], t.targetID) == t.targetID && cmp.Or(filter["typefilter"], t.kind) == t.kind &&
		started >= number(filter["since"]) && started <= cmp.Or(number(filter["until"]), started) &&
		(filter["errors"] != "1" || t.exitStatus != "OK")
}

func (c *Cluster) nodeTasks(r *request) (any, error) {
	if c.faults.TasksUnreadable {
		return nil, errors.New("unable to read the task index")
	}
	var running, ended []object
	for _, t := range slices.Backward(c.tasks) {
		mayRead := t.user == r.user || t.owner() == r.user || c.hasPrivilege("Sys.Audit")
		if !mayRead || t.node != r.node || !t.matches(r.params) {
			continue
		}
		if record := t.listRecord(); t.running() {
			// Proxmox splits off the token's name only once a task has ended.
			record["user"], record["status"] = t.user, "RUNNING"
			delete(record, "tokenid")
			running = append(running, record)
		} else {
			ended = append(ended, record)
		}
	}
	records := slices.DeleteFunc(slices.Concat(running, ended), func(record object) bool {
		return !strings.Contains(strings.ToLower(record["user"].(string)), strings.ToLower(r.params["userfilter"]))
	})
	records = records[min(max(number(r.params["start"]), 0), len(records)):]
	return append([]object{}, records[:min(cmp.Or(max(number(r.params["limit"]), 0), tasksInAnswers), len(records))]...), nil
}

func (c *Cluster) findTask(r *request) (*task, error) {
	at := slices.IndexFunc(c.tasks, func(t *task) bool { return t.upid == r.PathValue("upid") })
	if at < 0 {
		return nil, badParameter("upid", "no such task")
	}
	if t := c.tasks[at]; t.user == r.user || t.owner() == r.user {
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

func (c *Cluster) stopTask(r *request) (any, error) {
	t, err := c.findTask(r)
	if err == nil && t.user != r.user && t.owner() != r.user {
		err = c.require("/nodes/"+r.node, "Sys.Modify")
	}
	if err != nil || !t.running() {
		return nil, err
	}
	t.work = func() error {
		if t.cleanUp != nil {
			t.cleanUp()
		}
		return errors.New("interrupted by signal")
	}
	_ = t.finish()
	return nil, nil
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
