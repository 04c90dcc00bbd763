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

// restoreJob is one task that restores a guest from a backup.
type restoreJob struct {
	cluster *Cluster
	request *request
	backup  *Backup
	// guest occupies the VMID during the restore: the guest being overwritten, or an empty one.
	guest      *Guest
	overwrites bool
	// freed is set once the old disks are gone, which is before the backup is read.
	freed   bool
	config  model.GuestConfig
	failure error
}

func (c *Cluster) restore(r *request, kind model.Kind, volid string) (any, error) {
	backup, err := c.requestedBackup(r, volid)
	if err != nil {
		return nil, err
	}
	job := &restoreJob{cluster: c, request: r, backup: backup}
	if err := job.claim(kind); err != nil {
		return nil, err
	}
	store, _ := c.datastore(backup.Storage)
	opening := "restore vma archive: zstd -q -d -c " + backup.location(store) +
		" | vma extract -v -r /var/tmp/vzdumptmp.fifo - /var/tmp/vzdumptmp"
	if kind == model.KindLXC {
		opening = "recovering backed-up configuration from '" + volid + "'"
	} else if store.kind == "pbs" {
		opening = "restore proxmox backup image: /usr/bin/pbs-restore --repository root@pam@pbs:store " + backup.location(store)
	}
	t := c.newTask(r.actor, dialects[kind].taskPrefix+"restore", job.guest.id(), job.finish, opening)
	if job.failure = job.buildConfig(); job.failure == nil {
		job.freeDisks()
		if kind == model.KindVM {
			t.log = append(t.log, "progress 50% (read 10737418240 bytes, duration 12 sec)")
		}
	}
	t.ready, t.cleanUp = func() bool { return job.failure != nil || !c.faults.HoldRestores }, job.abandon
	c.finishDueTasks()
	return t.upid, nil
}

// claim runs the checks that reject the request itself, and locks the VMID.
func (j *restoreJob) claim(kind model.Kind) error {
	c, r := j.cluster, j.request
	guest := &Guest{VMID: number(r.params["vmid"]), Kind: kind, Node: r.node, Config: model.GuestConfig{}, createdAt: time.Now()}
	old, taken := c.guests[guest.VMID]
	refuse := func(reason string) error { return fmt.Errorf("unable to restore %s - %s", guest.title(), reason) }
	switch {
	case !taken:
		if _, err := c.newGuest(r, kind, "vmid"); err != nil {
			return err
		}
	case r.params["force"] != "1" || old.Kind != kind || old.Node != r.node:
		return refuse(fmt.Sprintf("%s already exists on node '%s'", old.title(), old.Node))
	case old.Running && kind == model.KindLXC:
		return errors.New("can't overwrite running container")
	case old.Running:
		return refuse("vm is running")
	case old.Config["protection"] == "1":
		return refuse("protection mode enabled")
	case old.unlocked() != nil:
		return refuse(old.unlocked().Error())
	default:
		guest = old
	}
	if err := cmp.Or(c.require("/vms/"+guest.id(), "VM.Allocate", "VM.Backup"), j.checkTargets(guest)); err != nil {
		return err
	}
	guest.Config["lock"] = "create"
	j.guest, j.overwrites, c.guests[guest.VMID] = guest, taken, guest
	return nil
}

func (j *restoreJob) checkTargets(guest *Guest) error {
	c, params := j.cluster, j.request.params
	if pool := params["pool"]; pool != "" && c.poolExists(pool) != nil {
		return c.poolExists(pool)
	}
	if guest.Kind == model.KindVM {
		if params["start"] == "1" {
			return c.require("/vms/"+guest.id(), "VM.PowerMgmt")
		}
		return nil
	}
	for key := range params {
		if family(key) == "mp" && params["rootfs"] == "" {
			return errors.New("mount points configured, but 'rootfs' not set - aborting")
		}
	}
	return c.checkDiskDatastore(guest, cmp.Or(parseDrive(params["rootfs"]).datastore, params["storage"], "local"))
}

// buildConfig computes the restored configuration, with new volumes. No data is lost yet if it fails.
func (j *restoreJob) buildConfig() error {
	c, params, saved := j.cluster, j.request.params, maps.Clone(j.backup.config)
	if j.backup.Kind != j.guest.Kind {
		return fmt.Errorf("ERROR: file '%s' has the wrong format", j.backup.VolID)
	}
	if j.guest.Kind == model.KindLXC {
		if saved["unprivileged"] != "1" && (!j.overwrites || j.guest.Config["unprivileged"] == "1") && !c.hasPrivilege("Sys.Modify") {
			return c.require("/", "Sys.Modify")
		}
		if params["rootfs"] != "" {
			maps.DeleteFunc(saved, func(key, _ string) bool { return isDrive(key) })
			given := maps.Clone(params)
			maps.DeleteFunc(given, func(key, _ string) bool { return !isDrive(key) })
			maps.Copy(saved, given)
		}
	}
	draft := Guest{VMID: j.guest.VMID, Kind: j.guest.Kind, Config: model.GuestConfig{}}
	for _, key := range slices.Sorted(maps.Keys(saved)) {
		value, err := j.setting(draft, key, saved[key])
		if err == nil && value != "" && (family(key) == "net" || parseDrive(value).owned()) {
			err = c.mayUse(key, value)
		}
		if err != nil {
			return err
		}
		if value != "" {
			draft.Config[key] = value
		}
	}
	j.config = draft.Config
	return nil
}

// setting returns a saved setting as it is restored, or "" if it is dropped.
func (j *restoreJob) setting(draft Guest, key, value string) (string, error) {
	d, params, root := parseDrive(value), j.request.params, j.request.user == Username
	container := draft.Kind == model.KindLXC
	switch _, held := j.backup.contents[key]; {
	case strings.HasPrefix(key, "lxc.") && !root:
		return "", nil
	case (family(key) == "hostpci" || family(key) == "usb") && !strings.Contains(value, "mapping=") && value != "spice" && !root:
		return "", fmt.Errorf("only root can set '%s' config for non-mapped devices", key)
	case isDrive(key) && container && !d.owned() && !root:
		return "", fmt.Errorf("restoring '%s' to bind mount is only possible for root", key)
	case isDrive(key) && !container && !held && !d.cdrom():
		return "", nil
	case !isDrive(key) || !d.owned():
		return value, nil
	}
	switch {
	case !container:
		d.datastore = cmp.Or(params["storage"], d.datastore)
	case params["rootfs"] == "":
		d.datastore = cmp.Or(params["storage"], "local")
	default:
		d.size, _ = model.ParseSize(d.volume, model.GiB)
	}
	if d.volume = draft.freeVolumeName(j.survivors()...); parseDrive(value).cloudInit() {
		d.volume = draft.cloudInitVolume()
	}
	return d.String(), j.cluster.checkDiskDatastore(&draft, d.datastore)
}

// survivors lists the volumes of an overwritten VM that the backup does not replace. They become unused.
func (j *restoreJob) survivors() (ids []string) {
	if j.guest.Kind == model.KindLXC {
		return nil
	}
	return slices.DeleteFunc(j.guest.volumes(), func(id string) bool {
		for slot := range j.backup.contents {
			if parseDrive(j.guest.Config[slot]).id() == id {
				return true
			}
		}
		return false
	})
}

func (j *restoreJob) freeDisks() {
	survivors := j.survivors()
	maps.DeleteFunc(j.guest.contents, func(id, _ string) bool { return !slices.Contains(survivors, id) })
	j.guest.Snapshots, j.freed = nil, true
}

// abandon imitates a failed restore: an overwritten VM loses its data, and a container is deleted once its volumes were touched.
func (j *restoreJob) abandon() {
	delete(j.guest.Config, "lock")
	if !j.overwrites || j.freed && j.guest.Kind == model.KindLXC {
		delete(j.cluster.guests, j.guest.VMID)
	}
}

func (j *restoreJob) finish() error {
	c, guest, params := j.cluster, j.guest, j.request.params
	if j.failure == nil && (slices.Contains(c.faults.FailRestore, guest.VMID) || j.backup.Verification == "failed") {
		j.failure = errors.New("restore failed - short read from the archive")
	}
	if j.failure != nil {
		j.abandon()
		return fmt.Errorf("unable to restore %s - %w", guest.title(), j.failure)
	}
	survivors := j.survivors()
	guest.Config, guest.superseded, guest.Pool = j.config, nil, cmp.Or(guest.Pool, params["pool"])
	guest.keepUnused(survivors)
	for slot, marker := range j.backup.contents {
		if guest.Config[slot] != "" {
			guest.write(parseDrive(guest.Config[slot]).id(), marker)
		}
	}
	// The start is a separate task, so the restore succeeds even if the start fails.
	if params["start"] == "1" {
		_ = c.newTask(j.request.actor, dialects[guest.Kind].taskPrefix+"start", guest.id(), func() error { return c.start(guest) }).finish()
	}
	return nil
}
