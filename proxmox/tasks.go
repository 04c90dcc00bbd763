package proxmox

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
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
	path := nodePath(task.Node) + "/tasks/" + url.PathEscape(task.UPID) + "/log?start=0&limit=" + strconv.Itoa(logLines)
	records, err := readList[struct{ T text }](ctx, c, "the log of the task", path)
	lines := make([]string, len(records))
	for i, record := range records {
		lines[i] = string(record.T)
	}
	return lines, err
}
