//go:build sweep

package e2e

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-version"
	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/proxmox/sim"
)

const (
	sweptReleases = "bpg/0.66.3 bpg/0.83.0 bpg/0.97.1 bpg/0.111.1 telmate/3.0.1-rc8 telmate/3.0.2-rc07"
	// A case's guest has a VMID from firstVMID up, and may move to one that is otherVMIDs higher.
	firstVMID, otherVMIDs = 1000, 4000
	// The providers spend their time waiting between polls.
	sweepParallelism = "100"
)

// TestSweep changes each attribute with the real provider, and compares the review with what the simulator was asked to do.
func TestSweep(t *testing.T) {
	for release := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(os.Getenv("PVEFLEET_SWEEP"), sweptReleases), ",", " ")) {
		namespace, number, _ := strings.Cut(strings.ToLower(release), "/")
		files, _ := filepath.Glob(filepath.Join(sweepData, namespace, "*.yaml"))
		parsed, err := version.NewVersion(number)
		if err != nil || len(files) == 0 {
			t.Errorf("PVEFLEET_SWEEP: %q is not NAMESPACE/VERSION of a provider with cases in %s", release, sweepData)
			continue
		}
		for _, file := range files {
			name, cases := strings.TrimSuffix(filepath.Base(file), ".yaml"), readCaseFile(t, file)
			if !between(parsed, cases.Since, cases.Before) {
				continue
			}
			t.Run(namespace+"/"+number+"/"+name, func(t *testing.T) {
				t.Parallel()
				newSweep(t, namespace, number, cases).run(filepath.Join(sweepData, namespace, number, name))
			})
		}
	}
}

// sweep is one root with one guest for each case of one resource type.
type sweep struct {
	*lab
	t            *testing.T
	file         caseFile
	resourceType string
	schema       *tfjson.SchemaBlock
	cases        map[string]sweepCase
	recording    sweepRecording
}

func newSweep(t *testing.T, namespace, number string, file caseFile) *sweep {
	l := newLab(t, unapplied, withUnmanaged(0), func(setup *labSetup) { setup.RealProvider = true })
	l.dir = filepath.Join(l.home, "sweep")
	must(t, os.Mkdir(l.dir, 0o700))
	// Left to themselves, Terraform and the providers spend most of their time on collecting garbage and on logs that nobody reads.
	l.env = append(l.env, "GOGC=400", "TF_LOG_SDK=OFF", "TF_LOG_PROVIDER_PROXMOX=OFF")
	furnishForSweep(l.cluster)
	if file.PVE8Before != "" && between(version.Must(version.NewVersion(number)), "", file.PVE8Before) {
		l.cluster.ChangeFaults(func(faults *sim.Faults) { faults.PVE8, faults.NumericMemory = true, file.NumericMemory })
	}
	s := &sweep{lab: l, t: t, file: file, recording: sweepRecording{Source: namespace + "/proxmox", Version: number}}
	s.write("versions.tf", s.recording.requirement())
	s.writeProviderBlock(namespace)
	s.terraform("init").ok()
	for _, provider := range decode[tfjson.ProviderSchemas](s.terraform("providers", "schema", "-json").ok()).Schemas {
		if at := slices.IndexFunc(file.Types, func(name string) bool { return provider.ResourceSchemas[name] != nil }); at >= 0 {
			s.resourceType, s.schema = file.Types[at], provider.ResourceSchemas[file.Types[at]].Block
		}
	}
	return s
}

func (s *sweep) writeProviderBlock(namespace string) {
	block, err := os.ReadFile(filepath.Join(sweepData, namespace, "provider.tf"))
	must(s.t, err)
	values := []string{
		"{endpoint}", s.cluster.Endpoint(), "{token_id}", sim.TokenID, "{token_secret}", sim.TokenSecret, "{password}", sim.Password,
	}
	for node, port := range s.cluster.SSHPorts() {
		values = append(values, "{"+node+"_ssh_port}", strconv.Itoa(port))
	}
	s.write("provider.tf", strings.NewReplacer(values...).Replace(string(block)))
}

func (s *sweep) run(recordingPath string) {
	if s.schema == nil {
		s.t.Logf("0 cases: this release has none of %v", s.file.Types)
		return
	}
	release, only := version.Must(version.NewVersion(s.recording.Version)), os.Getenv("PVEFLEET_SWEEP_CASES")
	wanted, err := regexp.Compile(only)
	must(s.t, err)
	s.cases = maps.Clone(s.file.Cases)
	maps.DeleteFunc(s.cases, func(_ string, c sweepCase) bool { return !c.suits(release, s.schema) })
	s.file.checkCoverage(s.t, s.schema, s.cases)
	maps.DeleteFunc(s.cases, func(name string, _ sweepCase) bool { return !wanted.MatchString(name) })
	s.t.Logf("%d of %d cases", len(s.cases), len(s.file.Cases))

	s.declare()
	s.write("main.tf", s.recording.After)
	s.terraform("validate").ok()
	s.write("main.tf", s.recording.Before)
	s.long(terraformCLI, "apply", "-no-color", "-auto-approve", "-parallelism="+sweepParallelism).ok()
	s.changeByHand()
	s.write("main.tf", s.recording.After)
	s.cluster.ResetCounters()
	if os.Getenv("PVEFLEET_UPDATE") == "" {
		s.applyWithPvefleet()
		return
	}
	s.applyWithTerraform()
	report := s.recording.replay(s.t)
	if only == "" {
		s.recording.Format = recordingFormat
		saveRecording(s.t, recordingPath, s.recording, report)
	} else {
		s.t.Log("\n" + report)
	}
}

// long runs a program for as long as the test may take.
func (s *sweep) long(program string, args ...string) result {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, 10*time.Second
	return s.finish(cmd)
}

// declare writes each case's guest as it is before and after its edit.
func (s *sweep) declare() {
	var before, after strings.Builder
	for i, name := range slices.Sorted(maps.Keys(s.cases)) {
		c, vmid := s.cases[name], firstVMID+i
		block := func(values edits) string {
			return fillIn(fmt.Sprintf("resource %q %q {\n%s}\n", s.resourceType, name, values.body(s.schema)), vmid)
		}
		values := edits{}.with(s.schema, s.file.Base).with(s.schema, c.From)
		before.WriteString(block(values))
		if !c.Destroy {
			after.WriteString(block(values.with(s.schema, c.To)))
		}
		s.recording.Cases = append(s.recording.Cases, recordedCase{
			Name: name, Address: s.resourceType + "." + name, Guest: sim.Guest{VMID: vmid}, Pending: c.Pending,
			NeedsCluster: c.NeedsCluster || len(c.Live)+len(c.Pending)+len(c.HA) > 0,
		})
	}
	s.recording.Before, s.recording.After = before.String(), after.String()
}

func (s *sweep) changeByHand() {
	for i := range s.recording.Cases {
		recorded := &s.recording.Cases[i]
		c, vmid := s.cases[recorded.Name], recorded.Guest.VMID
		s.cluster.Edit(vmid, func(guest *sim.Guest) {
			for key, value := range c.Live {
				guest.Config[key] = fillIn(value, vmid)
			}
			maps.DeleteFunc(guest.Config, func(_, value string) bool { return value == "" })
			guest.HAState, guest.Running = cmp.Or(c.HA, guest.HAState), guest.Running || s.file.Running && !guest.Template()
		})
		recorded.Guest = s.guest(vmid)
		recorded.leavePending(s.t, s.cluster)
	}
}

// applyWithPvefleet consents to all that the review foresees, so a surprise is either a miss or a false alarm.
func (s *sweep) applyWithPvefleet() {
	applied := s.long(binary, "apply", "--json", "--yes", "--force", "--allow-downtime", "--allow-loss", "all", "--wait", "0",
		"--parallelism", sweepParallelism)
	document := decode[struct {
		review.Review
		Surprises []json.RawMessage
		Watched   bool
		Steps     []struct{ Address, State string }
	}](applied)
	if !document.ClusterChecked || !document.Watched || len(document.Steps) == 0 {
		s.t.Fatalf("the plan was not checked against the cluster, applied and watched:\n%s", applied.output())
	}
	for _, surprise := range document.Surprises {
		s.t.Errorf("the apply was stopped by a surprise: %s", surprise)
	}
	failed := map[string]bool{}
	for _, step := range document.Steps {
		if step.State == "failed" {
			failed[step.Address] = true
		} else if step.State != "done" && len(document.Surprises) == 0 {
			s.t.Errorf("%s: %s", step.Address, step.State)
		}
	}
	s.observe(failed)
	for _, c := range s.recording.Cases {
		change := changeAt(document.Changes, c.Address)
		for _, miss := range c.Outcome.missedBy(change) {
			s.t.Errorf("%s: the review missed %s: it says %s", c.Name, miss, verdictOf(change))
		}
		if excess := c.Outcome.overWarnings(change); len(excess) > 0 {
			s.t.Logf("%s: over-warns of %s", c.Name, strings.Join(excess, ", "))
		}
	}
}

// applyWithTerraform gets the truth to record, which no surprise may cut short.
func (s *sweep) applyWithTerraform() {
	s.long(terraformCLI, "plan", "-no-color", "-out=tfplan", "-parallelism="+sweepParallelism).ok()
	plan := decode[map[string]json.RawMessage](s.long(terraformCLI, "show", "-json", "tfplan").ok())
	for _, repeated := range []string{"planned_values", "prior_state", "timestamp"} {
		delete(plan, repeated)
	}
	s.recording.Plan = plan
	applied := s.long(terraformCLI, "apply", "-json", "-parallelism="+sweepParallelism, "tfplan")
	if strings.Contains(applied.stderr, "panic") {
		s.t.Fatalf("the provider crashed, which spoils every case that was running:\n%s", applied.stderr)
	}
	failed := map[string]bool{}
	for line := range strings.Lines(applied.stdout) {
		var event struct {
			Type       string
			Hook       struct{ Resource struct{ Addr string } }
			Diagnostic struct{ Severity, Summary, Detail, Address string }
		}
		must(s.t, json.Unmarshal([]byte(line), &event))
		if event.Type == "apply_errored" {
			failed[event.Hook.Resource.Addr] = true
		}
		if problem := event.Diagnostic; problem.Severity == "error" {
			failed[problem.Address] = true
			s.t.Logf("%s fails: %s", problem.Address, strings.Join(strings.Fields(problem.Summary+" "+problem.Detail), " "))
		}
	}
	s.observe(failed)
}

func saveRecording[T any](t *testing.T, path string, r T, report string) {
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	must(t, err)
	must(t, errors.Join(json.NewEncoder(packer).Encode(r), packer.Close(), os.MkdirAll(filepath.Dir(path), 0o755)))
	must(t, errors.Join(os.WriteFile(path+recordingSuffix, packed.Bytes(), 0o644), os.WriteFile(path+".txt", []byte(report), 0o644)))
}

// observe notes what the apply did to each guest.
func (s *sweep) observe(failed map[string]bool) {
	calls, writes := s.cluster.PowerCalls(), s.cluster.Writes()
	for i := range s.recording.Cases {
		c := &s.recording.Cases[i]
		after, _ := s.cluster.Guest(c.Guest.VMID)
		c.Outcome = outcome{WasRunning: c.Guest.Running, Running: after.Running, Failed: failed[c.Address]}
		for _, call := range calls {
			if call.VMID == c.Guest.VMID {
				c.Outcome.Calls = append(c.Outcome.Calls, call.Action)
			}
		}
		moved := slices.ContainsFunc(writes, func(line string) bool { return strings.Contains(line, fmt.Sprintf("/%d/move_", c.Guest.VMID)) })
		if !c.Outcome.destroyed() {
			c.Outcome.Lost = lostSlots(c.Guest, after, moved)
		}
	}
}

var (
	driveSlot = regexp.MustCompile(`^(scsi|virtio|sata|ide|efidisk|tpmstate|mp)\d+$|^rootfs$`)
	// dataVolume ignores the prefix, which changes when a guest becomes a template.
	dataVolume = regexp.MustCompile(`^([^:,]+):[^,]*-(\d+-disk-\d+)`)
)

type volume struct{ datastore, name string }

func dataVolumes(config model.GuestConfig) map[string]volume {
	volumes := map[string]volume{}
	for key, value := range config {
		if match := dataVolume.FindStringSubmatch(value); match != nil && driveSlot.MatchString(key) {
			volumes[key] = volume{match[1], match[2]}
		}
	}
	return volumes
}

// lostSlots names the slots whose volume is attached no longer, or will not be after the next start.
func lostSlots(before, after sim.Guest, moved bool) (slots []string) {
	kept := dataVolumes(after.Config)
	for slot, old := range dataVolumes(before.Config) {
		successor, filled := kept[slot]
		if !slices.Contains(slices.Collect(maps.Values(kept)), old) && (!moved || !filled || successor.datastore == old.datastore) {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}
