package cli

import (
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// guestDrift is all null for a guest that is not in the state.
type guestDrift struct {
	Drift      []driftEntry `json:"drift"`
	ExtraDisks []string     `json:"extra_disks"`
	// DriftComplete is false if the guest's configuration could not be read, as on an offline node.
	DriftComplete *bool `json:"drift_complete"`
}

type driftEntry struct {
	What     string `json:"what"`
	Recorded string `json:"recorded"`
	Live     string `json:"live"`
}

func driftOf(member model.Member, config model.GuestConfig) guestDrift {
	if member.Recorded == nil {
		return guestDrift{}
	}
	return guestDrift{Drift: driftEntries(member.Drift), ExtraDisks: namesOf(member.ExtraDisks), DriftComplete: new(config != nil)}
}

func driftEntries(differences []model.Difference) []driftEntry {
	return lists.Map(differences, func(d model.Difference) driftEntry { return driftEntry(d) })
}

func syncText(member model.Member, config model.GuestConfig) string {
	text, extra := string(member.Sync), "extra disk: "+strings.Join(namesOf(member.ExtraDisks), ", ")
	switch {
	case member.Sync == model.Drifted:
		text = "drifted: " + strings.Join(namesOf(member.Drift), ", ")
	case member.Sync == model.InSync && len(member.ExtraDisks) > 0:
		return extra
	case member.Sync == model.InSync && config == nil:
		return "drift unknown"
	}
	if len(member.ExtraDisks) > 0 {
		return text + "; " + extra
	}
	return text
}

func namesOf(differences []model.Difference) []string {
	return lists.Map(differences, func(d model.Difference) string { return d.What })
}
