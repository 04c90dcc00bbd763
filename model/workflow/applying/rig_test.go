package applying

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/supervising"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "applying-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("XDG_STATE_HOME", home)
	m.Run()
}

const (
	dbAddress = "proxmox_virtual_environment_vm.db"
	rigRoot   = `provider "proxmox" {
  endpoint  = "https://127.0.0.1:1/"
  api_token = "tf@pve!fleet=0000"
}
resource "proxmox_virtual_environment_vm" "db" {
  name      = "db"
  vm_id     = 101
  node_name = "pve1"
}
`
)

// rig is a root with the guest db (101), and a Terraform and a cluster that answer what the test sets.
type rig struct {
	Cluster
	t   *testing.T
	dir string

	changes             []plannedChange
	planErr, pushErr    error
	workspace           string
	state               model.State
	options             model.PlanOptions
	pushed, unlocked    []string
	steps               []supervising.Step
	guests              []model.LiveGuest
	configs             map[int]model.GuestConfig
	clusterErr, saveErr error
}

type plannedChange struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Type    string `json:"type"`
	Deposed string `json:"deposed,omitempty"`
	Change  struct {
		Actions []string        `json:"actions"`
		Before  json.RawMessage `json:"before"`
		After   json.RawMessage `json:"after"`
	} `json:"change"`
}

// vmChange has the action that its sides imply. Each contains further attributes as JSON, or is "" where there is no guest.
func vmChange(before, after string) plannedChange {
	change := plannedChange{Address: dbAddress, Mode: "managed", Type: "proxmox_virtual_environment_vm"}
	side := func(more string) json.RawMessage {
		if more == "" {
			return nil
		}
		return json.RawMessage(`{"name":"db","node_name":"pve1","started":true,"agent":[{"enabled":true}],` + more + `}`)
	}
	change.Change.Before, change.Change.After, change.Change.Actions = side(before), side(after), []string{"update"}
	if after == "" {
		change.Change.Actions = []string{"delete"}
	} else if before == "" {
		change.Change.Actions = []string{"create"}
	}
	return change
}

var (
	retagDB   = vmChange(`"vm_id":101,"tags":["a"]`, `"vm_id":101,"tags":["b"]`)
	destroyDB = vmChange(`"vm_id":101,"disk":[{"interface":"scsi0","size":20,"datastore_id":"ceph"}]`, "")
)

func newRig(t *testing.T, changes ...plannedChange) *rig {
	r := &rig{
		t: t, dir: t.TempDir(), changes: changes, workspace: "default",
		guests: []model.LiveGuest{{VMID: 101, Kind: model.KindVM, Name: "db", Node: "pve1", Status: "running"}},
		configs: map[int]model.GuestConfig{101: {
			"name": "db", "smbios1": "uuid=aaaa", "meta": "creation-qemu=9.0.2,ctime=1700000000",
			"scsi0": "ceph:vm-101-disk-0,size=20G", "net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0", "ide2": "none,media=cdrom",
		}},
	}
	r.write("main.tf", rigRoot)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
}

func (r *rig) sources() Sources {
	return Sources{
		Dir: r.dir, Redactor: redact.New(),
		Root:      func() (*config.Root, error) { return config.Load(config.Options{Dir: r.dir}) },
		Terraform: func(*config.Root) Terraform { return r },
		Cluster:   func() (Cluster, error) { return r, nil },
		Diagnose:  func(string) []model.Finding { return nil },
	}
}

func (r *rig) planned() *Planned {
	r.t.Helper()
	planned, err := Planner{Sources: r.sources()}.Plan(r.t.Context(), PlanOptions{}, nil)
	r.must(err)
	return planned
}

func (r *rig) applier() Applier {
	return Applier{
		Author: func(context.Context) (string, string) { return "ann@desk", "3f2a9c1" },
		Detach: func(_ *config.Root, _ *journal.Claim, steps []supervising.Step) error {
			r.steps = steps
			return r.saveErr
		},
	}
}

// start applies a plan, and leaves an apply that has no outcome.
func (r *rig) start(planned *Planned) (journal.Apply, error) {
	return r.applier().Start(r.t.Context(), planned, model.ApplyOptions{})
}

func (r *rig) Plan(_ context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error) {
	r.options = options
	report(model.Event{Kind: model.EventPlanning})
	if r.planErr != nil {
		return model.SavedPlan{}, r.planErr
	}
	changes, err := json.Marshal(append([]plannedChange{}, r.changes...))
	document := `{"format_version":"1.2","planned_values":{},"resource_changes":` + string(changes) + `}`
	return model.SavedPlan{File: []byte("saved"), JSON: []byte(document)}, err
}

func (r *rig) PlanText(context.Context, []byte) (string, error) { return "", errors.ErrUnsupported }
func (r *rig) Parallelism() int                                 { return 10 }
func (r *rig) OrphanedBackup() string                           { return "" }
func (r *rig) Workspace() (string, error)                       { return r.workspace, nil }
func (r *rig) State(context.Context) (*model.State, error)      { return &r.state, nil }

func (r *rig) Apply(claim *journal.Claim, _ []byte, _ model.ApplyOptions) error {
	return claim.Finish(journal.Outcome{Result: journal.Applied})
}

func (r *rig) PushState(_ context.Context, path string) error {
	r.pushed = append(r.pushed, path)
	return r.pushErr
}

func (r *rig) ForceUnlock(_ context.Context, id string) error {
	r.unlocked = append(r.unlocked, id)
	return nil
}

func (r *rig) Snapshot(context.Context) (model.Snapshot, error) {
	return model.Snapshot{Nodes: []model.Node{{Name: "pve1", Status: "online"}}, Guests: slices.Clone(r.guests)}, r.clusterErr
}

func (r *rig) Address(context.Context, model.LiveGuest, model.GuestConfig) (model.Address, error) {
	return model.Address{}, nil
}

func (r *rig) Survey(ctx context.Context, _ model.SurveyRequest) (*model.Survey, error) {
	snapshot, err := r.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	survey := &model.Survey{Snapshot: snapshot, Configs: map[int]model.GuestConfig{}}
	for vmid, settings := range r.configs {
		survey.Configs[vmid] = maps.Clone(settings)
	}
	return survey, nil
}

func codesOf(findings []model.Finding) (codes []string) {
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	return codes
}
