package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/impact"
)

func tieUp(survey *model.Survey, vmid int) *model.Survey {
	survey.Guests[slices.IndexFunc(survey.Guests, func(g model.LiveGuest) bool { return g.VMID == vmid })].HAState = "started"
	survey.GuestSnapshots[vmid], survey.BackupJobs[vmid] = []string{"clean", "pre-upgrade"}, []string{"nightly"}
	survey.Replications[vmid] = []string{"205-0"}
	return survey
}

func TestADeletedGuestListsWhatItIsTiedTo(t *testing.T) {
	const snapshots = "2 snapshots (clean, pre-upgrade)"
	all := []string{snapshots, "its place in backup job nightly", "replication job 205-0", "its place in HA"}
	vm := `"id":"205","vm_id":205,"name":"proxy","node_name":"pve2"`
	telmate := `"vmid":205,"name":"proxy","target_node":"pve2"`
	container := planned(model.TypeContainer, "proxy", "delete", proxyValues, "")
	for name, c := range map[string]struct {
		changes []string
		loses   []string
		codes   string
	}{
		"a destroyed VM": {[]string{destroyed(model.TypeVM, vm)}, all, ""},
		"a replaced VM":  {[]string{planned(model.TypeVM, "x", "delete create", vm, vm)}, all, "warning:jobs-dropped"},
		"with no purge": {
			[]string{destroyed(model.TypeVM, vm+`,"purge_on_destroy":false`)}, all[:1], "blocker:replicated blocker:under-ha",
		},
		"Telmate's":   {[]string{destroyed(model.TypeTelmateVM, telmate)}, []string{snapshots, "its place in HA"}, "blocker:replicated"},
		"a container": {[]string{container}, all[:1], "blocker:replicated blocker:under-ha"},
		"one whose jobs go first": {
			[]string{container, destroyed("proxmox_haresource", `"resource_id":"ct:205"`), destroyed("proxmox_replication", `"id":"205-0"`)},
			all[:1], "",
		},
	} {
		plan := planOf(t, c.changes...)
		review := Of(plan, Context{Survey: tieUp(soundCluster(plan), 205)})
		if diff := cmp.Diff(c.loses, review.Changes[0].Loses[1:]); diff != "" || codesOf(review) != c.codes {
			t.Errorf("%s: %q %s", name, codesOf(review), diff)
		}
	}
}

func TestThePlanAloneShowsAContainerUnderHA(t *testing.T) {
	plan := planOf(t, planned(model.TypeContainer, "proxy", "delete create", proxyValues, proxyValues),
		kept("proxmox_haresource", "proxy", `"resource_id":"ct:205"`), kept("proxmox_replication", "proxy", `"id":"205-0"`))
	if got := codesOf(Of(plan, Context{})); got != "blocker:replicated blocker:under-ha" {
		t.Errorf("got %q", got)
	}
}

func TestAnUpdateThatNeedsAFailedReadIsUnknown(t *testing.T) {
	failed := Context{Errors: []model.Finding{{Code: CodeClusterNotRead, Severity: model.Warning}}}
	for scenario, want := range map[string]impact.Impact{
		"vm-disk-grow": impact.Unknown, "drift-disk-added-then-grow": impact.Unknown,
		"vm-tags": impact.Update, "vm-cores": impact.Restart, "vm-remove": impact.Destroy,
	} {
		plan := recorded(t, scenario)
		survey := soundCluster(plan)
		clear(survey.Configs)
		for name, context := range map[string]Context{"no configuration": {Survey: survey}, "no cluster": failed} {
			review := Of(plan, context)
			if got := review.Changes[0].Impact; got != want ||
				strings.Contains(codesOf(review), "config-unread") != (want == impact.Unknown) {
				t.Errorf("%s with %s: got %s, %s", scenario, name, got, codesOf(review))
			}
		}
		if got := Of(plan, Context{}).Changes[0].Impact; got == impact.Unknown {
			t.Errorf("%s is unknown, though nobody asked the cluster", scenario)
		}
	}
}

func TestADetachedDiskFreesNoSpace(t *testing.T) {
	if got := Of(recorded(t, "vm-disk-second-removed"), Context{}).Capacity; got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAReplacedGuestIsNotItsOwnRival(t *testing.T) {
	values := `"name":"db","node_name":"pve1","started":true,"network_device":[{"bridge":"vmbr0"}],
		"initialization":[{"ip_config":[{"ipv4":[{"address":"10.0.0.21/24"}]}]}]`
	for actions, rivalled := range map[string]bool{"delete create": false, "create delete": true} {
		plan := planOf(t, planned(model.TypeVM, "db", actions, values+`,"vm_id":121`, values+`,"vm_id":131`))
		survey := soundCluster(plan)
		survey.Configs[121] = model.GuestConfig{"net0": "bridge=vmbr0", "ipconfig0": "ip=10.0.0.21/24"}
		survey.Addresses[121] = model.Address{IP: "10.0.0.21", State: model.AddressOK}
		if got := codesOf(Of(plan, Context{Survey: survey})); strings.Contains(got, "address-in-use") != rivalled {
			t.Errorf("%s: got %q", actions, got)
		}
	}
}

func TestProtectionSetByHandHasAWayOut(t *testing.T) {
	for _, scenario := range []string{"vm-remove", "vm-disk-second-removed"} {
		plan := recorded(t, scenario)
		survey := soundCluster(plan)
		survey.Configs[102]["protection"] = "1"
		if got := Of(plan, Context{Survey: survey}).Blockers(); len(got) != 1 ||
			!strings.HasSuffix(got[0].Fix, "qm set 102 --protection 0") {
			t.Errorf("%s: got %+v", scenario, got)
		}
	}
}

func TestAnUpdateAgainstAPoolMembershipSaysSo(t *testing.T) {
	vm := `"id":"306","vm_id":306,"name":"app","node_name":"pve1"`
	review := Of(planOf(t, updated(model.TypeVM, vm, `"pool_id":"lab"`, `"pool_id":""`),
		kept("proxmox_virtual_environment_pool_membership", "app", `"pool_id":"lab","vm_id":306`)), Context{})
	if got := review.Changes[0].Causes; !slices.Equal(got, []string{"pool lab → (unset)"}) || codesOf(review) != "warning:pool-conflict" {
		t.Errorf("got %q, %s", got, codesOf(review))
	}
}

func TestAFileNamedAfterItsURLIsTracedToTheURL(t *testing.T) {
	for _, name := range []string{`basename(var.template.image_url)`, `md5(var.template.image_url)`} {
		root := rootOf(t, `
variable "project" {}
variable "template" {}
resource "proxmox_download_file" "x" {
  url       = var.template.image_url
  file_name = "${var.project}-${`+name+`}"
}`, "project = \"lab\"\ntemplate = {\n  image_url = \"https://example.org/new.img\"\n}\n")
		change := strings.Replace(planned("proxmox_download_file", "x", "delete create",
			`"url":"https://example.org/old.img","file_name":"lab-1"`,
			`"url":"https://example.org/new.img","file_name":"lab-2"`), `"actions"`, `"replace_paths":[["file_name"],["url"]],"actions"`, 1)
		causes := Of(planOf(t, change), Context{Root: root}).Changes[0].Why
		for _, cause := range causes {
			if diff := cmp.Diff([]Origin{{"template.image_url", "terraform.tfvars:3"}}, cause.Origins); diff != "" || len(causes) != 2 {
				t.Errorf("%s: %s", cause, diff)
			}
		}
	}
}
