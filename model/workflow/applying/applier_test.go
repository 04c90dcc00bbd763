package applying

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/supervising"
)

func TestStartJournalsTheApplyAndBriefsTheSupervisor(t *testing.T) {
	r := newRig(t, retagDB)
	r.state.Guests = []model.RecordedGuest{{Spec: model.Spec{VMID: 102, Name: "untouched"}}}
	apply, err := r.start(r.planned())
	r.must(err)
	if apply.User != "ann@desk" || apply.Summary != "1 update" || apply.Steps != "apply" || len(r.steps) != 1 {
		t.Fatalf("the record is %+v, and the steps are %v", apply.Record, r.steps)
	}
	step := r.steps[0].(supervising.Apply)
	if scope := step.Scope; string(step.PlanFile) != "saved" || !slices.Equal(scope.Logins, []string{"tf@pve!fleet"}) ||
		len(scope.Guests) != 2 || scope.Guests[0].Reviewed != impact.Update || scope.Guests[1].Name != "untouched" {
		t.Errorf("the step is %+v", step)
	}
}

func TestApplierWithNoSupervisorRunsTerraformItself(t *testing.T) {
	r := newRig(t, retagDB)
	apply, err := Applier{Author: r.applier().Author}.Start(t.Context(), r.planned(), model.ApplyOptions{})
	if err != nil || apply.Outcome().Result != journal.Applied {
		t.Errorf("got %+v, %v", apply, err)
	}
}

func TestApplyThatCannotStartLeavesNoHistory(t *testing.T) {
	r := newRig(t, retagDB)
	r.saveErr = errors.New("no process")
	_, err := r.start(r.planned())
	if applies, _ := (History{Dir: r.dir}).List(); !errors.Is(err, r.saveErr) || len(applies) > 0 {
		t.Errorf("got %v, and the history is %v", err, applies)
	}
}

func TestAdmit(t *testing.T) {
	r := newRig(t, retagDB)
	planned := r.planned()
	if err := (Applier{ReadOnly: true}).Admit(planned); !errors.Is(err, ErrReadOnly) {
		t.Errorf("read-only: %v", err)
	}
	planned.stateSize = 1 << 18 * model.TiB
	if err := (Applier{}).Admit(planned); !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "the disk with "+r.dir) {
		t.Errorf("no room: %v", err)
	}
	r.write(model.ErroredStateFile, "{}")
	if err := (Applier{}).Admit(planned); !errors.Is(err, ErrUnsavedState) || !errors.Is(err, model.ErrRefused) {
		t.Errorf("unsaved state: %v", err)
	}
	r.must(Applier{Force: true}.Admit(planned))
}

func TestWhatChangesWhileThePromptWaits(t *testing.T) {
	set := func(key, value string) func(*rig) { return func(r *rig) { r.configs[101][key] = value } }
	for name, tc := range map[string]struct {
		change plannedChange
		happen func(*rig)
		want   string
	}{
		"a file":          {retagDB, func(r *rig) { r.write("main.tf", rigRoot+"\nlocals { a = 1 }\n") }, "main.tf changed"},
		"the workspace":   {retagDB, func(r *rig) { r.workspace = "prod" }, "from default to prod"},
		"the name":        {destroyDB, set("name", "mail"), "its name is mail, not db"},
		"the kind":        {destroyDB, func(r *rig) { r.guests[0].Kind = model.KindLXC }, "its kind is lxc"},
		"the UUID":        {retagDB, set("smbios1", "uuid=bbbb"), "SMBIOS UUID"},
		"the creation":    {destroyDB, set("meta", "creation-qemu=9.0.2,ctime=1800000000"), "creation time"},
		"a MAC":           {destroyDB, set("net0", "virtio=BC:24:11:00:00:02,bridge=vmbr0"), "MAC address of net0"},
		"a volume":        {destroyDB, set("scsi0", "ceph:vm-101-disk-7,size=20G"), "volume in scsi0"},
		"a detached disk": {destroyDB, set("unused0", "ceph:vm-101-disk-1"), "would now lose"},
		"the guest goes":  {destroyDB, func(r *rig) { r.guests = nil }, "no longer listed"},
		"a description":   {destroyDB, set("description", "soon gone"), ""},
		"a bridge":        {retagDB, set("net0", "virtio=bc:24:11:00:00:01,bridge=vmbr1"), ""},
		"a CD":            {destroyDB, set("ide2", "local:iso/a.iso,media=cdrom"), ""},
		"a kept new disk": {retagDB, set("scsi1", "ceph:vm-101-disk-1,size=5G"), ""},
	} {
		r := newRig(t, tc.change)
		planned, applier := r.planned(), r.applier()
		tc.happen(r)
		applier.Force = true
		_, err := applier.Start(t.Context(), planned, model.ApplyOptions{})
		refused := errors.Is(err, ErrStale) && strings.Contains(err.Error(), tc.want) && r.steps == nil
		if tc.want == "" && err != nil || tc.want != "" && !refused {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}

func TestVMIDOfAnUnseenGuestIsCheckedToo(t *testing.T) {
	for name, hide := range map[string]func(*rig){
		"the guest was gone":       func(r *rig) { r.guests = nil },
		"the cluster was not read": func(r *rig) { r.clusterErr = model.ErrUnreachable },
	} {
		r := newRig(t, destroyDB)
		guests := r.guests
		hide(r)
		planned := r.planned()
		r.guests, r.clusterErr, r.configs[101]["name"] = guests, nil, "mail"
		if _, err := r.start(planned); !errors.Is(err, ErrStale) || !strings.Contains(err.Error(), "VMID 101") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRecheckThatFailsNeedsForce(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"cluster":       func(r *rig) { r.clusterErr = model.ErrUnreachable },
		"configuration": func(r *rig) { r.configs = nil },
	} {
		r := newRig(t, destroyDB)
		planned, applier := r.planned(), r.applier()
		spoil(r)
		_, refusal := r.start(planned)
		applier.Force = true
		if _, err := applier.Start(t.Context(), planned, model.ApplyOptions{}); err != nil || !errors.Is(refusal, model.ErrRefused) {
			t.Errorf("%s: got %v, and with --force %v", name, refusal, err)
		}
	}
}

func TestDeposedObjectBesideAnUpdateIsApplied(t *testing.T) {
	deposed := vmChange(`"vm_id":109`, "")
	deposed.Deposed = "00000001"
	r := newRig(t, retagDB, deposed)
	_, err := r.start(r.planned())
	r.must(err)
	if guests := r.steps[0].(supervising.Apply).Scope.Guests; guests[0].Reviewed != impact.Update || guests[1].Reviewed != impact.Destroy {
		t.Errorf("the guests are %+v", guests)
	}
}

func TestWorse(t *testing.T) {
	hard := guestChange("db", impact.Restart)
	hard.HardStop = true
	for want, tc := range map[string][2]review.Change{
		"db would now lose scsi2":         {guestChange("db", impact.Update, "scsi1"), guestChange("db", impact.Update, "scsi2")},
		"db would or might now go down":   {guestChange("db", impact.Update), guestChange("db", impact.Unknown)},
		"db would now have its power cut": {guestChange("db", impact.Restart), hard},
		"":                                {guestChange("db", impact.Unknown, "scsi1", "scsi2"), guestChange("db", impact.Restart, "scsi2")},
	} {
		if got := newHarm(reviewOf(tc[0]), reviewOf(tc[1])); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
