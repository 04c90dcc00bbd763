package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
)

const backupTask, logTime = "vzdump", "2006-01-02 15:04:05"

// dump is one run of vzdump, for one guest.
type dump struct {
	cluster *Cluster
	task    *task
	params  map[string]string
	store   datastore
	vmid    int

	queued, begun bool
	// locked is the guest while the run holds its lock.
	locked  *Guest
	backup  *Backup
	failure error
}

func (c *Cluster) vzdump(r *request) (any, error) {
	vmid, storage := number(r.params["vmid"]), cmp.Or(r.params["storage"], "local")
	for _, name := range []string{"notes-template", "protected"} {
		if r.params[name] != "" && r.params["storage"] == "" {
			return nil, badParameter("storage", "missing property - '"+name+"' requires this property")
		}
	}
	if vmid == 0 {
		return nil, badParameter("vmid", "property is missing")
	}
	if guest, found := c.guests[vmid]; found && guest.Node != r.node {
		return "OK", nil
	}
	store, err := c.datastore(storage)
	if err = cmp.Or(c.mayBackUp(storage, vmid), err); err != nil {
		return nil, err
	}
	d := &dump{cluster: c, params: r.params, store: store, vmid: vmid}
	d.task = c.newTask(r.actor, backupTask, fmt.Sprint(vmid), d.finish)
	d.task.ready, d.task.cleanUp = d.ready, d.unlock
	c.finishDueTasks()
	return d.task.upid, nil
}

func (d *dump) info(format string, args ...any) {
	d.task.log = append(d.task.log, "INFO: "+fmt.Sprintf(format, args...))
}

func (d *dump) prunes() bool { return d.params["remove"] != "0" }

// ready lets one backup at a time run on a node.
func (d *dump) ready() bool {
	c := d.cluster
	ahead := c.tasks[:slices.Index(c.tasks, d.task)]
	if slices.ContainsFunc(ahead, func(t *task) bool { return t.kind == backupTask && t.node == d.task.node && t.running() }) {
		if !d.queued {
			d.info("trying to get global lock - waiting...")
		}
		d.queued = true
		return false
	}
	if !d.begun {
		if d.queued {
			d.info("got global lock")
			d.task.due = time.Now().Add(c.faults.TaskTime)
		}
		d.begun, d.failure = true, d.begin()
	}
	return d.failure != nil || !c.faults.HoldBackups
}

func (d *dump) begin() error {
	c, guest := d.cluster, d.cluster.guests[d.vmid]
	d.info("starting new backup job: vzdump %d --storage %s --node %s", d.vmid, d.store.name, d.task.node)
	switch {
	case !slices.Contains(d.store.content, "backup"):
		return fmt.Errorf("can't use storage '%s' for backups - wrong content type", d.store.name)
	case guest == nil:
		return fmt.Errorf("unable to find VM '%d'", d.vmid)
	}
	d.backup = c.archive(guest, d.store, time.Now(), d.params["compress"])
	d.backup.Protected = d.params["protected"] == "1"
	variables := strings.NewReplacer("{{guestname}}", guest.Name(), "{{vmid}}", guest.id(), "{{node}}", guest.Node, "{{cluster}}", clusterName)
	d.backup.Notes = variables.Replace(d.params["notes-template"])
	if err := c.roomFor(d.backup, d.prunes()); err != nil {
		return err
	}
	d.info("Starting Backup of VM %d (%s)", d.vmid, dialects[guest.Kind].apiType)
	d.info("Backup started at %s", d.backup.Created.Format(logTime))
	d.info("status = %s", guest.status())
	if err := guest.unlocked(); err != nil {
		return err
	}
	guest.Config["lock"], d.locked = "backup", guest
	d.info("%s Name: %s", dialects[guest.Kind].noun, guest.Name())
	d.logVolumes()
	d.info("backup mode: %s", map[bool]string{true: cmp.Or(d.params["mode"], "snapshot"), false: "stop"}[guest.Running])
	maker := map[bool]string{true: "Proxmox Backup Server", false: "vzdump"}[d.store.kind == "pbs"]
	d.info("creating %s archive '%s'", maker, d.backup.location(d.store))
	d.progress(12, 50)
	return nil
}

func (d *dump) logVolumes() {
	for _, slot := range slices.Sorted(maps.Keys(d.backup.config)) {
		volume := parseDrive(d.backup.config[slot])
		_, included := d.backup.contents[slot]
		switch vm, path := d.backup.Kind == model.KindVM, cmp.Or(volume.options["mp"], "/"); {
		case !isDrive(slot) || volume.cdrom():
		case vm && included:
			d.info("include disk '%s' '%s' %s", slot, volume.id(), exactSize(volume.size))
		case vm:
			d.info("exclude disk '%s' '%s' (backup=no)", slot, volume.id())
		case included:
			d.info("including mount point %s ('%s') in backup", slot, path)
		case volume.owned():
			d.info("excluding volume mount point %s ('%s') from backup (disabled)", slot, path)
		default:
			d.info("excluding bind mount point %s ('%s') from backup (not a volume)", slot, path)
		}
	}
}

// progress logs a VM backup's progress. Container backups log none.
func (d *dump) progress(percentages ...int) {
	var total float64
	for slot := range d.backup.contents {
		total += parseDrive(d.backup.config[slot]).size.In(model.GiB)
	}
	for _, percent := range percentages {
		if d.backup.Kind == model.KindVM {
			d.info("%3d%% (%.1f GiB of %.1f GiB) in %ds, read: 812.0 MiB/s, write: 204.3 MiB/s",
				percent, total*float64(percent)/100, total, percent/4)
		}
	}
}

func (d *dump) unlock() {
	if d.locked != nil {
		delete(d.locked.Config, "lock")
	}
}

func (d *dump) finish() error {
	c := d.cluster
	d.unlock()
	switch {
	case d.failure != nil:
	case slices.Contains(c.faults.FullStorages, d.store.name):
		d.failure = errors.New("vma_queue_write: write error - No space left on device")
	case slices.Contains(c.faults.FailBackup, d.vmid):
		d.failure = errors.New("job failed with err -5 - Input/output error")
	}
	if d.failure != nil {
		d.task.log = append(d.task.log, fmt.Sprintf("ERROR: Backup of VM %d failed - %s", d.vmid, d.failure))
		d.info("Failed at %s", time.Now().Format(logTime))
		d.info("Backup job finished with errors")
		return errors.New("job errors")
	}
	d.progress(87, 100)
	if d.store.kind != "pbs" {
		d.info("archive file size: %.2fGB", d.backup.size.In(model.GiB))
	}
	if c.backups = append(c.backups, d.backup); d.backup.Notes != "" {
		d.info("adding notes to backup")
	}
	if d.backup.Protected {
		d.info("marking backup as protected")
	}
	if d.prunes() {
		pruned := c.prune(d.backup)
		for _, backup := range pruned {
			d.info("removing backup '%s'", backup.VolID)
		}
		d.info("pruned %d backup(s)", len(pruned))
	}
	d.info("Finished Backup of VM %d (00:00:25)", d.vmid)
	d.info("Backup job finished successfully")
	return nil
}
