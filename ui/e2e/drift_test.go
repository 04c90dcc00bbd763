package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/remedying"
	"pvefleet/proxmox/sim"
)

func TestDriftIsShownAndAccepted(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const disk = "local-lvm:vm-121-disk-7"
	l.cluster.Edit(101, func(g *sim.Guest) {
		g.Config["cpu"], g.Config["net1"], g.Config["ipconfig1"] = "host", "virtio=BC:24:11:AA:00:01,bridge=vmbr1,tag=30", "ip=10.9.0.11/24"
	})
	l.cluster.Edit(121, func(g *sim.Guest) { g.Config["scsi3"] = disk + ",size=5G" })
	l.cluster.Edit(205, func(g *sim.Guest) {
		g.Config["net1"] = "name=eth1,bridge=vmbr1,hwaddr=BC:24:11:AA:00:02,ip=dhcp,type=veth"
		g.Config["mp0"] = "local-lvm:vm-205-disk-7,mp=/data,backup=1,size=5G"
	})
	shown := func() map[string]string {
		type guest struct {
			Name       string
			Drift      []struct{ What string }
			ExtraDisks []string `json:"extra_disks"`
		}
		found := map[string]string{}
		for _, g := range decode[struct{ Guests []guest }](l.run("status", "--json").ok()).Guests {
			if len(g.Drift)+len(g.ExtraDisks) > 0 {
				found[g.Name] = fmt.Sprint(g.Drift, g.ExtraDisks)
			}
		}
		return found
	}
	sameAs(t, "the drift", shown(), map[string]string{
		"web-01": "[{CPU type} {NIC net1} {net1 address}] []", "db-01": "[] [scsi3]",
		"proxy-01": "[{NIC net1} {net1 address} {disk mp0}] []",
	})

	term := startTerminal(t, l.command(), 160, 45)
	term.expectMatch(`web-01 .* drifted: CPU type`).expectMatch(`db-01 .* extra disk: scsi3`)
	term.choose("web-01").act("Accept drift…").expect("extra_networks", "vmbr1", "Save?").send("y").expectMatch(`web-01 .* in sync`)

	if refused := l.run("--read-only", "accept", "db-01"); refused.status != 3 {
		t.Errorf("under --read-only:\n%s", refused.output())
	}
	// The provider sets aio on the disk, which takes a restart.
	if said := l.run("accept", "db-01", "proxy-01").ok().stdout; !strings.Contains(said, "RESTART") || strings.Contains(said, "RECREATE") {
		t.Errorf("accept says:\n%s", said)
	}
	sameAs(t, "the drift once accepted", shown(), map[string]string{})

	// Only the disk is news to the state, and it keeps its volume.
	sameAs(t, "the plan", l.guestActions(), map[string]string{"db-01": "update"})
	l.terraform("apply", "saved.tfplan").ok()
	if after := l.guest(121).Config["scsi3"]; !strings.Contains(after, disk) {
		t.Errorf("the disk is now %q", after)
	}
	l.terraform("plan", "-detailed-exitcode").ok()
}

// acceptedAlone returns a case's resource block once its drift is accepted, and whatever was not.
func (r driftRecording) acceptedAlone(t *testing.T, c driftCase, state *model.State) (block string, root *config.Root, refusal string) {
	kind, name, _ := strings.Cut(c.Address, ".")
	_, rest, _ := strings.Cut(r.Files, fmt.Sprintf("resource %q %q", kind, name))
	rest, _, _ = strings.Cut(rest, "resource \"")
	r.Files = fmt.Sprintf("resource %q %q%s", kind, name, rest)
	root = r.root(t)
	own := only(state, c.Address)
	members, configs := joinWith(root, own, []sim.Guest{c.Guest})
	survey := &model.Survey{Snapshot: model.Snapshot{Guests: []model.LiveGuest{*members[c.Address].Live}}, Configs: configs}
	editor := editing.Editor{Root: root, State: own, Survey: survey, Folder: journal.Folder(t.TempDir()), Force: true}
	proposal, err := remedying.AcceptLive(editor, []string{c.Address})
	if err != nil {
		return r.Files, root, err.Error()
	}
	for _, finding := range proposal.Findings {
		if finding.Code == "not-accepted" {
			refusal = cmp.Or(refusal, finding.Message)
		}
	}
	if !proposal.Empty() {
		must(t, editor.Save(proposal))
	}
	content, err := os.ReadFile(filepath.Join(root.Dir(), "main.tf"))
	must(t, err)
	return string(content), proposal.After, refusal
}

func TestEveryRecordedDriftIsAcceptedOrRefusedWithAReason(t *testing.T) {
	t.Parallel()
	eachDriftRecording(t, func(t *testing.T, _ string, r driftRecording) {
		state, err := tfstate.Parse(r.State, redact.New())
		must(t, err)
		refusals := 0
		for _, c := range r.Cases {
			if len(c.Planned) == 0 && !strings.Contains(c.Name, "added") {
				continue
			}
			block, root, refusal := r.acceptedAlone(t, c, state)
			if refusal != "" {
				refusals++
				t.Logf("%s: %s", c.Name, refusal)
				continue
			}
			members, _ := joinWith(root, only(state, c.Address), []sim.Guest{c.Guest})
			if len(members[c.Address].Drift)+len(members[c.Address].ExtraDisks) > 0 {
				t.Errorf("%s still has %v %v:\n%s", c.Name, members[c.Address].Drift, members[c.Address].ExtraDisks, block)
			}
		}
		// A resource block has a place for nearly everything but secrets.
		if refusals > max(len(r.Cases)/10, 2) {
			t.Errorf("%d of %d were refused", refusals, len(r.Cases))
		}
	})
}

func only(state *model.State, address string) *model.State {
	isOther := func(g model.RecordedGuest) bool { return g.Address != address }
	return &model.State{Guests: slices.DeleteFunc(slices.Clone(state.Guests), isOther)}
}
