package applying

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/supervising"
)

// stored is the rig with a storage for backups, as the planner and the supervisor see it.
type stored struct {
	*rig
	free model.Size
	// outages is the number of readings that fail.
	outages int
}

func (s *stored) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	if s.outages--; s.outages >= 0 {
		return nil, model.ErrUnreachable
	}
	survey, err := s.rig.Survey(ctx, request)
	survey.Storages = []model.Storage{
		{Name: "nfs", Node: "pve1", Content: []string{"backup"}, Active: true, Total: model.TiB, Used: model.TiB - s.free},
	}
	survey.Permissions = model.Permissions{
		"/": {"VM.Backup": true, "Datastore.AllocateSpace": true, "VM.Allocate": true, "VM.PowerMgmt": true},
	}
	return survey, err
}

type (
	storedCluster struct {
		supervising.Cluster
		stored *stored
	}
	storedTerraform struct {
		supervising.Terraform
		rig *rig
	}
)

func (c storedCluster) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	return c.stored.Survey(ctx, request)
}
func (t storedTerraform) Workspace() (string, error)                      { return t.rig.Workspace() }
func (t storedTerraform) State(ctx context.Context) (*model.State, error) { return t.rig.State(ctx) }

// withBackup returns a plan that destroys db, and an applier that backs it up first.
func withBackup(t *testing.T) (*stored, *Planned, Applier) {
	s := &stored{rig: newRig(t, destroyDB), free: model.TiB}
	sources := s.sources()
	sources.Cluster = func() (Cluster, error) { return s, nil }
	planned, err := Planner{Sources: sources}.Plan(t.Context(), PlanOptions{}, nil)
	s.must(err)
	applier := s.applier()
	applier.Backup = planned.BackupPlan(backingup.Options{})
	s.must(applier.Backup.Err())
	return s, planned, applier
}

// supervise runs steps as the detached process would, after their way through the pipe.
func (s *stored) supervise(steps ...supervising.Step) Progress {
	s.t.Helper()
	var pipe bytes.Buffer
	var received []supervising.Step
	s.must(errors.Join(gob.NewEncoder(&pipe).Encode(steps), gob.NewDecoder(&pipe).Decode(&received)))
	claim, err := journal.Folder(s.t.TempDir()).Begin(journal.Record{Started: time.Now()}, journal.Reviewed{Review: []byte("{}")})
	s.must(err)
	(&supervising.Supervisor{
		Claim: claim, Terraform: storedTerraform{rig: s.rig}, Root: s.sources().Root, Redactor: redact.New(),
		Cluster: func() (supervising.Cluster, error) { return storedCluster{stored: s}, nil },
	}).Run(received)
	claim.Close()
	progress, err := Follower{Sources: s.sources()}.Recorded(claim.Apply)
	s.must(err)
	return progress
}

func TestAllIsCheckedAgainAfterTheBackups(t *testing.T) {
	for want, meanwhile := range map[string]func(*stored){
		"":                                     func(s *stored) { s.outages = 2 },
		"main.tf changed":                      func(s *stored) { s.write("main.tf", rigRoot+"# more\n") },
		"more.tf changed":                      func(s *stored) { s.write("more.tf", "") },
		"the files no longer load":             func(s *stored) { s.write("main.tf", "{") },
		"changed from default to prod":         func(s *stored) { s.workspace = "prod" },
		"the state has changed":                func(s *stored) { s.state.Others = []model.Resource{{Address: "new.one"}} },
		"VMID 101 may no longer be db":         func(s *stored) { s.configs[101]["smbios1"] = "uuid=bbbb" },
		"db would now lose ceph:vm-101-disk-1": func(s *stored) { s.configs[101]["scsi1"] = "ceph:vm-101-disk-1,size=1G" },
		"would now leave out scsi0":            func(s *stored) { s.configs[101]["scsi0"] += ",backup=0" },
	} {
		s, planned, applier := withBackup(t)
		apply, err := applier.Start(t.Context(), planned, model.ApplyOptions{})
		if s.must(err); apply.Steps != "backup check apply" {
			t.Fatalf("the steps are %q", apply.Steps)
		}
		meanwhile(s)
		err = s.supervise(s.steps[1]).Err()
		if want == "" && err != nil || want != "" && (!errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), want)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStorageThatFillsAtThePromptStartsNothing(t *testing.T) {
	s, planned, applier := withBackup(t)
	s.free = model.GiB
	if _, err := applier.Start(t.Context(), planned, model.ApplyOptions{}); !errors.Is(err, model.ErrRefused) || s.steps != nil {
		t.Errorf("got %v, and the steps %v", err, s.steps)
	}
}

func TestLossesThroughOtherResourcesAreBackedUpOrNamed(t *testing.T) {
	_, planned, _ := withBackup(t)
	planned.Review.Changes = []review.Change{
		{Name: "ceph_pool.a", Harm: review.Deletes, Affects: []review.Affected{{Name: "db", VMID: 101}}},
		planned.Review.Changes[0], {Name: "zfs_pool.b", Harm: review.Deletes},
	}
	plan := planned.BackupPlan(backingup.Options{})
	if plan.Summary() != "db to nfs, at most 20G" || len(plan.Findings) != 1 || !strings.Contains(plan.Findings[0].Message, "zfs_pool.b") {
		t.Errorf("got %+v", plan)
	}
	if asked := ConfirmationWith(planned.Review, plan); asked != ConfirmationFor(planned.Review) {
		t.Errorf("a backup that leaves data out softens the question: %+v", asked)
	}
}

func TestKilledSupervisorOfBackupsLeavesNoDoubtAboutTheState(t *testing.T) {
	s, planned, applier := withBackup(t)
	apply, err := applier.Start(t.Context(), planned, model.ApplyOptions{})
	s.must(err)
	progress, err := Follower{Sources: s.sources()}.Recorded(apply)
	if codes := codesOf(progress.Findings); err != nil || len(codes) != 1 || codes[0] != "supervisor-killed" || progress.Err() == nil {
		t.Errorf("got %v, %v", codes, err)
	}
}

func TestBackupByHandDoesNotHideAnUnsavedState(t *testing.T) {
	s, planned, applier := withBackup(t)
	apply, err := s.start(planned)
	s.must(errors.Join(err, apply.Finish(journal.Outcome{Result: journal.Failed, Unsaved: true})))
	backer := Backer{Sources: s.sources(), Applier: applier}
	// An id contains the millisecond.
	for time.Since(apply.Started) < 2*time.Millisecond {
		continue
	}
	run, err := backer.Start(t.Context(), applier.Backup)
	if s.must(err); !run.BackupOnly() || !run.IsLatest() || !findUnsavedState(s.dir).exists() {
		t.Errorf("the record is %+v", run.Record)
	}
	backer.Applier.ReadOnly = true
	if _, err := backer.Start(t.Context(), applier.Backup); !errors.Is(err, model.ErrRefused) {
		t.Errorf("read-only: %v", err)
	}
}
