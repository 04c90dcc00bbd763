package provider

import (
	"slices"
	"strings"
	"testing"
)

func TestTheAssumedVersionIsWhatInitWouldInstall(t *testing.T) {
	for p, cases := range map[*Provider]map[string]string{
		bpg: {
			"": bpg.Newest(), ">= 0.70": bpg.Newest(), "~> 0.66": bpg.Newest(), "~> 0.66.0": "0.66.3", "0.63.0": "0.63.0", "=0.83": "0.83.0",
			">= 0.70, < 0.89.1": "0.89.0", ">= 0.70; < 0.80": "0.79.0", "<= 0.77.1, != 0.77.1": "0.77.0", "nonsense": bpg.Newest(),
			"0.45.2": "0.45.2", "< 0.60": "0.59.0", "~> 0.51.0": "0.51.0", "> 0.200.0": "0.200.1", ">= 1.0": "1.0.0", "0.95.1-rc1": "0.95.1-rc1",
		},
		telmate: {
			"": "2.9.14", ">= 2.9": "2.9.14", "3.0.1-rc10": "3.0.1-rc10", "= 3.0.2-rc04": "3.0.2-rc04", "2.9.11": "2.9.11",
			">= 3.0": telmate.Newest(), "3.0.2-rc04; >= 3.0.1-rc1": "3.0.2-rc04",
		},
	} {
		for constraints, want := range cases {
			// A semicolon separates the constraints of two modules.
			if got := p.Assume(strings.Split(constraints, ";")); got != want {
				t.Errorf("%s %q: got %s, want %s", p.Name, constraints, got, want)
			}
		}
	}
}

func TestLockFilesAsPeopleSaveThem(t *testing.T) {
	const other = "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.6.0\"\n}\n"
	const fork = "provider \"example.com/acme/proxmox\" {\n  version = \"0.66.3\"\n}\n"
	for lockFile, want := range map[string]string{
		other + "provider \"registry.opentofu.org/bpg/proxmox\" {\n  version     = \"0.83.0\"\n  constraints = \">= 0.70\"\n}\n": "0.83.0",
		"\ufeffprovider \"mirror.example/BPG/proxmox\" {\r\n  constraints = \"~> 0.7\"\r\n  version = \"0.70.1\"\r\n}\r\n":       "0.70.1",
		"provider \"registry.terraform.io/bpg/proxmox\" {\n  # version = \"0.60.0\"\n  version = \"0.61.0\"\n}\n":                "0.61.0",
		"provider \"registry.terraform.io/bpg/proxmox\" {}\n" + other:                                                            "",
		"provider \"registry.terraform.io/telmate/proxmox\" {\n  version = \"2.9.14\"\n}\n":                                      "",
		fork: "0.66.3",
		fork + "provider \"registry.terraform.io/bpg/proxmox\" {\n  version = \"0.61.0\"\n}\n": "0.61.0",
	} {
		if got := bpg.Locked([]byte(lockFile)); got != want {
			t.Errorf("%q: got %q, want %q", lockFile, got, want)
		}
	}
}

func TestVersionsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"v0.83": "0.83.0", "3.0.2-RC7": "3.0.2-rc07", "3.0.1-rc08": "3.0.1-rc8", "3.0.1-rc10": "3.0.1-rc10", "latest": "", "83": "",
	} {
		if got, valid := CleanVersion(typed); got != want || valid != (want != "") {
			t.Errorf("%q: got %q, %v", typed, got, valid)
		}
	}
}

func TestEverySpanNamesKnownReleases(t *testing.T) {
	for _, descriptor := range Types() {
		var spans []Span
		for _, rule := range slices.Concat(descriptor.Rules.Refinements, descriptor.Rules.Checks) {
			if spans = append(spans, rule.Span); (rule.On == "") != (rule.Each == nil) {
				t.Errorf("%s has a rule with only one of On and Each: %q", descriptor.Names[0], rule.On)
			}
		}
		for _, revision := range descriptor.Earlier {
			spans = append(spans, revision.Span)
		}
		for _, span := range spans {
			for release := range strings.FieldsSeq(span.From + " " + span.Before) {
				if !slices.Contains(descriptor.Provider.Releases, release) {
					t.Errorf("%s has a span that names %s, which is no release", descriptor.Names[0], release)
				}
			}
		}
	}
}
