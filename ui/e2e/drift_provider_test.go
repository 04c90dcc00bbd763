//go:build sweep

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"go.yaml.in/yaml/v3"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

const driftReleases = "bpg/0.111.1 telmate/3.0.2-rc07"

// driftGroup is guests that are declared alike. testdata/drift/README.md describes the format.
type driftGroup struct {
	From, To edits
	Ignore   []string
	Changes  map[string]map[string]string
}

// TestDriftIsWhatTheProviderPlans changes guests by hand, and compares their drift with the real provider's plan.
func TestDriftIsWhatTheProviderPlans(t *testing.T) {
	for release := range strings.FieldsSeq(driftReleases) {
		namespace, number, _ := strings.Cut(release, "/")
		files, _ := filepath.Glob(filepath.Join(driftData, namespace, "*.yaml"))
		if len(files) == 0 {
			t.Errorf("no cases for %s in %s", release, driftData)
		}
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".yaml")
			t.Run(release+"/"+name, func(t *testing.T) {
				t.Parallel()
				content, err := os.ReadFile(file)
				must(t, err)
				var groups map[string]driftGroup
				decoder := yaml.NewDecoder(bytes.NewReader(content))
				decoder.KnownFields(true)
				must(t, decoder.Decode(&groups))
				resource, _, _ := strings.Cut(name, "-")
				s := newSweep(t, namespace, number, readCaseFile(t, filepath.Join(sweepData, namespace, resource+".yaml")))
				recording := s.recordDrift(groups)
				report := recording.compare(t)
				if os.Getenv("PVEFLEET_UPDATE") != "" {
					saveRecording(t, filepath.Join(driftData, release, name), recording, report)
				}
			})
		}
	}
}

func (s *sweep) recordDrift(groups map[string]driftGroup) driftRecording {
	r := driftRecording{Format: recordingFormat, Source: s.recording.Source, Version: s.recording.Version}
	var created strings.Builder
	var changes []map[string]string
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		if group.To == nil {
			group.Changes = maps.Clone(group.Changes)
			group.Changes["untouched"] = nil
		}
		for _, change := range slices.Sorted(maps.Keys(group.Changes)) {
			label, vmid := name+"_"+change, firstVMID+len(r.Cases)
			block := func(values edits) string {
				lifecycle := fmt.Sprintf("lifecycle {\nignore_changes = [%s]\n}\n", strings.Join(group.Ignore, ", "))
				return fillIn(fmt.Sprintf("resource %q %q {\n%s%s}\n", s.resourceType, label, values.body(s.schema), lifecycle), vmid)
			}
			values := edits{}.with(s.schema, s.file.Base).with(s.schema, group.From)
			created.WriteString(block(values))
			r.Files += block(values.with(s.schema, group.To))
			r.Cases = append(r.Cases, driftCase{Name: label, Address: s.resourceType + "." + label, Guest: sim.Guest{VMID: vmid}})
			changes = append(changes, group.Changes[change])
		}
	}
	s.write("main.tf", created.String())
	s.long(terraformCLI, "apply", "-no-color", "-auto-approve", "-parallelism="+sweepParallelism).ok()
	r.State = json.RawMessage(s.read("terraform.tfstate"))
	for i := range r.Cases {
		s.setByHand(r.Cases[i].Guest.VMID, changes[i])
		r.Cases[i].Guest = s.guest(r.Cases[i].Guest.VMID)
	}
	s.write("main.tf", r.Files)
	planned := s.plannedAttributes()
	for i := range r.Cases {
		r.Cases[i].Planned = planned[r.Cases[i].Address]
	}
	return r
}

func (s *sweep) setByHand(vmid int, options map[string]string) {
	options = maps.Clone(options)
	if _, pending := options["@pending"]; pending {
		delete(options, "@pending")
		must(s.t, s.cluster.Configure(vmid, options))
		return
	}
	s.cluster.Edit(vmid, func(guest *sim.Guest) {
		for key, value := range options {
			switch value = fillIn(value, vmid); {
			case key == "@power":
				guest.Running = value == "on"
			case key == "@pool":
				guest.Pool = value
			case key == "@ha":
				guest.HAState = value
			case key == "@node":
				guest.Node = value
			case value == "":
				delete(guest.Config, key)
			case value[0] == '+':
				name, _, _ := strings.Cut(value[1:], "=")
				others := slices.DeleteFunc(strings.Split(guest.Config[key], ","), func(part string) bool {
					return strings.HasPrefix(part, name+"=")
				})
				guest.Config[key] = strings.Join(append(others, value[1:]), ",")
			default:
				guest.Config[key] = value
			}
		}
	})
}

// plannedAttributes plans, and returns the top-level attributes that change in each resource that has a change.
func (s *sweep) plannedAttributes() map[string][]string {
	s.long(terraformCLI, "plan", "-no-color", "-out=tfplan", "-parallelism="+sweepParallelism).ok()
	var plan tfjson.Plan
	plan.UseJSONNumber(true)
	must(s.t, json.Unmarshal([]byte(s.long(terraformCLI, "show", "-json", "tfplan").ok().stdout), &plan))
	planned := map[string][]string{}
	var flattener model.Flattener
	for _, resource := range plan.ResourceChanges {
		change := resource.Change
		if change.Actions.NoOp() {
			continue
		}
		names := []string{string(change.Actions[0])}
		before, after := flattener.Flatten(change.Before, nil, nil), flattener.Flatten(change.After, change.AfterUnknown, nil)
		for _, side := range []model.Attributes{before, after} {
			for path := range side {
				name, _, _ := strings.Cut(path, ".")
				if before.Text(path) != after.Text(path) && !after.Unknown(path) && change.Actions.Update() {
					names = append(names, name)
				}
			}
		}
		slices.Sort(names[1:])
		planned[resource.Address] = slices.Compact(names)
	}
	return planned
}
