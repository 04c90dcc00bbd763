package review

import (
	"fmt"
	"strings"
	"testing"
)

func TestRecordedSecretsAreKnownAndNeverShown(t *testing.T) {
	secrets := []string{"fake-password", "fake-ssh-password", "00000000-0000-0000-0000-000000000000"}
	eachOutcome(t, func(t *testing.T, plan *Plan, _ outcome) {
		output := asJSON(t, Of(plan, Context{}))
		for _, secret := range secrets {
			if strings.Contains(output, secret) {
				t.Errorf("the review shows %s", secret)
			}
		}
	})
	// The first of these is only a field of an unmarked variable.
	known := strings.Join(recorded(t, "vm-cores").Secrets(), "\n")
	for _, secret := range []string{"fake-password-one", "fake-ssh-password", "00000000-0000"} {
		if !strings.Contains(known, secret) {
			t.Errorf("%s is not among the plan's secrets", secret)
		}
	}
}

func TestUnmarkedSecretsAreNeverShown(t *testing.T) {
	plan := parse(t, `{"format_version": "1.2",
	"variables": {"join": {"value": "leak-variable"}, "vms": {"value": {"a": {"root_pw": "leak-field", "node": "pve1"}}}},
	"configuration": {
		"provider_config": {"proxmox": {"name": "proxmox", "expressions": {"ssh": [{"password": {"constant_value": "leak-constant"}}]}}},
		"root_module": {"variables": {"join": {"sensitive": true, "default": "leak-default"}, "vms": {"sensitive": true}}}},
	"output_changes": {"login": {"actions": ["create"], "after": "leak-output"}},
	"checks": [{"address": {"kind": "check"},
		"instances": [{"address": {"to_display": "check.a"}, "problems": [{"message": "bad: leak-variable"}]}]}],
	"resource_changes": [
		{"address": "terraform_data.a", "type": "terraform_data", "change": {"actions": ["update"],
			"before": {"input": "leak-marked", "output": "leak-marked"}, "before_sensitive": {"input": true},
			"after": {"input": "leak-other-side", "output": "x", "url": "https://me:leak-userinfo@host/a?X-Amz-Signature=leak-query",
				"command": "kubeadm join --token leak-flag", "env": {"API_KEY": "leak-name"}, "script": "a\nleak-document"}}},
		{"address": "helm_release.a", "type": "helm_release", "change": {"actions": ["delete", "create"], "replace_paths": [["set"]],
			"before": {"replicas": 2, "set": [{"name": "db.password", "value": "leak-old-value"}], "dsn": "Server=db;Pwd=leak-inner"},
			"after": {"replicas": 3, "set": [{"name": "db.password", "value": "leak-new-value"}]}}},
		{"address": "proxmox_virtual_environment_container.a", "type": "proxmox_virtual_environment_container", "change": {"actions": ["update"],
			"before": {"vm_id": 200},
				"after": {"vm_id": 200, "description": "leak-inner", "environment_variables": {"STRIPE": "leak-environment"}}}},
		{"address": "proxmox_virtual_environment_vm.a", "type": "proxmox_virtual_environment_vm", "change": {"actions": ["update"],
			"before": {"name": "a", "node_name": "pve1", "description": "", "memory": [{"dedicated": 512}]},
			"after": {"name": "a", "node_name": "pve1", "tags": ["bad:leak-field"], "memory": [{"dedicated": 7777}],
				"description": "leak-default leak-constant, admin password: leak-note", "kvm_arguments": "leak-cloud-init leak-chpasswd"},
			"after_sensitive": {"memory": [{"dedicated": true}]}}},
		{"address": "proxmox_virtual_environment_file.a", "type": "proxmox_virtual_environment_file", "change": {"actions": ["create"],
			"after": {"source_raw": [{"data": "#cloud-config\npassword: 'leak-cloud-init'\nchpasswd:\n  list: |\n    root:leak-chpasswd\n"}]}}}
	]}`)
	output := asJSON(t, Of(plan, Context{}))
	if strings.Contains(output, "leak-") || strings.Contains(output, "7777") || strings.Contains(output, "7.6G") {
		t.Errorf("a secret is shown:\n%s", output)
	}
	if release := named(t, Of(plan, Context{}).Changes,
		"helm_release.a"); !strings.Contains(fmt.Sprint(release.Differences), "set.0.value changes") ||
		!strings.Contains(fmt.Sprint(release.Differences), "replicas 2 → 3") {
		t.Errorf("another provider's resource hides what changes: %v", release.Differences)
	}
	if !strings.Contains(output, `"pve1"`) {
		t.Errorf("a fleet that is marked sensitive hides even its nodes:\n%s", output)
	}
}

func TestTheNodeOfAGuestNamedLikeASecretIsShown(t *testing.T) {
	plan := parse(t, `{"format_version": "1.2", "variables": {"nodes": {"value": {"api-token": "pve1"}}},
	"resource_changes": [{"address": "proxmox_virtual_environment_vm.a[\"api-token\"]", "type": "proxmox_virtual_environment_vm",
		"change": {"actions": ["create"], "after": {"name": "api-token", "node_name": "pve1"}}}]}`)
	if node := Of(plan, Context{}).Changes[0].Node; node != "pve1" {
		t.Errorf("got the node %q", node)
	}
}
