package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

type fixedExaminer struct {
	report doctor.GuestReport
	err    error
}

func (e *fixedExaminer) ExamineGuest(context.Context, model.Member) (doctor.GuestReport, error) {
	return e.report, e.err
}

var web = model.Member{Live: &model.LiveGuest{VMID: 102, Name: "web-02"}}

func TestTheCauseComesFirstAndGoesOnceFixed(t *testing.T) {
	steps := []doctor.Check{
		{Name: "Guest", Status: doctor.Passed, Summary: "VM 102"},
		{Name: "Node", Status: doctor.Passed, Summary: "pve2 is online"},
		{Name: "Last task", Status: doctor.Unknown, Summary: "cannot tell: needs Sys.Audit on /nodes/pve2"},
		{Name: "Lock", Status: doctor.Passed, Summary: "none"},
		{Name: "Boot disk", Status: doctor.Passed, Summary: "scsi0 on ceph"},
		{Name: "Snippets", Status: doctor.Warned, Summary: "nfs:snippets/web.yaml", Findings: []model.Finding{{
			Severity: model.Warning, Message: "the snippet nfs:snippets/web.yaml does not exist on pve2, so a start fails",
			Fix: "Put the file back.",
		}}},
	}
	cause := doctor.Check{Name: "Bridge, VLAN", Status: doctor.Failed, Summary: "net0 on vmbr0, VLAN 20", Findings: []model.Finding{{
		Severity: model.Blocker, Message: "net0 is in VLAN 20, and vmbr0 carries only 2-10",
		Fix: "Add the VLAN to the bridge's VLAN IDs on pve2, or choose another in the files, and apply.",
	}}}
	examiner := &fixedExaminer{report: doctor.GuestReport{Name: "web-02"}}
	examiner.report.Checks = append(slices.Clone(steps), cause)
	driver := kittest.Drive(t, NewGuest(examiner, web)).Send(kit.Shown{}).Golden("guest-cause")
	examiner.report.Checks, examiner.report.IP = steps, "10.0.0.12"
	driver.Press("r").Golden("guest-up")
}

func TestAClusterThatCannotBeReadIsAFailure(t *testing.T) {
	failure := errors.New("no route")
	driver := kittest.Drive(t, NewGuest(&fixedExaminer{err: failure}, web)).Send(kit.Shown{})
	if !slices.Contains(driver.Sent, tea.Msg(kit.FailureMsg{Err: failure})) {
		t.Errorf("it sent only %v", driver.Sent)
	}
}

func TestTheFixNamesAKeyAndTheChecksRunAgainOnceTheGuestChanges(t *testing.T) {
	fleet := func(status string) event.Fleet {
		return event.Fleet{Members: []model.Member{{Live: &model.LiveGuest{VMID: 102, Name: "web-02", Status: status}}}}
	}
	stopped := model.Finding{Severity: model.Blocker, Message: "it is stopped"}.
		Advising(model.Advice{Before: "To start it, ", Command: model.CommandStart, Guest: "web-02", After: "."})
	examiner := &fixedExaminer{report: doctor.GuestReport{Name: "web-02"}}
	examiner.report.Checks = []doctor.Check{{Name: "Power", Findings: []model.Finding{stopped}}}
	screen := NewGuest(examiner, web)
	driver := kittest.Drive(t, screen).Send(kit.Shown{}).Send(fleet("stopped"))
	examiner.report = doctor.GuestReport{Name: "web-02", IP: "10.0.0.12"}
	for _, step := range [][2]string{{"stopped", "To start it, press : and choose Start."}, {"running", "web-02 is up at 10.0.0.12"}} {
		if driver.Send(fleet(step[0])); !strings.Contains(screen.View(80, 24), step[1]) {
			t.Errorf("while it is %s, the screen is:\n%s", step[0], screen.View(80, 24))
		}
	}
}
