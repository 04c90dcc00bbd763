package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/proxmox/sim"
)

// scenario spoils a healthy set-up. Its findings must be exactly those wanted, so each also shows that the other checks stay quiet.
type scenario struct {
	name  string
	spoil func(*setup)
	// want contains "severity code" for each finding. The says field lists text that they must contain.
	want, says []string
}

func list(texts ...string) []string { return texts }

func faults(f sim.Faults) func(*setup) { return func(s *setup) { s.cluster.SetFaults(f) } }

func lacking(privileges ...string) func(*setup) {
	return faults(sim.Faults{MissingPrivileges: privileges})
}

func edited(file, old, replacement string) func(*setup) {
	return func(s *setup) { s.edit(file, old, replacement) }
}

func token(text string) func(*setup) { return func(s *setup) { s.connection.Token = text } }

func backend(kind, settings string) func(*setup) {
	return func(s *setup) {
		s.files["backend.tf"] = fmt.Sprintf("terraform {\nbackend %q {\n%s\n}\n}", kind, strings.ReplaceAll(settings, ";", "\n"))
	}
}

func tracked(file, content string) func(*setup) {
	return func(s *setup) { s.files[file], s.repository.Tracked = content, append(s.repository.Tracked, file) }
}

func all(steps ...func(*setup)) func(*setup) {
	return func(s *setup) {
		for _, step := range steps {
			step(s)
		}
	}
}

func passwordLogin(s *setup) {
	s.connection.Token, s.connection.Username, s.connection.Password = "", sim.Username, sim.Password
}

func noRoot(s *setup) { clear(s.files) }

// holding gives the token, on each path, the privileges of a whole fleet but for some.
func holding(allBut map[string][]string) func(*setup) {
	return func(s *setup) {
		s.permissions = model.Permissions{}
		for path, lacks := range allBut {
			s.permissions[path] = map[string]bool{}
			optional := list("Sys.Modify", "VM.Snapshot", "VM.Console", "VM.GuestAgent.FileRead")
			for _, privilege := range append(diagnose.FleetPrivileges("9"), optional...) {
				if !slices.Contains(lacks, privilege) {
					s.permissions[path][privilege] = true
				}
			}
		}
	}
}

func run(t *testing.T, scenarios []scenario) {
	for i, test := range scenarios {
		if i%4 == 0 || !testing.Short() {
			t.Run(test.name, test.check)
		}
	}
}

func (test scenario) check(t *testing.T) {
	s := newSetup(t)
	test.spoil(s)
	report := s.examine()
	var got []string
	text := fmt.Sprint(report.Checks)
	for _, finding := range report.Findings() {
		if got = append(got, fmt.Sprint(finding.Severity, " ", finding.Code)); finding.Fix == "" {
			t.Errorf("%s has no fix", finding.Code)
		}
	}
	if !slices.Equal(got, test.want) {
		t.Fatalf("findings %q, want %q\n%s", got, test.want, text)
	}
	for _, said := range test.says {
		if !strings.Contains(text, said) {
			t.Errorf("the report lacks %q\n%s", said, text)
		}
	}
	if strings.Contains(text, sim.TokenSecret) || strings.Contains(text, sim.Password) {
		t.Errorf("the report holds a secret\n%s", text)
	}
	refused := errors.Is(report.Verdict(false), model.ErrRefused)
	if refused != model.HasBlocker(report.Findings()) || report.Verdict(true) != nil {
		t.Errorf("refused is %v", refused)
	}
}

func TestHealthySetUpPassesEveryCheck(t *testing.T) {
	s := newSetup(t)
	report := s.examine()
	if report.Summary() != "15 passed" || len(report.Findings()) > 0 || len(s.cluster.Writes()) > 0 {
		t.Errorf("%v, writes %v", report.Checks, s.cluster.Writes())
	}
}

func TestOfflineMakesNoRequest(t *testing.T) {
	s := newSetup(t)
	s.offline = true
	if report := s.examine(); report.Summary() != "7 passed, 8 skipped" || s.cluster.Requests("") > 0 {
		t.Errorf("%v after %d requests", report.Checks, s.cluster.Requests(""))
	}
}

func TestRejectedCredentialsAreSentOnce(t *testing.T) {
	s := newSetup(t)
	s.connection.Token, s.connection.Insecure = sim.TokenID+"=wrong", true
	if s.examine(); s.cluster.Requests("") != 1 {
		t.Errorf("%d requests", s.cluster.Requests(""))
	}
}

func TestCancelledExaminationGivesNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := newSetup(t)
	if _, err := (Doctor{Connection: s.connection, Connect: s.connect}).Examine(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestFilesAndPrograms(t *testing.T) {
	locked := func(version string) func(*setup) { return edited(".terraform.lock.hcl", "0.111.1", version) }
	uninitialized := func(s *setup) { delete(s.files, ".terraform.lock.hcl") }
	run(t, []scenario{
		{"no root", noRoot, list("note no-root"), list("all that the live views need", "2 of 2 answer")},
		{"syntax error", edited("main.tf", "= 101", "= = 101"), list("blocker unreadable-root"), list("main.tf:19")},
		{"missing variable", edited("versions.tf", "terraform {", "variable \"x\" {}\nterraform {"), list("blocker missing-variable"), nil},
		{"no CLI", func(s *setup) { s.cliErr = errors.New("neither terraform nor tofu is on PATH") }, list("blocker terraform-unusable"), nil},
		{"CLI below the constraint", func(s *setup) { s.cli.Version = "1.2.9" }, list("blocker cli-version"), list(">= 1.3")},
		{"old CLI", func(s *setup) { s.cli = CLI{Path: "/bin/tofu", Version: "1.6.2"} }, list("warning cli-old"), list("tofu 1.6.2")},
		{"prerelease CLI", func(s *setup) { s.cli.Version = "1.15.0-rc1" }, nil, nil},
		{"provider below the constraint", locked("0.50.0"), list("blocker provider-version"), list("init -upgrade")},
		{"provider outside a module's constraint", all(
			tracked("calls.tf", `module "m" { source = "./m" }`),
			tracked("m/main.tf", "terraform {\n required_providers {\n proxmox = { source = \"bpg/proxmox\", version = \"< 0.70\" }\n}\n}\n"),
		), list("blocker provider-version"), list("< 0.70")},
		{"fork", all(edited(".terraform.lock.hcl", "bpg", "acme"), edited("versions.tf", "bpg", "acme"), locked("0.66.3")),
			list("warning provider-other"), list("acme/proxmox", "bpg/proxmox 0.66.3")},
		{"older provider", locked("0.66.3"), nil, list("bpg/proxmox 0.66.3")},
		{"provider with no rules", all(locked("0.50.0"), edited("versions.tf", ">= 0.60", ">= 0.40")), list("warning provider-old"), nil},
		{"new provider", locked("0.120.0"), list("note provider-new"), nil},
		{"Telmate", all(edited(".terraform.lock.hcl", "bpg", "telmate"), edited("versions.tf", "bpg", "Telmate"), locked("3.0.2-rc04")),
			nil, list("Telmate/proxmox 3.0.2-rc04")},
		{"lock file that is a folder", all(uninitialized, tracked(".terraform.lock.hcl/x", "")), list("blocker lock-file-unreadable"), nil},
		{"before init", uninitialized, nil, list("not installed yet")},
		{"no source", all(uninitialized, func(s *setup) { delete(s.files, "versions.tf") }), list("blocker provider-source"), nil},
	})
}

func TestWayToTheCluster(t *testing.T) {
	distrusted := func(s *setup) { s.systemTrusts = false }
	insecure := func(s *setup) { s.connection.Insecure = true }
	caFile := func(s *setup) { s.connection.CAFile = s.caFile }
	malformed := list("blocker token-format")
	run(t, []scenario{
		{"secret alone", token(sim.TokenSecret), malformed, list("goes before its secret")},
		{"id alone", token(sim.TokenID), malformed, list("lacks its secret")},
		{"name eaten by a shell", token("terraform@pve=" + sim.TokenSecret), malformed, list("a shell")},
		{"no realm in the token", token("terraform!fleet=" + sim.TokenSecret), malformed, list("@REALM")},
		{"line break", token(sim.Token + "\n"), malformed, list("line break")},
		{"no credentials", token(""), list("blocker no-credentials"), list("pveum user token add")},
		{
			"credentials from a secret store", all(token(""), func(s *setup) { s.connection.Unreadable = "api_token cannot be read" }),
			list("warning credentials-unreadable"), nil,
		},
		{"password", passwordLogin, nil, list("root@pam is accepted")},
		{"user without realm", all(passwordLogin, func(s *setup) { s.connection.Username = "root" }), list("blocker no-realm"), nil},
		{"401", token(sim.TokenID + "=wrong"), list("blocker credentials-rejected"), list("more privileges will not help")},
		{
			"403", func(s *setup) { s.versionErr = model.Errorf(model.ErrForbidden, "403 Forbidden") }, list("blocker permission-denied"),
			list("accepted, but refused"),
		},
		{"500", func(s *setup) { s.versionErr = errors.New("the cluster answered 500") }, list("blocker cluster-error"), nil},
		{"old Proxmox", func(s *setup) { s.version = "7.4-3" }, list("warning pve-old", "blocker pve-too-old"), nil},
		{"too old to import an image", func(s *setup) { s.version = "8.3.5" }, list("blocker pve-too-old"), list("8.4 or later", "runs 8.3.5")},
		{"8.3 with no import", all(func(s *setup) { s.version = "8.3.5" }, edited("main.tf", `"import"`, `"iso"`)), nil, nil},
		{"no endpoint", func(s *setup) { s.connection.Endpoint = "" }, list("blocker no-endpoint"), nil},
		{"outage", faults(sim.Faults{Outage: true}), list("blocker cluster-unreachable"), nil},
		{"untrusted", distrusted, list("blocker certificate-untrusted"), list("--ca-file")},
		{"insecure", all(distrusted, insecure), list("warning tls-insecure"), list("can intercept the credentials")},
		{"needlessly insecure", insecure, list("warning tls-insecure"), list("for no reason")},
		{"CA file that the provider lacks", all(distrusted, caFile), list("blocker provider-distrusts"), list("SSL_CERT_FILE")},
		{"CA file for the live views", all(distrusted, caFile, noRoot), list("note no-root"), list("signed by")},
		{"CA file that the system has too", caFile, nil, nil},
		{"missing CA file", func(s *setup) { s.connection.CAFile = s.caFile + ".gone" }, list("blocker connection-settings"), nil},
	})
}

func TestPrivileges(t *testing.T) {
	inPool := all(edited("main.tf", "migrate   = true", `pool_id = "shop"`), func(s *setup) {
		s.cluster.Edit(101, func(g *sim.Guest) { g.Pool = "shop" })
	})
	run(t, []scenario{
		{
			"no rights", faults(sim.Faults{NoPrivileges: true}), list("blocker no-rights"), list("--tokens "+
				"'terraform@pve!fleet'", "VM.GuestAgent.Audit"),
		},
		{"no rights on 8", faults(sim.Faults{NoPrivileges: true, PVE8: true}), list("blocker no-rights"), list("VM.Monitor")},
		{"healthy 8", faults(sim.Faults{PVE8: true}), nil, list("8.4.1")},
		{"the token that init recommends", holding(map[string][]string{"/": {"Sys.Modify"}}), nil, nil},
		{"SDN.Use", lacking("SDN.Use"), list("blocker sdn-use"), list("/sdn/zones/localnetwork/vmbr0/20", "pveum acl modify / ")},
		{"Sys.AccessNetwork", lacking("Sys.AccessNetwork", "Sys.Modify"), list("blocker download-privilege"), list("/nodes/pve1")},
		{"Sys.Modify in its place", holding(map[string][]string{"/": {"Sys.AccessNetwork"}}), nil, nil},
		{
			"no download, no need", all(lacking("Sys.AccessNetwork", "Sys.Modify"), edited("main.tf", "proxmox_download_file", "other_file")), nil,
			nil,
		},
		{
			"agent on 9", lacking("VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted"), list("warning agent-privilege"),
			list("--privs VM.GuestAgent.Audit", "lacks the privilege to query"),
		},
		{"unrestricted agent", lacking("VM.GuestAgent.Audit"), nil, nil},
		{
			"agent on 8", faults(sim.Faults{PVE8: true, MissingPrivileges: list("VM.Monitor")}), list("warning agent-privilege"),
			list("not read-only"),
		},
		{
			"several for one purpose", lacking("VM.Config.CPU", "VM.Config.Memory"), list("blocker missing-privilege"),
			list("--privs VM.Config.CPU,VM.Config.Memory"),
		},
		{
			"blockers first", lacking("Sys.Audit", "VM.Clone"), list("blocker missing-privilege", "warning missing-privilege"),
			list("/vms/9000", "quorum cannot be read"),
		},
		{"snippets", lacking("Datastore.Allocate"), list("blocker missing-privilege", "warning missing-privilege"), list("upload snippets")},
		{
			"a lower ACL hides it", holding(map[string][]string{"/": nil, "/vms": {"VM.Allocate"}}), list("blocker missing-privilege"),
			list("pveum acl modify /vms "),
		},
		{"through the pool", all(inPool, holding(map[string][]string{"/": {"VM.Allocate"}, "/pool/shop": nil})), nil, nil},
		{
			"through a zone", all(edited("main.tf", "vmbr0", "lan"), holding(map[string][]string{"/": {"SDN.Use"}, "/sdn/zones/office": nil})),
			nil, nil,
		},
		{
			"live views only", all(noRoot, lacking("VM.Audit", "VM.Allocate")), list("note no-root", "warning missing-privilege"),
			list("VM.Audit on /vms,"),
		},
	})
}

func TestNodesDatastoresAndAgents(t *testing.T) {
	offline := func(nodes ...string) func(*setup) { return faults(sim.Faults{OfflineNodes: nodes}) }
	content := func(store string, types ...string) func(*setup) {
		return faults(sim.Faults{StorageContent: map[string][]string{store: types}})
	}
	silent := faults(sim.Faults{AllAgents: sim.AgentSilent})
	noWait := edited("main.tf", "agent { enabled = true }", "agent {\nenabled = true\nwait_for_ip { disabled = true }\n}")
	power := func(on bool) func(*setup) {
		return func(s *setup) { s.cluster.Edit(101, func(g *sim.Guest) { g.Running = on }) }
	}
	recorded := func(s *setup) {
		s.state.Guests = []model.RecordedGuest{
			{Resource: model.Resource{Address: "proxmox_virtual_environment_vm.web"}, Spec: model.Spec{VMID: 101}},
		}
	}
	run(t, []scenario{
		{"unused node down", offline("pve3"), list("warning node-down"), list("2 of 3 online")},
		{"used node down", offline("pve2"), list("blocker node-down"), nil},
		{"no quorum", offline("pve2", "pve3"), list("blocker node-down", "warning node-down", "blocker no-quorum"), nil},
		{"node in capitals", edited("main.tf", `"pve1"`, `"PVE1"`), list("blocker unknown-node"), list("pve1, pve2, pve3")},
		{
			"import and snippets", content("local", "iso", "backup"), list("blocker datastore-content"), list("pvesm set local "+
				"--content", ",import,snippets", "backup"),
		},
		{"vztmpl", content("nfs", "iso"), list("blocker datastore-content"), list("pvesm set nfs --content iso,vztmpl")},
		{"files on block storage", edited("main.tf", `"nfs"`, `"ceph"`), list("blocker datastore-content"), list("rbd cannot store files")},
		{
			"inactive datastores", func(s *setup) { s.storagesDown = true }, slices.Repeat(list("blocker datastore-inactive"), 3),
			list("pvesm status"),
		},
		{"unknown datastore", edited("main.tf", "local-lvm", "tank"), list("blocker datastore-missing"), list(`"tank" on pve2`)},
		{
			"datastore that the root makes",
			all(edited("main.tf", "local-lvm", "tank"), tracked("storage.tf", `resource "proxmox_storage_zfspool" "tank" { id = "tank" }`)), nil,
			nil,
		},
		{"silent agent", silent, list("warning agent-silent", "warning agent-stalls-plan"), list("web-01", "0 of 1 answer")},
		{"silent agent, no wait", all(silent, noWait), list("warning agent-silent"), nil},
		{"VMID from the state", all(silent, noWait, edited("main.tf", "vm_id     = 101", ""), recorded), list("warning agent-silent"), nil},
		{"someone else's agent", faults(sim.Faults{Agents: map[int]sim.Agent{500: sim.AgentSilent}}), nil, nil},
		{"link-local only", all(noWait, faults(sim.Faults{AllAgents: sim.AgentLinkLocal})), list("warning address-not-usable"), nil},
		{"stopped", all(silent, power(false)), nil, nil},
		{"booting", all(silent, power(false), power(true)), list("note agent-booting"), nil},
	})
}

func TestSSHSettings(t *testing.T) {
	noBlock := func(s *setup) { s.connection.SSH = nil }
	emptyAgent := func(s *setup) { s.agentKeys = 0 }
	run(t, []scenario{
		{"no block", noBlock, list("blocker ssh-missing"), list("pve2")},
		{"no snippet, no need", all(noBlock, edited("main.tf", "environment_file", "environment_pool")), nil, list("not needed")},
		{"the API's password serves", all(noBlock, passwordLogin), list("note ssh-node-address"), list("set up for root")},
		{"no user", func(s *setup) { s.connection.SSH.Username = "" }, list("warning ssh-no-user"), nil},
		{"no agent", func(s *setup) { s.agentErr = errors.New("SSH_AUTH_SOCK is not set") }, list("warning ssh-agent"), list("SSH_AUTH_SOCK")},
		{"empty agent", emptyAgent, list("warning ssh-agent"), list("ssh-add")},
		{"a key beside the agent", all(emptyAgent, func(s *setup) { s.connection.SSH.HasKey = true }), nil, nil},
	})
}

func TestState(t *testing.T) {
	const (
		bucket = `bucket = "state";`
		locked = bucket + "use_lockfile = true;"
		custom = `endpoints = { s3 = "https://s3.example.invalid" };`
		skips  = "skip_credentials_validation = true;skip_requesting_account_id = true;skip_s3_checksum = true"
	)
	file := func(name, content string) func(*setup) { return func(s *setup) { s.files[name] = content } }
	checksums := func(s *setup) {
		for _, name := range model.S3ChecksumVariables {
			s.env[name] = "when_required"
		}
	}
	run(t, []scenario{
		{"unreadable", func(s *setup) { s.stateErr = errors.New("AccessDenied") }, list("blocker state-unreadable"), list("AccessDenied")},
		{"not initialized", all(backend("s3", ""), func(s *setup) { s.state = nil }), nil, list("not initialized")},
		{"errored", file("errored.tfstate", "{}"), list("blocker errored-state"), list("pvefleet recover")},
		{"emptied", all(file("terraform.tfstate", ""), file("terraform.tfstate.backup", "{}")), list("blocker state-emptied"), nil},
		{"with a backup", all(file("terraform.tfstate", "{}"), file("terraform.tfstate.backup", "{}")), nil, nil},
		{"S3 without a lock", backend("s3", bucket+"use_lockfile = false"), list("warning state-unlocked"), nil},
		{"S3 with a lock", backend("s3", locked), nil, nil},
		{
			"lock from --backend-config",
			all(backend("s3", bucket),
				file(".terraform/terraform.tfstate", `{"backend":{"type":"s3","config":{"use_lockfile":true,"endpoints":null}}}`)),
			nil, nil,
		},
		{"lock file on an old CLI", all(backend("s3", locked), func(s *setup) { s.cli.Version = "1.9.8" }), list("blocker cli-version"), nil},
		{"own endpoint", backend("s3", locked+custom), list("warning s3-settings", "note s3-checksum"), list("skip_requesting_account_id")},
		{"own endpoint, set up", all(backend("s3", locked+custom+skips), checksums), nil, nil},
		{"HTTP without a lock", backend("http", `address = "https://state.example.invalid"`), list("warning state-unlocked"), nil},
	})
}

func TestGit(t *testing.T) {
	password := tracked("variables.tf", "variable \"ci_password\" {\nsensitive = true\n}")
	ignoredPassword := func(s *setup) { s.files["secrets.auto.tfvars"] = `ci_password = "snippets"` }
	run(t, []scenario{
		{"state", tracked("my state.tfstate.backup", "{}"), list("blocker state-in-git"), list("git rm --cached -- 'my state.tfstate.backup'")},
		{"saved plan", tracked("tfplan", "PK"), list("blocker state-in-git"), nil},
		{"another root's state", tracked("../other/terraform.tfstate", "{}"), nil, nil},
		{
			"token in .envrc", tracked("../.envrc", "export PROXMOX_VE_API_TOKEN='"+sim.Token+"'"), list("blocker secret-in-git"),
			list("../.envrc"),
		},
		{
			"short password", all(password, tracked("terraform.tfvars", `ci_password = "hunter22"`)), list("blocker secret-in-git"),
			list("terraform.tfvars"),
		},
		{"ignored password that is also a word", all(password, ignoredPassword), nil, nil},
		{
			"not ignored", all(password, ignoredPassword, func(s *setup) { s.repository.Unignored = list("secrets.auto.tfvars", "README") }),
			list("warning not-ignored"), nil,
		},
		{"no repository", func(s *setup) { s.repositoryErr = errors.New("not a git repository") }, nil, list("skipped not a git repository")},
	})
}
