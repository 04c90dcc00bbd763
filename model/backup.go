package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Backup is one archive or Proxmox Backup Server snapshot of a guest.
type Backup struct {
	// VolID is such as "nfs:backup/vzdump-qemu-101-2026_01_31-21_00_02.vma.zst" or "pbs:backup/vm/101/2026-01-31T21:00:02Z".
	VolID string
	// Node is a node that can read it. On a storage that is not shared, it is the only one.
	Storage, Node string
	VMID          int
	Kind          Kind
	Created       time.Time
	Size          Size
	// Notes is the first line of its notes.
	Notes                string
	Protected, Encrypted bool
	// Verification is "ok" or "failed" once Proxmox Backup Server has checked it.
	Verification string
}

// The notes of pvefleet's own backups are a stored format, so they carry its version.
const ownNotesPrefix = "pvefleet (v1) "

var (
	ownNotes  = regexp.MustCompile(`^pvefleet \(v\d+\) ([^\s:]*):\s*(.*)$`)
	plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
)

// Own reports whether pvefleet made the backup.
func (b Backup) Own() bool { return ownNotes.MatchString(b.Notes) }

// GuestName returns the name that the guest had, if the notes tell. A backup job's notes are by default just that name.
func (b Backup) GuestName() string {
	if parts := ownNotes.FindStringSubmatch(b.Notes); parts != nil {
		return parts[1]
	}
	return plainName.FindString(b.Notes)
}

// Note returns the note of the request that made one of pvefleet's own backups.
func (b Backup) Note() string {
	if parts := ownNotes.FindStringSubmatch(b.Notes); parts != nil {
		return parts[2]
	}
	return ""
}

// Damaged reports whether the backup failed its verification.
func (b Backup) Damaged() bool { return b.Verification == "failed" }

// SortBackups puts the newest first.
func SortBackups(backups []Backup) {
	slices.SortFunc(backups, func(a, b Backup) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.VolID, b.VolID), cmp.Compare(a.Node, b.Node))
	})
}

// BackupRequest asks for one backup of a guest.
type BackupRequest struct {
	Guest   LiveGuest
	Storage string
	// Note says why it is made, in a line.
	Note string
}

// NotesTemplate returns the notes that mark the backup as pvefleet's, in Proxmox's template language.
func (r BackupRequest) NotesTemplate() string {
	const longestNote = 200
	note := []rune(strings.Join(strings.Fields(r.Note), " "))
	literal := strings.NewReplacer(`\`, "/", "{", "(", "}", ")").Replace(string(note[:min(len(note), longestNote)]))
	return strings.TrimSpace(ownNotesPrefix + "{{guestname}}: " + literal)
}

// RestoreRequest asks for a guest to be made from a backup.
type RestoreRequest struct {
	Backup Backup
	// VMID is 0 for the backup's own.
	VMID int
	// Node is where the guest is to be. The default is the backup's node.
	Node string
	// Storage takes all disks. Without it a VM's disks return to where they were. A container needs it, or Volumes.
	Storage string
	// Volumes sets a container's new layout, such as "rootfs": "ceph:8" and "mp0": "local-lvm:20,mp=/srv".
	Volumes map[string]string
	Pool    string
	// Force overwrites the stopped guest that has the VMID. Its disks are freed before the backup is read.
	Force bool
}

// BackupJob is a scheduled backup of its VMIDs, or of a pool, or of all guests but those excluded.
type BackupJob struct {
	ID, Storage, Schedule string
	// Node limits the job to the guests on one node.
	Node           string
	Pool           string
	VMIDs, Exclude []int
	All, Enabled   bool
	// Next is zero for a job that will not run again.
	Next time.Time
}

// selects reports whether the job includes the guest, enabled or not.
func (j BackupJob) selects(guest LiveGuest) bool {
	switch {
	case j.Node != "" && j.Node != guest.Node:
		return false
	case j.Pool != "":
		return j.Pool == guest.Pool
	case len(j.VMIDs) > 0:
		return slices.Contains(j.VMIDs, guest.VMID)
	}
	return (j.All || len(j.Exclude) > 0) && !slices.Contains(j.Exclude, guest.VMID)
}
