package proxmox

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"pvefleet/model"
)

// backupJobs maps each VMID to the jobs that list it. A job for all guests or for a pool lists none.
func (c *Client) backupJobs(ctx context.Context) (map[int][]string, error) {
	jobs, err := c.BackupJobs(ctx)
	byGuest := map[int][]string{}
	for _, job := range jobs {
		for _, vmid := range job.VMIDs {
			byGuest[vmid] = append(byGuest[vmid], job.ID)
		}
	}
	return byGuest, err
}

// BackupJobs reads the scheduled backups. It needs Sys.Audit on /.
func (c *Client) BackupJobs(ctx context.Context) ([]model.BackupJob, error) {
	type record struct {
		ID, Storage, Schedule, Node, Pool, VMID, Exclude text
		All                                              number
		Enabled                                          *number
		NextRun                                          number `json:"next-run"`
	}
	records, err := readList[record](ctx, c, "the backup jobs", "/cluster/backup")
	var jobs []model.BackupJob
	for _, r := range records {
		jobs = append(jobs, model.BackupJob{
			ID: string(r.ID), Storage: string(r.Storage), Schedule: string(r.Schedule), Node: string(r.Node), Pool: string(r.Pool),
			VMIDs: vmidsIn(r.VMID), Exclude: vmidsIn(r.Exclude), All: r.All != 0,
			Enabled: r.Enabled == nil || *r.Enabled != 0, Next: r.NextRun.time(),
		})
	}
	return jobs, err
}

func vmidsIn(list text) (vmids []int) {
	for _, member := range model.SplitTags(string(list)) {
		if vmid, err := strconv.Atoi(member); err == nil {
			vmids = append(vmids, vmid)
		}
	}
	return vmids
}

// replications reads the replication jobs of the guests that the caller may see. An id starts with its guest's VMID.
func (c *Client) replications(ctx context.Context) (map[int][]string, error) {
	jobs, err := readList[struct{ ID text }](ctx, c, "the replication jobs", "/cluster/replication")
	byGuest := map[int][]string{}
	for _, job := range jobs {
		guest, _, _ := strings.Cut(string(job.ID), "-")
		if vmid, err := strconv.Atoi(guest); err == nil {
			byGuest[vmid] = append(byGuest[vmid], string(job.ID))
		}
	}
	return byGuest, err
}

// backings reads the backend settings of the visible datastores.
func (c *Client) backings(ctx context.Context) (map[string]model.Backing, error) {
	type definition struct {
		Storage, Type, Pool, Path, MonHost text
		DataPool                           text    `json:"data-pool"`
		MaxProtected                       *number `json:"max-protected-backups"`
	}
	definitions, err := readList[definition](ctx, c, "the datastores' settings", "/storage")
	backings := map[string]model.Backing{}
	for _, d := range definitions {
		if d.Type == "rbd" {
			d.Pool = cmp.Or(d.Pool, "rbd")
		}
		backing := model.Backing{
			Type: string(d.Type), Pools: strings.Fields(string(d.Pool + " " + d.DataPool)), Path: string(d.Path), External: d.MonHost != "",
		}
		if d.MaxProtected != nil {
			backing.MaxProtected = new(int(*d.MaxProtected))
		}
		backings[string(d.Storage)] = backing
	}
	return backings, err
}
