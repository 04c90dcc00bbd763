package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// BackupJob is a scheduled backup. It covers its VMIDs, or the members of its pool, or all guests but those excluded.
type BackupJob struct {
	ID             string
	VMIDs, Exclude []int
	Pool           string
	All, Disabled  bool
	// Storage is nfs and Schedule is 21:00, unless they are given.
	Storage, Schedule string
}

// ReplicationJob copies a guest's disks to another node.
type ReplicationJob struct {
	VMID, Number int
	Target       string
	Disabled     bool
}

// AddBackupJobs adds scheduled backups. They never run.
func (c *Cluster) AddBackupJobs(jobs ...BackupJob) {
	defer c.lock()()
	c.backupJobs = append(c.backupJobs, jobs...)
}

// BackupJobs lists the scheduled backups.
func (c *Cluster) BackupJobs() []BackupJob {
	defer c.lock()()
	return slices.Clone(c.backupJobs)
}

// AddReplicationJobs adds replication jobs.
func (c *Cluster) AddReplicationJobs(jobs ...ReplicationJob) {
	defer c.lock()()
	c.replicationJobs = append(c.replicationJobs, jobs...)
}

// ReplicationJobs lists the replication jobs.
func (c *Cluster) ReplicationJobs() []ReplicationJob {
	defer c.lock()()
	return slices.Clone(c.replicationJobs)
}

func (j BackupJob) covers(guest *Guest) bool {
	return slices.Contains(j.VMIDs, guest.VMID) || (j.Pool != "" && j.Pool == guest.Pool) || (j.All && !slices.Contains(j.Exclude, guest.VMID))
}

func (j ReplicationJob) id() string { return fmt.Sprintf("%d-%d", j.VMID, j.Number) }

func vmidList(vmids []int) string {
	var texts []string
	for _, vmid := range vmids {
		texts = append(texts, strconv.Itoa(vmid))
	}
	return strings.Join(texts, ",")
}

func (c *Cluster) listBackupJobs(*request) (any, error) {
	type record struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Enabled  int    `json:"enabled"`
		Mode     string `json:"mode"`
		Storage  string `json:"storage"`
		Schedule string `json:"schedule"`
		VMIDs    string `json:"vmid,omitempty"`
		Exclude  string `json:"exclude,omitempty"`
		Pool     string `json:"pool,omitempty"`
		All      int    `json:"all,omitempty"`
	}
	list := []record{}
	for _, job := range c.backupJobs {
		list = append(list, record{
			ID: job.ID, Type: "vzdump", Enabled: flag(!job.Disabled), Mode: "snapshot",
			Storage: cmp.Or(job.Storage, "nfs"), Schedule: cmp.Or(job.Schedule, "21:00"),
			VMIDs: vmidList(job.VMIDs), Exclude: vmidList(job.Exclude), Pool: job.Pool, All: flag(job.All),
		})
	}
	return list, c.require("/", "Sys.Audit")
}

// notBackedUp treats a guest in a disabled job as backed up, as Proxmox does.
func (c *Cluster) notBackedUp(*request) (any, error) {
	list := []object{}
	for _, guest := range c.sortedGuests() {
		if c.sees(guest) && !slices.ContainsFunc(c.backupJobs, func(job BackupJob) bool { return job.covers(guest) }) {
			list = append(list, object{"vmid": guest.VMID, "name": guest.Name(), "type": dialects[guest.Kind].apiType})
		}
	}
	return list, c.require("/", "Sys.Audit")
}

func (c *Cluster) listReplicationJobs(*request) (any, error) {
	list := []object{}
	for _, job := range c.replicationJobs {
		guest := c.guests[job.VMID]
		if guest == nil || !c.sees(guest) {
			continue
		}
		record := object{"id": job.id(), "type": "local", "guest": job.VMID, "jobnum": job.Number, "source": guest.Node, "target": job.Target}
		if job.Disabled {
			record["disable"] = 1
		}
		list = append(list, record)
	}
	return list, nil
}

// stillInUse rejects a destroy without purge of a guest that HA or replication uses.
func (c *Cluster) stillInUse(guest *Guest) error {
	if guest.HAState != "" {
		return failed("unable to remove " + guest.title() + " - used in HA resources and purge parameter not set.")
	}
	for _, job := range c.replicationJobs {
		if job.VMID == guest.VMID {
			return failed(fmt.Sprintf("There is a replication job '%s' for guest '%d' - Please remove that first.", job.id(), job.VMID))
		}
	}
	return nil
}

// purge removes a VMID from all jobs, and deletes a backup job that becomes empty.
func (c *Cluster) purge(vmid int) {
	c.replicationJobs = slices.DeleteFunc(c.replicationJobs, func(job ReplicationJob) bool { return job.VMID == vmid })
	c.backupJobs = slices.DeleteFunc(c.backupJobs, func(job BackupJob) bool { return slices.Equal(job.VMIDs, []int{vmid}) })
	without := func(vmids []int) []int {
		return slices.DeleteFunc(slices.Clone(vmids), func(other int) bool { return other == vmid })
	}
	for i, job := range c.backupJobs {
		c.backupJobs[i].VMIDs, c.backupJobs[i].Exclude = without(job.VMIDs), without(job.Exclude)
	}
}
