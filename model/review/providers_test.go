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

func TestANamedVersionThatIsContradictedSaysSo(t *testing.T) {
	plan := parse(t, `{"format_version":"1.2","resource_changes":[`+kept(model.TypeVM, "db", dbValues)+`],
		"configuration":{"provider_config":{"proxmox":{"full_name":"registry.terraform.io/bpg/proxmox","version_constraint":">= 0.80"}}}}`)
	locked := []model.Provider{{Source: "bpg/proxmox", Version: "0.83.0"}}
	for _, c := range []struct {
		context  Context
		severity model.Severity
		says     string
	}{
		{Context{ProviderVersion: "0.111.1"}, "", ""},
		{Context{ProviderVersion: "0.83.0", Locked: locked}, "", ""},
		{Context{ProviderVersion: "0.111.1", Locked: locked}, model.Warning, "the lock file has 0.83.0"},
		{Context{ProviderVersion: "2.9.14"}, model.Warning, "a release of Telmate/proxmox"},
		{Context{ProviderVersion: "0.66.3"}, model.Note, "constraint rules that out"},
	} {
		got := findingWith(Of(plan, c.context).Findings, "provider-contradicted")
		if got.Severity != c.severity || !strings.Contains(got.Message, c.says) {
			t.Errorf("%s with %v: got %+v", c.context.ProviderVersion, c.context.Locked, got)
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
