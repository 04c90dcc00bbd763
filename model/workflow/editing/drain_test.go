package editing

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

const drainRoot = `locals {
  home = "pve1"
  vms = {
    web-1 = { id = 101, memory = 4096 }
    web-2 = { id = 102, memory = 4096, node = "pve2" }
    db    = { id = 103, memory = 16384, node = local.home }
    cache = { id = 104, memory = 2048, node = "pve1" }
  }
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = local.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = try(each.value.node, local.home)
  migrate   = true

  memory {
    dedicated = each.value.memory
  }
}
`

// site is a workbench whose guests are applied to three nodes of 64G.
type site struct {
	workbench
	state  *model.State
	survey *model.Survey
}

func siteOf(w workbench) *site {
	s := &site{workbench: w}
	s.apply()
	return s
}

func (s *site) apply() {
	s.state, s.survey = &model.State{}, &model.Survey{Configs: map[int]model.GuestConfig{}, GuestSnapshots: map[int][]string{}}
	nodes := []string{"pve1", "pve2", "pve3"}
	for i, guest := range s.workbench.editor().Root.Guests() {
		if guest.VMID == 0 {
			guest.VMID = 7000 + i
		}
		if guest.Node != "" && !slices.Contains(nodes, guest.Node) {
			nodes = append(nodes, guest.Node)
		}
		s.state.Guests = append(s.state.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
		s.survey.Guests = append(s.survey.Guests, model.LiveGuest{
			VMID: guest.VMID, Kind: guest.Kind, Name: guest.Name, Node: guest.Node, Status: "running", Template: guest.Template,
			Memory: model.Size(guest.MemoryMB) * model.MiB,
		})
	}
	for _, name := range nodes {
		s.survey.Nodes = append(s.survey.Nodes, model.Node{Name: name, Status: "online", Memory: 64 * model.GiB})
	}
}

func (s *site) editor() Editor {
	editor := s.workbench.editor()
	editor.State, editor.Survey = s.state, s.survey
	return editor
}

// drain saves a drain, and checks where each guest goes, or what keeps it.
func (s *site) drain(request DrainRequest, want string) {
	s.Helper()
	editor := s.editor()
	proposal := s.proposed(editor.Drain(request))
	if got := outcomes(proposal); got != want {
		s.Fatalf("got %s, want %s: %+v", got, want, proposal.Moves)
	}
	s.must(editor.Save(proposal))
}

func outcomes(proposal *Proposal) string {
	var parts []string
	for _, move := range proposal.Moves {
		parts = append(parts, move.Name+"="+move.To+string(move.Obstacle))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

func (s *site) undo() {
	s.Helper()
	editor := s.editor()
	s.must(editor.Save(s.proposed(editor.Undo())))
}

func (s *site) wantDrained(want map[string]int) {
	s.Helper()
	if got, err := s.editor().Drained(); err != nil || !maps.Equal(got, want) {
		s.Fatalf("drained: %v, %v, want %v", got, err, want)
	}
}

func TestDrainAndReturnLeaveTheFilesAsTheyWere(t *testing.T) {
	s := siteOf(benchOf(t, map[string]string{"main.tf": drainRoot}))
	s.drain(DrainRequest{Node: " PVE1"}, "cache=pve2 db=pve3 web-1=pve3")
	s.undo()
	s.wantDrained(map[string]int{})
	s.drain(DrainRequest{Node: "pve1", Targets: map[string]string{"db": "pve2", "cache": Stay}}, "cache=left-out db=pve2 web-1=pve3")
	s.apply()
	s.drain(DrainRequest{Return: true}, "db=pve1 web-1=pve1")
	if got := s.files()["main.tf"]; got != drainRoot {
		t.Errorf("got\n%s", got)
	}
	s.wantDrained(map[string]int{})
	s.undo()
	s.wantDrained(map[string]int{"pve1": 2})
}

func TestAReturnFollowsGuestsThroughOtherEdits(t *testing.T) {
	s := siteOf(benchOf(t, map[string]string{"main.tf": drainRoot}))
	s.drain(DrainRequest{Node: "pve1", To: []string{"pve2"}}, "cache=pve2 db=pve2 web-1=pve2")
	s.apply()
	s.drain(DrainRequest{Node: "pve2"}, "cache=pve3 db=pve3 web-1=pve3 web-2=pve3")
	s.apply()
	for _, edit := range []func(Editor) (*Proposal, error){
		func(e Editor) (*Proposal, error) { return e.Set(setRequest("db", "memory=8192")) },
		func(e Editor) (*Proposal, error) { return e.Rename(RenameRequest{Guest: "db", NewName: "pg"}) },
		func(e Editor) (*Proposal, error) { return e.Remove(RemoveRequest{Guests: []string{"cache"}}) },
	} {
		editor := s.editor()
		s.must(editor.Save(s.proposed(edit(editor))))
	}
	if _, err := s.editor().Drain(DrainRequest{Return: true}); !errors.Is(err, model.ErrUsage) {
		t.Errorf("with two drained nodes, and none named: %v", err)
	}
	s.drain(DrainRequest{Node: "pve1", Return: true}, "pg=pve1 web-1=pve1")
	s.drain(DrainRequest{Node: "pve2", Return: true}, "web-2=pve2")
	if pg := s.guestIn(s.editor().Root, "pg"); pg.MemoryMB != 8192 || pg.Node != "pve1" {
		t.Errorf("got %+v", pg.Spec)
	}
}

const stuckRoot = `locals {
  node = "pve1"
}

resource "proxmox_virtual_environment_vm" "plain" {
  name      = "plain"
  vm_id     = 201
  node_name = "pve1"
}

resource "proxmox_virtual_environment_vm" "pair" {
  count     = 2
  name      = "pair-${count.index}"
  vm_id     = 210 + count.index
  node_name = local.node
  migrate   = true
}

resource "proxmox_virtual_environment_vm" "gpu" {
  name      = "gpu"
  vm_id     = 202
  node_name = "pve1"
  migrate   = true
  hostpci {
    device  = "hostpci0"
    mapping = "card"
  }
}

resource "proxmox_virtual_environment_vm" "recloned" {
  for_each  = { recloned = { node = "pve1" } }
  name      = each.key
  vm_id     = 203
  node_name = each.value.node
  migrate   = true
  clone {
    vm_id = each.value.node == "pve1" ? 9000 : 9001
  }
}

resource "proxmox_virtual_environment_container" "box" {
  vm_id     = 204
  node_name = "pve1"
  initialization {
    hostname = "box"
  }
}

resource "proxmox_vm_qemu" "telmate" {
  name        = "telmate"
  vmid        = 205
  target_node = "pve1"
}

resource "proxmox_vm_qemu" "snapped" {
  name        = "snapped"
  vmid        = 206
  target_node = "pve1"
}
`

func TestDrainSaysWhatCannotMove(t *testing.T) {
	s := siteOf(benchOf(t, map[string]string{"main.tf": stuckRoot}))
	s.survey.Guests = append(s.survey.Guests,
		model.LiveGuest{VMID: 400, Name: "legacy", Node: "pve1"}, model.LiveGuest{VMID: 9000, Name: "noble", Node: "pve1", Template: true})
	for _, node := range s.survey.Nodes {
		s.survey.Storages = append(s.survey.Storages, model.Storage{Name: "lvm", Node: node.Name, Type: "lvmthin"})
	}
	s.survey.Configs[206], s.survey.GuestSnapshots[206] = model.GuestConfig{"scsi0": "lvm:vm-206-disk-0,size=8G"}, []string{"before"}
	const stuck = "box=container gpu=passthrough legacy=unmanaged noble=template pair-0=shared-node pair-1=shared-node plain=%s " +
		"recloned=would-recreate snapped=local-snapshots"
	request := DrainRequest{Node: "pve1", To: []string{"pve2"}}
	s.drain(request, strings.Replace(stuck, "%s", "needs-migrate", 1)+" telmate=pve2")
	editor := s.editor()
	if err := editor.Save(s.proposed(editor.Drain(request))); !errors.Is(err, model.ErrRefused) {
		t.Errorf("with nothing to move: %v", err)
	}
	request.AddMigrate = true
	s.drain(request, strings.Replace(stuck, "%s", "pve2", 1))
	s.apply()
	s.drain(DrainRequest{Return: true}, "plain=pve1 telmate=pve1")
	if !s.guestIn(s.editor().Root, "plain").Attributes.Bool("migrate", false) {
		t.Error("the return took away what it needs itself")
	}
}

func TestBadDrainsChangeNothing(t *testing.T) {
	s := siteOf(benchOf(t, map[string]string{"main.tf": drainRoot}))
	s.survey.Nodes[1].Memory, s.survey.Nodes[2].Status = 12*model.GiB, "offline"
	for want, request := range map[string]DrainRequest{
		`no node "pve9". It has: pve1, pve2, pve3`: {Node: "pve9"},
		`no node "pve8"`:                 {Node: "pve1", To: []string{"pve2, pve8"}},
		"the node that is being drained": {Node: "pve1", To: []string{"pve1"}},
		"pve3 is offline":                {Node: "pve1", Targets: map[string]string{"db": "pve3"}},
		"web-2 is not one of the guests": {Node: "pve1", Targets: map[string]string{"web-2": "pve2"}},
		"there is no room for db":        {Node: "pve1"},
		"there is nothing to move back":  {Node: "pve1", Return: true},
	} {
		editor := s.editor()
		proposal, err := editor.Drain(request)
		if err == nil {
			err = editor.Save(proposal)
		}
		if err == nil || !strings.Contains(err.Error(), want) || s.files()["main.tf"] != drainRoot {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	s.wantDrained(map[string]int{})
}

func TestTheStoredRecordOfADrainOpens(t *testing.T) {
	s := siteOf(benchOf(t, map[string]string{"main.tf": drainRoot}))
	store := func(content string) { s.must(os.WriteFile(s.folder.Path("drains.json"), []byte(content), 0o600)) }
	store(`{"version":1,"drains":[{"node":"pve1","guests":[{"address":"x.y","name":"web-2","vmid":102,"inherited":true}]}]}`)
	s.drain(DrainRequest{Return: true}, "web-2=pve1")
	for content, want := range map[string]string{`{"version":2}`: "upgrade pvefleet", `{"vers`: "is damaged"} {
		store(content)
		if _, err := s.editor().Drain(DrainRequest{Node: "pve1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestNoFleetLosesAGuestToADrainAndReturn(t *testing.T) {
	eachFleet(t, func(_ *testing.T, w workbench) {
		s := siteOf(w)
		before := s.editor().Root.Guests()
		editor := s.editor()
		editor.Force = true
		proposal := s.proposed(editor.Drain(DrainRequest{Node: before[len(before)-1].Node, AddMigrate: true}))
		w.Log(outcomes(proposal))
		for _, change := range proposal.Changes {
			if change.Impact == impact.Recreate || change.LosesData() && !change.Before.Template {
				w.Errorf("%s: %s", change.Name, change.Impact)
			}
		}
		if len(proposal.Moves) == 0 {
			w.Error("the node's guests are not listed")
		}
		if proposal.Empty() {
			return
		}
		s.must(editor.Save(proposal))
		s.apply()
		editor = s.editor()
		editor.Force = true
		s.survey.Nodes = append(s.survey.Nodes, model.Node{Name: before[len(before)-1].Node, Status: "online"})
		s.must(editor.Save(s.proposed(editor.Drain(DrainRequest{Return: true}))))
		for _, was := range before {
			if now := s.guestIn(s.editor().Root, was.Address); now.Node != was.Node {
				w.Errorf("%s is on %s, and was on %s", was.Name, now.Node, was.Node)
			}
		}
	})
}
