package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func declaredVM(name string, vmid int) Guest {
	return Guest{Resource: Resource{Address: "vm." + name, Type: TypeVM}, Spec: Spec{Kind: KindVM, Name: name, VMID: vmid}}
}

func recordedVM(name string, vmid int) RecordedGuest {
	return RecordedGuest{
		Resource: Resource{Address: "vm." + name, Type: TypeVM},
		Spec:     Spec{Kind: KindVM, Name: name, VMID: vmid, Node: "pve1", Started: true, MemoryMB: 2048, Cores: 2, Tags: []string{"B", "a"}},
	}
}

func liveVM(name string, vmid int) LiveGuest {
	return LiveGuest{VMID: vmid, Kind: KindVM, Name: name, Node: "pve1", Status: "running", Memory: 2 * GiB, Tags: []string{"a", "b"}}
}

func syncByIdentity(members []Member) map[string]Sync {
	states := map[string]Sync{}
	for _, member := range members {
		states[member.Identity()] = member.Sync
	}
	return states
}

func TestJoinGivesEachGuestItsState(t *testing.T) {
	migrated := liveVM("migrated", 105)
	migrated.Node = "pve2"
	adopted := declaredVM("adopted", 0)
	adopted.ImportID = "pve1/501"
	views := Views{
		AllDeclared: true,
		Declared: []Guest{
			declaredVM("same", 0), declaredVM("edited", 102), declaredVM("new", 500), declaredVM("migrated", 105),
			declaredVM("gone", 106), declaredVM("renamed", 0), adopted,
		},
		Moves:    map[string]string{"vm.old": "vm.renamed"},
		Releases: map[string]bool{"vm.kept": true},
		Edits:    map[string]string{"vm.edited": "restart", "vm.renamed": "update"},
		State: &State{Guests: []RecordedGuest{
			recordedVM("same", 101), recordedVM("edited", 102), recordedVM("removed", 104), recordedVM("migrated", 105),
			recordedVM("gone", 106), recordedVM("old", 107), recordedVM("kept", 108),
		}},
		Snapshot: &Snapshot{Guests: []LiveGuest{
			liveVM("same", 101), liveVM("edited", 102), liveVM("removed", 104), migrated,
			liveVM("old", 107), liveVM("kept", 108), liveVM("stranger", 500), liveVM("stray", 501),
		}},
		Permissions: Permissions{"/": {"VM.Audit": true}},
	}
	want := map[string]Sync{
		"vm.same": InSync, "vm.edited": Edited, "vm.new": ToCreate, "vm.removed": ToDestroy, "vm.migrated": Drifted,
		"vm.gone": Missing, "vm.renamed": Edited, "vm.adopted": ToImport, "vm.kept": ToRelease, "500": Unmanaged,
	}
	if diff := cmp.Diff(want, syncByIdentity(Join(views))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAnApplyChangesIsNeitherDriftedNorMissing(t *testing.T) {
	views := Views{State: &State{}, Snapshot: &Snapshot{}, Changing: map[string]bool{"vm.a": true, "vm.b": true}}
	for i, name := range []string{"a", "b", "c"} {
		declared, live := declaredVM(name, 101+i), liveVM(name, 101+i)
		declared.Started, live.Status = true, "stopped"
		views.Declared, views.State.Guests = append(views.Declared, declared), append(views.State.Guests, recordedVM(name, 101+i))
		if name != "b" {
			views.Snapshot.Guests = append(views.Snapshot.Guests, live)
		}
	}
	got := Join(views)
	if got[0].Sync != Applying || got[0].Drift != nil || got[1].Sync != Applying || got[2].Sync != Drifted {
		t.Errorf("got %v", syncByIdentity(got))
	}
}

func TestJoinNeverCallsAnUnseenGuestMissing(t *testing.T) {
	for name, permissions := range map[string]Permissions{
		"unread":     nil,
		"no rights":  {},
		"one denied": {"/": {"VM.Audit": true}, "/vms/101": {}},
	} {
		members := Join(Views{
			AllDeclared: true, Declared: []Guest{declaredVM("db", 101)}, State: &State{Guests: []RecordedGuest{recordedVM("db", 101)}},
			Snapshot: &Snapshot{}, Permissions: permissions,
		})
		if members[0].Sync != Unseen {
			t.Errorf("%s: got %q", name, members[0].Sync)
		}
	}
}

func TestJoinWithoutFilesDestroysNothing(t *testing.T) {
	members := Join(Views{State: &State{Guests: []RecordedGuest{recordedVM("db", 101)}}})
	if members[0].Sync != RecordedOnly {
		t.Errorf("got %q", members[0].Sync)
	}
}

func TestJoinWithoutStateMatchesOnlyWhatIsUnambiguous(t *testing.T) {
	members := Join(Views{
		AllDeclared: true,
		Declared:    []Guest{declaredVM("one", 0), declaredVM("twin", 0)},
		Snapshot:    &Snapshot{Guests: []LiveGuest{liveVM("one", 101), liveVM("twin", 102), liveVM("twin", 103)}},
	})
	if len(members) != 4 || members[0].VMID() != 101 || members[1].Live != nil {
		t.Errorf("got %+v", members)
	}
}

func TestDriftSaysWhatDiffersUnlessIgnored(t *testing.T) {
	declared, recorded, live := declaredVM("db", 101), recordedVM("db", 101), liveVM("db", 101)
	declared.IgnoreChanges, declared.Started = []string{"node_name"}, true
	recorded.Attributes = Attributes{
		"cpu.0.cores": {Text: "2"}, "memory.0.dedicated": {Text: "2048"}, "disk.0.interface": {Text: "scsi0"}, "disk.0.size": {Text: "50"},
	}
	live.Node, live.Status = "pve3", "stopped"
	config := GuestConfig{"cores": "4", "memory": "2049", "scsi0": "local-lvm:vm-101-disk-0,size=70G"}
	want := []Difference{{"power", "running", "stopped"}, {"cores", "2", "4"}, {"memory", "2G", "2049M"}, {"disk scsi0", "50G", "70G"}}
	if diff := cmp.Diff(want, driftOf(Member{Declared: &declared, Recorded: &recorded, Live: &live}, config)); diff != "" {
		t.Error(diff)
	}
}

func TestJoinTellsNamesakesApartByTheirEnvironment(t *testing.T) {
	declared, prod, dev := declaredVM("web", 0), liveVM("web", 101), liveVM("web", 102)
	declared.Tags, prod.Tags, dev.Tags = []string{"Environment-Dev", "role-web"}, []string{"environment-prod"}, []string{"environment-dev"}
	for want, guests := range map[int][]LiveGuest{0: {prod}, 102: {prod, dev}} {
		if got := Join(Views{Declared: []Guest{declared}, Snapshot: &Snapshot{Guests: guests}})[0].VMID(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestDriftCoversSocketsAndTheNetworkDevice(t *testing.T) {
	declared, recorded, live := declaredVM("db", 101), recordedVM("db", 101), liveVM("db", 101)
	recorded.Attributes = Attributes{
		"cpu.0.sockets": {Text: "1"}, "network_device.0.bridge": {Text: "vmbr0"}, "network_device.0.vlan_id": {Text: "0"},
	}
	declared.Attributes = recorded.Attributes
	member := Member{Declared: &declared, Recorded: &recorded, Live: &live}
	config := GuestConfig{"sockets": "2", "net0": "virtio=BC:24:11:00:00:01,bridge=vmbr1,tag=30"}
	want := []Difference{{"sockets", "1", "2"}, {"bridge", "vmbr0", "vmbr1"}, {"VLAN", "none", "30"}}
	if diff := cmp.Diff(want, driftOf(member, config)); diff != "" {
		t.Error(diff)
	}
	declared.IgnoreChanges = []string{"cpu", "network_device.0.vlan_id", "network_device.0.bridge"}
	if differences := driftOf(member, config); len(differences) > 0 {
		t.Errorf("ignored, yet %v", differences)
	}
}

func driftOf(member Member, config GuestConfig) []Difference {
	member.findDrift(config, nil)
	return member.Drift
}

func TestDriftWithAnotherConfigurationTakesItsNameAndTags(t *testing.T) {
	recorded, live := recordedVM("db", 101), liveVM("db", 101)
	recorded.Attributes = Attributes{"cpu.0.type": {Text: "host"}}
	got := Member{Recorded: &recorded, Live: &live}.DriftWith(GuestConfig{"name": "old", "tags": "a", "cpu": "kvm64"})
	if diff := cmp.Diff([]Difference{{"name", "db", "old"}, {"tags", "a b", "a"}, {"CPU type", "host", "kvm64"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDriftShowsNoSecretAndNoEscapeSequence(t *testing.T) {
	recorded, live := recordedVM("db", 101), liveVM("db", 101)
	recorded.Attributes = Attributes{"initialization.0.user_account.0.username": {Text: "operator", Sensitive: true}}
	config := GuestConfig{"ciuser": "other", "description": "password: hunter2", "machine": "q35\x1b[2J"}
	want := []Difference{{"machine", "none", "q35 [2J"}, {"description", "none", "changed"}, {"cloud-init user", "as applied", "changed"}}
	if diff := cmp.Diff(want, driftOf(Member{Recorded: &recorded, Live: &live}, config)); diff != "" {
		t.Error(diff)
	}
}

func TestRememberedDriftFollowsANewConfiguration(t *testing.T) {
	recorded := recordedVM("db", 101)
	recorded.Attributes = Attributes{"cpu.0.cores": {Text: "2"}}
	views := Views{
		State: &State{Guests: []RecordedGuest{recorded}}, Snapshot: &Snapshot{Guests: []LiveGuest{liveVM("db", 101)}},
		DriftMemory: &DriftMemory{},
	}
	for _, cores := range []string{"4", "2", "8"} {
		views.Configs = map[int]GuestConfig{101: {"cores": cores}}
		for range 2 {
			if drift := Join(views)[0].Drift; (len(drift) == 0) != (cores == "2") || len(drift) > 0 && drift[0].Live != cores {
				t.Errorf("with %s cores: %v", cores, drift)
			}
		}
	}
}
