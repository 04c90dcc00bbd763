package editing

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/review"
)

func TestAFileChangedElsewhereIsNotOverwritten(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor := w.editor()
	proposal := w.proposed(editor.Set(setRequest("till-01", "cores=3")))
	theirs := w.files()["terraform.tfvars"] + "# theirs\n"
	w.write("terraform.tfvars", theirs)
	if err := editor.Save(proposal); !errors.Is(err, edit.ErrChanged) || w.files()["terraform.tfvars"] != theirs {
		t.Errorf("got %v", err)
	}
	if _, err := editor.lastEdit(); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("the journal has the edit that failed: %v", err)
	}
}

func (w workbench) script() Script {
	return Script{
		Root:  func() (*config.Root, error) { return config.Load(config.Options{Dir: w.dir}) },
		State: func(context.Context, *config.Root) (*model.State, error) { return nil, errors.New("no backend") },
		Editor: func(root *config.Root, state *model.State, survey *model.Survey) (Editor, error) {
			return Editor{Root: root, State: state, Survey: survey, Folder: w.folder}, nil
		},
	}
}

func TestEditsAtTheSameTimeAreAllKept(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	var running sync.WaitGroup
	for _, guest := range w.editor().Root.Guests() {
		running.Go(func() {
			setCores := func(e Editor) (*Proposal, error) { return e.Set(setRequest(guest.Name, "cores=7")) }
			if _, err := w.script().Run(t.Context(), ScriptOptions{}, setCores); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	for _, guest := range w.editor().Root.Guests() {
		if guest.Cores != 7 {
			t.Errorf("%s has %d cores", guest.Name, guest.Cores)
		}
	}
}

func TestAddPassesOverVMIDsThatOnlyTheClusterKnows(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	script := w.script()
	script.Survey = func(_ context.Context, request model.SurveyRequest) (*model.Survey, error) {
		survey := &model.Survey{TakenVMIDs: map[int]bool{}}
		survey.Guests = []model.LiveGuest{{VMID: 341, Name: "seen"}}
		for _, id := range request.ProbeVMIDs {
			survey.TakenVMIDs[id] = id == 342 || id == 343
		}
		return survey, nil
	}
	addOven := func(e Editor) (*Proposal, error) { return e.Add(AddRequest{Name: "oven-2", Like: "oven-sim"}) }
	proposal := w.proposed(script.Run(t.Context(), ScriptOptions{}, addOven))
	if got := w.guestIn(proposal.After, "oven-2").VMID; got != 344 {
		t.Errorf("got VMID %d", got)
	}
	if !slices.ContainsFunc(proposal.Findings, func(f model.Finding) bool {
		return strings.Contains(f.Message, "not checked against the state: no backend")
	}) {
		t.Errorf("the missing state is not mentioned: %v", proposal.Findings)
	}
}

func TestTheJournalIsPrivateAndHoldsNoNeighbouringSecret(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor := w.editor()
	w.must(editor.Save(w.proposed(editor.SetVariables([]Assignment{{Field: "proxmox_endpoint", Text: "https://127.0.0.1"}}))))
	last, err := editor.lastEdit()
	w.must(err)
	if hunks := last.Files[0].Hunks; len(hunks) != 1 || string(hunks[0].Text) != "pve.example.com:8006/" {
		t.Errorf("the journal keeps %+v", hunks)
	}
	info, err := os.Stat(w.folder.Path("undo.json"))
	if w.must(err); info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestANewerJournalIsRefusedAndADamagedOneSetAside(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor, original := w.editor(), w.files()
	proposal := w.proposed(editor.Set(setRequest("till-01", "cores=3")))
	w.must(os.WriteFile(w.folder.Path("undo.json"), []byte(`{"version": 2, "edits": "other"}`), 0o600))
	if err := editor.Save(proposal); err == nil || !strings.Contains(err.Error(), "upgrade") || !cmp.Equal(original, w.files()) {
		t.Errorf("got %v", err)
	}
	w.must(os.WriteFile(w.folder.Path("undo.json"), []byte(`{"vers`), 0o600))
	w.must(editor.Save(proposal))
	if last, err := editor.lastEdit(); last.Summary != "set cores on till-01" {
		t.Errorf("got %+v, %v", last, err)
	}
}

func TestIgnoreChanges(t *testing.T) {
	const path = "initialization.0.vendor_data_file_id"
	for fleet, c := range map[string]struct{ guest, want string }{
		"tfvars-map": {"till-01", "+  lifecycle {\n+    ignore_changes = [initialization[0].vendor_data_file_id, clone]\n+  }\n"},
		"locals-map": {"siren", "+    ignore_changes = [disk, initialization[0].vendor_data_file_id, clone]\n"},
		"resource-per-vm": {"lift-control",
			"     prevent_destroy = true\n+    ignore_changes  = [initialization[0].vendor_data_file_id, clone]\n"},
	} {
		w := exampleBench(t, fleet)
		proposal := w.proposed(w.editor().IgnoreChanges(c.guest, path, "clone", path))
		w.wantInDiff(proposal, c.want)
		if shared := len(proposal.Findings) > 0; shared != (fleet != "resource-per-vm") {
			t.Errorf("%s: %v", fleet, proposal.Findings)
		}
	}
}

func TestRestoreWritesThroughTheSource(t *testing.T) {
	for _, c := range []struct {
		fleet, guest, path string
		value              model.Attributes
		want               string
	}{
		{"variable-default", "lights", "memory.0.dedicated", model.Attributes{"memory.0.dedicated": {Text: "4096"}}, `+      "ram_gb" : 4, #`},
		{"tfvars-map", "till-01", "node_name", model.Attributes{"node_name": {Text: "cedar"}}, `node_name = "cedar" }`},
		{"tfvars-map", "oven-sim", "vm_id", nil, "-    vm_id      = 340\n     node_name"},
		{"tfvars-map", "door-01", "tags", model.Attributes{"tags.0": {Text: "edge"}, "tags.1": {Text: "project-bakery"}}, `tags = ["edge"]`},
		{"tfvars-list-nested", "customs", "network_device.1",
			model.Attributes{"network_device.1.bridge": {Text: "vmbr8"}, "network_device.1.model": {Text: "virtio"}},
			`+      { bridge = "vmbr8" }, # inner`},
		{"resource-per-vm", "ski-passes", "start_on_boot", model.Attributes{"start_on_boot": {Text: "false"}}, "+  start_on_boot = false\n"},
	} {
		w := exampleBench(t, c.fleet)
		w.wantInDiff(w.proposed(w.editor().Restore([]review.Restore{{Address: c.guest, Path: c.path, Value: c.value}}, false)), c.want)
	}
	w := exampleBench(t, "tfvars-map")
	restore := []review.Restore{{Address: "till-01", Path: "clone.0.vm_id", Value: model.Attributes{"clone.0.vm_id": {Text: "9200"}}}}
	_, err := w.editor().Restore(restore, false)
	if shared, ok := errors.AsType[*SharedError](err); !ok || !slices.Equal(shared.Others, []string{"till-02", "ledger-01", "oven-sim"}) {
		t.Errorf("got %v", err)
	}
}
