package fleet

import (
	"pvefleet/model"
	"pvefleet/ui/kit"
	"pvefleet/ui/operate"
)

// powerKeys act on the marked guests, or else on the one under the cursor.
func (s *screen) powerKeys(chosen selection) []kit.Binding {
	var members []model.Member
	for _, r := range s.markedRows() {
		members = append(members, *r.Member)
	}
	if len(members) == 0 && chosen.exists {
		members = append(members, chosen.member)
	}
	return operate.Actions(s.session, chosen.member, members)
}
