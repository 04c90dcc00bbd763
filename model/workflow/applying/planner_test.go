package applying

import (
	"errors"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
)

func TestPlanIsReviewedAgainstTheCluster(t *testing.T) {
	r := newRig(t, destroyDB)
	r.state.Guests = []model.RecordedGuest{
		{Resource: model.Resource{Address: "proxmox_virtual_environment_vm.old"}, Spec: model.Spec{Name: "old"}},
	}
	var stages []Stage
	planned, err := Planner{Sources: r.sources()}.Plan(t.Context(), PlanOptions{Targets: []string{"db", "old", "module.a"}},
		func(progress PlanProgress) { stages = append(stages, progress.Stage) })
	r.must(err)
	if reviewed := planned.Review; !reviewed.ClusterChecked || reviewed.Changes[0].Impact != impact.Destroy || planned.Idle() {
		t.Errorf("the review is %+v", reviewed)
	}
	if want := []string{dbAddress, "proxmox_virtual_environment_vm.old", "module.a"}; !slices.Equal(r.options.Targets, want) {
		t.Errorf("the targets are %q", r.options.Targets)
	}
	if !slices.Equal(stages, []Stage{Planning, Reviewing}) {
		t.Errorf("the stages are %q", stages)
	}
}

func TestPlanIsRefusedBeforeTerraformStarts(t *testing.T) {
	for name, tc := range map[string]struct {
		planner Planner
		options PlanOptions
		want    error
	}{
		"offline":          {Planner{Offline: true}, PlanOptions{}, model.ErrRefused},
		"another endpoint": {Planner{Endpoint: "https://127.0.0.1:2/"}, PlanOptions{}, model.ErrRefused},
		"refresh, destroy": {Planner{}, PlanOptions{RefreshOnly: true, Destroy: true}, model.ErrUsage},
		"destroy, replace": {Planner{}, PlanOptions{Destroy: true, Replace: []string{"db"}}, model.ErrUsage},
	} {
		r := newRig(t)
		r.planErr, tc.planner.Sources = errors.New("Terraform ran"), r.sources()
		if _, err := tc.planner.Plan(t.Context(), tc.options, nil); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNothingPlansOrRecoversWhileAnApplyRuns(t *testing.T) {
	r := newRig(t)
	folder, err := journal.FolderFor(r.dir)
	r.must(err)
	claim, err := folder.Begin(journal.Record{}, journal.Reviewed{})
	r.must(err)
	defer claim.Close()
	_, planErr := Planner{Sources: r.sources()}.Plan(t.Context(), PlanOptions{}, nil)
	for _, err := range []error{planErr, Recovery{Sources: r.sources()}.Unlock(t.Context(), "id")} {
		if !errors.Is(err, journal.ErrApplyRunning) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRejectedPlanIsAnErroredReview(t *testing.T) {
	r := newRig(t)
	r.planErr = &model.TerraformError{Diagnostics: []model.Diagnostic{{Summary: "Locked", Detail: "Lock Info:\n  ID: 42\n  Who: ann"}}}
	planned := r.planned()
	if !planned.Review.Errored || !slices.Contains(codesOf(planned.Review.Findings), "state-locked") || HeldLock(planned.Failure).ID != "42" {
		t.Errorf("the review is %+v", planned.Review)
	}
	if _, err := (Applier{Force: true}).Start(t.Context(), planned, model.ApplyOptions{}); err == nil {
		t.Error("a failed plan was applied")
	}
}

func TestPlanWithoutTheClusterSaysSo(t *testing.T) {
	r := newRig(t, retagDB)
	r.clusterErr = model.ErrUnreachable
	if reviewed := r.planned().Review; reviewed.ClusterChecked || !slices.Contains(codesOf(reviewed.Findings), "cluster-not-read") {
		t.Errorf("the review is %+v", reviewed)
	}
}
