package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
)

// The rules are those of AbstractConfig.pm in pve-guest-common.

var (
	snapshotName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{1,39}$`)
	// snapshotting lists the storage types that can snapshot any volume. The others need qcow2.
	snapshotting = []string{"zfspool", "lvmthin", "rbd", "btrfs"}
)

// Snapshot is one snapshot of a guest. One that a test adds is the child of the previous one,
// and captures the guest when its snapshots are first requested.
type Snapshot struct {
	Name, Description string
	Taken             time.Time
	WithMemory        bool
	// Incomplete marks a snapshot whose creation or deletion failed.
	Incomplete bool

	parent   string
	config   model.GuestConfig
	contents map[string]string
}

// staysOutOfSnapshots reports whether a setting is neither saved nor rolled back.
func staysOutOfSnapshots(key string) bool {
	return key == "description" || key == "lock" || family(key) == "unused"
}

// capture fills a snapshot with the settings that are in effect, and makes it the parent of the guest's present state.
func (g *Guest) capture(snapshot *Snapshot) {
	snapshot.parent, snapshot.config, snapshot.contents = g.parent, model.GuestConfig{}, maps.Clone(g.contents)
	for _, key := range g.keys() {
		if value := g.current(key); value != "" && !staysOutOfSnapshots(key) {
			snapshot.config[key] = value
		}
	}
	g.parent = snapshot.Name
}

func (g *Guest) snapshots() []Snapshot {
	if len(g.Snapshots) == 0 {
		g.parent = ""
	}
	for i := range g.Snapshots {
		if snapshot := &g.Snapshots[i]; snapshot.config == nil {
			snapshot.Taken = cmp.Or(snapshot.Taken, longAgo(g.VMID))
			g.capture(snapshot)
		}
	}
	return g.Snapshots
}

func (g *Guest) snapshot(name string) (Snapshot, error) {
	at := slices.IndexFunc(g.snapshots(), func(s Snapshot) bool { return s.Name == name })
	if at < 0 {
		return Snapshot{}, fmt.Errorf("snapshot '%s' does not exist", name)
	}
	return g.Snapshots[at], nil
}

// inSnapshot reports whether a snapshot holds the volume.
func (g *Guest) inSnapshot(volume string) bool {
	return slices.ContainsFunc(g.snapshots(), func(s Snapshot) bool { return slices.Contains(Guest{Config: s.config}.volumes(), volume) })
}

// listSnapshots ends with the pseudo-snapshot "current".
func listSnapshots(_ *request, guest *Guest) (any, error) {
	var list []object
	add := func(record object, parent string) {
		if list = append(list, record); parent != "" {
			record["parent"] = parent
		}
	}
	for _, snapshot := range guest.snapshots() {
		record := object{"name": snapshot.Name, "description": snapshot.Description, "snaptime": snapshot.Taken.Unix()}
		if guest.Kind == model.KindVM {
			record["vmstate"] = flag(snapshot.WithMemory)
		}
		if snapshot.Incomplete {
			record["snapstate"] = "prepare"
		}
		add(record, snapshot.parent)
	}
	add(object{"name": "current", "description": "You are here!", "running": flag(guest.Running), "digest": guest.digest()}, guest.parent)
	return list, nil
}

func snapshotConfig(r *request, guest *Guest) (any, error) {
	snapshot, err := guest.snapshot(r.PathValue("snapname"))
	config := object{"snaptime": snapshot.Taken.Unix()}
	for key, value := range snapshot.config {
		config[key] = guest.apiValue(key, value)
	}
	if snapshot.parent != "" {
		config["parent"] = snapshot.parent
	}
	return config, err
}

// canSnapshot is false for a bind mount too, which has no storage.
func (c *Cluster) canSnapshot(guest *Guest) bool {
	for key, setting := range guest.Config {
		d := parseDrive(setting)
		store, _ := c.datastore(d.datastore)
		if isDrive(key) && !d.cdrom() && !slices.Contains(snapshotting, store.kind) && !strings.HasSuffix(d.volume, ".qcow2") {
			return false
		}
	}
	return true
}

func (c *Cluster) guestFeature(r *request, guest *Guest) (any, error) {
	reply := object{"hasFeature": flag(r.params["feature"] != "snapshot" || c.canSnapshot(guest))}
	if guest.Kind == model.KindVM {
		reply["nodes"] = []string{guest.Node}
	}
	return reply, nil
}

// lockingTask fails immediately if it is refused. Otherwise it holds the guest's lock until its work is done.
func (c *Cluster) lockingTask(r *request, guest *Guest, verb, lock string, refusal error, work func()) string {
	if refusal = cmp.Or(refusal, guest.unlocked()); refusal != nil {
		return c.startGuestTask(r, guest, verb, func() error { return refusal })
	}
	guest.Config["lock"] = lock
	unlock := func() { delete(guest.Config, "lock") }
	t := c.newTask(r.actor, dialects[guest.Kind].taskPrefix+verb, guest.id(), func() error {
		unlock()
		work()
		return nil
	})
	t.cleanUp, t.ready = unlock, func() bool { return !c.faults.HoldSnapshots }
	c.finishDueTasks()
	return t.upid
}

func (c *Cluster) createSnapshot(r *request, guest *Guest) (any, error) {
	name := r.params["snapname"]
	reserved := map[model.Kind]bool{model.KindVM: strings.EqualFold(name, "pending"), model.KindLXC: name == "vzdump"}[guest.Kind]
	var refusal error
	switch _, unused := guest.snapshot(name); {
	case !snapshotName.MatchString(name):
		return nil, badParameter("snapname", "invalid format - invalid configuration ID '"+name+"'")
	case reserved || name == "current":
		return nil, fmt.Errorf("unable to use snapshot name '%s' (reserved name)", name)
	case guest.Kind == model.KindLXC && r.params["vmstate"] != "":
		return nil, badParameter("vmstate", "property is not defined in schema and the schema does not allow additional properties")
	case guest.Template():
		refusal = errors.New("you can't take a snapshot if it's a template")
	case unused == nil:
		refusal = fmt.Errorf("snapshot name '%s' already used", name)
	case !c.canSnapshot(guest):
		refusal = errors.New("snapshot feature is not available")
	}
	snapshot := Snapshot{
		Name: name, Description: r.params["description"], Taken: time.Now(), WithMemory: r.params["vmstate"] == "1" && guest.Running,
	}
	return c.lockingTask(r, guest, "snapshot", "snapshot", refusal, func() {
		guest.capture(&snapshot)
		guest.Snapshots = append(guest.Snapshots, snapshot)
	}), nil
}

func (c *Cluster) deleteSnapshot(r *request, guest *Guest) (any, error) {
	gone, refusal := guest.snapshot(r.PathValue("snapname"))
	return c.lockingTask(r, guest, "delsnapshot", "snapshot-delete", refusal, func() {
		guest.Snapshots = slices.DeleteFunc(guest.Snapshots, func(s Snapshot) bool { return s.Name == gone.Name })
		for i, snapshot := range guest.Snapshots {
			if snapshot.parent == gone.Name {
				guest.Snapshots[i].parent = gone.parent
			}
		}
		if guest.parent == gone.Name {
			guest.parent = gone.parent
		}
	}), nil
}

func (c *Cluster) rollBack(r *request, guest *Guest) (any, error) {
	if err := c.require("/vms/"+guest.id(), "VM.Snapshot", "VM.Snapshot.Rollback"); err != nil {
		return nil, err
	}
	start := r.params["start"] == "1"
	if err := c.require("/vms/"+guest.id(), "VM.PowerMgmt"); start && err != nil {
		return nil, err
	}
	snapshot, refusal := guest.snapshot(r.PathValue("snapname"))
	if refusal = cmp.Or(refusal, c.mayRollBack(guest, snapshot), guest.unlocked()); refusal == nil {
		guest.halt()
	}
	return c.lockingTask(r, guest, "rollback", "rollback", refusal, func() {
		guest.revertTo(snapshot)
		if snapshot.WithMemory {
			guest.boot()
		} else if start {
			c.requestPower(r.actor, guest, "start")
		}
	}), nil
}

func (c *Cluster) mayRollBack(guest *Guest, snapshot Snapshot) error {
	if snapshot.Incomplete {
		return errors.New("unable to rollback to incomplete snapshot (snapstate = prepare)")
	}
	for _, d := range (Guest{Config: snapshot.config}).drives {
		if store, _ := c.datastore(d.datastore); store.kind == "zfspool" && guest.Snapshots[len(guest.Snapshots)-1].Name != snapshot.Name {
			return fmt.Errorf("can't rollback, '%s' is not most recent snapshot on '%s'", snapshot.Name, d.id())
		}
	}
	return nil
}

// revertTo keeps the disks that are newer than the snapshot, as unused.
func (g *Guest) revertTo(snapshot Snapshot) {
	volumes := g.volumes()
	maps.DeleteFunc(g.Config, func(key, _ string) bool { return !staysOutOfSnapshots(key) })
	maps.Copy(g.Config, snapshot.config)
	for _, d := range g.drives {
		g.write(d.id(), snapshot.contents[d.id()])
	}
	g.keepUnused(volumes)
	g.parent = snapshot.Name
}

// snapshotsBlockMigration covers local disks, whose snapshots move only with a stopped guest and on some storages.
func (c *Cluster) snapshotsBlockMigration(guest *Guest, target string) error {
	replicated := slices.ContainsFunc(c.replicationJobs, func(j ReplicationJob) bool { return j.VMID == guest.VMID && j.Target == target })
	for _, d := range guest.drives {
		store, _ := c.datastore(d.datastore)
		switch {
		case store.shared || replicated || d.cloudInit() || !guest.inSnapshot(d.id()):
		case guest.Running && guest.Kind == model.KindVM:
			return fmt.Errorf("can't migrate local disk '%s': online storage migration not possible if non-replicated snapshot exists",
				d.id())
		case store.kind != "zfspool" && store.kind != "btrfs" && !strings.HasSuffix(d.volume, ".qcow2"):
			return fmt.Errorf("can't migrate local disk '%s': non-migratable snapshot exists", d.id())
		}
	}
	return nil
}
