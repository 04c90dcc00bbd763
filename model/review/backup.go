package review

import (
	"slices"
	"time"

	"pvefleet/model"
)

// BackupState is whether a guest has a backup.
type BackupState string

// The states, as written in the JSON output.
const (
	BackupFound   BackupState = "found"
	BackupNone    BackupState = "none"
	BackupUnknown BackupState = "unknown"
)

// Backup describes the backups of a guest that is about to lose data.
type Backup struct {
	State BackupState `json:"state"`
	// VolID, Created and AgeSeconds are those of the newest backup. The age is as of the review.
	VolID      string    `json:"volid,omitempty"`
	Created    time.Time `json:"created,omitzero"`
	AgeSeconds int64     `json:"age_seconds,omitempty"`
	// Unknown says why there may be backups that were not seen.
	Unknown string `json:"unknown,omitempty"`
	// Earlier counts the backups of earlier guests with this VMID. Damaged counts this guest's backups that failed verification.
	Earlier int `json:"earlier,omitempty"`
	Damaged int `json:"damaged,omitempty"`
	// JobDisabled is set when jobs select the guest, and none of them is enabled.
	JobDisabled bool `json:"job_disabled,omitempty"`
	// Omits names the volumes that a backup does not hold.
	Omits []string `json:"omits,omitempty"`
}

// noteBackup sets Backup for a guest that loses data. A nil survey means that the cluster was not queried.
func (c *Change) noteBackup(survey *model.Survey, live map[int]model.LiveGuest, vmid int) {
	if survey == nil || !c.Guest || len(c.Lost) == 0 {
		return
	}
	guest, listed := live[vmid]
	if !listed {
		c.Backup = &Backup{State: BackupUnknown, Unknown: "the cluster does not list the guest"}
		return
	}
	cover := survey.Cover.Of(guest)
	c.Backup = &Backup{
		State: BackupNone, Unknown: cover.Unknown, Earlier: len(cover.Earlier), JobDisabled: len(cover.Jobs) > 0 && !cover.Scheduled(),
	}
	if survey.Cover == nil {
		c.Backup.State, c.Backup.Unknown = BackupUnknown, ""
	}
	if newest, found := cover.Newest(); found {
		c.Backup.State, c.Backup.VolID, c.Backup.Created = BackupFound, newest.VolID, newest.Created.UTC()
		c.Backup.AgeSeconds = max(int64(survey.At.Sub(newest.Created).Seconds()), 0)
	} else if c.Backup.Damaged = len(cover.Backups); cover.Unknown != "" {
		c.Backup.State = BackupUnknown
	}
	for _, omission := range survey.Configs[vmid].NotInBackup(guest.Kind) {
		lost := func(loss Loss) bool { return loss.Kind == LostDisk && loss.Disk.Slot == omission.Slot }
		if c.Impact.Deletes() || slices.ContainsFunc(c.Lost, lost) {
			c.Backup.Omits = append(c.Backup.Omits, omission.String())
		}
	}
}

// noteBackups looks up backups by VMID, which is unreliable if the root spans clusters or the cluster did not respond.
func (r *reviewer) noteBackups() {
	for _, s := range r.changes {
		switch {
		case !s.Guest || len(s.Lost) == 0:
		case r.clusterFailed:
			s.Backup = &Backup{State: BackupUnknown, Unknown: "the cluster could not be read"}
		case r.Survey != nil && r.severalClusters && r.live[s.was.VMID].Name != s.was.Name:
			s.Backup = &Backup{State: BackupUnknown, Unknown: "the guest may be on another cluster"}
		default:
			s.noteBackup(r.Survey, r.live, s.was.VMID)
		}
	}
}

// noteBackups takes each VMID from the state, since a VMID in the files may belong to another guest.
func (e editReview) noteBackups(changes []Change) {
	if e.Survey == nil || !slices.ContainsFunc(changes, Change.LosesData) {
		return
	}
	live := liveByVMID(e.Survey)
	for i, change := range changes {
		recorded := e.recorded[change.Address]
		if change.PreviousAddress != "" && recorded == nil {
			recorded = e.recorded[change.PreviousAddress]
		}
		if recorded != nil && change.LosesData() {
			changes[i].noteBackup(e.Survey, live, specOf(model.Resource{Type: change.Type, Attributes: recorded}).VMID)
		}
	}
}
