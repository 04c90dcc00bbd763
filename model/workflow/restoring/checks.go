package restoring

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/shell"
	"pvefleet/model/tfaddr"
)

// savedDisks returns the volumes that the restore allocates.
func (w *Way) savedDisks() []model.Disk {
	omitted := w.saved.NotInBackup(w.backup.Kind)
	return slices.DeleteFunc(w.saved.Spec(model.LiveGuest{}).Disks, func(disk model.Disk) bool {
		isOmitted := slices.ContainsFunc(omitted, func(o model.Omission) bool { return o.Slot == disk.Slot })
		return disk.Datastore == "" || isOmitted && w.backup.Kind == model.KindVM
	})
}

// overwrites reports whether Proxmox restores over the occupant. One on another node is deleted first.
func (w *Way) overwrites() bool { return w.over != nil && w.over.Guest.Node == w.Node }

// buildRequest fills in the request to Proxmox.
func (w *Way) buildRequest() {
	w.request = model.RestoreRequest{Backup: w.backup, VMID: w.VMID, Node: w.Node, Force: w.overwrites(), Pool: w.pool()}
	disks := w.savedDisks()
	if w.backup.Kind != model.KindLXC || len(disks) == 0 {
		return
	}
	// Proxmox puts all of a container's volumes on one storage, unless each one is specified.
	if !slices.ContainsFunc(disks, func(disk model.Disk) bool { return disk.Datastore != disks[0].Datastore }) {
		w.request.Storage = disks[0].Datastore
		return
	}
	w.request.Volumes = map[string]string{}
	for _, disk := range w.saved.Spec(model.LiveGuest{}).Disks {
		setting := w.saved[disk.Slot]
		if disk.Datastore != "" {
			options := slices.DeleteFunc(strings.Split(setting, ","), func(option string) bool {
				return !strings.Contains(option, "=") || strings.HasPrefix(option, "size=") || strings.HasPrefix(option, "volume=")
			})
			size := strconv.FormatFloat(math.Ceil(disk.SizeGB*1024)/1024, 'f', -1, 64)
			setting = strings.Join(append([]string{disk.Datastore + ":" + size}, options...), ",")
		}
		w.request.Volumes[disk.Slot] = setting
	}
}

// pool returns the pool to restore into: the one in the files, or else the one that the guest was in.
func (w *Way) pool() string {
	pool := provider.For(w.declared.Type).Paths.Pool.Text(w.declared.Attributes)
	if pool == "" && w.old != nil {
		pool = w.old.pool
	}
	for _, lost := range w.Losses {
		pool = cmp.Or(pool, lost.Pool)
	}
	if pool == "" || w.overwrites() && w.over.Guest.Pool != "" {
		return ""
	}
	path := provider.For(w.declared.Type).Paths.Pool.In(w.declared.Attributes)
	willBeCreated := slices.ContainsFunc(w.files.References(w.declared.Address, path), func(address string) bool {
		return path != "" && slices.Contains(w.dependencies, address)
	})
	gone := w.ties.Pools != nil && !slices.Contains(w.ties.Pools, pool) && w.survey.Permissions.Allows("/pool/"+pool, "Pool.Audit")
	if gone && !willBeCreated {
		w.warn("pool-gone", fmt.Sprintf("The pool %s no longer exists, so %s is restored without a pool", pool, w.name), "")
		return ""
	}
	return pool
}

// check finds problems that would make the restore fail halfway, when the old disks may already be gone.
func (w *Way) check() {
	if slices.ContainsFunc(w.root.Findings(), func(f model.Finding) bool { return f.Code == config.CodeSeveralEndpoints }) {
		w.block("several-clusters", "The root has guests on several clusters, and pvefleet restores only on "+w.root.Connection().Endpoint,
			"If "+w.name+" belongs there, give --force.")
	}
	if w.root.Encrypted() {
		w.warn("state-unencrypted", "The state is encrypted, but the state copy and entries that a restore may save are not",
			"They go to this root's private folder. Delete the copy once the guest is back.")
	}
	for _, omission := range w.saved.NotInBackup(w.backup.Kind) {
		if omission.Reason == model.OmittedByFlag || omission.Reason == model.OmittedMountPoint {
			w.warn("not-in-backup", fmt.Sprintf("The backup does not contain %s, so that data is not restored", omission), "")
		}
	}
	w.checkShift()
	if w.replacement != nil {
		w.checkOccupant(w.replacement.Guest, true)
	}
	if w.dataRestored() {
		return
	}
	if w.over != nil {
		w.checkOccupant(w.over.Guest, !w.overwrites())
	}
	if w.backup.Damaged() {
		w.block("backup-damaged", w.backup.VolID+" failed its verification", "Name an older backup with --from.")
	}
	if node, _ := w.survey.Node(w.Node); !node.Online() {
		w.refuse("node-down", "The node "+w.Node+" is not online", "Wait for it, or give "+w.name+" another node in the files.")
		return
	}
	if !w.backupReaches(w.Node) {
		w.refuse("backup-elsewhere", fmt.Sprintf("The backup is on %s of %s, which %s cannot read", w.backup.Storage, w.backup.Node, w.Node),
			fmt.Sprintf("Give %s the node %s in the files, or copy the backup to a shared storage.", w.name, w.backup.Node))
	}
	w.checkStorages()
	w.checkPrivileges()
}

// checkShift protects a neighbour that got the guest's name when the indexes of a count shifted.
func (w *Way) checkShift() {
	if w.old == nil || w.current == nil || len(w.Losses) == 0 || w.current.spec.VMID == w.old.spec.VMID {
		return
	}
	if was, is := w.files.MovedTo(w.old.Address), w.declared.Address; was != is && tfaddr.Index(was) >= 0 && tfaddr.Index(is) >= 0 {
		const message = "%s was at %s, and its index has shifted, so %d may be another guest that was only renamed, with its own data"
		w.block("index-shifted", fmt.Sprintf(message, w.name, provider.ShortAddress(was), w.current.spec.VMID),
			fmt.Sprintf("Put the list back as it was, and run the restore again. To lose the data of %d, give --force.", w.current.spec.VMID))
	}
}

func (w *Way) checkOccupant(live model.LiveGuest, deleted bool) {
	label := fmt.Sprintf("%s (%d)", cmp.Or(live.Name, w.name), live.VMID)
	if w.survey.Configs[live.VMID]["protection"] == "1" {
		w.refuse("protected", label+" is protected, so Proxmox refuses to overwrite or delete it", "Turn its protection off first.")
	}
	// The steps wait for a backup that is running.
	if lock := w.survey.Configs[live.VMID]["lock"]; lock != "" && lock != "backup" {
		fix := "Wait for its task. If none is running: " + live.Kind.NodeCommand("unlock", live.VMID)
		w.block("locked", label+" is locked ("+lock+")", fix)
	}
	if snapshots := w.survey.GuestSnapshots[live.VMID]; len(snapshots) > 0 {
		w.warn("snapshots-lost", fmt.Sprintf("%s loses its snapshots: %s", label, strings.Join(snapshots, ", ")), "")
	}
	for _, tie := range w.ties.All {
		remove := map[model.TieKind]string{model.TieHA: "ha-manager remove ", model.TieReplication: "pvesr delete "}[tie.Kind]
		if deleted && remove != "" && slices.Contains(tie.VMIDs, live.VMID) {
			w.refuse("still-tied", "Proxmox refuses to delete "+label+" while it is under HA or replicated", "First run: "+remove+shell.Word(tie.ID))
		}
	}
}

func (w *Way) checkStorages() {
	needed := map[string]model.Size{}
	for _, disk := range w.savedDisks() {
		needed[disk.Datastore] += model.Gigabytes(disk.SizeGB)
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		storage, found := w.survey.Storage(w.Node, name)
		switch free := storage.Total - storage.Used; {
		case !found || !storage.Active:
			w.block("storage-missing", fmt.Sprintf("%s had disks on %s, which %s does not have now", w.name, name, w.Node), "")
		case w.over == nil && storage.Total > 0 && free < needed[name]:
			w.warn("storage-room", fmt.Sprintf("%s has %s free, and the disks may take up to %s", name, free, needed[name]), "")
		}
	}
}

func (w *Way) checkPrivileges() {
	permissions := w.survey.Permissions
	if permissions == nil {
		return
	}
	var missing []string
	need := func(wanted bool, privilege, path string) {
		// A pool's privileges apply to the guests that join it.
		inPool := w.request.Pool != "" && strings.HasPrefix(privilege, "VM.") && permissions.Allows("/pool/"+w.request.Pool, privilege)
		if wanted && !permissions.Allows(path, privilege) && !inPool {
			missing = append(missing, privilege+" on "+path)
		}
	}
	own := model.GuestACL(w.VMID)
	need(!w.overwrites(), "VM.Allocate", own)
	need(w.over != nil || w.declared.Started, "VM.PowerMgmt", own)
	need(w.backup.Kind == model.KindLXC && w.saved["unprivileged"] != "1" && !w.overwrites(), "Sys.Modify", "/")
	for _, disk := range w.savedDisks() {
		need(true, "Datastore.AllocateSpace", model.StorageACL(disk.Datastore))
	}
	if len(missing) > 0 {
		w.block("missing-privileges", "The login lacks "+strings.Join(lists.SortedSet(missing), ", "),
			"`pvefleet doctor` prints a role for backups.")
	}
	if settings := rootOnly(w.saved, w.backup.Kind); len(settings) > 0 && w.cluster.Identity() != "root@pam" {
		w.block("root-only", fmt.Sprintf("Only root@pam, with a password, may restore the %s of %s", strings.Join(settings, ", "), w.name),
			"Log in as that user, or restore it in Proxmox and run `pvefleet adopt`.")
	}
}

// rootOnly returns the settings that tie a guest to its host's hardware or directories.
func rootOnly(saved model.GuestConfig, kind model.Kind) (settings []string) {
	for _, omission := range saved.NotInBackup(kind) {
		if omission.Reason == model.OmittedBindMount || omission.Reason == model.OmittedDevice {
			settings = append(settings, omission.Slot)
		}
	}
	for key, value := range saved {
		family := strings.TrimRight(key, "0123456789")
		if (family == "hostpci" || family == "usb") && !strings.Contains(value, "mapping=") && !strings.Contains(value, "spice") {
			settings = append(settings, key)
		}
	}
	return lists.SortedSet(settings)
}
