package review

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

// soundCluster is a cluster on which the plan would apply: it has the plan's guests and files, and grants all.
func soundCluster(plan *Plan) *model.Survey {
	granted := map[string]bool{"Sys.Console": true, "Pool.Allocate": true, "Sys.Modify": true}
	for _, privilege := range diagnose.FleetPrivileges("9.0.3") {
		granted[privilege] = true
	}
	survey := &model.Survey{
		Version: "9.0.3", Permissions: model.Permissions{"/": granted}, Configs: map[int]model.GuestConfig{},
		Addresses: map[int]model.Address{}, TakenVMIDs: map[int]bool{}, Volumes: map[model.Datastore][]string{},
		GuestSnapshots: map[int][]string{}, BackupJobs: map[int][]string{}, Replications: map[int][]string{},
	}
	for _, node := range []string{"pve1", "pve2", "pve3"} {
		survey.Nodes = append(survey.Nodes, model.Node{Name: node, Status: "online", Cores: 32, Memory: 512 * model.GiB})
		for _, name := range []string{"local", "local-lvm", "ceph", "nfs"} {
			survey.Storages = append(survey.Storages, model.Storage{
				Name: name, Node: node, Shared: name == "ceph" || name == "nfs", Active: true, Used: 100 * model.GiB, Total: 10 * model.TiB,
				Content: []string{"images", "rootdir", "snippets", "import", "iso", "vztmpl"},
			})
		}
	}
	addGuest(survey, model.Spec{Kind: model.KindVM, Name: "golden", VMID: 9000, Node: "pve1", Template: true})
	for _, resource := range plan.resources {
		if resource.isGuest() && resource.before != nil {
			addGuest(survey, resource.was)
		}
		for _, volume := range neededVolumes(resource) {
			datastore := model.DatastoreOf(resource.will.Node, volume)
			survey.Volumes[datastore] = append(survey.Volumes[datastore], volume)
		}
	}
	return survey
}

func addGuest(survey *model.Survey, spec model.Spec) {
	guest := model.LiveGuest{
		VMID: spec.VMID, Kind: spec.Kind, Name: spec.Name, Node: spec.Node, Template: spec.Template, Status: "stopped",
		Cores: float64(spec.VCPUs()), Memory: spec.Memory(),
	}
	if spec.Started {
		guest.Status, guest.Uptime = "running", 41*24*time.Hour
	}
	if survey.TakenVMIDs[spec.VMID] {
		survey.Guests = slices.DeleteFunc(survey.Guests, func(other model.LiveGuest) bool { return other.VMID == spec.VMID })
	}
	survey.Guests, survey.TakenVMIDs[spec.VMID] = append(survey.Guests, guest), true
	survey.GuestSnapshots[spec.VMID] = nil
	survey.Configs[spec.VMID] = model.GuestConfig{"cicustom": "vendor=" + strings.Join(spec.Snippets, ",")}
}

func codesOf(review *Review) string {
	findings := slices.Clone(review.Findings)
	for _, change := range review.Changes {
		findings = append(findings, change.Findings...)
	}
	var codes []string
	for _, finding := range findings {
		if finding.Severity != model.Note {
			codes = append(codes, string(finding.Severity)+":"+finding.Code)
		}
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func TestASoundClusterBlocksNoPlanThatApplied(t *testing.T) {
	eachOutcome(t, func(t *testing.T, plan *Plan, want outcome) {
		survey := soundCluster(plan)
		for _, resource := range plan.resources {
			if template := resource.will.CloneOf; template > 0 && !survey.TakenVMIDs[template] && len(plan.resources) > 50 {
				addGuest(survey, model.Spec{Kind: model.KindVM, VMID: template, Node: "pve1", Template: true})
			}
		}
		if slices.ContainsFunc(plan.resources, func(r *resourceChange) bool { return r.actions.Create() && r.will.VMID == 9000 }) {
			survey.Guests, survey.TakenVMIDs = survey.Guests[1:], nil
		}
		review := Of(plan, Context{Survey: survey})
		blockers := slices.DeleteFunc(review.Blockers(), func(f model.Finding) bool { return f.Code == "vmid-race" })
		if !review.ClusterChecked || want.Applied == "ok" && len(blockers) > 0 {
			t.Errorf("cluster checked %v, blockers %v", review.ClusterChecked, blockers)
		}
	})
}

func TestFindingsFromThePlanAlone(t *testing.T) {
	for scenario, want := range map[string]string{
		"vm-disk-shrink": "blocker:disk-shrink", "vm-disk-grow-linked-ceph": "blocker:disk-not-owned", "protection-remove": "blocker:protected",
		"vm-disk-grow-cores-no-reboot": "blocker:reboot-forbidden",
		"vm-tags-invalid":              "blocker:invalid-tag", "vm-tags-uppercase": "warning:tag-case",
		"vm-ip-no-prefix":      "blocker:address-no-prefix warning:cloud-init-reruns",
		"rename-without-moved": "blocker:vmid-race", "error-400-img-extension": "blocker:file-extension",
		"replace-create-before-destroy": "blocker:vmid-taken", "count-remove-middle": "blocker:vmid-race warning:group-down warning:index-shift",
		"count-remove-middle-index-ids": "warning:index-shift", "import-lxc": "blocker:import-replaces", "import-vm": "warning:import-replaces",
		"vm-cloud-init-off": "blocker:snippet-missing", "vendor-data-disable": "warning:snippet-in-use",
		"removed-block":      "warning:snippet-in-use",
		"drift-lxc-migrated": "warning:guest-vanished", "lxc-template-upstream-size": "warning:image-changed",
		"precondition-duplicate-id": "blocker:condition-failed", "first-create": "", "vm-cores": "", "destroy": "",
	} {
		if got := codesOf(Of(recorded(t, scenario), Context{})); got != want {
			t.Errorf("%s: got %q, want %q", scenario, got, want)
		}
	}
}

func TestFindingsFromTheCluster(t *testing.T) {
	revoke := func(privileges ...string) func(*model.Survey) {
		return func(s *model.Survey) {
			for _, privilege := range privileges {
				delete(s.Permissions["/"], privilege)
			}
		}
	}
	loseSnippets := func(s *model.Survey) { s.Volumes[model.Datastore{Node: "pve1", Name: "local"}] = nil }
	linkClone := func(volume string) func(*model.Survey) {
		return func(s *model.Survey) {
			addGuest(s, model.Spec{Kind: model.KindVM, VMID: 500, Name: "legacy"})
			s.Configs[500]["scsi0"] = volume
		}
	}
	for _, c := range []struct {
		scenario, want string
		spoil          func(*model.Survey)
	}{
		{"vm-add", "blocker:vmid-taken", func(s *model.Survey) { addGuest(s, model.Spec{VMID: 103, Name: "legacy"}) }},
		{"vm-add", "blocker:vmid-taken", func(s *model.Survey) { s.TakenVMIDs[103] = true }},
		{"vm-node", "blocker:unknown-node", func(s *model.Survey) { s.Nodes = s.Nodes[:2] }},
		{"vm-cores", "blocker:node-offline", func(s *model.Survey) { s.Nodes[0].Status = "offline" }},
		{"vm-cores", "warning:node-offline", func(s *model.Survey) { s.Nodes[0].Status = "unknown" }},
		{"vm-cores", "warning:no-quorum", func(s *model.Survey) { s.Nodes[1].Status, s.Nodes[2].Status = "offline", "offline" }},
		{"vm-cores-too-many", "blocker:too-many-cores", func(*model.Survey) {}},
		{"vm-tags", "", func(s *model.Survey) { s.Nodes[0].Cores = 1; loseSnippets(s); s.Volumes = nil }},
		{"vm-memory", "warning:over-capacity warning:too-much-memory", func(s *model.Survey) { s.Nodes[0].Memory = 6 * model.GiB }},
		{"drift-lxc-migrated", "blocker:container-migrated", func(s *model.Survey) {
			addGuest(s, model.Spec{Kind: model.KindLXC, VMID: 205, Name: "proxy-01", Node: "pve2"})
		}},
		{"drift-lxc-migrated", "blocker:guest-hidden", func(s *model.Survey) { s.TakenVMIDs[205] = true }},
		{"drift-lxc-migrated", "", func(*model.Survey) {}},
		{"drift-disk-added-then-grow", "warning:undeclared-disk",
			func(s *model.Survey) { s.Configs[121]["scsi1"] = "local-lvm:vm-121-disk-1,size=100G" }},
		{"vm-disk-grow", "blocker:disk-shrink", func(s *model.Survey) { s.Configs[121]["scsi0"] = "local-lvm:vm-121-disk-0,size=100G" }},
		{"vm-cores", "blocker:snippet-missing", loseSnippets},
		{"vm-tags", "warning:snippet-missing", loseSnippets},
		{"vm-cores", "warning:snippet-missing", func(s *model.Survey) { loseSnippets(s); revoke("Datastore.Allocate")(s) }},
		{"template-vm-id", "blocker:template-in-use warning:group-down", linkClone("ceph:base-9000-disk-0/vm-500-disk-0,size=8G")},
		{"template-vm-id", "warning:group-down", linkClone("local-lvm:vm-500-disk-0,size=8G")},
		{"vm-remove", "blocker:protected", func(s *model.Survey) { s.Configs[102]["protection"] = "1" }},
		{"vm-cores", "blocker:missing-privilege", revoke("VM.PowerMgmt")},
		{"vm-tags", "", revoke("VM.PowerMgmt", "VM.Allocate")},
		{"image-url", "blocker:missing-privilege", revoke("Sys.AccessNetwork", "Sys.Modify")},
		{"vm-cores", "warning:agent-privilege", revoke("VM.GuestAgent.Audit")},
		{"vm-cores", "warning:agent-not-running", func(s *model.Survey) { s.Addresses[101] = model.Address{State: model.AddressAgentSilent} }},
		{"vm-cores", "warning:guest-locked", func(s *model.Survey) { s.Guests[1].Lock = "backup" }},
		{"vm-add", "blocker:datastore-content", func(s *model.Survey) { s.Storages[0].Content = []string{"iso"} }},
		{"vm-disk-datastore", "blocker:unknown-datastore", func(s *model.Survey) { s.Storages = s.Storages[:2] }},
	} {
		plan := recorded(t, c.scenario)
		survey := soundCluster(plan)
		c.spoil(survey)
		if got := codesOf(Of(plan, Context{Survey: survey})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.scenario, got, c.want)
		}
	}
}

func TestTheClusterAddsToWhatIsLost(t *testing.T) {
	for scenario, want := range map[string][]string{
		"drift-disk-added-then-grow": {"scsi1 (100G on ceph)", "scsi2 (5G on ceph)"},
		"replace-flag":               {"scsi0 (50G on local-lvm)", "scsi1 (100G on ceph)"},
	} {
		plan := recorded(t, scenario)
		survey := soundCluster(plan)
		survey.Configs[121]["scsi1"], survey.Configs[121]["scsi2"] = "ceph:vm-121-disk-1,size=100G", "ceph:vm-999-disk-0,size=5G"
		survey.Addresses[121] = model.Address{IP: "10.0.0.21", State: model.AddressOK}
		lost := named(t, Of(plan, Context{Survey: survey}).Losses(), "db-01")
		if diff := cmp.Diff(want, lost.Loses); diff != "" || lost.Live != "running for 41d at 10.0.0.21" {
			t.Errorf("%s: %q %s", scenario, lost.Live, diff)
		}
	}
}

func TestSettingsOfANewClone(t *testing.T) {
	const builder = `{"address": "terraform_data.build", "type": "terraform_data", "change": {"actions": ["create"], "after": {}}},`
	for _, c := range []struct{ settings, beside, want string }{
		{`"clone": [{"vm_id": 9000}], "efi_disk": [{"type": "4m"}]`, "", ""},
		{`"clone": [{"vm_id": 9000}], "efi_disk": [{"type": "2m"}]`, "", "blocker:efi-type"},
		{`"clone": [{"vm_id": 9000}], "cpu": [{"cores": 1, "affinity": "0-1"}]`, "", "warning:root-only"},
		{`"clone": [{"vm_id": 9001}]`, "", "blocker:unknown-template"},
		{`"clone": [{"vm_id": 9001}]`, builder, "warning:unknown-template"},
	} {
		plan := parse(t, `{"format_version": "1.2", "configuration": {
			"provider_config": {"proxmox": {"name": "proxmox", "expressions": {"api_token": {"references": ["var.token"]}}}},
			"root_module": {"resources": [{"address": "terraform_data.build", "provisioners": [{"type": "local-exec"}]}]}},
			"resource_changes": [`+c.beside+`{"address": "proxmox_virtual_environment_vm.a", "type": "proxmox_virtual_environment_vm",
			"change": {"actions": ["create"], "after": {"node_name": "pve1", `+c.settings+`}}}]}`)
		survey := soundCluster(plan)
		survey.Configs[9000]["efidisk0"] = "ceph:base-9000-disk-1,efitype=4m,size=1M"
		if got := codesOf(Of(plan, Context{Survey: survey})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.settings, got, c.want)
		}
	}
}

func TestTwoClustersShareNoVMIDs(t *testing.T) {
	guests := `"resource_changes": [
		{"address": "proxmox_virtual_environment_vm.a", "type": "proxmox_virtual_environment_vm",
			"change": {"actions": ["no-op"], "before": {"vm_id": 100}}},
		{"address": "proxmox_virtual_environment_vm.b", "type": "proxmox_virtual_environment_vm",
			"change": {"actions": ["create"], "after": {"vm_id": 100}}}]}`
	for second, want := range map[string]string{"a": "blocker:vmid-taken", "b": "warning:vmid-taken"} {
		plan := parse(t, `{"format_version": "1.2", "configuration": {"provider_config": {
			"proxmox": {"name": "proxmox", "expressions": {"endpoint": {"references": ["var.a"]}}},
			"proxmox.other": {"name": "proxmox", "expressions": {"endpoint": {"references": ["var.`+second+`"]}}}}}, `+guests)
		if got := codesOf(Of(plan, Context{})); got != want {
			t.Errorf("second endpoint var.%s: got %q", second, got)
		}
	}
}

func TestSkippedChecksAreNamed(t *testing.T) {
	plan := recorded(t, "template-vm-id")
	survey := soundCluster(plan)
	if got := Of(plan, Context{}).Skipped; len(got) != 7 {
		t.Errorf("with no cluster, only these are named: %q", got)
	}
	survey.Permissions = nil
	survey.TakenVMIDs[9001] = false
	if got := Of(plan, Context{Survey: survey}).Skipped; !slices.Equal(got, []string{"missing privileges"}) {
		t.Errorf("with unread permissions: %q", got)
	}
}

func TestSurveyRequest(t *testing.T) {
	want := model.SurveyRequest{
		Configs: []int{101, 9000}, Addresses: []int{101}, ProbeVMIDs: []int{111}, Volumes: []model.Datastore{{Node: "pve1", Name: "local"}},
		GuestSnapshots: []int{101}, Jobs: true, Backups: true,
	}
	if diff := cmp.Diff(want, recorded(t, "vm-id").SurveyRequest()); diff != "" {
		t.Error(diff)
	}
	if !recorded(t, "template-vm-id").SurveyRequest().AllConfigs {
		t.Error("a template's linked clones are not looked for")
	}
}

func TestCapacity(t *testing.T) {
	plan := recorded(t, "vm-disk-datastore")
	var got []Load
	for _, load := range Of(plan, Context{Survey: soundCluster(plan)}).Capacity {
		if load.Before != load.After {
			got = append(got, Load{load.Node, load.What, load.Before >> 30, load.After >> 30, load.Total >> 30})
		}
	}
	want := []Load{{"pve1", "ceph", 100, 150, 10240}, {"pve1", "local-lvm", 100, 50, 10240},
		{"pve2", "ceph", 100, 150, 10240}, {"pve3", "ceph", 100, 150, 10240}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheUntaintCommandQuotesItsAddress(t *testing.T) {
	const document = `{"format_version": "1.2", "resource_changes": [
		{"address": "proxmox_lxc.a[\"it's\"]", "type": "proxmox_lxc", "action_reason": "replace_because_tainted",
			"change": {"actions": ["delete", "create"], "before": {"hostname": "a"}, "after": {"hostname": "a"}}}]}`
	plan, err := Parse(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	findings := Of(plan, Context{}).Changes[0].Findings
	const want = `terraform untaint 'proxmox_lxc.a["it'\''s"]'`
	if !slices.ContainsFunc(findings, func(f model.Finding) bool { return strings.HasSuffix(f.Fix, want) }) {
		t.Errorf("no fix ends in %s: %v", want, findings)
	}
}
