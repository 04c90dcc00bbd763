package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
)

const (
	recentTasks = 10
	// allTasks is more than a node keeps, which is about 2,000.
	allTasks = 5000
	// Proxmox returns 50 lines unless told otherwise, and a failure's cause is in the last one.
	logLines = 100_000
)

// Tasks reads the cluster's recent tasks, newest first. Without Sys.Audit they are only the caller's own.
func (c *Client) Tasks(ctx context.Context) ([]model.Task, error) {
	return c.tasks(ctx, "the cluster's tasks", "/cluster/tasks")
}

// GuestTasks reads a guest's last tasks on its node, newest first.
func (c *Client) GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error) {
	query := url.Values{"vmid": {strconv.Itoa(guest.VMID)}, "source": {"all"}, "limit": {strconv.Itoa(recentTasks)}}
	return c.tasks(ctx, "the tasks of "+nameOf(guest), nodePath(guest.Node)+"/tasks?"+query.Encode())
}

// NodeTasks reads a node's running and ended tasks that began at or after a time on its own clock, newest first.
// Unlike the cluster's list, it has more than the last 25, and shows a token without Sys.Audit its own.
func (c *Client) NodeTasks(ctx context.Context, node string, since time.Time) ([]model.Task, error) {
	query := url.Values{"source": {"all"}, "limit": {strconv.Itoa(allTasks)}}
	if !since.IsZero() {
		query.Set("since", strconv.FormatInt(since.Unix(), 10))
	}
	return c.tasks(ctx, "the tasks of "+node, nodePath(node)+"/tasks?"+query.Encode())
}

func (c *Client) tasks(ctx context.Context, what, path string) ([]model.Task, error) {
	type record struct {
		UPID, Node, Type, ID, User, TokenID, Status text
		StartTime, EndTime                          number
	}
	records, err := readList[record](ctx, c, what, path)
	var tasks []model.Task
	for _, r := range records {
		if r.UPID == "" {
			continue
		}
		task := model.Task{
			UPID: string(r.UPID), Node: string(r.Node), Type: string(r.Type), Target: string(r.ID), User: string(r.User),
			Token: string(r.TokenID), Started: r.StartTime.time(), Ended: r.EndTime.time(),
		}
		task.VMID, _ = strconv.Atoi(task.Target)
		if !task.Running() {
			task.Status = string(r.Status)
		}
		tasks = append(tasks, task)
	}
	slices.SortFunc(tasks, func(a, b model.Task) int { return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.UPID, a.UPID)) })
	return tasks, err
}

// TaskLog reads the lines that a task has written so far.
func (c *Client) TaskLog(ctx context.Context, task model.Task) ([]string, error) {
	return c.TaskLogFrom(ctx, task, 0)
}

// TaskLogFrom reads a task's log, skipping the first start lines.
func (c *Client) TaskLogFrom(ctx context.Context, task model.Task, start int) ([]string, error) {
	path := taskPath(task) + "/log?start=" + strconv.Itoa(start) + "&limit=" + strconv.Itoa(logLines)
	records, err := readList[struct{ T text }](ctx, c, "the log of the task", path)
	// Proxmox returns this placeholder while the log is empty. Counting it would skip the first real line.
	if len(records) == 1 && records[0].T == "no content" {
		records = nil
	}
	lines := make([]string, len(records))
	for i, record := range records {
		lines[i] = string(record.T)
	}
	return lines, err
}

func taskPath(task model.Task) string {
	return nodePath(task.Node) + "/tasks/" + url.PathEscape(task.UPID)
}

// taskOf reads UPID:NODE:PID:PSTART:STARTTIME:TYPE:ID:USER:.
func taskOf(upid string) (model.Task, bool) {
	parts := strings.Split(upid, ":")
	if len(parts) < 9 || parts[0] != "UPID" {
		return model.Task{}, false
	}
	started, err := strconv.ParseInt(parts[4], 16, 64)
	task := model.Task{UPID: upid, Node: parts[1], Started: time.Unix(started, 0), Type: parts[5], Target: parts[6]}
	task.User, task.Token, _ = strings.Cut(parts[7], "!")
	task.VMID, _ = strconv.Atoi(task.Target)
	return task, err == nil
}

// TaskStatus reads whether a task has ended, and how. Proxmox returns no end time here, so Ended is the time of the request.
func (c *Client) TaskStatus(ctx context.Context, task model.Task) (model.Task, error) {
	if described, ok := taskOf(task.UPID); ok {
		task = described
	}
	const what = "the status of the task"
	reply, err := read[struct{ Status, ExitStatus text }](ctx, c, what, taskPath(task)+"/status")
	switch {
	case err != nil:
		return task, err
	case reply.Status == "stopped":
		task.Ended, task.Status = time.Now(), cmp.Or(string(reply.ExitStatus), "unknown")
	case reply.Status != "running":
		return task, c.notProxmox(what, unexpectedFormat)
	}
	return task, nil
}

// AwaitTask waits until a task has ended, and returns its failure as an error. It tolerates a short connection loss.
func (c *Client) AwaitTask(ctx context.Context, task model.Task) error {
	const firstPause, longestPause, maxOutage = 50 * time.Millisecond, 2 * time.Second, 2 * time.Minute
	answered := time.Now()
	return wait.Until(ctx, firstPause, longestPause, func() (bool, error) {
		now, err := c.TaskStatus(ctx, task)
		switch {
		case model.IsOutage(err) && time.Since(answered) <= maxOutage:
			return false, nil
		case err != nil:
			return false, err
		case now.Failed():
			return false, fmt.Errorf("the task %q failed on %s: %s", strings.TrimSpace(now.Action()+" "+now.Target), now.Node, now.Status)
		}
		answered = time.Now()
		return !now.Running(), nil
	})
}

// StopTask asks a task to stop. It ends a moment later, with an error.
func (c *Client) StopTask(ctx context.Context, task model.Task) error {
	_, err := c.write(ctx, "stop the task", http.MethodDelete, taskPath(task), nil)
	return err
}
