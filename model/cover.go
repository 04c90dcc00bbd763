package model

import (
	"slices"
	"sync"
	"time"

	"pvefleet/model/lists"
)

// Cover is one read of the cluster's backups and backup jobs. Do not change it once it is in use.
type Cover struct {
	At time.Time
	// Backups lists every backup that the caller may see, newest first, including those of deleted guests.
	Backups []Backup
	// Storages names those that take backups. Unread holds the ones that could not be listed; a shared one has no node.
	Storages []string
	Unread   []Datastore
	Jobs     []BackupJob
	// JobsRead is false without Sys.Audit.
	JobsRead bool
	// Permissions is nil if they could not be read.
	Permissions Permissions
	// Births holds, oldest first, when a VMID passed to another guest.
	Births map[int][]Birth

	indexed sync.Once
	byVMID  map[int][]Backup
}

// Birth is the time when a VMID was reused by another guest.
type Birth struct {
	At time.Time
	// From is when the backup was made that the guest was restored from. It is zero for a new guest.
	From time.Time
}

// GuestCover is one guest's backups and backup jobs.
type GuestCover struct {
	// Backups are the guest's own, newest first. Earlier ones are of other guests that had its VMID.
	Backups, Earlier []Backup
	// Jobs lists the jobs that select the guest, including disabled ones.
	Jobs     []BackupJob
	JobsRead bool
	// Unknown says why there may be backups that are not listed. It is empty if all were seen.
	Unknown string
	// At is the time of the reading.
	At time.Time
}

// OfVMID returns the backups under a VMID, newest first, whichever guest had it.
func (c *Cover) OfVMID(vmid int) []Backup {
	c.indexed.Do(func() {
		c.byVMID = map[int][]Backup{}
		for _, backup := range c.Backups {
			c.byVMID[backup.VMID] = append(c.byVMID[backup.VMID], backup)
		}
	})
	return c.byVMID[vmid]
}

// Of returns the backups and jobs of a guest on the cluster. For a nil Cover they are unknown.
func (c *Cover) Of(guest LiveGuest) GuestCover {
	if c == nil {
		return GuestCover{Unknown: "the backups were not read"}
	}
	cover := GuestCover{At: c.At, JobsRead: c.JobsRead, Unknown: c.Unseen(guest.VMID, guest.Node)}
	for _, job := range c.Jobs {
		if job.selects(guest) {
			cover.Jobs = append(cover.Jobs, job)
		}
	}
	for _, backup := range c.OfVMID(guest.VMID) {
		if backup.Kind == guest.Kind && descends(c.Births[guest.VMID], backup.Created) {
			cover.Backups = append(cover.Backups, backup)
		} else {
			cover.Earlier = append(cover.Earlier, backup)
		}
	}
	return cover
}

// descends reports whether today's guest is the one that had the VMID at a time, or was restored from that one.
func descends(births []Birth, at time.Time) bool {
	generation := func(at time.Time) int {
		if later := slices.IndexFunc(births, func(birth Birth) bool { return birth.At.After(at) }); later >= 0 {
			return later
		}
		return len(births)
	}
	wanted, current := generation(at), len(births)
	for current > wanted && !births[current-1].From.IsZero() {
		current = min(generation(births[current-1].From), current-1)
	}
	return current == wanted
}

// Unseen returns why a VMID may have backups that are not listed, or "". With a node, it ignores other nodes' local storage.
// VMID 0 means any guest.
func (c *Cover) Unseen(vmid int, node string) string {
	if c.Permissions == nil {
		return "the login's privileges could not be read"
	}
	for _, store := range c.Unread {
		switch {
		case store.Node == "":
			return "the storage " + store.Name + " could not be read"
		case node == "" || store.Node == node:
			return "the storage " + store.Name + " on " + store.Node + " could not be read"
		}
	}
	for _, storage := range c.Storages {
		switch path := StorageACL(storage); {
		case c.Permissions.Allows(path, "Datastore.Allocate"):
		case !c.Permissions.Allows(path, "Datastore.AllocateSpace"):
			return "the login lacks Datastore.AllocateSpace on " + path
		case !c.Permissions.Allows(GuestACL(vmid), "VM.Backup"):
			return "the login lacks VM.Backup"
		}
	}
	// A storage that the login may not audit is not even listed.
	if !c.Permissions.Allows("/storage/*", "Datastore.Audit") {
		return "the login lacks Datastore.Audit on /storage"
	}
	return ""
}

// Newest returns the guest's newest backup that is not known to be damaged.
func (g GuestCover) Newest() (Backup, bool) {
	return lists.Find(g.Backups, func(backup Backup) bool { return !backup.Damaged() })
}

// Scheduled reports whether an enabled job backs the guest up.
func (g GuestCover) Scheduled() bool {
	return slices.ContainsFunc(g.Jobs, func(job BackupJob) bool { return job.Enabled })
}

// StaleBackup is the age from which a backup that no job renews no longer counts as protection.
const StaleBackup = 7 * 24 * time.Hour

// Unprotected reports whether the guest is known to have no backup, or only a stale one and no enabled job.
func (g GuestCover) Unprotected() bool {
	newest, found := g.Newest()
	return g.Unknown == "" && (!found || g.JobsRead && !g.Scheduled() && g.At.Sub(newest.Created) > StaleBackup)
}
