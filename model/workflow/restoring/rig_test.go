package restoring

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/supervising"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "restoring-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("XDG_STATE_HOME", home)
	m.Run()
}

const (
	dbAddress = `proxmox_virtual_environment_vm.guest["db"]`
	rigRoot   = `variable "guests" {
  default = {
    db  = { vm_id = 101, template = 9000 }
    web = { vm_id = 102, template = 9000 }
  }
}
resource "proxmox_virtual_environment_vm" "guest" {
  for_each  = var.guests
  name      = each.key
  vm_id     = each.value.vm_id
  node_name = "pve1"
  clone {
    vm_id = each.value.template
  }
}
`
)

// rig is a root with the VM db (101), the simulated cluster, and a Terraform that keeps a state and plans from it alone.
type rig struct {
	applying.Terraform
	t       *testing.T
	dir     string
	cluster *sim.Cluster
	client  *proxmox.Client
	state   []byte
	// changes is what a targeted plan finds, as JSON.
	changes string
	applied int
	// moments counts the points at which the supervisor could die, and it does at killAt.
	moments, killAt int
	// before runs ahead of each step.
	before func(kind string)
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	cluster, err := sim.Start(sim.Options{})
	r := &rig{t: t, dir: t.TempDir(), cluster: cluster, before: func(string) {}}
	r.must(err)
	t.Cleanup(cluster.Close)
	r.client, err = proxmox.New(cluster.Connection())
	r.must(err)
	t.Cleanup(r.client.Close)
	r.write(rigRoot)
	r.create(101, 9000, "old data")
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(content string) {
	r.must(os.WriteFile(filepath.Join(r.dir, "main.tf"), []byte(content), 0o600))
}

func (r *rig) files() string {
	content, err := os.ReadFile(filepath.Join(r.dir, "main.tf"))
	r.must(err)
	return string(content)
}

func (r *rig) root() (*config.Root, error) { return config.Load(config.Options{Dir: r.dir}) }

func (r *rig) editor(root *config.Root, state *model.State, survey *model.Survey) (editing.Editor, error) {
	folder, err := journal.FolderFor(r.dir)
	return editing.Editor{Root: root, State: state, Survey: survey, Redactor: redact.New(), Folder: folder}, err
}

// edit saves "remove NAME" or "NAME FIELD=VALUE".
func (r *rig) edit(line string) {
	r.t.Helper()
	root, err := r.root()
	r.must(err)
	editor, err := r.editor(root, nil, nil)
	r.must(err)
	var proposal *editing.Proposal
	if first, second, _ := strings.Cut(line, " "); first == "remove" {
		proposal, err = editor.Remove(editing.RemoveRequest{Guests: []string{second}})
	} else {
		assignment, _ := editing.ParseAssignment(second)
		proposal, err = editor.Set(editing.SetRequest{Guests: []string{first}, Assignments: []editing.Assignment{assignment}})
	}
	r.must(err)
	r.must(editor.Save(proposal))
}

func stateWith(instances string) []byte {
	return []byte(`{"version":4,"serial":3,"lineage":"one","resources":[{"mode":"managed","type":"proxmox_virtual_environment_vm",
	"name":"guest","provider":"p","instances":[` + instances + `]}]}`)
}

// create does what an apply would.
func (r *rig) create(vmid, template int, data string) {
	r.cluster.Add(sim.NewVM(vmid, "db", "pve1"))
	r.cluster.WriteDisk(vmid, "scsi0", data)
	r.state = stateWith(fmt.Sprintf(`{"index_key":"db","attributes":{"id":"%d","vm_id":%[1]d,"name":"db","node_name":"pve1",
	"started":true,"clone":[{"vm_id":%d}]}}`, vmid, template))
}

// destroy backs db up, keeps its entry and removes it, as an apply with --backup would.
func (r *rig) destroy() (volid string) {
	r.t.Helper()
	volid = r.cluster.AddBackup(101, "nfs", time.Now().Add(-time.Hour))
	folder, err := journal.FolderFor(r.dir)
	r.must(err)
	claim, err := folder.Begin(journal.Record{Started: time.Now().Add(-time.Minute), Workspace: "default"}, journal.Reviewed{})
	r.must(err)
	defer claim.Close()
	file, err := tfstate.Open(r.state)
	r.must(err)
	survey, err := r.client.Survey(r.t.Context(), model.SurveyRequest{})
	r.must(err)
	address := slices.Collect(maps.Keys(file.Entries()))[0]
	r.must(claim.Keep(applying.Keeping(file, map[string]string{address: address}, nil, survey, r.client.Ties(r.t.Context()))))
	r.must(claim.Finish(journal.Outcome{Result: journal.Applied, Ended: claim.Started}))
	r.cluster.Remove(101)
	r.state = stateWith("")
	return volid
}

func (r *rig) restorer() Restorer {
	sources := applying.Sources{
		Dir: r.dir, Root: r.root, Redactor: redact.New(), Terraform: func(*config.Root) applying.Terraform { return r },
		Diagnose: func(string) []model.Finding { return nil },
	}
	return Restorer{
		Planner: applying.Planner{Sources: sources}, Editor: r.editor,
		Applier:   applying.Applier{Author: func(context.Context) (string, string) { return "ann@desk", "" }, Detach: r.supervise},
		Terraform: func(*config.Root) Terraform { return r },
		Cluster:   func() (Cluster, error) { return r.client, nil },
	}
}

func (r *rig) offer() *Offer {
	r.t.Helper()
	offer, err := r.restorer().Prepare(r.t.Context(), Request{Guest: "db"})
	r.must(err)
	return offer
}

// run takes a way to its end, and returns what the journal says of it.
func (r *rig) run(way *Way, first backingup.Plan) applying.Progress {
	r.t.Helper()
	apply, err := way.Start(r.t.Context(), first)
	r.must(err)
	progress, err := applying.Follower{Sources: r.restorer().Planner.Sources}.Recorded(apply)
	r.must(err)
	return progress
}

// expectBack checks that db has its old data, runs, and is in the state as made from this template.
func (r *rig) expectBack(progress applying.Progress, vmid, template int) {
	r.t.Helper()
	state, err := tfstate.Parse(r.state, redact.New())
	r.must(errors.Join(err, progress.Err()))
	live, _ := r.cluster.Guest(vmid)
	if data := r.cluster.ReadDisk(vmid, "scsi0"); data != "old data" || !live.Running || !progress.Restore.Managed {
		r.t.Errorf("%d holds %q; running: %v; managed: %v", vmid, data, live.Running, progress.Restore.Managed)
	}
	if len(state.Guests) != 1 || state.Guests[0].VMID != vmid || state.Guests[0].CloneOf != template || state.Guests[0].Tainted {
		r.t.Errorf("the state is %s", r.state)
	}
}

// supervise sends the steps through gob as the real one does, and waits until they end or the supervisor is killed.
func (r *rig) supervise(_ *config.Root, claim *journal.Claim, steps []supervising.Step) error {
	var pipe bytes.Buffer
	var told []supervising.Step
	if err := errors.Join(gob.NewEncoder(&pipe).Encode(steps), gob.NewDecoder(&pipe).Decode(&told)); err != nil {
		return err
	}
	for i := range told {
		told[i] = mortalStep{told[i], r}
	}
	supervisor := supervising.Supervisor{
		Claim: claim, Terraform: r, Root: r.root, Redactor: redact.New(),
		Cluster: func() (supervising.Cluster, error) { return mortalCluster{r.client, r}, nil },
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		supervisor.Run(told)
	}()
	<-done
	return nil
}

func (r *rig) mayDie() {
	if r.moments++; r.moments == r.killAt {
		runtime.Goexit()
	}
}

type mortalStep struct {
	supervising.Step
	rig *rig
}

func (s mortalStep) Run(ctx context.Context, supervisor *supervising.Supervisor) journal.Outcome {
	s.rig.mayDie()
	s.rig.before(s.Kind())
	return s.Step.Run(ctx, supervisor)
}

// mortalCluster can kill the supervisor when a write has been made, and its answer is not yet recorded.
type mortalCluster struct {
	*proxmox.Client
	rig *rig
}

func (c mortalCluster) Restore(ctx context.Context, request model.RestoreRequest) (model.Task, error) {
	c.rig.mayDie()
	defer c.rig.mayDie()
	return c.Client.Restore(ctx, request)
}

func (c mortalCluster) Power(ctx context.Context, guest model.LiveGuest, action model.PowerAction) (model.Task, error) {
	defer c.rig.mayDie()
	return c.Client.Power(ctx, guest, action)
}

func (c mortalCluster) DeleteGuest(ctx context.Context, guest model.LiveGuest) (model.Task, error) {
	defer c.rig.mayDie()
	return c.Client.DeleteGuest(ctx, guest)
}

func (c mortalCluster) TaskLogFrom(ctx context.Context, task model.Task, start int) ([]string, error) {
	if task.Action() == "restore" {
		c.rig.mayDie()
	}
	return c.Client.TaskLogFrom(ctx, task, start)
}

func (r *rig) Parallelism() int                          { return 10 }
func (r *rig) OrphanedBackup() string                    { return "" }
func (r *rig) Workspace() (string, error)                { return "default", nil }
func (r *rig) PullState(context.Context) ([]byte, error) { return r.state, nil }

func (r *rig) PushState(_ context.Context, path string) (err error) {
	r.mayDie()
	defer r.mayDie()
	r.state, err = os.ReadFile(path)
	return err
}

func changeOf(address, actions, before, after string) string {
	return fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"change":{"actions":[%s],"before":%s,"after":%s}}`,
		address, strings.Split(address, ".")[0], actions, before, after)
}

func (r *rig) Plan(_ context.Context, options model.PlanOptions, _ func(model.Event)) (model.SavedPlan, error) {
	changes := r.changes
	if len(options.Targets) == 0 {
		if changes = ""; !bytes.Contains(r.state, []byte(`"db"`)) {
			changes = changeOf(dbAddress, `"create"`, "null", `{"name":"db"}`)
		}
	}
	document := `{"format_version":"1.2","planned_values":{},"resource_changes":[` + changes + `]}`
	if !json.Valid([]byte(document)) {
		return model.SavedPlan{}, errors.New("the test's plan is no JSON")
	}
	return model.SavedPlan{File: []byte("saved"), JSON: []byte(document)}, nil
}

func (r *rig) ApplyAndWait(context.Context, *journal.Claim, []byte, model.ApplyOptions) (journal.Outcome, error) {
	r.applied++
	return journal.Outcome{Result: journal.Applied}, nil
}

func titles(way *Way) string {
	var words []string
	for _, step := range way.Steps(backingup.Plan{}) {
		words = append(words, step.Title)
	}
	return strings.Join(words, ", ")
}

func textOf(findings []model.Finding) (text string) {
	for _, finding := range findings {
		text += finding.Code + ": " + finding.Message + " " + finding.Fix + "\n"
	}
	return text
}
