package details

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

const snapshotsShown = 5

func (s *screen) snapshotList(width int) []string {
	if s.member.Live.Template {
		return nil
	}
	list, all := newSection("Snapshots", width), s.snapshots.value
	older := max(len(all)-snapshotsShown, 0)
	for _, snapshot := range slices.Backward(all[older:]) {
		words := []string{snapshot.Name, report.SnapshotMarks(snapshot), snapshot.Description}
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
		list.add(ago(snapshot.Taken), strings.Join(words, " · "))
	}
	if older > 0 {
		list.note(kit.Dim, "And "+model.Count(older, "older one")+". Snapshots in the palette (:) lists them all.")
	}
	return finishSection(list, s.snapshots, "None.")
}
