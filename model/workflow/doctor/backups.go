package doctor

import (
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// pvefleet's backups are protected, so nothing prunes them. Proxmox allows most logins five protected backups per guest.
const (
	pileUpCount = 3
	pileUpAge   = 30 * 24 * time.Hour
)

func (e *examination) backups(c *Check) {
	cover := e.survey.Cover
	if cover == nil || cover.Permissions == nil {
		c.skip("the cluster did not list them")
		return
	}
	own := lists.Keep(cover.Backups, model.Backup.Own)
	c.Summary = model.Count(len(cover.Backups), "backup") + ", " + strconv.Itoa(len(own)) + " by pvefleet"
	if unseen := cover.Unseen(0, ""); unseen != "" && len(cover.Backups) == 0 {
		c.Summary = "cannot tell: " + unseen
	}
	e.offerBackupRole(c, cover)
	var total model.Size
	var piled []string
	counts := map[int]int{}
	for _, backup := range own {
		total += backup.Size
		if counts[backup.VMID]++; counts[backup.VMID] >= pileUpCount || cover.At.Sub(backup.Created) > pileUpAge {
			piled = append(piled, strconv.Itoa(backup.VMID))
		}
	}
	if len(piled) > 0 {
		c.add(model.Warning, "backups-pile-up",
			"List them with `pvefleet backups`, and delete what you no longer need with `pvefleet backups delete VOLID`.",
			"pvefleet's backups are never pruned, and are piling up for VMID %s: %d backups, %s in total", listSome(piled), len(own), total)
	}
}

// offerBackupRole adds only a note, since everything else works without these privileges.
func (e *examination) offerBackupRole(c *Check, cover *model.Cover) {
	guests := e.guestPaths()
	var missing missingRights
	want := func(privilege string, paths ...string) {
		for _, path := range paths {
			if !cover.Permissions.Allows(path, privilege) {
				missing.privileges, missing.paths = append(missing.privileges, privilege), append(missing.paths, path)
			}
		}
	}
	want("VM.Backup", guests...)
	for _, storage := range cover.Storages {
		want("Datastore.AllocateSpace", model.StorageACL(storage))
	}
	// A login with no privileges at all already has a finding.
	if len(missing.privileges) == 0 || len(cover.Permissions) == 0 {
		return
	}
	want("VM.Allocate", guests...)
	want("VM.PowerMgmt", guests...)
	missing.privileges = slices.Compact(missing.privileges)
	c.add(model.Note, "backup-role", e.grant(missing), "optional: backing guests up and restoring them needs %s", listSome(missing.privileges))
}
