package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/overview"
	"pvefleet/proxmox/sim"
)

const driftData = "../../testdata/drift"

// driftRecording is all that is needed to compare drift with a provider's plan again, with no provider.
type driftRecording struct {
	Format          int
	Source, Version string
	// State is as it was before the changes by hand.
	Files string
	State json.RawMessage
	Cases []driftCase
}

type driftCase struct {
	Name, Address string
	Guest         sim.Guest
	// Planned is empty for no change. Else it is the plan's first action, and for an update the attributes that it changes.
	Planned []string
}

func eachDriftRecording(t *testing.T, test func(t *testing.T, path string, recording driftRecording)) {
	paths, _ := filepath.Glob(filepath.Join(driftData, "*", "*", "*"+recordingSuffix))
	if len(paths) == 0 {
		t.Fatalf("no recordings in %s", driftData)
	}
	for _, path := range paths {
		path = strings.TrimSuffix(path, recordingSuffix)
		t.Run(strings.TrimPrefix(path, driftData+"/"), func(t *testing.T) {
			t.Parallel()
			var recording driftRecording
			readRecording(t, path, &recording)
			test(t, path, recording)
		})
	}
}

func TestDriftHoldsForTheRecordedPlans(t *testing.T) {
	t.Parallel()
	eachDriftRecording(t, func(t *testing.T, path string, recording driftRecording) {
		report := recording.compare(t)
		if os.Getenv("PVEFLEET_UPDATE") != "" {
			must(t, os.WriteFile(path+".txt", []byte(report), 0o644))
		}
		accepted, err := os.ReadFile(path + ".txt")
		must(t, err)
		for line := range strings.Lines(report) {
			if !strings.Contains("\n"+string(accepted), "\n"+line) {
				t.Errorf("a new line, which PVEFLEET_UPDATE=1 accepts: %s", line)
			}
		}
	})
}

// The sweeps contain hundreds of guests of several releases, each just as the provider had read it.
func TestNoGuestOfTheSweepsHasDrift(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(sweepData, "*", "*", "*"+recordingSuffix))
	if len(paths) == 0 {
		t.Fatalf("no recordings in %s", sweepData)
	}
	for _, path := range paths {
		recording := loadRecording(t, strings.TrimSuffix(path, recordingSuffix))
		files, _ := recording.roots(t)
		var guests []sim.Guest
		for _, c := range recording.Cases {
			guests = append(guests, c.Guest)
		}
		members, _ := joinWith(files, recording.state(t), guests)
		for _, c := range recording.Cases {
			if drift := members[c.Address].Drift; len(drift) > 0 {
				t.Errorf("%s, %s: %v", path, c.Name, drift)
			}
		}
	}
}

func joinWith(root *config.Root, state *model.State, guests []sim.Guest) (map[string]model.Member, map[int]model.GuestConfig) {
	views := overview.Written(root, state)
	views.Snapshot, views.Configs = &model.Snapshot{}, map[int]model.GuestConfig{}
	for _, guest := range guests {
		live := model.LiveGuest{
			VMID: guest.VMID, Kind: guest.Kind, Node: guest.Node, Name: guest.Config.Name(), Status: "stopped",
			Tags: model.SplitTags(guest.Config["tags"]), Pool: guest.Pool, HAState: guest.HAState,
		}
		// The client does this to the NULs between a container's variables.
		if environment, set := guest.Config["env"]; set {
			guest.Config = maps.Clone(guest.Config)
			guest.Config["env"] = strings.ReplaceAll(environment, "\x00", " ")
		}
		if guest.Running {
			live.Status = "running"
		}
		views.Snapshot.Guests, views.Configs[guest.VMID] = append(views.Snapshot.Guests, live), guest.Config
	}
	members := map[string]model.Member{}
	for _, member := range model.Join(views) {
		members[member.Address()] = member
	}
	return members, views.Configs
}

func (r driftRecording) join(t *testing.T, root *config.Root) (map[string]model.Member, map[int]model.GuestConfig) {
	state, err := tfstate.Parse(r.State, redact.New())
	must(t, err)
	var guests []sim.Guest
	for _, c := range r.Cases {
		guests = append(guests, c.Guest)
	}
	return joinWith(root, state, guests)
}

func (r driftRecording) root(t *testing.T) *config.Root {
	root, _ := sweepRecording{Source: r.Source, Version: r.Version, Before: r.Files, After: r.Files}.roots(t)
	return root
}

// compare fails unless the guests with drift are those that the plan changes, in the same attributes. It returns a line for each case.
func (r driftRecording) compare(t *testing.T) string {
	members, configs := r.join(t, r.root(t))
	var report strings.Builder
	for _, c := range r.Cases {
		member := members[c.Address]
		var shown []string
		for _, d := range member.Drift {
			shown = append(shown, fmt.Sprintf("%s %s → %s", d.What, d.Recorded, d.Live))
		}
		for _, disk := range member.ExtraDisks {
			shown = append(shown, "extra "+disk.What)
		}
		line := fmt.Sprintf("%s: %s => %s\n", c.Name,
			cmp.Or(strings.Join(shown, "; "), "in sync"), cmp.Or(strings.Join(c.Planned, " "), "no-op"))
		report.WriteString(line)
		if want := map[bool]model.Sync{true: model.Drifted, false: model.InSync}[len(c.Planned) > 0]; member.Sync != want {
			t.Errorf("%s %s, not %s: %s", member.Sync, member.Edit, want, line)
		}
		for _, value := range member.LiveValues(configs[c.Guest.VMID]) {
			name, _, _ := strings.Cut(value.Path, ".")
			if len(c.Planned) > 1 && !slices.Contains(c.Planned, name) && slices.Contains(member.Drift, value.Difference) {
				t.Errorf("the plan does not change %s: %s", value.Path, line)
			}
		}
	}
	return report.String()
}
