package proxmox

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pvefleet/model"
)

// coverReads limits Cover's parallel requests. Listing a large storage keeps a Proxmox worker busy.
const coverReads = 4

// Cover reads the backup jobs and the backups on each storage (a shared one once). It makes no per-guest request.
// The result records what could not be read. It fails only if the credentials are rejected or ctx ends.
func (c *Client) Cover(ctx context.Context, snapshot model.Snapshot) (*model.Cover, error) {
	r := &coverReader{client: c, cover: &model.Cover{At: time.Now()}}
	cover := r.cover
	r.group.SetLimit(coverReads)
	r.run(func() (err error) {
		cover.Permissions, err = c.Permissions(ctx)
		return err
	})
	r.run(func() (err error) {
		cover.Jobs, err = c.BackupJobs(ctx)
		cover.JobsRead = err == nil
		return err
	})
	for store, readers := range backupStorages(snapshot) {
		cover.Storages = append(cover.Storages, store.Name)
		r.run(func() error { return r.readStorage(ctx, store, readers) })
	}
	if err := cmp.Or(r.group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	slices.Sort(cover.Storages)
	cover.Storages = slices.Compact(cover.Storages)
	slices.SortFunc(cover.Unread, func(a, b model.Datastore) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name))
	})
	model.SortBackups(cover.Backups)
	if err := cmp.Or(r.readBirths(ctx, snapshot), ctx.Err()); err != nil {
		return nil, err
	}
	return cover, nil
}

type coverReader struct {
	client *Client
	group  errgroup.Group
	mutex  sync.Mutex
	cover  *model.Cover
}

func (r *coverReader) run(read func() error) {
	r.group.Go(func() error {
		if err := read(); errors.Is(err, model.ErrUnauthorized) {
			return err
		}
		return nil
	})
}

// backupStorages maps each backup storage to the nodes that can list it now. A shared storage has no node in its key.
func backupStorages(snapshot model.Snapshot) map[model.Datastore][]string {
	stores := map[model.Datastore][]string{}
	for _, storage := range snapshot.Storages {
		if !storage.HoldsBackups() {
			continue
		}
		store := model.Datastore{Node: storage.Node, Name: storage.Name}
		if storage.SameOnAllNodes() {
			store.Node = ""
		}
		readers := stores[store]
		if node, _ := snapshot.Node(storage.Node); node.Online() && storage.Active {
			readers = append(readers, storage.Node)
		}
		stores[store] = readers
	}
	return stores
}

// readStorage asks a second node if the first cannot list a shared storage.
func (r *coverReader) readStorage(ctx context.Context, store model.Datastore, readers []string) error {
	var backups []model.Backup
	err := model.ErrNodeDown
	for _, node := range readers[:min(len(readers), 2)] {
		backups, err = r.client.Backups(ctx, model.Datastore{Node: node, Name: store.Name})
		if err == nil || model.IsDenied(err) {
			break
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.cover.Backups = append(r.cover.Backups, backups...); err != nil {
		r.cover.Unread = append(r.cover.Unread, store)
	}
	return err
}

// readBirths uses each node's tasks to find when a VMID with backups was reused for another guest.
func (r *coverReader) readBirths(ctx context.Context, snapshot model.Snapshot) error {
	cover := r.cover
	if len(cover.Backups) == 0 {
		return nil
	}
	oldest, byVMID := cover.Backups[len(cover.Backups)-1].Created, map[int][]model.Task{}
	for _, node := range snapshot.Nodes {
		if !node.Online() {
			continue
		}
		r.run(func() error {
			tasks, err := r.client.NodeTasks(ctx, node.Name, oldest)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			for _, task := range tasks {
				if slices.Contains([]string{"create", "destroy", "restore"}, task.Action()) && !task.Running() && !task.Failed() {
					byVMID[task.VMID] = append(byVMID[task.VMID], task)
				}
			}
			return err
		})
	}
	if err := r.group.Wait(); err != nil {
		return err
	}
	cover.Births = map[int][]model.Birth{}
	for vmid, tasks := range byVMID {
		if backups := cover.OfVMID(vmid); len(backups) > 0 {
			cover.Births[vmid] = r.client.births(ctx, tasks, backups)
		}
	}
	return nil
}

func (c *Client) births(ctx context.Context, tasks []model.Task, backups []model.Backup) (births []model.Birth) {
	slices.SortFunc(tasks, func(a, b model.Task) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.UPID, b.UPID)) })
	for _, task := range tasks {
		// Times are in whole seconds. A backup from the second in which a guest was destroyed still belongs to it.
		birth := model.Birth{At: task.Started.Add(time.Second)}
		switch action := task.Action(); {
		case action == "create":
			birth.At = task.Started
		case action == "restore" && len(births) == 0:
			// As far as is known, only one guest ever had the VMID.
			continue
		case action == "restore":
			birth.From = c.restoredFrom(ctx, task, backups)
		}
		if len(births) > 0 && birth.At.Before(births[len(births)-1].At) {
			birth.At = births[len(births)-1].At
		}
		births = append(births, birth)
	}
	return births
}

// restoredFrom returns the time of the backup named in a restore's log or, if that is gone, of the last backup before it.
func (c *Client) restoredFrom(ctx context.Context, task model.Task, backups []model.Backup) time.Time {
	lines, _ := c.TaskLog(ctx, task)
	log := strings.Join(lines, "\n")
	at := slices.IndexFunc(backups, func(backup model.Backup) bool { return strings.Contains(log, path.Base(backup.VolID)) })
	if at < 0 {
		at = slices.IndexFunc(backups, func(backup model.Backup) bool { return !backup.Created.After(task.Started) })
	}
	if at < 0 {
		return time.Time{}
	}
	return backups[at].Created
}
