package fleet

import (
	"time"

	"pvefleet/model"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

const backupTitle = "BACKUP"

// backups is calculated on demand, since most rows are not in view.
func (r row) backups() (cover model.GuestCover, known bool) {
	if r.Live == nil || r.cover == nil {
		return cover, false
	}
	return r.cover.Of(*r.Live), true
}

// unprotected leaves out templates, which have no data of their own.
func (r row) unprotected() bool {
	cover, known := r.backups()
	return known && !r.Template() && cover.Unprotected()
}

func (r row) backedUpAt() time.Time {
	cover, _ := r.backups()
	newest, _ := cover.Newest()
	return newest.Created
}

func (s *screen) backupNote() string {
	if selected, exists := s.table.Selected(); exists && len(s.marked) == 0 {
		return selected.backupNote()
	}
	return ""
}

// backupNote returns the age of the newest backup. A guest that was just replaced has only those of the one before it.
func (r row) backupNote() string {
	cover, known := r.backups()
	switch newest, found := cover.Newest(); {
	case found:
		return "newest is " + model.ShortDuration(time.Since(newest.Created)) + " old"
	case len(cover.Earlier) > 0:
		return model.Count(len(cover.Earlier), "backup") + " of an earlier guest"
	case known && cover.Unknown == "":
		return "it has no backup"
	}
	return ""
}

func backupCell(r row) kit.Cell {
	cover, known := r.backups()
	switch _, found := cover.Newest(); {
	case !known:
		return kit.Cell{}
	case r.unprotected():
		return r.liveCell(report.BackupCell(cover, time.Now()), kit.Caution)
	case !found:
		return kit.Cell{Text: report.BackupCell(cover, time.Now()), Style: kit.Dim}
	}
	return r.liveCell(report.BackupCell(cover, time.Now()), kit.Plain)
}
