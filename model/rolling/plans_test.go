package rolling

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pvefleet/model/review"
	"pvefleet/model/tfaddr"
)

type object = map[string]any

// change is one entry of a plan's resource_changes.
type change struct {
	address, actions, movedFrom, reason string
	before, after, unknown              object
	replacePaths                        [][]any
}

const vmType = "proxmox_virtual_environment_vm"

// at spells the address of a guest: those of one stem share a resource.
func at(name string) string {
	stem, _, _ := strings.Cut(name, "-")
	return fmt.Sprintf("%s.%s[%q]", vmType, stem, name)
}

func values(name string) object {
	vmid := 100
	for _, letter := range name {
		vmid = vmid*31%99991 + int(letter)
	}
	return object{"vm_id": vmid, "name": name, "node_name": "pve1", "started": true, "bios": "seabios"}
}

func with(base object, key string, value any) object {
	changed := maps.Clone(base)
	changed[key] = value
	return changed
}

func vm(name, actions string, after object) change {
	return change{address: at(name), actions: actions, before: values(name), after: after}
}

func keeps(name string) change    { return vm(name, "no-op", values(name)) }
func restarts(name string) change { return vm(name, "update", with(values(name), "bios", "ovmf")) }
func retags(name string) change {
	return vm(name, "update", with(values(name), "tags", []string{"new"}))
}
func replaces(name string) change { return vm(name, "delete create", values(name)) }
func destroys(name string) change { return vm(name, "delete", nil) }
func creates(name string) change {
	return change{address: at(name), actions: "create", after: values(name)}
}

func data(name, actions string) change {
	return change{address: "terraform_data." + name, actions: actions, before: object{"input": "a"}, after: object{"input": "b"}}
}

func planOf(t *testing.T, changes ...change) *review.Plan {
	t.Helper()
	entries := []object{}
	for _, c := range changes {
		entries = append(entries, object{
			"address": c.address, "type": tfaddr.Type(c.address), "previous_address": c.movedFrom, "action_reason": c.reason,
			"change": object{
				"actions": strings.Fields(c.actions), "before": c.before, "after": c.after,
				"after_unknown": c.unknown, "replace_paths": c.replacePaths,
			},
		})
	}
	document, err := json.Marshal(object{"format_version": "1.2", "resource_changes": entries})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := review.Parse(strings.NewReader(string(document)))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func inputOf(t *testing.T, changes ...change) Input {
	t.Helper()
	plan := planOf(t, changes...)
	return Input{Plan: plan, Review: review.Of(plan, review.Context{})}
}

func rollOf(t *testing.T, size int, changes ...change) *Roll {
	t.Helper()
	roll, err := New(inputOf(t, changes...), size)
	if err != nil {
		t.Fatal(err)
	}
	return roll
}
