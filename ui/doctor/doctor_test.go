package doctor

import (
	"context"
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

type countingExaminer struct{ runs int }

func (e *countingExaminer) Examine(context.Context) (doctor.Report, error) {
	e.runs++
	return doctor.Report{Checks: []doctor.Check{
		{Name: "Terraform", Status: doctor.Passed, Summary: "terraform 1.11.4, workspace \x1b]0;title\adefault"},
		{Name: "Certificate", Status: doctor.Warned, Summary: "not verified", Findings: []model.Finding{{
			Severity: model.Warning, Message: "verification is turned off, so whoever is on the way to the cluster can " +
				"read the credentials",
			Fix: "Add the cluster's CA to this machine's trust store.",
		}}},
		{Name: "Privileges", Status: doctor.Failed, Summary: "missing SDN.Use", Findings: []model.Finding{{
			Severity: model.Blocker, Message: "terraform@pve!fleet lacks SDN.Use on /sdn/zones/localnetwork/vmbr0, " +
				"needed to attach guests to a network",
			Fix: "On a node, as root:\npveum role add Fleet-SDN.Use --privs SDN.Use\npveum acl modify / --roles " +
				"Fleet-SDN.Use --tokens 'terraform@pve!fleet'",
		}}},
		{Name: "Git", Status: doctor.Skipped, Summary: "git says: not a git repository"},
		{Name: "Nodes", Status: doctor.Passed, Summary: "3 of 3 online, quorate"},
	}}, nil
}

func TestShowsTheWorstFirst(t *testing.T) {
	kittest.Drive(t, New(&countingExaminer{})).Send(kit.Shown{}).Golden("faults")
}

func TestChecksOnlyWhenShownAndOutdated(t *testing.T) {
	examiner := &countingExaminer{}
	driver := kittest.Drive(t, New(examiner))
	for i, step := range []struct {
		act  func()
		runs int
	}{
		{func() { driver.Send(event.FilesChanged{}) }, 0},
		{func() { driver.Send(kit.Shown{}).Send(kit.Shown{}) }, 1},
		{func() { driver.Press("r") }, 2},
		{func() { driver.Send(event.StateChanged{}) }, 2},
		{func() { driver.Send(kit.Shown{}) }, 3},
	} {
		if step.act(); examiner.runs != step.runs {
			t.Errorf("step %d: %d runs, want %d", i, examiner.runs, step.runs)
		}
	}
}
