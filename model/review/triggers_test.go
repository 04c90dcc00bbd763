package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model/impact"
)

const triggeredRoot = `resource "terraform_data" "revision" {
  for_each         = { a = 1, b = 2 }
  input            = each.value
  triggers_replace = "x"
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each = toset(["a", "b"])
  name     = each.key
  lifecycle { replace_triggered_by = [TRIGGER] }
}`

func TestAnEditRecreatesTheGuestsThatItTriggers(t *testing.T) {
	for trigger, want := range map[string][]string{
		"terraform_data.revision":                            {"a", "b"},
		`terraform_data.revision["a"]`:                       nil,
		"terraform_data.revision[each.key]":                  {"b"},
		"terraform_data.revision[each.key].input":            {"b"},
		"terraform_data.revision[each.key].output":           {"b"},
		"terraform_data.revision[each.key].triggers_replace": nil,
		`"text", 1[each.key].a, var`:                         nil,
	} {
		text := strings.Replace(triggeredRoot, "TRIGGER", trigger, 1)
		before, after := rootOf(t, text, ""), rootOf(t, strings.Replace(text, "b = 2", "b = 3", 1), "")
		var recreated []string
		for _, change := range Declared(before.Guests(), after.Guests(), Edit{Before: before, After: after}) {
			if change.Impact != impact.Recreate || !strings.HasPrefix(change.Causes[0], `terraform_data.revision["b"] changes`) {
				t.Errorf("%s: got %+v", trigger, change)
			}
			recreated = append(recreated, change.Name)
		}
		if !slices.Equal(recreated, want) {
			t.Errorf("%s recreates %v, want %v", trigger, recreated, want)
		}
	}
}

func TestTheFilesNameTheTriggerOfAPlan(t *testing.T) {
	root := rootOf(t, strings.Replace(triggeredRoot, "TRIGGER", "terraform_data.revision[each.key]", 1), "")
	r := Of(parse(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "terraform_data.other", "type": "terraform_data",
			"change": {"actions": ["update"], "before": {"input": 1}, "after": {"input": 2}}},
		{"address": "terraform_data.revision[\"b\"]", "index": "b", "type": "terraform_data",
			"change": {"actions": ["update"], "before": {"input": 1}, "after": {"input": 2}}},
		{"address": "proxmox_virtual_environment_vm.vm[\"b\"]", "index": "b",
			"type": "proxmox_virtual_environment_vm", "action_reason": "replace_by_triggers",
			"change": {"actions": ["delete", "create"], "before": {"name": "b"}, "after": {"name": "b"}}}]}`), Context{Root: root})
	if cause := r.Changes[0].Causes[0]; !strings.Contains(cause, "changes: terraform_data.revision ← input 1 → 2") {
		t.Errorf("got %q", cause)
	}
	if short := r.Changes[0].ShortCauses[0]; strings.Contains(short, "terraform_data") || !strings.Contains(short, "triggers") {
		t.Errorf("in short: %q", short)
	}
}

func TestAShortCauseHasNoPlumbing(t *testing.T) {
	image := Cause{Kind: CauseSetting, Origins: []Origin{{Name: "template.image_url", Place: "terraform.tfvars:3"}}}
	rebuilt := Cause{Kind: CauseTrigger, Resource: "module.base.terraform_data.source", Upstream: &image}
	for want, cause := range map[string]Cause{
		"template.image_url changes, which triggers a replacement ← terraform.tfvars:3": rebuilt,
		"its template is replaced ← template.image_url changes, which triggers a replacement ← terraform.tfvars:3": {
			Kind: CauseUpstream, Difference: impact.Difference{Label: "template"}, Action: impact.Recreate,
			Resource: "proxmox_virtual_environment_vm.template", Upstream: &rebuilt,
		},
		"a value that triggers its replacement changes": {
			Kind: CauseTrigger, Resource: "null_resource.a", Upstream: &Cause{Kind: CauseSetting},
		},
		"the files replace it whenever this value changes":       {Kind: CauseEditedTrigger, Resource: `terraform_data.a["b"]`},
		"random_id.serial changes, which triggers a replacement": {Kind: CauseTrigger, Resource: "random_id.serial"},
	} {
		if got := cause.shortText(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheSummaryCountsEachGuestOnce(t *testing.T) {
	r := Review{Changes: []Change{
		{Guest: true, Impact: impact.Restart, Loses: []string{"scsi1"}}, {Guest: true, Impact: impact.Update, Loses: []string{"scsi1"}},
		{Guest: true, Impact: impact.Update},
	}}
	if got := r.Summary(); got != "2 losing a disk (1 with downtime) · 1 update" {
		t.Errorf("got %q", got)
	}
}

func TestTheSettingThatDoesHarmIsShown(t *testing.T) {
	r := Of(parse(t, `{"format_version": "1.2", "resource_changes": [{"address": "proxmox_haresource.a", "type": "proxmox_haresource",
		"change": {"actions": ["update"], "before": {"state": "started", "comment": "a"},
			"after": {"state": "stopped", "comment": "b"}}}]}`), Context{})
	if got := fmt.Sprint(r.Changes[0].Differences); got != "[comment changes state started → stopped]" {
		t.Errorf("got %q", got)
	}
}
