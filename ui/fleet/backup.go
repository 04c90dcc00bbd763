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

// backupNote returns the age of the selected guest's newest backup.
func (s *screen) backupNote() string {
	selected, exists := s.table.Selected()
	if !exists || len(s.marked) > 0 {
		return ""
	}
	cover, known := selected.backups()
	if newest, found := cover.Newest(); found {
		return "newest is " + model.ShortDuration(time.Since(newest.Created)) + " old"
	} else if known && cover.Unknown == "" {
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
