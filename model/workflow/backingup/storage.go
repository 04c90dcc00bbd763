package backingup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// defaultProtected is Proxmox's default limit of protected backups per guest for a caller without Datastore.Allocate.
const defaultProtected = 5

// snapshotStorageTypes are the types of storage on which a container's volume can be backed up from a snapshot.
var snapshotStorageTypes = []string{"zfspool", "lvmthin", "rbd", "btrfs"}

type refusal struct{ reason, fix string }

// chooser picks a storage for one guest after another, and tracks the space that each needs.
type chooser struct {
	survey *model.Survey
	force  bool
	// reserved is the space that earlier guests will use. The key of a shared storage has no node.
	reserved map[model.Datastore]model.Size
}

// candidate is an existing guest that is to be backed up.
type candidate struct {
	model.LiveGuest
	name   string
	cover  model.GuestCover
	disks  []model.Disk
	atMost model.Size
}

func (c chooser) place(guest Guest) (model.GuestBackup, []model.Finding, *refusal) {
	live, refused := c.find(guest)
	if refused != nil {
		return model.GuestBackup{}, nil, refused
	}
	config := c.survey.Configs[guest.VMID]
	omissions := config.NotInBackup(live.Kind)
	target := candidate{LiveGuest: live, name: guest.Name, cover: c.survey.Cover.Of(live)}
	for _, disk := range config.Spec(live).Disks {
		if !slices.ContainsFunc(omissions, func(o model.Omission) bool { return o.Slot == disk.Slot }) {
			target.disks = append(target.disks, disk)
			target.atMost += model.Gigabytes(disk.SizeGB)
		}
	}
	storage, refused := c.pick(target, guest.Storage)
	if refused != nil {
		return model.GuestBackup{}, nil, refused
	}
	findings := c.warnings(target, storage, omissions)
	c.reserved[spaceKey(storage)] += min(target.atMost, target.likelySize(storage))
	return model.GuestBackup{
		Name: guest.Name, VMID: guest.VMID, Node: live.Node, Storage: storage.Name, AtMost: target.atMost, State: model.BackupPlanned,
	}, findings, nil
}

func (c chooser) find(guest Guest) (model.LiveGuest, *refusal) {
	if c.survey == nil {
		return model.LiveGuest{}, &refusal{"the cluster could not be read", "Run `pvefleet doctor`."}
	}
	live, listed := c.survey.Guest(guest.VMID)
	switch {
	case !listed:
		return live, &refusal{reason: "the cluster does not list it"}
	case live.NodeDown:
		return live, &refusal{reason: "its node " + live.Node + " is down"}
	// A backup waits for the one before it, but fails on any other lock.
	case live.Lock != "" && live.Lock != "backup":
		return live, &refusal{"it is locked (" + live.Lock + ")", "Wait for its task to finish."}
	case c.survey.Configs[guest.VMID] == nil:
		return live, &refusal{"its configuration could not be read", "Run `pvefleet doctor`."}
	}
	return live, nil
}

// pick returns the best usable storage, or the reason why the best one is unusable.
func (c chooser) pick(guest candidate, wanted string) (model.Storage, *refusal) {
	storages := slices.DeleteFunc(slices.Clone(c.survey.Storages), func(s model.Storage) bool {
		return s.Node != guest.Node || wanted != "" && s.Name != wanted || !s.HoldsBackups()
	})
	if len(storages) == 0 {
		return model.Storage{}, c.noStorage(guest, wanted)
	}
	slices.SortFunc(storages, func(a, b model.Storage) int {
		return cmp.Or(cmp.Compare(guest.rank(a), guest.rank(b)), cmp.Compare(c.free(b), c.free(a)), cmp.Compare(a.Name, b.Name))
	})
	usable := lists.Keep(storages, func(s model.Storage) bool { return c.unusable(guest, s) == nil })
	if len(usable) == 0 {
		return model.Storage{}, c.unusable(guest, storages[0])
	}
	// Some storages report no size, so their free space cannot be checked.
	at := slices.IndexFunc(usable, func(s model.Storage) bool { return s.Total == 0 || c.free(s) >= guest.likelySize(s) })
	if at < 0 && !c.force {
		return model.Storage{}, &refusal{
			fmt.Sprintf("%s has %s free, and the backup may take %s", usable[0].Name, c.free(usable[0]), guest.atMost),
			"Free some space, or give --force if the disks are mostly empty.",
		}
	}
	return usable[max(at, 0)], nil
}

func (c chooser) noStorage(guest candidate, wanted string) *refusal {
	onNode := lists.Keep(c.survey.Storages, func(s model.Storage) bool { return s.Node == guest.Node })
	others := backupStorages(onNode)
	if len(others) == 0 {
		return &refusal{
			"the credentials can see no backup storage on " + guest.Node,
			"Add the content type Backup to a storage, or run `pvefleet doctor` for the privileges.",
		}
	}
	fix := "Name one of: " + strings.Join(others, ", ") + "."
	if _, exists := c.survey.Storage(guest.Node, wanted); exists {
		return &refusal{wanted + " is not a backup storage", fix}
	}
	return &refusal{fmt.Sprintf("%s has no storage %q", guest.Node, wanted), fix}
}

func (c chooser) unusable(guest candidate, storage model.Storage) *refusal {
	if !storage.Active {
		return &refusal{reason: storage.Name + " is not active on " + storage.Node}
	}
	if c.survey.Permissions == nil {
		return &refusal{"the privileges could not be read", "Run `pvefleet doctor`."}
	}
	if missing := c.survey.Permissions.MissingForBackup(storage.Name, guest.VMID); len(missing) > 0 {
		return &refusal{"the credentials lack " + strings.Join(missing, " and "), "`pvefleet doctor` prints a role for backups."}
	}
	protected := 0
	for _, backup := range slices.Concat(guest.cover.Backups, guest.cover.Earlier) {
		if backup.Protected && backup.Storage == storage.Name && (storage.Shared || backup.Node == storage.Node) {
			protected++
		}
	}
	if limit := c.protectedLimit(storage); limit >= 0 && protected >= limit {
		return &refusal{
			fmt.Sprintf("it has %s on %s, which allows no more", model.Count(protected, "protected backup"), storage.Name),
			"Delete one with `pvefleet backups delete`, or raise the storage's max-protected-backups.",
		}
	}
	return nil
}

// protectedLimit is negative if there is no limit or it is unknown.
func (c chooser) protectedLimit(storage model.Storage) int {
	backing, known := c.survey.Backings[storage.Name]
	switch {
	case backing.MaxProtected != nil:
		return *backing.MaxProtected
	case !known || c.survey.Permissions.Allows(model.StorageACL(storage.Name), "Datastore.Allocate"):
		return -1
	}
	return defaultProtected
}

func (c chooser) warnings(guest candidate, storage model.Storage, omissions []model.Omission) (findings []model.Finding) {
	for _, omission := range omissions {
		findings = append(findings, Outside(fmt.Sprintf("%s's %s", guest.name, omission)))
	}
	if snapshots := c.survey.GuestSnapshots[guest.VMID]; len(snapshots) > 0 {
		findings = append(findings, Outside(fmt.Sprintf("%s's snapshots (%s)", guest.name, strings.Join(snapshots, ", "))))
	}
	if free := c.free(storage); storage.Total > 0 && free < guest.atMost {
		findings = append(findings, model.Finding{
			Code: codeLittleRoom, Severity: model.Warning,
			Message: fmt.Sprintf("%s has %s free, and the backup of %s may take up to %s", storage.Name, free, guest.name, guest.atMost),
		})
	}
	at := slices.IndexFunc(guest.disks, func(disk model.Disk) bool {
		holder, known := c.survey.Storage(guest.Node, disk.Datastore)
		return known && !slices.Contains(snapshotStorageTypes, holder.Type)
	})
	if guest.Kind == model.KindLXC && guest.Running() && at >= 0 {
		findings = append(findings, model.Finding{
			Code: codePauses, Severity: model.Warning,
			Message: fmt.Sprintf("%s is paused for part of its backup, as %s cannot take snapshots", guest.name, guest.disks[at].Datastore),
		})
	}
	return findings
}

func (c chooser) free(storage model.Storage) model.Size {
	return max(storage.Total-storage.Used-c.reserved[spaceKey(storage)], 0)
}

func spaceKey(storage model.Storage) model.Datastore {
	if storage.Shared {
		return model.Datastore{Name: storage.Name}
	}
	return model.Datastore{Node: storage.Node, Name: storage.Name}
}

// rank prefers the storage of the guest's backup job, then PBS, then shared storage, then local storage.
func (g candidate) rank(storage model.Storage) int {
	switch {
	case slices.ContainsFunc(g.cover.Jobs, func(job model.BackupJob) bool { return job.Enabled && job.Storage == storage.Name }):
		return 0
	case storage.Type == "pbs":
		return 1
	case storage.Shared:
		return 2
	}
	return 3
}

// likelySize estimates from the guest's last backup there, since most disks are far from full. PBS stores only what has changed.
func (g candidate) likelySize(storage model.Storage) model.Size {
	at := slices.IndexFunc(g.cover.Backups, func(backup model.Backup) bool { return backup.Storage == storage.Name && backup.Size > 0 })
	switch {
	case at < 0:
		return g.atMost
	case storage.Type == "pbs":
		return g.atMost / 4
	}
	return min(g.cover.Backups[at].Size*3/2, g.atMost)
}

func backupStorages(storages []model.Storage) (names []string) {
	for _, storage := range storages {
		if storage.HoldsBackups() {
			names = append(names, storage.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
