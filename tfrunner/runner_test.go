package tfrunner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

const testSecret = "pl@nted s3cret/1"

func TestMain(m *testing.M) {
	RegisterSupervisor(applyBrief)
	ServeChild()
	home, err := os.MkdirTemp("", "tfrunner-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{
		"HOME": home, "XDG_STATE_HOME": home, "TF_CLI_CONFIG_FILE": os.DevNull,
		"CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func newRoot(t *testing.T, mainTF string) *Runner {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "main.tf", mainTF)
	return New(Options{Dir: dir, Backend: model.Backend{Type: "local"}, Redactor: redact.New(testSecret)})
}

func plan(t *testing.T, r *Runner) model.SavedPlan {
	t.Helper()
	saved, err := r.Plan(t.Context(), model.PlanOptions{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func startApply(t *testing.T, r *Runner, saved model.SavedPlan, options model.ApplyOptions) journal.Apply {
	t.Helper()
	return claimed(t, r, func(claim *journal.Claim) error { return r.Apply(claim, saved.File, options) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func ended(t *testing.T, apply journal.Apply) journal.Outcome {
	t.Helper()
	eventually(t, "the apply ends", func() bool { return apply.Outcome().Result != journal.Running })
	return apply.Outcome()
}

func logged(apply journal.Apply, text string) bool {
	events, _, _ := apply.Events(0)
	return slices.ContainsFunc(events, func(e model.Event) bool { return strings.Contains(e.Message, text) })
}

func TestApplyKeepsNoSecretAndRefusesAStalePlan(t *testing.T) {
	t.Parallel()
	r := newRoot(t, `resource "terraform_data" "a" {
  for_each = toset(["x\"y"])
  provisioner "local-exec" { command = "echo '`+testSecret+`'" }
}`)
	saved := plan(t, r)
	if !strings.Contains(string(saved.JSON), `"resource_changes"`) {
		t.Fatalf("the plan is not JSON: %s", saved.JSON)
	}
	if text, err := r.PlanText(t.Context(), saved.File); err != nil || !strings.Contains(text, "will be created") {
		t.Errorf("PlanText gave %q, %v", text, err)
	}
	apply := startApply(t, r, saved, model.ApplyOptions{DebugLog: true})
	if outcome := ended(t, apply); outcome.Result != journal.Applied || !logged(apply, "(local-exec): "+redact.Mask) {
		t.Errorf("the apply ended as %+v, or its log lacks the masked line", outcome)
	}
	state, err := r.State(t.Context())
	if err != nil || len(state.Others) != 1 || state.Others[0].Address != `terraform_data.a["x\"y"]` {
		t.Errorf("the state is %+v, %v", state, err)
	}
	if debug, _ := os.ReadFile(apply.DebugLog()); !strings.Contains(string(debug), "[DEBUG]") {
		t.Errorf("the debug log holds %q", debug)
	}
	if outcome := ended(t, startApply(t, r, saved, model.ApplyOptions{})); outcome.Result != journal.Refused {
		t.Errorf("the same plan, applied again, ended as %+v", outcome)
	}
	err = filepath.WalkDir(apply.Folder.Path(), func(path string, entry fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		info, err := entry.Info()
		if err == nil && (strings.Contains(string(content), testSecret) || entry.Name() == "tfplan" || info.Mode().Perm()&0o077 != 0) {
			t.Errorf("%s (%v) holds the secret, is a leftover plan, or is not private", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestInitRunsOnlyWhenTerraformAsksForIt(t *testing.T) {
	t.Parallel()
	r := newRoot(t, `module "m" { source = "./m" }`)
	write(t, r.options.Dir, "m/main.tf", `resource "terraform_data" "a" {}`)
	write(t, r.options.Dir, ".terraform/environment", "default")
	for _, want := range []bool{true, false} {
		initialized := false
		_, err := r.Plan(t.Context(), model.PlanOptions{}, func(e model.Event) { initialized = initialized || e.Kind == model.EventInitializing })
		if err != nil || initialized != want {
			t.Errorf("init ran: %v, want %v; error: %v", initialized, want, err)
		}
	}
}

func TestFailedPlanGivesTheReasonAndNoLineOfAVariableFile(t *testing.T) {
	t.Parallel()
	r := newRoot(t, `variable "pw" {}`)
	write(t, r.options.Dir, "terraform.tfvars", `pw = "never-evaluated" oops`)
	_, err := r.Plan(t.Context(), model.PlanOptions{}, nil)
	_, typed := errors.AsType[*model.TerraformError](err)
	if !typed || !strings.Contains(err.Error(), "terraform.tfvars line 1") || strings.Contains(err.Error(), "never-evaluated") {
		t.Errorf("got %v", err)
	}
}

const slowRoot = `resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "echo waiting; exec sleep 120" }
}`

func TestCancelledApplyKeepsWhatWasDone(t *testing.T) {
	t.Parallel()
	r := newRoot(t, slowRoot)
	apply := startApply(t, r, plan(t, r), model.ApplyOptions{})
	eventually(t, "the slow resource runs", func() bool { return logged(apply, "(local-exec): waiting") })
	if err := apply.Ask(journal.Cancel); err != nil {
		t.Fatal(err)
	}
	if outcome := ended(t, apply); outcome.Result != journal.Cancelled || outcome.Abrupt {
		t.Errorf("the outcome is %+v", outcome)
	}
	if document := string(plan(t, r).JSON); !strings.Contains(document, `"no-op"`) {
		t.Errorf("the next plan has forgotten the quick resource: %s", document)
	}
}

func TestProseErrorsQuoteNoSecret(t *testing.T) {
	s := &stream{out: io.Discard}
	got := s.plainTextErrors("exit status 1\n\nError: One\n\n  on my vars.tfvars line 1:\n   1: pw = \"hidden\"\n\nWhy.\n\n" +
		"Error: Two\n\n  on main.tf line 2, in provider \"p\":\n   2:   api_token = \"hidden\n\nBecause.\n")
	want := []model.Diagnostic{
		{Summary: "One", Detail: "on my vars.tfvars line 1:\n\nWhy."},
		{Summary: "Two", Detail: "on main.tf line 2, in provider \"p\":\n   2:   api_token = " + redact.Mask + "\n\nBecause."},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestAbandonedPlanIsInterruptedOnce(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "")
	write(t, r.options.Dir, ".terraform/environment", "default")
	const script = "#!/bin/sh\ntrap 'echo INT >>signals; stop=1' INT\necho ready\nuntil [ $stop ]; do sleep 0.02; done\nexit 1\n"
	write(t, r.options.Dir, "cli", script)
	r.options.CLI = filepath.Join(r.options.Dir, "cli")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := r.Plan(ctx, model.PlanOptions{}, func(e model.Event) {
		if e.Message == "ready" {
			cancel()
		}
	})
	signals, _ := os.ReadFile(filepath.Join(r.options.Dir, "signals"))
	if !errors.Is(err, context.Canceled) || string(signals) != "INT\n" {
		t.Errorf("got %v after the signals %q", err, signals)
	}
}
