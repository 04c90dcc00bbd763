package roots

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
)

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func provider(settings ...string) string {
	return "provider \"proxmox\" {\n" + strings.Join(settings, "\n") + "\n}\n"
}

func at(host string) string { return fmt.Sprintf("endpoint = \"https://%s:8006/\"", host) }

func vm(name string, vmid int) string {
	const block = "resource \"proxmox_virtual_environment_vm\" %q {\n name = %[1]q\n vm_id = %d\n node_name = \"pve1\"\n}\n"
	return fmt.Sprintf(block, name, vmid)
}

const perEntry = `variable "vms" {}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value
  node_name = "pve1"
}
`

func load(t *testing.T, dir string, environ []string) *config.Root {
	t.Helper()
	root, err := Site{Dir: dir}.Load(environ)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestFindSettlesVariableFilesAndLeavesOutModules(t *testing.T) {
	dir := write(t, map[string]string{
		"plain/main.tf":      provider() + "module \"vm\" {\n source = \"../shared/called\"\n}\n",
		"shared/called/a.tf": vm("a", 100), "shared/uncalled/a.tf": perEntry, "modules/spare/a.tf": vm("a", 100),
		"dns/main.tf":    `resource "dns_record" "a" {}`,
		"broken/main.tf": "provider \"proxmox\" {",
		"one/main.tf":    provider() + perEntry, "one/only.tfvars": "vms = { a = 101 }",
		"two/main.tf": provider() + perEntry, "two/live.tfvars": "vms = { a = 102 }", "two/trial.tfvars": "vms = { a = 103 }",
		"named/main.tf": provider() + perEntry, "named/live.tfvars": "vms = { a = 104 }", "named/test.tfvars": "vms = { a = 105 }",
		"named/.terraform/environment": "test",
		"via-environment/main.tf":      perEntry, "via-environment/.terraform.lock.hcl": "",
	})
	fingerprint := func(varFiles ...string) (lines []string) {
		sites, err := Find(dir, varFiles, nil)
		if err != nil {
			return []string{err.Error()}
		}
		for _, site := range sites {
			lines = append(lines, fmt.Sprint(site.Name, site.VarFiles, len(site.Environments), site.NeedsChoice))
		}
		return lines
	}
	want := []string{"broken[] 0 false", "named[test.tfvars] 1 false", "one[only.tfvars] 0 false", "plain[] 0 false", "two[] 2 true",
		"via-environment[] 0 false"}
	if got := fingerprint(); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
	want[4] = "two[trial.tfvars] 0 false"
	if got := fingerprint("trial.tfvars"); !slices.Equal(got, want) {
		t.Errorf("with a named file, found %q, want %q", got, want)
	}
	for _, foreign := range []string{"nowhere.tfvars", "../one/only.tfvars", filepath.Join(dir, "one/only.tfvars")} {
		if got := fingerprint(foreign); !strings.HasPrefix(got[0], "no root has the variable file") {
			t.Errorf("%s was accepted: %q", foreign, got)
		}
	}
}

func TestWhichEndpointsAreOneCluster(t *testing.T) {
	lab := &model.ClusterStatus{Name: "lab", NodeIPs: map[string]string{"pve1": "192.0.2.1", "pve2": "192.0.2.2"}}
	for _, c := range []struct {
		a, b     string
		statuses [2]*model.ClusterStatus
		same     bool
	}{
		{a: "PVE.example", b: "https://pve.example:8006/api2/json", same: true},
		{a: "pve1.lab.example", b: "pve2.lab.example"},
		{"pve1.lab.example", "pve2.lab.example", [2]*model.ClusterStatus{lab}, true},
		{"pve1.lab.example", "pve2.prod.example", [2]*model.ClusterStatus{lab}, false},
		{"192.0.2.1", "192.0.2.2", [2]*model.ClusterStatus{lab}, true},
		{"192.0.2.1", "192.0.2.3", [2]*model.ClusterStatus{lab}, false},
		{"pve.example", "192.0.2.2", [2]*model.ClusterStatus{lab, lab}, true},
		{"localhost:8006", "localhost:8007", [2]*model.ClusterStatus{lab, lab}, false},
		{a: "", b: ""},
	} {
		a, b := ClusterAt(model.Connection{Endpoint: c.a}, c.statuses[0]), ClusterAt(model.Connection{Endpoint: c.b}, c.statuses[1])
		if a.Is(b) != c.same || b.Is(a) != c.same {
			t.Errorf("%s and %s are one cluster: %v, want %v", c.a, c.b, a.Is(b), c.same)
		}
	}
}

func TestSiblingsAreThoseOfTheRepositoryOnTheSameCluster(t *testing.T) {
	dir := write(t, map[string]string{
		".git/HEAD":             "",
		"envs/prod/main.tf":     provider(at("a.example")) + vm("web", 101),
		"teams/x/lab/main.tf":   provider(at("a.example")) + vm("lab", 102),
		"envs/remote/main.tf":   provider(at("b.example")) + vm("far", 103),
		"envs/shop/main.tf":     provider(at("a.example")) + perEntry,
		"envs/shop/live.tfvars": "vms = { shop = 104 }", "envs/shop/trial.tfvars": "vms = { shop = 105 }",
	})
	own := filepath.Join(dir, "envs/prod")
	root := load(t, own, nil)
	snapshot := &model.Snapshot{}
	for i, name := range []string{"web", "lab", "far", "stranger", "shop"} {
		snapshot.Guests = append(snapshot.Guests, model.LiveGuest{VMID: 101 + i, Name: name, Kind: model.KindVM})
	}
	members := model.Join(model.Views{Declared: root.Guests(), State: &model.State{}, Snapshot: snapshot})
	var got []string
	for _, member := range Around(own, own, nil, nil).SiblingsOf(root, nil).Attribute(members) {
		got = append(got, Declaration{Name: member.OtherRoot, VarFile: member.OtherVarFile}.Label())
	}
	if want := []string{"", "../../teams/x/lab", "", "", "../shop (trial.tfvars)"}; !slices.Equal(got, want) {
		t.Errorf("the owners are %q, want %q", got, want)
	}
}

func TestASiblingsNamesakeIsNotTakenForAGuestToCreate(t *testing.T) {
	dir := write(t, map[string]string{
		".git/HEAD": "", "prod/main.tf": provider() + vm("web", 101), "lab/main.tf": provider() + vm("web", 0),
	})
	root := load(t, filepath.Join(dir, "lab"), nil)
	snapshot := &model.Snapshot{Guests: []model.LiveGuest{{VMID: 101, Name: "web", Kind: model.KindVM}}}
	members := model.Join(model.Views{Declared: root.Guests(), State: &model.State{}, Snapshot: snapshot})
	members = Around(root.Dir(), dir, nil, nil).SiblingsOf(root, nil).Attribute(members)
	if len(members) != 2 || members[0].Live != nil || members[1].OtherRoot != "../prod" {
		t.Errorf("the members are %+v", members)
	}
}

func TestOutsideARepositoryACopyIsNoSibling(t *testing.T) {
	files := provider(at("a.example")) + vm("web", 101)
	dir := write(t, map[string]string{
		"prod/main.tf": files, "prod.bak/main.tf": files, "lab/main.tf": provider(at("a.example")) + vm("b", 102),
	})
	own := filepath.Join(dir, "prod")
	if got := Around(own, dir, nil, nil).SiblingsOf(load(t, own, nil), nil); len(got) != 1 || got[0].Name != "../lab" {
		t.Errorf("the siblings are %+v, want ../lab alone", got)
	}
}

func TestTheIndexDoesNotEvaluateTheCallersRootAgain(t *testing.T) {
	files := provider(at("a.example"))
	dir := write(t, map[string]string{"prod/main.tf": files + vm("web", 101), "lab/main.tf": files + vm("b", 102)})
	own := load(t, filepath.Join(dir, "prod"), nil)
	got := Around(own.Dir(), dir, nil, nil).read(own)
	if len(got) != 2 || got[0].Root.Dir() != filepath.Join(dir, "lab") || got[1].Root != own {
		t.Errorf("the index has %+v, want lab and the caller's own root", got)
	}
}

func TestCombineListsAGuestOnceForEachCluster(t *testing.T) {
	live := func(vmid int) *model.LiveGuest { return &model.LiveGuest{VMID: vmid} }
	cluster := func(host string) Cluster { return ClusterAt(model.Connection{Endpoint: host}, nil) }
	recorded := &model.RecordedGuest{}
	views := []View{
		{"a", cluster("x"), []model.Member{{Declared: &model.Guest{}, Live: live(101)}, {Live: live(500)}}},
		{"b", cluster("x"), []model.Member{{Recorded: recorded, Live: live(101)}, {Live: live(500)}}},
		{"c", cluster("y"), []model.Member{{Live: live(101)}, {Live: live(500)}}},
	}
	want := []Place{{0, 0, 0, true}, {1, 1, 0, false}, {1, 0, 0, false}, {2, 0, 2, false}, {2, 1, 2, false}}
	if got := Combine(views, 1); !slices.Equal(got, want) {
		t.Errorf("combined %v, want %v", got, want)
	}
}

func TestCredentialsGoOnlyToTheirOwnCluster(t *testing.T) {
	const (
		shell    = "shell@pve!t=11111111-1111-1111-1111-111111111111"
		own      = "own@pve!t=22222222-2222-2222-2222-222222222222"
		token    = "PROXMOX_VE_API_TOKEN=" + shell
		variable = "TF_VAR_token=" + shell
		endpoint = "PROXMOX_VE_ENDPOINT=https://a:8006"
		fed      = "variable \"token\" {}\n"
	)
	a, b, open := provider(at("a")), provider(at("b")), provider()
	ownA, ownB := provider(at("a"), fmt.Sprintf("api_token = %q", own)), provider(at("b"), fmt.Sprintf("api_token = %q", own))
	fedA, fedB := fed+provider(at("a"), "api_token = var.token"), fed+provider(at("b"), "api_token = var.token")
	for name, c := range map[string]struct {
		roots, environ []string
		flag           string
		// want contains each root's host, and who logs in there.
		want string
	}{
		"the environment names its cluster": {[]string{a, b, open, ownB}, []string{token, endpoint}, "", "a:shell b: a:shell b:own"},
		"one cluster needs the token":       {[]string{a, a, ownB}, []string{token}, "", "a:shell a:shell b:own"},
		"two clusters need it":              {[]string{a, b}, []string{token}, "", "a: b:"},
		"the flag says which":               {[]string{a, b, open}, []string{token}, "a", "a:shell b: a:shell"},
		"the flag moves no own token":       {[]string{ownA, ownB, open}, nil, "c", "a:own b:own c:"},
		"the flag is for the only cluster":  {[]string{ownA, a}, []string{token}, "c", "c:own c:shell"},
		"a variable for one cluster":        {[]string{fedB, ownA}, []string{variable, endpoint}, "", "b:shell a:own"},
		"a variable for two":                {[]string{fedA, fedB}, []string{variable}, "", "a: b:"},
		"a variable and its endpoint":       {[]string{fedA, fedB}, []string{variable, "TF_VAR_url=https://b:8006"}, "", "a: b:shell"},
		"an address that only a plan knows": {
			[]string{provider("endpoint = data.vault.x.url", fmt.Sprintf("api_token = %q", own))}, []string{endpoint}, "", ":own",
		},
	} {
		var all []*config.Root
		for _, text := range c.roots {
			all = append(all, load(t, write(t, map[string]string{"main.tf": text}), c.environ))
		}
		keyring := NewKeyring(c.environ, c.flag, "", func() []*config.Root { return all })
		var got []string
		for _, root := range all {
			grant := keyring.Grant(root)
			connection := grant.Restrict(load(t, root.Dir(), grant.Environ).Connection())
			host, _, _ := strings.Cut(ClusterAt(connection, nil).Name(), ":")
			user, _, _ := strings.Cut(connection.Token, "@")
			got = append(got, host+":"+user)
			if user == "" && strings.Contains(strings.Join(grant.Environ, " "), shell) {
				t.Errorf("%s: Terraform gets the token that pvefleet does not use at %s", name, host)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFailoverAndTheCAFileStayWithTheNamedCluster(t *testing.T) {
	var all []*config.Root
	for _, host := range []string{"a", "b"} {
		all = append(all, load(t, write(t, map[string]string{"main.tf": provider(at(host))}), nil))
	}
	keyring, given := NewKeyring(nil, "a", "a2", func() []*config.Root { return all }), model.Connection{Failover: "a2", CAFile: "ca.pem"}
	named, other := keyring.Grant(all[0]).Restrict(given), keyring.Grant(all[1]).Restrict(given)
	if named.Failover != "a2" || named.CAFile != "ca.pem" || other.Failover+other.CAFile != "" {
		t.Errorf("the named cluster gets %+v, and the other %+v", named, other)
	}
}

func TestAVariableFileNamedAfterAnotherRootIsThatRoots(t *testing.T) {
	dir := write(t, map[string]string{
		"apps/main.tf": provider() + perEntry, "vars/apps.tfvars": "vms = { a = 101 }",
		"dns/main.tf": provider() + perEntry, "vars/dns.tfvars": "vms = { b = 102 }",
	})
	sites, err := Find(dir, nil, nil)
	if err != nil || len(sites) != 2 {
		t.Fatal(sites, err)
	}
	for _, site := range sites {
		if !slices.Equal(site.VarFiles, []string{"../vars/" + site.Name + ".tfvars"}) || len(site.Environments) > 0 {
			t.Errorf("%s uses %v, and has %d more", site.Name, site.VarFiles, len(site.Environments))
		}
	}
}

func TestAWorktreeIsACopyAndASubmoduleIsNot(t *testing.T) {
	dir := write(t, map[string]string{
		"prod/main.tf": vm("a", 100), "trees/fix/prod/main.tf": vm("a", 100), "trees/fix/.git": "gitdir: ../../.git/worktrees/fix\n",
		"lab/main.tf": vm("b", 101), "lab/.git": "gitdir: ../.git/modules/lab\n",
	})
	for start, want := range map[string]string{".": "lab prod", "trees": "fix/prod", "trees/fix": "prod"} {
		sites, err := Find(filepath.Join(dir, start), nil, nil)
		var names []string
		for _, site := range sites {
			names = append(names, site.Name)
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("from %s, found %q (%v), want %q", start, got, err, want)
		}
	}
}
