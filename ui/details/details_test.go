package details

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/guestip"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

type fakeCluster struct {
	err   error
	asked int
}

var dbConfig = model.GuestConfig{
	"name": "db-01", "cores": "8", "memory": "8192", "agent": "1", "ciuser": "debian", "cipassword": "********",
	"scsi0": "local-lvm:vm-121-disk-0,discard=on,size=70G", "unused0": "local-lvm:vm-121-disk-1",
	"ide2": "local-lvm:vm-121-cloudinit,media=cdrom",
	"net0": "virtio=BC:24:11:00:00:79,bridge=vmbr0,tag=20", "ipconfig0": "gw=10.0.0.1,ip=10.0.0.21/24",
	"sshkeys": "ssh-ed25519%20AAAAC3Nza%20ops%40laptop%1B%5B2J%0A", "cicustom": "vendor=local:snippets/vendor.yaml",
}

func (f *fakeCluster) Config(context.Context, model.LiveGuest) (model.GuestConfig, error) {
	f.asked++
	return dbConfig, f.err
}

func (f *fakeCluster) Interfaces(context.Context, model.LiveGuest, model.GuestConfig) ([]model.Interface, model.Address, error) {
	address := func(written string) model.InterfaceAddress {
		prefix, _ := guestip.Fixed(written)
		return model.InterfaceAddress{IP: prefix.Addr(), Bits: prefix.Bits()}
	}
	return []model.Interface{
		{Name: "lo", MAC: "00:00:00:00:00:00", Addresses: []model.InterfaceAddress{address("127.0.0.1/8")}},
		{Name: "eth0", MAC: "bc:24:11:00:00:79",
			Addresses: []model.InterfaceAddress{address("10.0.0.99/24"), address("fe80::be24:11ff:fe00:79/64")}},
		{Name: "br-5c0e91d7a3f2", MAC: "02:42:6d:10:aa:01"},
	}, model.Address{IP: "10.0.0.99", State: model.AddressOK}, f.err
}

func (f *fakeCluster) Pending(context.Context, model.LiveGuest) ([]model.PendingChange, error) {
	return []model.PendingChange{{Key: "cores", Current: "4", Next: "8"}}, f.err
}

func (f *fakeCluster) History(context.Context, model.LiveGuest) ([]model.Sample, error) {
	samples := make([]model.Sample, 70)
	for i := range samples {
		samples[i] = model.Sample{Measured: i < 20 || i > 25, CPU: float64(i%10) / 40, Memory: float64(i) / 100}
	}
	return samples, f.err
}

func (f *fakeCluster) GuestTasks(context.Context, model.LiveGuest) ([]model.Task, error) {
	started := time.Now().Add(-90 * time.Minute)
	return []model.Task{{Type: "vzdump", User: "root@pam", Started: started},
		{Type: "qmstart", User: "terraform@pve", Started: started, Ended: started, Status: "OK"}}, f.err
}

func (f *fakeCluster) Snapshots(context.Context, model.LiveGuest) ([]model.GuestSnapshot, error) {
	return []model.GuestSnapshot{{Name: "before-upgrade", Description: "v16", Taken: time.Now().Add(-5 * time.Hour), Current: true}}, f.err
}

func dbFleet() event.Fleet {
	spec := model.Spec{
		Kind: model.KindVM, Name: "db-01", VMID: 121, Node: "pve1", Cores: 4, MemoryMB: 8192, Agent: true, Started: true,
		Disks: []model.Disk{{Slot: "scsi0", Datastore: "local-lvm", SizeGB: 50}},
		NICs:  []model.NIC{{Bridge: "vmbr0", VLAN: 20, IPv4: "10.0.0.21/24"}},
		Tags:  []string{"environment-dev", "project-shop", "role-db"},
	}
	resource := model.Resource{Address: `proxmox_virtual_environment_vm.workload["db-01"]`, Type: model.TypeVM}
	resource.Attributes = model.Attributes{
		"clone.0.vm_id": {Text: "9000"}, "cpu.0.cores": {Text: "4"}, "disk.0.interface": {Text: "scsi0"}, "disk.0.size": {Text: "50"},
	}
	declared := model.Guest{Resource: resource, Spec: spec, Location: model.Location{File: "terraform.tfvars", Line: 36},
		Unknowns: map[model.Fact]string{model.FactVMID: "it comes from a data source"}}
	declared.MemoryMB, declared.VMID = 16384, 0
	live := watching.View{
		Snapshot: model.Snapshot{At: time.Now(), Guests: []model.LiveGuest{{
			VMID: 121, Kind: model.KindVM, Name: "db-01", Node: "pve1", Status: "running", Tags: spec.Tags, Uptime: 41 * 24 * time.Hour,
			CPU: 0.12, Cores: 4, MemoryUsed: 5 * model.GiB, Memory: 8 * model.GiB, Lock: "backup", HAState: "started",
		}}},
		Addresses: map[int]model.Address{121: {IP: "10.0.0.99", State: model.AddressOK}},
		Configs:   map[int]model.GuestConfig{121: dbConfig},
	}
	state := &model.State{Guests: []model.RecordedGuest{{Resource: resource, Spec: spec}}}
	return event.Fleet{Live: live, State: state, Members: model.Join(model.Views{
		Declared: []model.Guest{declared}, State: state, Snapshot: &live.Snapshot, Configs: live.Configs,
		Edits: map[string]string{resource.Address: "restart"},
	})}
}

func open(t *testing.T, cluster *fakeCluster, fleet event.Fleet) *kittest.Driver {
	return kittest.Drive(t, &screen{member: fleet.Members[0], connect: func() (reader, error) { return cluster, nil }}).Send(fleet)
}

func TestShowsTheThreeViewsAndAllThatIsLive(t *testing.T) {
	d := open(t, &fakeCluster{}, dbFleet()).Golden("details")
	d.Press("pgdown").Golden("details-scrolled")
	if view := d.Top().View(160, 100); strings.Contains(view, "\x1b[2J") || !strings.Contains(view, "vendor=local:snippets/vendor.yaml") {
		t.Errorf("got %q", view)
	}
}

func TestWorksWithoutACluster(t *testing.T) {
	fleet := dbFleet()
	fleet.Live, fleet.Members[0].Live = watching.View{}, nil
	cluster := &fakeCluster{}
	open(t, cluster, fleet).Golden("details-offline")
	if cluster.asked > 0 {
		t.Error("the cluster was asked")
	}
}

func TestAsksAgainOnlyWhenTheGuestChanges(t *testing.T) {
	cluster := &fakeCluster{}
	d := open(t, cluster, dbFleet()).Send(dbFleet())
	stopped := dbFleet()
	stopped.Members[0].Live.Status, cluster.err = "stopped", errors.New("cannot reach the cluster")
	if screen := d.Send(stopped).Screen(160, 60); cluster.asked != 2 || !strings.Contains(screen, "Out of date: cannot reach the cluster") {
		t.Errorf("asked %d times:\n%s", cluster.asked, screen)
	}
	d.Send(event.Fleet{}).Expect("no longer listed")
}

func TestCopiesTheAddressOrSaysWhyNot(t *testing.T) {
	fleet := dbFleet()
	d := open(t, &fakeCluster{}, fleet).Press("y")
	if !slices.ContainsFunc(d.Sent, func(msg tea.Msg) bool { return msg == tea.SetClipboard("10.0.0.99")() }) {
		t.Errorf("sent %v", d.Sent)
	}
	fleet.Live.Addresses = map[int]model.Address{121: {State: model.AddressLinkLocal}}
	d.Send(fleet).Press("y")
	if notice, _ := d.Sent[len(d.Sent)-1].(kit.NoticeMsg); !strings.Contains(notice.Text, "link-local") {
		t.Errorf("got %q", notice.Text)
	}
}

func TestSSHThatIsMissingIsSaidSo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	d := open(t, &fakeCluster{}, dbFleet()).Press("s")
	if failure, _ := d.Sent[len(d.Sent)-1].(kit.FailureMsg); failure.Err == nil || !strings.Contains(failure.Err.Error(), "OpenSSH") {
		t.Errorf("got %v", failure.Err)
	}
}

func TestAPausedOrStaleGuestIsNotShownAsOffOrLive(t *testing.T) {
	fleet := dbFleet()
	fleet.Members[0].Live.Status, fleet.Live.Stale = "paused", true
	screen := strings.Join(strings.Fields(open(t, &fakeCluster{}, fleet).Screen(80, 24)), " ")
	if !strings.Contains(screen, "last seen paused") || !strings.Contains(screen, "power on on paused") {
		t.Errorf("got %s", screen)
	}
}

func TestMarksADeviceThatWasRemovedByHand(t *testing.T) {
	for drift, want := range map[string]bool{"NIC net1": true, "cores": false} {
		fleet := dbFleet()
		member := &fleet.Members[0]
		member.Recorded.NICs = append(member.Recorded.NICs, model.NIC{Bridge: "vmbr1"})
		member.Drift = []model.Difference{{What: drift}}
		if view := open(t, &fakeCluster{}, fleet).Screen(80, 24); strings.Contains(view, "≠ net1") != want {
			t.Errorf("with drift in %s:\n%s", drift, view)
		}
	}
}
