package e2e

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/tfstate"
)

// BenchmarkJoin joins 5,000 managed VMs that are in sync, as the console does at each refresh.
func BenchmarkJoin(b *testing.B) {
	var recording driftRecording
	readRecording(b, filepath.Join(driftData, "bpg", "0.111.1", "vm"), &recording)
	state, err := tfstate.Parse(recording.State, redact.New())
	must(b, err)
	const name = "clone_untouched"
	hasName := func(g model.RecordedGuest) bool { return strings.HasSuffix(g.Address, "."+name) }
	recorded := state.Guests[slices.IndexFunc(state.Guests, hasName)]
	guest := recording.Cases[slices.IndexFunc(recording.Cases, func(c driftCase) bool { return c.Name == name })].Guest
	views := model.Views{State: &model.State{}, Snapshot: &model.Snapshot{}, Configs: map[int]model.GuestConfig{}}
	for vmid := 100; vmid < 5100; vmid++ {
		recorded.VMID, recorded.Attributes, views.Configs[vmid] = vmid, maps.Clone(recorded.Attributes), maps.Clone(guest.Config)
		views.State.Guests = append(views.State.Guests, recorded)
		live := model.LiveGuest{VMID: vmid, Name: recorded.Name, Node: "pve1", Status: "running"}
		views.Snapshot.Guests = append(views.Snapshot.Guests, live)
	}
	for name, memory := range map[string]*model.DriftMemory{"first": nil, "again": {}} {
		views.DriftMemory = memory
		model.Join(views)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if drift := model.Join(views)[0].Drift; len(drift) > 0 {
					b.Fatal(drift)
				}
			}
		})
	}
}
