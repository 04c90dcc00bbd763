package operating

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/diagnose"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/supervising"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

const vmid = 100

// rig is an operator on the simulator, whose supervisor runs in this process before Start returns.
type rig struct {
	*testing.T
	Operator
	sim    *sim.Cluster
	client *proxmox.Client
}

func newRig(t *testing.T) *rig {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	cluster.Add(sim.Guest{VMID: vmid, Kind: model.KindVM, Node: "pve1", Running: true, Config: model.GuestConfig{
		"name": "db", "agent": "1", "cores": "2", "memory": "2048", "scsi0": "local-lvm:vm-100-disk-0,size=8G",
		"net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0", "ipconfig0": "ip=10.0.0.5/24",
	}, Snapshots: []sim.Snapshot{{Name: "first"}, {Name: "second", WithMemory: true}}})
	client, err := proxmox.New(cluster.Connection())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	r := &rig{T: t, sim: cluster, client: client}
	r.Operator = Operator{
		Dir: t.TempDir(), Redactor: redact.New(), Cluster: func() (Cluster, error) { return client, nil },
		Editor: func(state *model.State) (editing.Editor, error) {
			root, err := config.Load(config.Options{Dir: r.Dir})
			return editing.Editor{Root: root, State: state, Redactor: r.Redactor}, err
		},
		Applier: applying.Applier{
			Author: func(context.Context) (string, string) { return "ann", "" },
			Detach: func(_ *config.Root, claim *journal.Claim, steps []supervising.Step) error {
				open := func() (supervising.Cluster, error) { return client, nil }
				(&supervising.Supervisor{Claim: claim, Redactor: r.Redactor, Cluster: open}).Run(steps)
				return nil
			},
		},
	}
	if _, err := r.Snapshots(t.Context(), r.member()); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) member() model.Member {
	snapshot, _ := r.client.Snapshot(r.Context())
	live, _ := snapshot.Guest(vmid)
	return model.Member{Live: &live}
}

func (r *rig) prepare(verb journal.Verb, snapshot string, member model.Member) *Offer {
	r.Helper()
	request := NewRequest(verb, member)
	request.Snapshot.Name, request.Timeout = snapshot, time.Second
	offer, err := r.Prepare(r.Context(), request)
	if err != nil {
		r.Fatal(err)
	}
	return offer
}

func (r *rig) carryOut(offer *Offer) Progress {
	r.Helper()
	run, err := r.Start(r.Context(), offer)
	if err != nil {
		r.Fatal(err)
	}
	progress, err := Read(run)
	if err != nil {
		r.Fatal(err)
	}
	return progress
}

func codes(offer *Offer) string {
	var codes []string
	for _, finding := range offer.Findings() {
		codes = append(codes, finding.Code)
	}
	return strings.Join(codes, " ")
}

func setting(key, value string) func(*sim.Guest) { return func(g *sim.Guest) { g.Config[key] = value } }

func ha(state string) func(*sim.Guest) { return func(g *sim.Guest) { g.HAState = state } }

func TestWhatStandsInTheWay(t *testing.T) {
	types := func(kind string) sim.Faults { return sim.Faults{StorageTypes: map[string]string{"local-lvm": kind}} }
	lacking := func(privilege string) sim.Faults { return sim.Faults{MissingPrivileges: []string{privilege}} }
	hibernated := func(g *sim.Guest) { g.Running, g.Config["lock"] = false, "suspended" }
	r := newRig(t)
	plain, _ := r.sim.Guest(vmid)
	for _, c := range []struct {
		verb     journal.Verb
		snapshot string
		edit     func(*sim.Guest)
		faults   sim.Faults
		want     string
		refused  bool
	}{
		{verb: journal.Stop, edit: setting("lock", "migrate"), want: "guest-locked", refused: true},
		{verb: journal.Start, edit: hibernated},
		{verb: journal.Start},
		{verb: journal.Start, edit: setting("template", "1"), refused: true},
		{verb: journal.Reboot, edit: ha("error"), want: "ha-error", refused: true},
		{verb: journal.Reboot, edit: ha("migrate"), want: "ha-busy", refused: true},
		{verb: journal.Shutdown, edit: ha("started"), want: "under-ha"},
		{verb: journal.Shutdown, edit: ha("ignored")},
		{verb: journal.Snapshot, snapshot: "first", want: "snapshot-exists", refused: true},
		{verb: journal.Snapshot, snapshot: "new", faults: types("lvm"), want: "snapshot-unsupported", refused: true},
		{verb: journal.Rollback, snapshot: "first", faults: types("zfspool"), want: "snapshot-not-newest", refused: true},
		{verb: journal.Rollback, snapshot: "second", faults: types("zfspool")},
		{verb: journal.Rollback, snapshot: "first", faults: lacking("VM.Snapshot")},
		{verb: journal.Rollback, snapshot: "first", faults: lacking("VM.PowerMgmt"), want: "stays-off"},
		{
			verb: journal.Rollback, snapshot: "first", edit: func(g *sim.Guest) { g.Snapshots[0].Incomplete = true },
			want: "snapshot-incomplete", refused: true,
		},
		{
			verb: journal.Rollback, snapshot: "first", edit: setting("scsi1", "ceph:vm-100-disk-1,size=1G"),
			want: "disk-detached settings-rolled-back",
		},
	} {
		r.sim.Add(plain)
		if r.sim.SetFaults(c.faults); c.edit != nil {
			r.sim.Edit(vmid, c.edit)
		}
		offer := r.prepare(c.verb, c.snapshot, r.member())
		if got, err := codes(offer), offer.Err(); got != c.want || errors.Is(err, model.ErrRefused) != c.refused {
			t.Errorf("%s: got %q and %v, want %q, refused: %v", offer.Summary(), got, err, c.want, c.refused)
		}
	}
	if writes := r.sim.Writes(); len(writes) > 0 {
		t.Errorf("checking sent %q", writes)
	}
}

func TestTheNextApplyUndoesOnlyWhatItEnforces(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		resourceType, path, declared, recorded, ignored, wantFix string
	}{
		{model.TypeVM, "started", "", "true", "", "started = false"},
		{model.TypeVM, "started", "false", "true", "", ""},
		{model.TypeVM, "started", "true", "true", "started", ""},
		{model.TypeTelmateVM, "power_state", "", "running", "", "power_state = stopped"},
		{model.TypeTelmateVM, "vm_state", "started", "running", "", ""},
		{model.TypeTelmateVM, "vm_state", "", "", "", ""},
	} {
		r.declare(fmt.Sprintf("resource %q \"db\" {\n  name = \"db\"\n}\n", c.resourceType))
		resource := func(text string) model.Resource {
			return model.Resource{Address: c.resourceType + ".db", Type: c.resourceType, Attributes: model.Attributes{c.path: {Text: text}}}
		}
		member := r.member()
		spec, _ := model.SpecOf(resource(c.declared))
		member.Declared = &model.Guest{Resource: resource(c.declared), Spec: spec, IgnoreChanges: strings.Fields(c.ignored)}
		member.Recorded = &model.RecordedGuest{Resource: resource(c.recorded)}
		offer := r.prepare(journal.Shutdown, "", member)
		undone, _ := offer.Undone()
		if (len(undone) > 0) != (c.wantFix != "") || len(undone) > 0 && !strings.Contains(offer.Findings()[0].Fix, c.wantFix) {
			t.Errorf("%+v: got %+v", c, offer.Findings())
		}
	}
}

func (r *rig) declare(source string) {
	r.Helper()
	if err := os.WriteFile(filepath.Join(r.Dir, "main.tf"), []byte(source), 0o600); err != nil {
		r.Fatal(err)
	}
}

func TestOnlyAnEditThatWorksIsOffered(t *testing.T) {
	r := newRig(t)
	const each = "for_each = { db = { on = true }, web = { on = true } }\nname = each.key\n"
	for body, editable := range map[string]bool{
		"name = \"db\"\n":                  true,
		each + "started = each.value.on\n": true,
		each:                               false,
		each + "started = true\n":          false,
		"count = 2\nname = \"db${count.index}\"\n": false,
	} {
		r.declare(fmt.Sprintf("resource %q \"vm\" {\n%s}\n", model.TypeVM, body))
		editor, err := r.Editor(nil)
		if err != nil {
			t.Fatal(err)
		}
		member := r.member()
		member.Declared = &editor.Root.Guests()[0]
		member.Recorded = &model.RecordedGuest{Resource: member.Declared.Resource}
		member.Recorded.Attributes = model.Attributes{"started": {Text: "true"}}
		offer := r.prepare(journal.Shutdown, "", member)
		undone, _ := offer.Undone()
		if len(undone) != 1 || (len(offer.Editable()) == 1) != editable ||
			strings.Contains(offer.Findings()[0].Fix, "ignore_changes") == editable {
			t.Errorf("%s: editable %q, %+v", body, offer.Editable(), offer.Findings())
		}
	}
}

func TestHowAnActionEnds(t *testing.T) {
	for name, c := range map[string]struct {
		verb     journal.Verb
		snapshot string
		before   func(*sim.Guest)
		// after is done between the confirmation and the start.
		after  func(*sim.Guest)
		faults sim.Faults
		state  journal.TargetState
		want   string
	}{
		"a VM that does not come back": {
			verb: journal.Reboot, faults: sim.Faults{FailStart: []int{vmid}}, state: journal.TargetFailed, want: "QEMU exited",
		},
		"a shutdown that is ignored": {
			verb: journal.Shutdown, faults: sim.Faults{IgnoreShutdown: []int{vmid}}, state: journal.TargetFailed, want: "got timeout",
		},
		"a lost reply": {verb: journal.Stop, faults: sim.Faults{LoseReplies: "/status/"}, state: journal.TargetDone, want: "stopped"},
		"a silent agent": {
			verb: journal.Reboot, faults: sim.Faults{AgentSilentFor: time.Hour},
			state: journal.TargetNoAddress, want: "rebooted no address",
		},
		"no agent":      {verb: journal.Reboot, before: setting("agent", "0"), state: journal.TargetDone, want: "rebooted no address"},
		"another guest": {verb: journal.Stop, after: setting("name", "other"), state: journal.TargetFailed, want: "its name is other"},
		"a new lock":    {verb: journal.Stop, after: setting("lock", "backup"), state: journal.TargetFailed, want: "locked (backup)"},
		"a migration":   {verb: journal.Stop, after: func(g *sim.Guest) { g.Node = "pve2" }, state: journal.TargetDone, want: "stopped"},
		"a guest that was recreated under its name": {
			verb: journal.Stop, after: setting("net0", "virtio=BC:24:11:00:00:02,bridge=vmbr0"),
			state: journal.TargetFailed, want: "may no longer be db",
		},
		"a recreated guest with a fixed MAC": {
			verb: journal.Rollback, snapshot: "first", before: setting("smbios1", "uuid=1"), after: setting("smbios1", "uuid=2"),
			state: journal.TargetFailed, want: "its SMBIOS UUID is 2, not 1",
		},
		"an edit in between": {verb: journal.Stop, after: setting("cores", "4"), state: journal.TargetDone, want: "stopped"},
		"a snapshot that was taken again": {
			verb: journal.Rollback, snapshot: "first", after: func(g *sim.Guest) { g.Snapshots[0].Taken = time.Now() },
			state: journal.TargetFailed, want: "taken again",
		},
		"a rollback with RAM": {
			verb: journal.Rollback, snapshot: "second", state: journal.TargetDone, want: "rolled back resumed 10.0.0.5",
		},
		"a rollback under HA": {
			verb: journal.Rollback, snapshot: "first", before: ha("started"),
			state: journal.TargetDone, want: "stopped rolled back started",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.before != nil {
				r.sim.Edit(vmid, c.before)
			}
			offer := r.prepare(c.verb, c.snapshot, r.member())
			if r.sim.SetFaults(c.faults); c.after != nil {
				r.sim.Edit(vmid, c.after)
			}
			if c.state == journal.TargetNoAddress {
				offer.Wait = 200 * time.Millisecond
			}
			progress := r.carryOut(offer)
			target := progress.Targets[0]
			if got := strings.Join(append(target.Trail, target.Detail), " "); target.State != c.state || !strings.Contains(got, c.want) {
				t.Errorf("got %+v", target)
			}
			timedOut := errors.Is(progress.Err(), model.ErrTimedOut)
			if (progress.Err() == nil) != (c.state == journal.TargetDone) || timedOut != (c.state == journal.TargetNoAddress) {
				t.Errorf("the error is %v", progress.Err())
			}
			if writes := r.sim.Writes(); len(writes) != len(target.Tasks) {
				t.Errorf("sent %q for the tasks %q", writes, target.Tasks)
			}
		})
	}
}

func TestAGuestThatAnApplyChangesIsRefusedEvenAfterTheConfirmation(t *testing.T) {
	r := newRig(t)
	agreed := r.prepare(journal.Reboot, "", r.member())
	folder, _ := journal.FolderFor(r.Dir)
	claim, err := folder.Begin(journal.Record{Started: time.Now()}, journal.Reviewed{
		Review: []byte(`{"changes":[{"name":"db","guest":true,"vmid":100,"impact":"update","actions":["update"]}]}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer claim.Close()
	if got := codes(r.prepare(journal.Reboot, "", r.member())); got != "apply-running" {
		t.Errorf("got %q", got)
	}
	_, err = r.Start(t.Context(), agreed)
	if left, _ := folder.Actions().Applies(); !errors.Is(err, model.ErrRefused) || len(left)+len(r.sim.Writes()) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestAFailedActionIsNotExplainedAsAnApply(t *testing.T) {
	progress := Progress{Action: journal.Action{Operation: journal.Start, Targets: []journal.Target{
		{Name: "db", VMID: 100, State: journal.TargetFailed, Detail: "start failed: QEMU exited with code 1"},
	}}}
	findings := progress.Findings(func(text string) []model.Finding { return diagnose.Text(text, diagnose.Context{}) })
	if text := fmt.Sprint(findings); strings.Contains(text, "tainted") || !strings.Contains(text, "pvefleet doctor db") {
		t.Errorf("got %s", text)
	}
}

func TestAReusedVMIDIsNotTakenForTheGuestInTheState(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		name, mac string
		refused   bool
	}{
		{"web", "BC:24:11:00:00:99", true},
		{"web", "bc:24:11:00:00:01", false}, // It was renamed in Proxmox.
		{"db", "BC:24:11:00:00:99", false},
	} {
		member := r.member()
		spec := model.Spec{Kind: model.KindVM, VMID: vmid, Name: c.name, NICs: []model.NIC{{MAC: c.mac}}}
		member.Recorded = &model.RecordedGuest{Spec: spec}
		member.Declared = &model.Guest{Spec: spec}
		if offer := r.prepare(journal.Reboot, "", member); (offer.Err() != nil) != c.refused {
			t.Errorf("%v: got %q", c, codes(offer))
		}
	}
}
