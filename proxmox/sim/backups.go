package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
)

// Backup is an archive on a storage.
type Backup struct {
	// Node is empty on a shared storage.
	VolID, Storage, Node string
	VMID                 int
	Kind                 model.Kind
	Created              time.Time
	Notes                string
	Protected            bool
	// Verification is "ok" or "failed", and is listed only on the storage pbs.
	Verification string

	size   model.Size
	config model.GuestConfig
	// contents holds the marker of each volume in the archive, by slot.
	contents map[string]string
}

// Disk returns the marker that the archive holds for a slot.
func (b Backup) Disk(slot string) string { return b.contents[slot] }

// Retention is a storage's limits on the backups of one guest.
type Retention struct {
	// Keep has the rules, such as "keep-last" and "keep-daily". Without any, all backups are kept.
	Keep map[string]int
	// MaxProtected is max-protected-backups. Unset, it is 5 for a caller without Datastore.Allocate.
	MaxProtected int
}

// AddPBS adds "pbs", a shared storage on a Proxmox Backup Server.
func (c *Cluster) AddPBS() {
	defer c.lock()()
	c.hasPBS = true
}

// SetRetention limits the backups on a storage.
func (c *Cluster) SetRetention(storage string, retention Retention) {
	defer c.lock()()
	c.retention[storage] = retention
}

// AddBackup stores a backup of a guest as it is now, as a job would have at that time. It prunes nothing.
// It returns the volume id, or "" if there is no such guest or storage.
func (c *Cluster) AddBackup(vmid int, storage string, at time.Time) string {
	defer c.lock()()
	store, err := c.datastore(storage)
	guest, found := c.guests[vmid]
	if err != nil || !found {
		return ""
	}
	backup := c.archive(guest, store, at, "zstd")
	backup.Notes = guest.Name()
	c.backups = append(c.backups, backup)
	return backup.VolID
}

// EditBackup changes a backup's notes, protection or verification directly. The function must not call the cluster.
func (c *Cluster) EditBackup(volid string, change func(*Backup)) {
	defer c.lock()()
	for _, backup := range c.backups {
		if backup.VolID == volid {
			change(backup)
		}
	}
}

// Backups lists the backups on all storages, in the order in which they were stored.
func (c *Cluster) Backups() (backups []Backup) {
	defer c.lock()()
	for _, backup := range c.backups {
		backups = append(backups, *backup)
	}
	return backups
}

// WriteDisk writes a marker, as test data, to the volume in a slot. It reports whether the volume exists.
func (c *Cluster) WriteDisk(vmid int, slot, marker string) bool {
	defer c.lock()()
	guest, found := c.guests[vmid]
	if !found || guest.Config[slot] == "" {
		return false
	}
	guest.write(parseDrive(guest.Config[slot]).id(), marker)
	return true
}

// ReadDisk returns the marker on the volume in a slot. A new volume has none.
func (c *Cluster) ReadDisk(vmid int, slot string) string {
	defer c.lock()()
	if guest, found := c.guests[vmid]; found {
		return guest.contents[parseDrive(guest.Config[slot]).id()]
	}
	return ""
}

func (g *Guest) write(volume, marker string) {
	if marker == "" {
		delete(g.contents, volume)
		return
	}
	if g.contents == nil {
		g.contents = map[string]string{}
	}
	g.contents[volume] = marker
}

// backedUp reports whether backups include a drive.
func backedUp(kind model.Kind, slot string, d drive) bool {
	if kind == model.KindLXC {
		return slot == "rootfs" || d.owned() && d.options["backup"] == "1"
	}
	return !d.cdrom() && d.options["backup"] != "0"
}

// archive describes a backup of the settings that are in effect. It is not stored yet.
func (c *Cluster) archive(guest *Guest, store datastore, at time.Time, compress string) *Backup {
	backup := &Backup{
		Storage: store.name, Node: c.fileKey(guest.Node, store.name+":").node, VMID: guest.VMID, Kind: guest.Kind,
		Created: at.Truncate(time.Second), config: model.GuestConfig{}, contents: map[string]string{},
	}
	for _, key := range guest.keys() {
		value := guest.current(key)
		if value == "" || key == "lock" || family(key) == "unused" {
			continue
		}
		backup.config[key] = value
		if d := parseDrive(value); isDrive(key) && backedUp(guest.Kind, key, d) {
			backup.contents[key], backup.size = guest.contents[d.id()], backup.size+d.size
		}
	}
	// An archive is compressed. Proxmox Backup Server lists the full size of the disks.
	if store.kind != "pbs" {
		backup.size /= 8
	}
	// Tests can start two backups in one second, which real backups never do.
	for backup.name(store, compress); c.findBackup(guest.Node, backup.VolID) != nil; backup.name(store, compress) {
		backup.Created = backup.Created.Add(time.Second)
	}
	return backup
}

func (b *Backup) name(store datastore, compress string) {
	group, extension := "vm", ".vma"
	if b.Kind == model.KindLXC {
		group, extension = "ct", ".tar"
	}
	extension += map[string]string{"zstd": ".zst", "gzip": ".gz", "lzo": ".lzo", "1": ".lzo"}[compress]
	name := fmt.Sprintf("vzdump-%s-%d-%s%s", dialects[b.Kind].apiType, b.VMID, b.Created.UTC().Format("2006_01_02-15_04_05"), extension)
	if store.kind == "pbs" {
		name = fmt.Sprintf("%s/%d/%s", group, b.VMID, b.Created.UTC().Format(time.RFC3339))
	}
	b.VolID = store.name + ":backup/" + name
}

// location is the backup's name in a task log.
func (b *Backup) location(store datastore) string {
	_, name, _ := strings.Cut(b.VolID, ":backup/")
	if store.kind == "pbs" {
		return name
	}
	return store.path + "/dump/" + name
}

func (b *Backup) seenFrom(node string) bool { return b.Node == "" || b.Node == node }

func (c *Cluster) findBackup(node, volid string) *Backup {
	for _, backup := range c.backups {
		if backup.VolID == volid && backup.seenFrom(node) {
			return backup
		}
	}
	return nil
}

func (c *Cluster) mayBackUp(storage string, vmid int) error {
	return cmp.Or(c.require("/storage/"+storage, "Datastore.AllocateSpace"), c.require(fmt.Sprint("/vms/", vmid), "VM.Backup"))
}

func (c *Cluster) mayRead(backup *Backup) error {
	if c.hasPrivilege("Datastore.Allocate") {
		return nil
	}
	return c.mayBackUp(backup.Storage, backup.VMID)
}

func (c *Cluster) requestedBackup(r *request, volid string) (*Backup, error) {
	backup := c.findBackup(r.node, volid)
	if backup == nil {
		return nil, fmt.Errorf("volume '%s' does not exist", volid)
	}
	return backup, c.mayRead(backup)
}

// backupRecords silently omits the backups that the caller cannot read.
func (c *Cluster) backupRecords(r *request, store datastore) []object {
	list := []object{}
	for _, b := range c.backups {
		if b.Storage != store.name || !b.seenFrom(r.node) || c.mayRead(b) != nil || cmp.Or(number(r.params["vmid"]), b.VMID) != b.VMID {
			continue
		}
		_, format, _ := strings.Cut(b.location(store), ".")
		if store.kind == "pbs" {
			format = "pbs-" + b.location(store)[:2]
		}
		record := object{
			"volid": b.VolID, "content": "backup", "format": format, "subtype": dialects[b.Kind].apiType,
			"vmid": b.VMID, "ctime": b.Created.Unix(), "size": b.size,
		}
		if b.Notes != "" {
			record["notes"], _, _ = strings.Cut(b.Notes, "\n")
		}
		if b.Protected {
			record["protected"] = 1
		}
		if store.kind == "pbs" && b.Verification != "" {
			record["verification"] = object{"state": b.Verification, "upid": "UPID:pbs:00000001:00000001:00000001:00000001:verify::root@pam:"}
		}
		list = append(list, record)
	}
	return list
}

func (c *Cluster) extractConfig(r *request) (any, error) {
	backup, err := c.requestedBackup(r, r.params["volume"])
	if err != nil {
		return nil, err
	}
	var saved strings.Builder
	for _, key := range slices.Sorted(maps.Keys(backup.config)) {
		if key != "description" {
			fmt.Fprintf(&saved, "%s: %s\n", key, backup.config[key])
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(backup.contents)) {
		if backup.Kind == model.KindVM {
			fmt.Fprintf(&saved, "#qmdump#map:%s:drive-%[1]s:%s:raw:\n", slot, parseDrive(backup.config[slot]).datastore)
		}
	}
	return saved.String(), c.require(fmt.Sprint("/vms/", backup.VMID), "VM.Backup")
}

func (c *Cluster) updateBackup(r *request) (any, error) {
	backup, err := c.requestedBackup(r, requestedVolume(r))
	if err != nil {
		return nil, err
	}
	if protected, given := r.params["protected"]; given {
		if err := c.roomToProtect(backup); err != nil && protected == "1" && !backup.Protected {
			return nil, err
		}
		backup.Protected = protected == "1"
	}
	if notes, given := r.params["notes"]; given {
		backup.Notes = notes
	}
	return nil, nil
}

func (c *Cluster) deleteBackup(r *request) (any, error) {
	backup, err := c.requestedBackup(r, requestedVolume(r))
	if err == nil {
		err = c.mayBackUp(backup.Storage, backup.VMID)
	}
	if err != nil {
		return nil, err
	}
	return c.startTask(r.actor, "imgdel", fmt.Sprintf("%d@%s", backup.VMID, backup.Storage), func() error {
		if backup.Protected {
			return fmt.Errorf("cannot remove protected volume '%s' on '%s'", strings.TrimPrefix(backup.VolID, backup.Storage+":"), backup.Storage)
		}
		c.backups = slices.DeleteFunc(c.backups, func(other *Backup) bool { return other == backup })
		return nil
	}), nil
}
