package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/impact"
)

func findingWith(findings []model.Finding, code string) (found model.Finding) {
	if at := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Code == code }); at >= 0 {
		found = findings[at]
	}
	return found
}

// vlanChange restarts its VM before bpg 0.89.1, and not since.
func vlanChange(t *testing.T, source, constraint string) *Plan {
	t.Helper()
	change := updated(model.TypeVM, `"vm_id":101,"node_name":"pve1"`, `"network_device":[{"vlan_id":10}]`, `"network_device":[{"vlan_id":20}]`)
	return parse(t, `{"format_version":"1.2","resource_changes":[`+change+`],
		"configuration":{"provider_config":{"proxmox":{"full_name":"`+source+`","version_constraint":"`+constraint+`"}}}}`)
}

func TestAStaleNamedVersionHidesNoRestart(t *testing.T) {
	locked := []model.Provider{{Source: "bpg/proxmox", Version: "0.83.0"}}
	for _, c := range []struct {
		constraint string
		context    Context
		version    string
		severity   model.Severity
		says       string
	}{
		{">= 0.80", Context{ProviderVersion: "0.83.0"}, "0.83.0", "", ""},
		{">= 0.80", Context{ProviderVersion: "0.83.0", Locked: locked}, "0.83.0", "", ""},
		{">= 0.80", Context{ProviderVersion: "0.111.1", Locked: locked}, "0.83.0", model.Warning, "ignored, because the lock file has"},
		{"< 0.84", Context{ProviderVersion: "2.9.14"}, "0.83.2", model.Warning, "ignored, because it is a release of Telmate/proxmox"},
		{"0.83.0", Context{ProviderVersion: "0.111.1"}, "0.83.0", model.Warning, "ignored, because the plan requires 0.83.0"},
		{"0.111.1", Context{ProviderVersion: "0.66.3"}, "0.66.3", model.Note, "but the plan requires 0.111.1"},
	} {
		review := Of(vlanChange(t, "registry.terraform.io/bpg/proxmox", c.constraint), c.context)
		got := findingWith(review.Findings, "provider-contradicted")
		if review.Provider.Version != c.version || review.Changes[0].Impact != impact.Restart ||
			got.Severity != c.severity || !strings.Contains(got.Message, c.says) {
			t.Errorf("%+v: got %s, %s and %+v", c, review.Provider.Version, review.Changes[0].Impact, got)
		}
	}
}

func TestAForkGetsTheRulesOfItsVersion(t *testing.T) {
	for constraint, want := range map[string]impact.Impact{"0.66.3": impact.Restart, "0.4.4": impact.Unknown, "": impact.Update} {
		review := Of(vlanChange(t, "example.com/acme/proxmox", constraint), Context{})
		if got := review.Changes[0].Impact; got != want || findingWith(review.Findings, "provider-other").Severity != model.Warning {
			t.Errorf("%q: got %s and %+v", constraint, got, review.Findings)
		}
	}
}

func TestANamedVersionGoesToTheProviderThatHasIt(t *testing.T) {
	plan := planOf(t, kept(model.TypeVM, "db", dbValues), kept(model.TypeContainer, "proxy", proxyValues),
		kept(model.TypeTelmateVM, "old", `"name":"old","vmid":300,"target_node":"pve1"`))
	review := Of(plan, Context{ProviderVersion: "3.0.1-rc8"})
	if diff := cmp.Diff([]model.Provider{{Source: "telmate/proxmox", Version: "3.0.1-rc8"}}, review.OtherProviders); diff != "" {
		t.Error(diff)
	}
	if !review.Provider.Assumed {
		t.Errorf("got %+v", review.Provider)
	}
}

func TestAContainersDiskThatGrowsInPlace(t *testing.T) {
	plan := planOf(t, updated(model.TypeContainer, `"vm_id":205,"node_name":"pve1"`, `"disk":[{"size":4}]`, `"disk":[{"size":8}]`))
	for version, want := range map[string]impact.Impact{
		"0.81.0": impact.Unknown, "0.82.0": impact.Restart, "0.92.0": impact.Restart, "0.93.0": impact.Update,
	} {
		if got := Of(plan, Context{ProviderVersion: version}).Changes[0].Impact; got != want {
			t.Errorf("%s: got %s", version, got)
		}
	}
}

func TestBothProvidersCanBeOnOneCluster(t *testing.T) {
	for url, want := range map[string]bool{
		`{"constant_value":"https://PVE:8006/api2/json"}`: false, `{"references":["var.url"]}`: false,
		`{"constant_value":"https://lab:8006/api2/json"}`: true, `{"references":["local.url"]}`: true,
	} {
		plan := parse(t, `{"format_version":"1.2","resource_changes":[`+kept(model.TypeVM, "db", dbValues)+`],
			"variables":{"endpoint":{"value":"https://pve:8006/"},"url":{"value":"https://pve:8006/api2/json"}},
			"configuration":{"provider_config":{
				"proxmox":{"full_name":"registry.opentofu.org/bpg/proxmox","expressions":{"endpoint":{"references":["var.endpoint"]}}},
				"old":{"full_name":"registry.opentofu.org/telmate/proxmox","expressions":{"pm_api_url":`+url+`}}}}}`)
		if plan.severalClusters != want {
			t.Errorf("%s: got %v", url, plan.severalClusters)
		}
	}
}
