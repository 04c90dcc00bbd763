package review

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
)

func named(t testing.TB, changes []Change, name string) Change {
	t.Helper()
	at := slices.IndexFunc(changes, func(c Change) bool { return c.Name == name || strings.HasSuffix(c.Address, "."+name) })
	if at < 0 {
		t.Fatalf("%s is not among %s", name, Names(changes))
	}
	return changes[at]
}

func kinds(remedies []Remedy) string {
	var names []string
	for _, remedy := range remedies {
		names = append(names, string(remedy.Kind))
	}
	return strings.Join(names, " ")
}

func TestADestroyIsPutDownToTheFlagOnlyWhenNothingRemains(t *testing.T) {
	plan := parse(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "a_b.plain", "type": "a_b", "change": {"actions": ["delete"], "before": {}}},
		{"address": "a_b.new", "type": "a_b", "action_reason": "delete_because_new", "change": {"actions": ["delete"], "before": {}}},
		{"address": "a_b.kept", "type": "a_b", "change": {"actions": ["no-op"], "before": {}}}]}`)
	for name, want := range map[string]string{"plain": "no longer in the files", "new": "delete_because_new"} {
		if causes := named(t, Of(plan, Context{}).Changes, name).Causes; !strings.Contains(causes[0], want) {
			t.Errorf("%s has the causes %q", name, causes)
		}
	}
}

func TestATriggerIsTracedAndATaintIsNoDrift(t *testing.T) {
	r := Of(parse(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "terraform_data.revision", "type": "terraform_data", "change": {"actions": ["update"],
			"before": {"input": 1, "output": 1}, "after": {"input": 2}, "after_unknown": {"output": true}}},
		{"address": "module.other.terraform_data.a", "type": "terraform_data", "change": {"actions": ["create"], "after": {}}},
		{"address": "proxmox_virtual_environment_vm.a", "type": "proxmox_virtual_environment_vm", "action_reason": "replace_by_triggers",
			"change": {"actions": ["delete", "create"], "before": {"name": "a"}, "after": {"name": "a"}}},
		{"address": "proxmox_virtual_environment_vm.b", "type": "proxmox_virtual_environment_vm", "action_reason": "replace_because_tainted",
			"change": {"actions": ["delete", "create"], "before": {"name": "b"}, "after": {"name": "b"}}}],
	"resource_drift": [{"address": "proxmox_virtual_environment_vm.b", "type": "proxmox_virtual_environment_vm",
		"change": {"actions": ["update"], "before": {"name": "b"}, "after": {"name": "b", "boot_order": ["scsi0"]}}}]}`), Context{})
	if causes := named(t, r.Changes, "a").Causes; !strings.HasSuffix(causes[0], "most likely terraform_data.revision ← input 1 → 2") {
		t.Errorf("a has the causes %q", causes)
	}
	if causes := named(t, r.Changes, "revision").Causes; len(causes) != 1 || len(r.Drift) > 0 {
		t.Errorf("the trigger has the causes %q, and the drift is %v", causes, r.Drift)
	}
}

func TestFirstCausesAndRemedies(t *testing.T) {
	for _, c := range []struct{ scenario, guest, cause, remedies string }{
		{"vm-cores", "web-01", "cores 2 → 4", "revert skip"},
		{"vendor-data-change", "db-01", "vendor_data) is replaced ← its text changes ← var.vendor_packages", "revert ignore skip"},
		{"lxc-template-upstream-size", "proxy-01", "lxc_template) is replaced ← the file at its URL", "ignore skip"},
		{"template-vm-id", "web-02", "template) is replaced ← VMID 9000 → 9001 ← var.template.vm_id", "revert ignore skip"},
		{"image-url", "golden", "cloud_image) is replaced", "revert skip"},
		{"drift-migrated", "db-01", "changed outside Terraform (node pve1 → pve3)", "accept ignore skip"},
		{"drift-changed", "web-01", "changed outside Terraform (cores 2 → 8)", "accept skip"},
		{"drift-snippet-deleted", "db-01", "is created ← it was deleted outside Terraform", "ignore skip"},
		{"tainted-after-failed-create", "web-04", "tainted", "skip"},
		{"replace-flag", "db-01", "-replace", "skip"},
		{"rename-without-moved", "web-02", "its key changed from web-02 to web-09", "move revert skip"},
		{"rename-without-moved", "web-09", "its key changed from web-02 to web-09", "move revert skip"},
		{"count-remove-middle", "dc-b", "its index shifted", "revert skip"},
		{"vm-remove", "web-02", "no longer in the files", "revert skip"},
		{"destroy", "web-02", "-destroy", "skip"},
		{"import-vm", "legacy-01", "an import cannot read back its clone", "ignore skip"},
		{"module-mixed", "app.eu-03", "its module", "revert skip"},
	} {
		change := named(t, Of(recorded(t, c.scenario), Context{}).Changes, c.guest)
		if !strings.Contains(change.Causes[0], c.cause) || kinds(change.Remedies) != c.remedies {
			t.Errorf("%s: %s has the causes %q, and the remedies %q", c.scenario, c.guest, change.Causes, kinds(change.Remedies))
		}
	}
}

const fleetRoot = `
variable "workloads" { type = map(object({ cores = optional(number, 2), node = optional(string, "pve1"), disk = optional(number, 20) })) }
variable "vendor_packages" {}
resource "proxmox_virtual_environment_file" "vendor_data" {
  for_each  = var.workloads
  node_name = each.value.node
  source_raw {
    file_name = "vendor-data-${each.key}.yaml"
    data      = "#cloud-config\n${yamlencode({ packages = var.vendor_packages })}"
  }
}
resource "proxmox_virtual_environment_vm" "workload" {
  for_each  = var.workloads
  name      = each.key
  node_name = each.value.node
  migrate   = true
  cpu { cores = each.value.cores }
  disk {
    interface = "scsi0"
    size      = each.value.disk
  }
  initialization { vendor_data_file_id = proxmox_virtual_environment_file.vendor_data[each.key].id }
}`

func loadRoot(t *testing.T, variables string) *config.Root {
	t.Helper()
	return rootOf(t, fleetRoot, variables)
}

func rootOf(t *testing.T, configuration, variables string) *config.Root {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"main.tf": configuration, "terraform.tfvars": variables} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root, err := config.Load(config.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestCausesHaveAFileAndALine(t *testing.T) {
	root := loadRoot(t, `vendor_packages = [
  "qemu-guest-agent",
  "htop",
]
workloads = {
  db-01  = { cpus = 8 }
  web-01 = { cores = 4 }
  web-02 = {}
}`)
	if got := named(t, Of(recorded(t, "vm-cores"), Context{Root: root}).Changes, "web-01").Causes; !slices.Equal(got,
		[]string{"cores 2 → 4 ← workloads.web-01.cores, terraform.tfvars:7"}) {
		t.Errorf("an edited field gave %q", got)
	}
	cascade := Of(recorded(t, "vendor-data-change"), Context{Root: root})
	for _, change := range cascade.Losses() {
		if len(change.Causes) != 1 || !strings.HasSuffix(change.Causes[0], "← vendor_packages, terraform.tfvars:3") {
			t.Errorf("%s has the causes %q", change.Name, change.Causes)
		}
	}
	if len(cascade.Findings) != 2 || cascade.Findings[1].Code != "unknown-field" || len(cascade.Blockers()) > 0 {
		t.Errorf("a misspelt field gave %v", cascade.Findings)
	}
}

func TestDeclared(t *testing.T) {
	const vm = `proxmox_virtual_environment_vm.workload["%s"]`
	variables := func(packages, workloads string) string {
		return fmt.Sprintf("vendor_packages = [%s]\nworkloads = { %s }", packages, workloads)
	}
	before := loadRoot(t, variables("", "a = {}, b = { disk = 40 }"))
	recordedB := model.RecordedGuest{Resource: model.Resource{Address: fmt.Sprintf(vm, "b"), Attributes: model.Attributes{
		"disk.0.interface": {Text: "scsi0"}, "disk.0.size": {Text: "20"},
	}}}
	for name, c := range map[string]struct {
		after string
		edit  Edit
		want  []string
	}{
		"nothing": {after: variables("", "a = {}, b = { disk = 40 }")},
		"restart, add and remove": {after: variables("", "a = { cores = 4 }, c = {}"),
			want: []string{"b destroy loses", "a restart", "c create"}},
		"a snippet's text": {after: variables(`"htop"`, "a = {}, b = { disk = 40 }"),
			want: []string{"a recreate loses", "b recreate loses"}},
		"a snippet follows a migration": {after: variables("", `a = { node = "pve2" }, b = { disk = 40 }`), want: []string{"a recreate loses"}},
		"shrink":                        {after: variables("", "a = {}, b = { disk = 30 }"), want: []string{"b update blocked"}},
		"smaller, yet above the state, beside a guest that does not exist": {
			after: variables("", "a = { cores = 4 }, b = { disk = 30 }"), edit: Edit{State: &model.State{Guests: []model.RecordedGuest{recordedB}}},
			want: []string{"b update", "a create"},
		},
		"release": {after: variables("", "a = {}"), edit: Edit{Releases: []string{fmt.Sprintf(vm, "b")}}, want: []string{"b forget"}},
		"import": {after: variables("", "a = {}, b = { disk = 40 }, c = {}"),
			edit: Edit{Imports: []string{fmt.Sprintf(vm, "c")}}, want: []string{"c import"}},
	} {
		after := loadRoot(t, c.after)
		c.edit.Before, c.edit.After = before, after
		var got []string
		for _, change := range Declared(before.Guests(), after.Guests(), c.edit) {
			line := change.Name + " " + string(change.Impact)
			if len(change.Loses) > 0 {
				line += " loses"
			}
			if change.Blocked() {
				line += " blocked"
			}
			got = append(got, line)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyRealDriftIsShown(t *testing.T) {
	if quiet := Of(recorded(t, "no-changes"), Context{}); !quiet.Empty() || len(quiet.Drift)+len(quiet.Skipped)+len(quiet.Capacity) > 0 {
		t.Errorf("a clean plan gave %s", asJSON(t, quiet))
	}
	drift := Of(recorded(t, "drift-changed"), Context{}).Drift
	if len(drift) != 1 || len(drift[0].Differences) != 3 {
		t.Errorf("cores, memory and tags changed by hand gave %+v", drift)
	}
}

func TestActionsWithNoAttributes(t *testing.T) {
	review := Of(parse(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "proxmox_virtual_environment_vm.b", "previous_address": "proxmox_virtual_environment_vm.a",
			"type": "proxmox_virtual_environment_vm",
			"change": {"actions": ["no-op"], "before": {"name": "moved"}}},
		{"address": "proxmox_lxc.c", "type": "proxmox_lxc",
			"change": {"actions": ["no-op"], "importing": {"id": "1"}, "before": {"hostname": "imported"}}},
		{"address": "proxmox_vm.d", "type": "proxmox_vm",
			"change": {"actions": ["update"], "before": {"name": "newer"}, "after": {"name": "newer", "x": 1}}},
		{"address": "proxmox_virtual_environment_vm.e", "type": "proxmox_virtual_environment_vm",
			"change": {"actions": ["hibernate"], "before": {"name": "odd"}}},
		{"address": "dns_a_record.f", "type": "dns_a_record", "change": {"actions": ["update"], "before": {"ttl": 1}, "after": {"ttl": 2}}},
		{"address": "data.http.g", "mode": "data", "type": "http", "change": {"actions": ["read"]}}]}`), Context{})
	got := map[string]impact.Impact{}
	for _, change := range review.Changes {
		got[change.Name] = change.Impact
	}
	want := map[string]impact.Impact{"moved": impact.Move, "imported": impact.Import,
		"newer": impact.Unknown, "odd": impact.Unknown, "dns_a_record.f": impact.Update}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLeavingAGuestOut(t *testing.T) {
	const vm, file = `proxmox_virtual_environment_vm.workload["%s"]`, `proxmox_virtual_environment_file.vendor_data["%s"]`
	cascade := Of(recorded(t, "vendor-data-change"), Context{})
	left := []string{fmt.Sprintf(vm, "db-01"), fmt.Sprintf(vm, "web-02")}
	if diff := cmp.Diff([]string{fmt.Sprintf(file, "web-01"), fmt.Sprintf(vm, "web-01")}, cascade.TargetsWithout(left)); diff != "" {
		t.Error(diff)
	}
	if err := cascade.Omits(left); err == nil || !strings.Contains(err.Error(), "db-01, web-02") {
		t.Errorf("a plan that still has the guests gave %v", err)
	}
	moved := Of(recorded(t, "rename-with-moved"), Context{})
	if diff := cmp.Diff([]string{fmt.Sprintf(vm, "web-02"), fmt.Sprintf(vm, "web-09")}, moved.TargetsWithout(left[:1])); diff != "" {
		t.Errorf("both ends of a move must be targeted: %s", diff)
	}
}
