package applying

import (
	"encoding/json"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// UnfinishedRestore is a guest's last restore, which was interrupted or failed.
type UnfinishedRestore struct {
	journal.Restore
	Started time.Time
}

// UnfinishedRestores lists the restores that can be resumed, newest first. One that had not yet asked Proxmox for
// the data counts as given up after any apply, and any other only after an apply that changed its guest.
func UnfinishedRestores(folder journal.Folder, workspace string) (unfinished []UnfinishedRestore, err error) {
	applies, _ := folder.Applies()
	var laterApplies []journal.Apply
	restoredLater := map[string]bool{}
	for _, apply := range applies {
		if apply.Workspace != workspace || apply.BackupOnly() {
			continue
		}
		if !apply.IsRestore() {
			laterApplies = append(laterApplies, apply)
			continue
		}
		record, err := apply.Restore()
		if err != nil {
			return nil, err
		}
		if record == nil || restoredLater[record.Address] {
			continue
		}
		restoredLater[record.Address] = true
		endsIt := func(later journal.Apply) bool { return !record.Asked || mayChange(later, record) }
		if record.Plan == nil && !slices.ContainsFunc(laterApplies, endsIt) {
			unfinished = append(unfinished, UnfinishedRestore{*record, apply.Started})
		}
	}
	return unfinished, nil
}

// mayChange reports whether an apply's review has the restore's guest, or cannot be read.
func mayChange(apply journal.Apply, restore *journal.Restore) bool {
	var agreed review.Review
	reviewed, err := apply.Reviewed()
	if err != nil || json.Unmarshal(reviewed.Review, &agreed) != nil {
		return true
	}
	return slices.ContainsFunc(agreed.Changes, func(change review.Change) bool {
		return change.Guest && (change.Address == restore.Address || change.Name == restore.Name || change.VMID == restore.VMID)
	})
}

// unfinishedRestoreFindings warns a plan of the guests that are half restored, as it may replace them.
func (p *Planned) unfinishedRestoreFindings() (findings []model.Finding) {
	folder, err := journal.FolderFor(p.sources.Dir)
	if err != nil {
		return nil
	}
	// An unreadable history must not stop a plan.
	unfinished, _ := UnfinishedRestores(folder, p.Workspace)
	for _, restore := range unfinished {
		// A guest that the files no longer declare cannot be restored, so its warning would never end.
		if restore.Asked && model.DeclaredCalled(restore.Name, p.Root.Guests()) != nil {
			findings = append(findings, restoreUnfinished(restore.Name))
		}
	}
	return findings
}

func restoreUnfinished(name string) model.Finding {
	return model.Finding{
		Code: "restore-unfinished", Severity: model.Warning,
		Message: "The restore of " + name + " is not finished, and an apply could replace it",
		Fix:     "Run `pvefleet restore " + name + "` again. It resumes with the same backup.",
	}
}
