package ui

import (
	"pvefleet/ui/activity"
	"pvefleet/ui/doctor"
	"pvefleet/ui/fleet"
	"pvefleet/ui/kit"
	"pvefleet/ui/nodes"
	"pvefleet/ui/plan"
	"pvefleet/ui/session"
	"pvefleet/ui/tags"
)

type tab struct {
	name   kit.Tab
	screen kit.Screen
}

func newTabs(s *session.Session) []tab {
	return []tab{
		{kit.FleetTab, fleet.New(s)},
		{kit.NodesTab, nodes.New(s)},
		{kit.TagsTab, tags.New()},
		{kit.PlanTab, plan.New(s)},
		{kit.ActivityTab, activity.New(s)},
		{kit.DoctorTab, doctor.New(s)},
	}
}
