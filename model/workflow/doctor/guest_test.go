package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

// guestCase spoils a healthy guest 101.
type guestCase struct {
	name      string
	container bool
	stopped   bool
	// settings with no value are deleted.
	settings map[string]string
	faults   sim.Faults
	// power is an action that somebody takes first, and status replaces the one that the cluster lists.
	power, status string
	// findings are "severity code", and unknown names the steps whose result is unknown.
	findings, unknown, says []string
}

type alteredStatus struct {
	*proxmox.Client
	status string
}

func (c alteredStatus) Snapshot(ctx context.Context) (model.Snapshot, error) {
	snapshot, err := c.Client.Snapshot(ctx)
	for i := range snapshot.Guests {
		if c.status != "" {
			snapshot.Guests[i].Status = c.status
		}
	}
	return snapshot, err
}

func startGuest(t *testing.T, test guestCase) (*sim.Cluster, GuestDoctor) {
	cluster, err := sim.Start(sim.Options{Faults: test.faults})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	guest := sim.NewVM(101, "web-01", "pve1")
	if test.container {
		guest = sim.NewContainer(101, "web-01", "pve1")
	}
	guest.Running = !test.stopped
	maps.Copy(guest.Config, test.settings)
	maps.DeleteFunc(guest.Config, func(_, value string) bool { return value == "" })
	cluster.Add(guest)
	cluster.PutFile("pve1", "nfs:snippets/there.yaml", "#cloud-config")
	if test.power != "" {
		if err := cluster.PowerAs("admin@pve", 101, test.power); err != nil {
			t.Fatal(err)
		}
	}
	client, err := proxmox.New(cluster.Connection())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	redactor := redact.New()
	redactor.Add("hunter2-secret")
	return cluster, GuestDoctor{Cluster: alteredStatus{client, test.status}, Redactor: redactor}
}

func examineGuest(t *testing.T, d GuestDoctor, member model.Member) GuestReport {
	t.Helper()
	report, err := d.Examine(t.Context(), member)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

var liveMember = model.Member{Live: &model.LiveGuest{VMID: 101, Name: "web-01"}}

func setting(key, value string) map[string]string { return map[string]string{key: value} }

func without(privileges ...string) sim.Faults { return sim.Faults{MissingPrivileges: privileges} }

func TestAGuestsFirstCauseIsFound(t *testing.T) {
	const nic, gone = "virtio=BC:24:11:00:00:65,bridge=", "user=nfs:snippets/gone.yaml"
	linkLocal := sim.Faults{Agents: map[int]sim.Agent{101: sim.AgentLinkLocal}}
	silent := sim.Faults{AllAgents: sim.AgentSilent}
	for _, test := range []guestCase{
		{name: "a healthy VM", settings: setting("cicustom", "user=nfs:snippets/there.yaml"), says: list("is up at 10.20.", "25% full")},
		{name: "a healthy container", container: true, says: list("is up at 10.20.", "25% full")},
		{name: "a template", stopped: true, settings: setting("template", "1"), findings: list("blocker guest-template")},
		{name: "node down", faults: sim.Faults{OfflineNodes: list("pve1")}, findings: list("blocker node-down")},
		{name: "no quorum", stopped: true, faults: sim.Faults{OfflineNodes: list("pve2", "pve3")}, findings: list("blocker no-quorum")},
		{name: "a failed start", stopped: true, power: "start", faults: sim.Faults{FailStart: []int{101}},
			findings: list("blocker task-failed"), says: list("QEMU exited with code 1", "admin@pve", "`pvefleet start web-01`")},
		{name: "a failed start with a known cause", stopped: true, power: "start", settings: setting("cicustom", gone),
			findings: list("blocker task-failed"), says: list("qm set 101 --delete cicustom")},
		{name: "a failed start of one that runs", power: "start", findings: list("warning task-failed")},
		{name: "a start under way", stopped: true, power: "start", faults: sim.Faults{TaskTime: time.Hour},
			findings: list("blocker task-running")},
		{name: "a lock left behind", container: true, stopped: true, settings: setting("lock", "backup"),
			findings: list("blocker guest-locked"), says: list("pct unlock 101")},
		{name: "a lock on one that runs", settings: setting("lock", "backup"), findings: list("warning guest-locked")},
		{name: "no disk", faults: silent, settings: map[string]string{"scsi0": "", "unused0": "local-lvm:vm-101-disk-0"},
			findings: list("blocker no-boot-disk"), says: list("local-lvm:vm-101-disk-0")},
		{name: "a boot order without the disk", faults: silent, settings: setting("boot", "order=ide2;net0"),
			findings: list("blocker boot-order"), says: list("Put scsi0 first")},
		{name: "a network boot that works", settings: setting("boot", "order=net0"), says: list("boots from net0")},
		{name: "a datastore that is gone", stopped: true, settings: setting("scsi0", "tank:vm-101-disk-0,size=8G"),
			findings: list("blocker datastore-missing")},
		{name: "a disk in a directory", stopped: true, settings: setting("scsi0", "nfs:101/vm-101-disk-0.qcow2,size=8G"),
			faults: sim.Faults{StorageContent: map[string][]string{"nfs": {"images"}}}, findings: list("blocker guest-stopped")},
		{name: "a datastore that no longer takes disks", stopped: true, settings: setting("scsi0", "nfs:101/vm-101-disk-0.qcow2,size=8G"),
			findings: list("blocker datastore-content"), says: list("vztmpl,images")},
		{name: "a missing snippet", stopped: true, settings: setting("cicustom", gone), findings: list("blocker snippet-missing")},
		{name: "a missing snippet of one that runs", settings: setting("cicustom", gone), findings: list("warning snippet-missing")},
		{name: "a missing bridge", stopped: true, settings: setting("net0", nic+"vmbr7"),
			findings: list("blocker bridge-missing"), says: list("vmbr0, vmbr1")},
		{name: "a cable pulled", faults: linkLocal, settings: setting("net0", nic+"vmbr0,link_down=1"),
			findings: list("blocker link-down")},
		{name: "a VLAN that is not carried", faults: sim.Faults{AllAgents: sim.AgentLinkLocal, BridgeVLANs: "2-10 30"},
			settings: setting("net0", nic+"vmbr0,tag=20"), findings: list("blocker vlan-not-carried")},
		{name: "no network device", faults: silent, settings: setting("net0", ""), findings: list("blocker no-network-device")},
		{name: "shut down by somebody", power: "shutdown", findings: list("blocker guest-stopped"), says: list("shut down by admin@pve")},
		{name: "paused by a full datastore", status: "io-error", findings: list("blocker guest-io-error"), says: list("qm resume 101")},
		{name: "paused", status: "paused", findings: list("blocker guest-paused")},
		{name: "a list that lags the start", status: "stopped", says: list("is up at")},
		{name: "no agent", settings: setting("agent", "0"), findings: list("blocker agent-off")},
		{name: "a silent agent", faults: silent, findings: list("blocker agent-silent"), says: list("console --web web-01")},
		{name: "a silent agent and a serial port", faults: silent, settings: setting("serial0", "socket"),
			findings: list("blocker agent-silent"), says: list("`pvefleet console web-01`")},
		{name: "still booting", stopped: true, power: "start", faults: silent, findings: list("blocker agent-booting")},
		{name: "no lease", faults: linkLocal, settings: map[string]string{"ipconfig0": "ip=dhcp", "net0": nic + "vmbr1,tag=20"},
			findings: list("blocker no-dhcp-lease"), says: list("169.254.", "on vmbr1, VLAN 20")},
		{name: "a fixed address not taken", faults: linkLocal, findings: list("blocker address-not-applied")},
		{name: "no address asked for", faults: linkLocal, settings: setting("ipconfig0", ""), findings: list("blocker address-not-set")},
		{name: "cloud-init failed", faults: sim.Faults{CloudInitErrors: map[int]string{101: "runcmd hunter2-secret \x1b[2J"}},
			findings: list("blocker cloud-init-failed"), says: list("runcmd (sensitive)")},
		{name: "cloud-init runs", faults: sim.Faults{CloudInitFor: 1 << 62}, findings: list("blocker cloud-init-running"),
			says: list("modules-final")},
		{name: "a full VM", faults: sim.Faults{FullGuests: []int{101}}, findings: list("blocker file-system-full"),
			says: list("/ is 100% full")},
		{name: "a full container", container: true, faults: sim.Faults{FullGuests: []int{101}}, findings: list("blocker file-system-full")},

		{name: "no sight of the guest", faults: without("VM.Audit"), findings: list("blocker guest-not-visible")},
		{name: "no sight of the tasks", faults: without("Sys.Audit"), unknown: list("Last task"), says: list("Sys.Audit on /nodes/pve1")},
		{name: "no sight of the snippets", settings: setting("cicustom", gone), faults: without("Datastore.Allocate"),
			unknown: list("Snippets")},
		{name: "no sight of the bridges", faults: without("SDN.Use", "SDN.Audit"), unknown: list("Bridge, VLAN")},
		{name: "no reading of files", faults: without("VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted"), unknown: list("Cloud-init"),
			says: list("VM.GuestAgent.FileRead on /vms/101", "1 step could not be checked")},
		{name: "no agent privilege on version 8", faults: sim.Faults{PVE8: true, MissingPrivileges: list("VM.Monitor")},
			unknown: list("Agent", "Address", "Cloud-init", "File systems"), says: list("VM.Monitor", "Found no cause")},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			cluster, d := startGuest(t, test)
			test.compare(t, examineGuest(t, d, liveMember))
			if writes := cluster.Writes(); len(writes) > 0 {
				t.Errorf("it wrote to the cluster: %v", writes)
			}
		})
	}
}

func (test guestCase) compare(t *testing.T, report GuestReport) {
	var findings, unknown []string
	text := report.Conclusion()
	for _, check := range report.Checks {
		if text += "\n" + check.Name + ": " + check.Summary; check.Status == Unknown {
			unknown = append(unknown, check.Name)
		}
		for _, finding := range check.Findings {
			findings, text = append(findings, string(finding.Severity)+" "+finding.Code), text+"\n"+finding.Message+"\n"+finding.Fix
		}
	}
	if !slices.Equal(findings, test.findings) || !slices.Equal(unknown, test.unknown) || strings.Contains(text, "\x1b") {
		t.Errorf("got %v and unknown %v, want %v and %v\n%s", findings, unknown, test.findings, test.unknown, text)
	}
	for _, want := range test.says {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
	if last := report.Checks[len(report.Checks)-1]; report.Cause() != nil && last.Status != Failed {
		t.Errorf("it went on after the cause:\n%s", text)
	}
}

func TestAGuestThatTheClusterLacks(t *testing.T) {
	_, d := startGuest(t, guestCase{stopped: true})
	declared := func(vmid int, kind model.Kind) *model.Guest {
		return &model.Guest{Spec: model.Spec{Name: "new", VMID: vmid, Kind: kind}}
	}
	for _, test := range []struct {
		member model.Member
		want   string
	}{
		{model.Member{Declared: declared(0, model.KindVM)}, "guest-not-created"},
		{model.Member{Declared: declared(101, model.KindLXC)}, "guest-not-created"},
		{model.Member{Recorded: &model.RecordedGuest{Spec: model.Spec{VMID: 102}}}, "guest-missing"},
		{model.Member{Declared: declared(101, model.KindVM), Live: liveMember.Live}, "declared-stopped"},
	} {
		if cause := examineGuest(t, d, test.member).Cause(); cause == nil || cause.Code != test.want {
			t.Errorf("got %+v, want %s", cause, test.want)
		}
	}
}

func TestAPendingSettingIsNotInEffect(t *testing.T) {
	cluster, d := startGuest(t, guestCase{faults: sim.Faults{AllAgents: sim.AgentSilent}})
	if err := cluster.Configure(101, setting("serial0", "socket")); err != nil {
		t.Fatal(err)
	}
	if cause := examineGuest(t, d, liveMember).Cause(); cause == nil || !strings.Contains(cause.Fix, "--web") {
		t.Errorf("got %+v, want the web interface in place of a serial port that is not there yet", cause)
	}
}

type noVolumes struct{ GuestCluster }

func (noVolumes) Volumes(context.Context, model.Datastore) ([]string, error) { return nil, nil }

func TestABootDiskIsMissingOnlyToALoginThatWouldSeeIt(t *testing.T) {
	for _, test := range []guestCase{
		{stopped: true, findings: list("blocker boot-disk-missing")},
		{stopped: true, faults: without("VM.Config.Disk", "Datastore.Allocate"), findings: list("blocker guest-stopped"),
			unknown: list("Boot disk")},
	} {
		_, d := startGuest(t, test)
		d.Cluster = noVolumes{d.Cluster}
		test.compare(t, examineGuest(t, d, liveMember))
	}
}

func TestOptionalPrivilegesForGuests(t *testing.T) {
	run(t, []scenario{
		{"no console", lacking("VM.Console"), list("note action-role"), list("--privs VM.Console")},
		{"no reading of files", lacking("VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted"), list("note cloud-init-role"),
			list("--privs VM.GuestAgent.FileRead", "any file")},
	})
}
