package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/review"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

const (
	sweepData        = "../../testdata/sweep"
	recordingFormat  = 1
	recordingSuffix  = ".json.gz"
	overWarningLabel = "  over-warns: "
)

// sweepRecording is all that is needed to review a sweep again with no provider.
type sweepRecording struct {
	Format          int
	Source, Version string
	// Before and After are the root's resources on each side of the edit.
	Before, After string
	Plan          map[string]json.RawMessage
	Cases         []recordedCase
}

type recordedCase struct {
	Name, Address string
	// Guest is as it was before the apply, and before the settings of Pending were made.
	Guest        sim.Guest
	Pending      map[string]string
	NeedsCluster bool
	Outcome      outcome
}

// TestRulesHoldForTheRecordedSweeps reviews the plans of the real providers, and compares that with what they then did.
func TestRulesHoldForTheRecordedSweeps(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(sweepData, "*", "*", "*"+recordingSuffix))
	if len(paths) == 0 {
		t.Fatalf("no recordings in %s", sweepData)
	}
	for _, path := range paths {
		path = strings.TrimSuffix(path, recordingSuffix)
		t.Run(strings.TrimPrefix(path, sweepData+"/"), func(t *testing.T) {
			t.Parallel()
			report := loadRecording(t, path).replay(t)
			if os.Getenv("PVEFLEET_UPDATE") != "" {
				must(t, os.WriteFile(path+".txt", []byte(report), 0o644))
			}
			accepted, err := os.ReadFile(path + ".txt")
			must(t, err)
			for line := range strings.Lines(report) {
				if strings.Contains(line, overWarningLabel) && !strings.Contains("\n"+string(accepted), "\n"+line) {
					t.Errorf("a new over-warning, which PVEFLEET_UPDATE=1 accepts: %s", line)
				}
			}
		})
	}
}

func readRecording[T any](t testing.TB, path string, into *T) {
	file, err := os.Open(path + recordingSuffix)
	must(t, err)
	defer file.Close()
	content, err := gzip.NewReader(file)
	must(t, err)
	must(t, json.NewDecoder(content).Decode(into))
}

func loadRecording(t *testing.T, path string) (recording sweepRecording) {
	readRecording(t, path, &recording)
	if recording.Format != recordingFormat {
		t.Fatalf("the recording has format %d: record it again", recording.Format)
	}
	return recording
}

func (r sweepRecording) requirement() string {
	return fmt.Sprintf("terraform {\nrequired_providers {\nproxmox = { source = %q, version = %q }\n}\n}\n", r.Source, r.Version)
}

// furnishForSweep adds what the cases refer to. The templates are hand-made: their disks have no options.
func furnishForSweep(cluster *sim.Cluster) {
	for i, name := range []string{"golden", "silver"} {
		container := sim.NewContainer(9100+i, name+"-ct", "pve1")
		container.Running, container.Config["template"] = false, "1"
		container.Config["rootfs"] = fmt.Sprintf("local-lvm:base-%d-disk-0,size=4G", container.VMID)
		cluster.Add(sim.NewTemplate(9000+i, name, "pve1", "local-lvm"), container)
	}
	for _, name := range []string{"a", "b"} {
		cluster.AddPool("pool-" + name)
		for _, pattern := range []string{"snippets/%s.yaml", "snippets/%s.sh", "iso/%s.iso", "import/%s.qcow2", "vztmpl/%s.tar.zst"} {
			cluster.PutFile("pve1", "nfs:"+fmt.Sprintf(pattern, name), name)
		}
	}
}

func (c recordedCase) leavePending(t *testing.T, cluster *sim.Cluster) {
	if len(c.Pending) > 0 {
		must(t, cluster.Configure(c.Guest.VMID, c.Pending))
	}
}

// replay fails for each miss, and returns a line for each case: what happened, the review, and any over-warning.
func (r sweepRecording) replay(t *testing.T) string {
	document, err := json.Marshal(r.Plan)
	must(t, err)
	plan, err := review.Parse(bytes.NewReader(document))
	must(t, err)
	before, after := r.roots(t)
	views := []struct {
		name         string
		needsCluster bool
		changes      []review.Change
	}{
		{"review", true, review.Of(plan, review.Context{Root: after, Survey: r.survey(t, plan)}).Changes},
		{"offline review", false, review.Of(plan, review.Context{Root: after}).Changes},
		{"form", false, review.Declared(before.Guests(), after.Guests(), review.Edit{Before: before, After: after, State: r.state(t)})},
	}
	var report strings.Builder
	for _, c := range r.Cases {
		var excess []string
		for _, view := range views {
			if c.NeedsCluster && !view.needsCluster {
				continue
			}
			change := changeAt(view.changes, c.Address)
			for _, miss := range c.Outcome.missedBy(change) {
				t.Errorf("%s: the %s missed %s: it says %s", c.Name, view.name, miss, verdictOf(change))
			}
			if warned := c.Outcome.overWarnings(change); len(warned) > 0 {
				excess = append(excess, view.name+" of "+strings.Join(warned, " and "))
			}
		}
		fmt.Fprintf(&report, "%s: %s => %s", c.Name, verdictOf(changeAt(views[0].changes, c.Address)), c.Outcome)
		if len(excess) > 0 {
			report.WriteString(overWarningLabel + strings.Join(excess, ", "))
		}
		report.WriteString("\n")
	}
	return report.String()
}

func (r sweepRecording) roots(t *testing.T) (before, after *config.Root) {
	dir := t.TempDir()
	lock := fmt.Sprintf("provider \"registry.terraform.io/%s\" {\n  version = %q\n}\n", r.Source, r.Version)
	for name, content := range map[string]string{"versions.tf": r.requirement(), ".terraform.lock.hcl": lock, "main.tf": r.Before} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	before, err := config.Load(config.Options{Dir: dir})
	must(t, err)
	after, err = before.With(map[string][]byte{"main.tf": []byte(r.After)})
	must(t, err)
	return before, after
}

func (r sweepRecording) survey(t *testing.T, plan *review.Plan) *model.Survey {
	cluster, err := sim.Start(sim.Options{})
	must(t, err)
	defer cluster.Close()
	furnishForSweep(cluster)
	for _, c := range r.Cases {
		cluster.Add(c.Guest)
		c.leavePending(t, cluster)
	}
	client, err := proxmox.New(cluster.Connection())
	must(t, err)
	survey, err := client.Survey(t.Context(), plan.SurveyRequest())
	must(t, err)
	return survey
}

// state is the old side of the plan.
func (r sweepRecording) state(t *testing.T) *model.State {
	var changes []struct {
		Address, Type string
		Change        struct{ Before any }
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Plan["resource_changes"]))
	decoder.UseNumber()
	must(t, decoder.Decode(&changes))
	var state model.State
	var flattener model.Flattener
	for _, change := range changes {
		resource := model.Resource{Address: change.Address, Type: change.Type, Attributes: flattener.Flatten(change.Change.Before, nil, nil)}
		spec, _ := model.SpecOf(resource)
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: resource, Spec: spec})
	}
	return &state
}
