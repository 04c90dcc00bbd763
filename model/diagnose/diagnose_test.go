package diagnose

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

// example is a text that triggers a rule, and a similar one that must not.
type example struct{ code, hit, miss string }

// examples reads testdata/examples.txt, where "\n" stands for a line break.
func examples(t *testing.T) (all []example) {
	t.Helper()
	content, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for record := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		lines := strings.Split(record, "\n")
		text := func(line, mark string) string { return strings.ReplaceAll(strings.TrimPrefix(line, mark), `\n`, "\n") }
		all = append(all, example{lines[0], text(lines[1], "+ "), text(lines[2], "- ")})
	}
	return all
}

func codes(findings []model.Finding) []string {
	var codes []string
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// boxed wraps text as Terraform does on a narrow terminal, in colour and with CRLF.
func boxed(text string) string {
	return "\x1b[31m╷\x1b[0m\r\n\x1b[31m│\x1b[0m " + strings.Join(strings.Fields(text), "\r\n\x1b[31m│\x1b[0m ") + "\r\n╵\r\n"
}

func TestEachRuleHasItsSignAndOnlyThat(t *testing.T) {
	all := examples(t)
	for _, r := range rules() {
		if !slices.ContainsFunc(all, func(e example) bool { return e.code == r.code }) {
			t.Errorf("%s has no example", r.code)
		}
	}
	for _, e := range all {
		for _, text := range []string{e.hit, boxed(e.hit)} {
			if got := codes(Text(text, Context{})); !slices.Equal(got, []string{e.code}) {
				t.Errorf("%q gives %v, want %s", text, got, e.code)
			}
		}
		if slices.Contains(codes(Text(e.miss, Context{})), e.code) {
			t.Errorf("%q gives %s", e.miss, e.code)
		}
		for _, finding := range Text(e.hit, Context{}) {
			if strings.Contains(finding.Message, "<") || finding.Fix == "" {
				t.Errorf("%s is incomplete: %+v", e.code, finding)
			}
		}
	}
}

func TestPassagesStayApart(t *testing.T) {
	text := `Error: Could not get file metadata: HTTP 403

Warning: Permission check failed

  with proxmox_virtual_environment_vm.web["a"],
  on main.tf line 3, in resource "proxmox_virtual_environment_vm" "web":
   3:   description = "Cannot shrink"
`
	const address = `proxmox_virtual_environment_vm.web["a"]`
	own := model.Diagnostic{
		Warning: true, Summary: "Permission check failed", Address: address, File: "main.tf", Line: 3, Code: `x = "Cannot shrink"`,
	}
	for _, text := range []string{text, own.String()} {
		got := Text(text, Context{})
		if len(got) != 1 || got[0].Code != "permission-unnamed" || got[0].Severity != model.Warning || got[0].Address != address {
			t.Errorf("got %+v", got)
		}
	}
}

func TestErrorsAreReadAsLogsAndPastesKeepThem(t *testing.T) {
	const first, second = "Error: VM 101: can't lock file '/var/lock/a.conf' -", "got timeout"
	behind := func(prefix string) string { return prefix + first + "\n" + prefix + second }
	for _, text := range []string{
		behind("> │ "), behind("> "), behind("[12:01:02] "), behind("[2026-01-02T10:00:00.123Z] "), behind("â”‚ "), behind("runner-1  | │ "),
		behind("12:01:02.123 ERROR  [vms] terraform: "), behind("apply\tRun it\t2026-01-02T10:00:00.1234567Z "),
		behind("2026-01-02T10:00:00.123456Z 01E "), behind("^[[31m│^[[0m ^[[1m"), behind("[31m│[0m "),
		"╷ │ " + first + " │ " + second + " │ ╵", `"stderr": "\u001b[31m│\u001b[0m ` + first + `\n│ ` + second + `\n╵\n"`,
		strings.ReplaceAll(behind(""), "'", "’"), strings.ReplaceAll(behind(""), "'", "&#39;"),
	} {
		if got := Text(text, Context{}); len(got) != 1 || got[0].Code != "lock-timeout" || got[0].Subject != first+"\n"+second {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestCommonWordsCountOnlyForTheCluster(t *testing.T) {
	const untrusted = "x509: certificate signed by unknown authority"
	for text, diagnosed := range map[string]bool{
		"Error: " + untrusted + "\n with module.backend.proxmox_virtual_environment_vm.registry,": true,
		"Error: " + untrusted + "\n with provider[\"example.com/registry/proxmox\"],":             true,
		"Error: " + untrusted + "\n with module.proxmox_vm[\"a.b\"].kubernetes_namespace.a,":      false,
		`Error: Get "https://k8s.example.com:6443/api": ` + untrusted:                             false,
		"Error: json: cannot unmarshal string\n with data.vault_generic_secret.a,":                false,
		"Error: Cannot shrink the storage\n with aws_db_instance.a,":                              false,
		"Error: Failed to download module: 401 authentication failed":                             false,
	} {
		if got := Text(text, Context{}); (len(got) > 0) != diagnosed || (len(Unknown(text)) == 0) != diagnosed {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestFixesAreExact(t *testing.T) {
	token := Context{Principal: "ops@pve!tf", PVEVersion: "8.4.1", CLI: "tofu", ProviderVersion: "0.70.0"}
	for text, wants := range map[string][]string{
		"Permission check failed (/storage/nfs, Datastore.Audit|Datastore.AllocateSpace)": {
			"pveum role add Fleet-Datastore.Audit --privs Datastore.Audit\n",
			"pveum acl modify /storage/nfs --roles Fleet-Datastore.Audit --tokens 'ops@pve!tf'\n",
		},
		"Permission check failed (/vms/1, VM.GuestAgent.Audit)":   {"--privs VM.Monitor\n"},
		`# proxmox_lxc.b["it's"] is tainted, so must be replaced`: {`tofu untaint 'proxmox_lxc.b["it'\''s"]'`},
		"json: cannot unmarshal string":                           {"0.70.0 in the lock file"},
		"Error acquiring the state lock\nLock Info:\n ID: 57-3a\n Who: op@desk\n Created: 2026-01-02 05:46:13.30 +0000 UTC": {"op@desk",
			"2026-01-02 05:46:13 +0000", "force-unlock 57-3a "},
	} {
		finding := Text(text, token)[0]
		for _, want := range wants {
			if !strings.Contains(finding.Message+finding.Fix, want) {
				t.Errorf("%s: %+v lacks %q", text, finding, want)
			}
		}
	}
}

func TestTokenRecipeFollowsTheVersion(t *testing.T) {
	wantAndAvoid := map[string][2]string{"8.2": {"VM.Monitor", "GuestAgent"}, "9.0.3": {"VM.GuestAgent.Audit", "VM.Monitor"}}
	for version, privileges := range wantAndAvoid {
		recipe := NewToken(Context{PVEVersion: version})
		grantsToken := strings.HasSuffix(recipe, "--tokens 'terraform@pve!fleet'")
		if !strings.Contains(recipe, privileges[0]) || strings.Contains(recipe, privileges[1]) || !grantsToken {
			t.Errorf("for %s:\n%s", version, recipe)
		}
	}
}

func TestPrincipalNeverHoldsTheSecret(t *testing.T) {
	for token, want := range map[string]string{"a@pve!b=secret": "a@pve!b", "secret": "", "sec=ret": "", "a@pve!b": "", "": "root@pam"} {
		if got := PrincipalOf(model.Connection{Token: token, Username: "root@pam"}); got != want {
			t.Errorf("%q gives %q, want %q", token, got, want)
		}
	}
}

// TestRecordedErrors checks the rules against the output of real runs. The labels are model-labelled.
func TestRecordedErrors(t *testing.T) {
	content, err := os.ReadFile("testdata/recorded.json")
	if err != nil {
		t.Fatal(err)
	}
	var recorded map[string]struct {
		Codes       []string
		Diagnostics []json.RawMessage
	}
	if err := json.Unmarshal(content, &recorded); err != nil {
		t.Fatal(err)
	}
	for name, run := range recorded {
		var stream strings.Builder
		for _, diagnostic := range run.Diagnostics {
			stream.WriteString(`{"type":"diagnostic","diagnostic":` + string(diagnostic) + "}\n")
		}
		if got := codes(Text(stream.String(), Context{})); !slices.Equal(got, run.Codes) {
			t.Errorf("%s: got %v, want %v", name, got, run.Codes)
		}
	}
	corpus := os.Getenv("PVEFLEET_CORPUS")
	if corpus == "" {
		return
	}
	streams, _ := filepath.Glob(filepath.Join(corpus, "recordings/*/[pa]*[ny].jsonl"))
	texts, _ := filepath.Glob(filepath.Join(corpus, "recordings/*/plan-stderr.txt"))
	for _, path := range append(streams, texts...) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".jsonl"), "-stderr.txt")
		if got := codes(Text(string(content), Context{})); !slices.Equal(got, recorded[name].Codes) {
			t.Errorf("%s: got %v, want %v", path, got, recorded[name].Codes)
		}
	}
}

func TestLockedProviderVersion(t *testing.T) {
	lock := "provider \"a/hashicorp/local\" {\n  version = \"2.5.0\"\n}\nprovider \"a/bpg/proxmox\" {\r\n  version     = \"0.111.1\"\n}"
	if got := LockedProviderVersion([]byte(lock)); got != "0.111.1" {
		t.Errorf("got %q", got)
	}
}
