package applying

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
)

const stateWithDB = `{"version":4,"lineage":"abc","resources":[{"mode":"managed","type":"proxmox_virtual_environment_vm","name":"db",
"instances":[{"attributes":{"name":"db","vm_id":101,"initialization":[{"user_account":[{"password":"kept-secret"}]}]}}]}]}`

// keepingRig is a rig whose state can be pulled.
type keepingRig struct {
	*rig
	pullErr error
}

func (k *keepingRig) PullState(context.Context) ([]byte, error) {
	return []byte(stateWithDB), k.pullErr
}

func (k *keepingRig) Ties(context.Context) model.Ties {
	return model.Ties{All: []model.Tie{{ID: "nightly", VMIDs: []int{100, 101}}, {ID: "others", VMIDs: []int{100}}}}
}

func (k *keepingRig) planned() *Planned {
	sources := k.sources()
	sources.Terraform = func(*config.Root) Terraform { return k }
	sources.Cluster = func() (Cluster, error) { return k, nil }
	planned, err := Planner{Sources: sources}.Plan(k.t.Context(), PlanOptions{}, nil)
	k.must(err)
	return planned
}

func TestTheEntryOfADestroyedGuestIsKeptPrivately(t *testing.T) {
	r := &keepingRig{rig: newRig(t, destroyDB)}
	r.guests[0].Pool = "shop"
	apply, err := r.start(r.planned())
	r.must(err)
	kept, err := apply.Kept()
	r.must(err)
	if len(kept.Guests) != 1 || kept.Guests[0].Pool != "shop" || !strings.Contains(string(kept.Guests[0].Entry.Instance), "kept-secret") ||
		kept.Version != 1 || kept.Lineage != "abc" || kept.Workspace != "default" || len(kept.Ties) != 1 {
		t.Errorf("kept %+v", kept)
	}
	info, err := os.Stat(apply.Folder.Path("kept-entries", apply.ID+".json"))
	if r.must(err); info.Mode().Perm() != 0o600 {
		t.Errorf("the file has mode %v", info.Mode())
	}
}

func TestOnlyALossNeedsTheStateEntry(t *testing.T) {
	r := &keepingRig{rig: newRig(t, destroyDB), pullErr: errors.New("no backend")}
	if _, err := r.start(r.planned()); !errors.Is(err, r.pullErr) || r.steps != nil {
		t.Errorf("a loss was applied with no entry kept: %v", err)
	}
	r.changes = []plannedChange{retagDB}
	apply, err := r.start(r.planned())
	r.must(err)
	if all, err := apply.Folder.AllKept(); len(all) > 0 || err != nil {
		t.Errorf("kept %+v, %v", all, err)
	}
}
