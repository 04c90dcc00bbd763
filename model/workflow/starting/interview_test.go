package starting

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"pvefleet/model"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ops, at home"

// cluster has two usable nodes, one that is down and one without the bridge, and guests on the usual VMIDs.
func cluster() *model.Survey {
	survey := &model.Survey{Version: "8.4.1", Bridges: map[string][]string{"a": {"vmbr1", "vmbr0"}, "b": {"vmbr0"}, "d": {"vmbr9"}}}
	for _, node := range []string{"a", "b", "c", "d"} {
		survey.Nodes = append(survey.Nodes, model.Node{Name: node, Status: map[bool]string{true: "offline", false: "online"}[node == "c"]})
		survey.Storages = append(survey.Storages,
			model.Storage{Node: node, Name: "ceph", Content: []string{"images"}, Active: true, Shared: true},
			model.Storage{Node: node, Name: "local", Content: []string{"iso", "vztmpl"}, Active: true},
			model.Storage{Node: node, Name: "local-zfs", Content: []string{"images"}, Active: true})
	}
	survey.Guests = []model.LiveGuest{
		{VMID: 105, Name: "server-2025", Node: "b", Kind: model.KindVM, Template: true},
		{VMID: 301, Name: "worker-01", Node: "a", Kind: model.KindVM, Tags: []string{"environment-dev", "project-taken"}},
		{VMID: 9000, Name: "debian", Node: "a", Kind: model.KindVM, Template: true},
	}
	survey.Configs = map[int]model.GuestConfig{
		105:  {"ostype": "win11", "bios": "ovmf", "sata0": "local-zfs:base-105-disk-0,size=64G"},
		301:  {"net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0", "ipconfig0": "ip=192.168.4.52/22,gw=192.168.4.254"},
		9000: {"ostype": "l26", "virtio0": "ceph:base-9000-disk-0,size=32G"},
	}
	return survey
}

func interview(t *testing.T, survey *model.Survey, answers ...string) Interview {
	t.Helper()
	i := Interview{Dir: "/srv/My Shop", Home: t.TempDir(), Survey: survey, Answers: map[string]string{}}
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	plain, plainErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(plainErr, os.Mkdir(filepath.Join(i.Home, ".ssh"), 0o700)); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"deploy.pub":     []byte("\ufeff# two people\r\n" + publicKey + "\r\n\r\n" + publicKey + " too\r\n"),
		"id_ed25519.pub": []byte(publicKey + "\n"),
		"id_ed25519":     pem.EncodeToMemory(plain),
		"locked":         pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}}),
		"putty":          []byte("---- BEGIN SSH2 PUBLIC KEY ----\n"),
	} {
		if err := os.WriteFile(filepath.Join(i.Home, ".ssh", name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, answer := range answers {
		key, value, _ := strings.Cut(answer, "=")
		i.Answers[key] = value
	}
	return i
}

func outcomeOf(t *testing.T, survey *model.Survey, answers ...string) Outcome {
	t.Helper()
	outcome := interview(t, survey, answers...).Outcome()
	if err := outcome.Problem(); err != nil {
		t.Fatal(err)
	}
	return outcome
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func codes(outcome Outcome) (codes []string) {
	for _, finding := range outcome.Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

func TestDefaultsComeFromTheCluster(t *testing.T) {
	outcome := outcomeOf(t, cluster(), "endpoint=pve.example.com", "node-ssh=agent")
	b := outcome.Blueprint
	same(t, []string{b.Endpoint, b.Project, b.Node, b.Datastore, b.FileDatastore, b.Bridge}, []string{
		"https://pve.example.com:8006/", "my-shop", "a", "local-zfs", "local", "vmbr0",
	})
	same(t, b.TemplateVMID, 9001)
	same(t, b.SharedDatastores, []string{"ceph"})
	same(t, b.PublicKeys, []string{publicKey})
	same(t, codes(outcome), []string{"datastore-content"})
	same(t, outcome.Findings[0].Fix, "On a node, run: pvesm set local --content iso,vztmpl,import,snippets")
}

func TestKubernetesSpreadsOverWhatIsFree(t *testing.T) {
	b := outcomeOf(t, cluster(), "starter=kubernetes", "ipv6=fd00::51/64").Blueprint
	var guests []string
	for _, g := range b.VMs {
		guests = append(guests, fmt.Sprint(g.Name, " ", g.VMID, " ", g.Node, " ", g.Address, " ", g.Gateway, " ", g.Address6))
	}
	same(t, guests, []string{
		"control-01 302 a 192.168.4.51/22 192.168.4.254 fd00::51/64",
		"control-02 303 b 192.168.4.53/22 192.168.4.254 fd00::52/64",
		"control-03 304 a 192.168.4.54/22 192.168.4.254 fd00::53/64",
		"worker-02 311 b 192.168.4.55/22 192.168.4.254 fd00::54/64",
		"worker-03 312 a 192.168.4.56/22 192.168.4.254 fd00::55/64",
		"worker-04 313 b 192.168.4.57/22 192.168.4.254 fd00::56/64",
	})
	same(t, b.VirtualAddress.String(), "192.168.4.50")
	same(t, b.NodeTemplates, map[string]int{"b": 9002})
	same(t, outcomeOf(t, cluster(), "starter=kubernetes", "datastore=ceph").Blueprint.NodeTemplates, nil)
}

func TestWindowsStaysWithItsTemplate(t *testing.T) {
	outcome := outcomeOf(t, cluster(), "starter=windows", "endpoint=pve")
	b := outcome.Blueprint
	same(t, fmt.Sprint(b.CloneTemplate, " ", b.Node, " ", b.VMs[1].Name, " ", b.VMs[1].BIOS), "105 b windows-02 ovmf")
	same(t, codes(outcome), nil)
}

func TestFindings(t *testing.T) {
	for code, answers := range map[string][]string{
		"owner-tags-in-use":      {"project=Taken"},
		"no-ssh-key":             {"ssh-key=none"},
		"no-guest-agent":         {},
		"no-endpoint":            {},
		"network-assumed":        {"starter=kubernetes"},
		"template-disk":          {"template=Debian"},
		"template-not-windows":   {"starter=windows", "template=9000"},
		"linked-clone-elsewhere": {"starter=windows", "node=a"},
	} {
		if got := codes(outcomeOf(t, cluster(), answers...)); !slices.Contains(got, code) {
			t.Errorf("%v gives %v, not %s", answers, got, code)
		}
	}
	same(t, codes(outcomeOf(t, nil, "starter=windows", "endpoint=pve")), []string{"cluster-not-read", "template-assumed"})
	same(t, codes(outcomeOf(t, &model.Survey{}, "starter=windows", "endpoint=pve", "template=105")), []string{"cluster-not-visible"})
}

func TestAnswersAsPeopleTypeThem(t *testing.T) {
	b := outcomeOf(t, cluster(), "starter= Cloud ", "endpoint=https://PVE:8006/#v1:0:18", "token='PVEAPIToken=me@pve!x=secret'", "node=B",
		"ssh-key=~/.ssh/deploy.pub", "node-ssh=~/.ssh/id_ed25519", "node-addresses=a=10.0.0.2, b=[fd00::3]:2222 d=fd00::4",
		"nameservers=10.0.0.1, 10.0.0.2", "s3-endpoint=http://minio:9000/").Blueprint
	same(t, []string{b.Starter, b.Endpoint, b.Token, b.Node}, []string{Cloud, "https://pve:8006/", "me@pve!x=secret", "b"})
	same(t, b.PublicKeys, []string{publicKey, publicKey + " too"})
	same(t, *b.SSH, SSH{"root", "~/.ssh/id_ed25519", map[string]HostPort{"a": {"10.0.0.2", 22}, "b": {"fd00::3", 2222}, "d": {"fd00::4", 22}}})
	same(t, b.Nameservers, []string{"10.0.0.1", "10.0.0.2"})
	same(t, *b.WithDefaults().S3, S3{"http://minio:9000", "terraform", "my-shop/dev/terraform.tfstate", "us-east-1"})
	same(t, outcomeOf(t, nil, "ssh-key="+publicKey).Blueprint.PublicKeys, []string{publicKey})
}

func TestBadAnswersNameTheirFlagAndCause(t *testing.T) {
	for answers, says := range map[string]string{
		"starter=k3s":                       "--starter: \"k3s\" is not available: choose from cloud, windows, kubernetes",
		"endpoint=http://pve":               "unencrypted",
		"token=hunter2":                     "--token: a token needs its full ID",
		"project=my shop":                   "--project: \"my shop\" is not a name",
		"node=c":                            "choose from a, b, d",
		"datastore=local":                   "choose from local-zfs, ceph",
		"template=301":                      "choose from build, 9000, 105",
		"user=Ops":                          "not a valid user name",
		"ssh-key=~/.ssh/id_ed25519":         "that is a private key",
		"ssh-key=~/.ssh/putty":              "ssh-keygen -i",
		"ssh-key=~/.ssh/gone.pub":           "no such file",
		"node-ssh=~/.ssh/locked":            "passphrase",
		"node-ssh=~/.ssh/id_ed25519.pub":    "not a private key",
		"node-ssh=agent;node-addresses=x=h": "no node x",
		"node-ssh=agent;node-addresses=a":   "not NODE=HOST",
		"nameservers=dns":                   "not an address",
		"s3-endpoint=minio:9000":            "write it as a URL",
		"s3-endpoint=https://me:hunter2@s3": "contains a login",
		"s3-bucket=states":                  "--s3-bucket has no effect without --s3-endpoint",
		"virtual-address=10.0.0.50/24":      "no effect without --starter kubernetes",

		"starter=kubernetes;virtual-address=10.0.0.50":       "with its prefix",
		"starter=kubernetes;virtual-address=10.0.0.0/24":     "not a host address",
		"starter=kubernetes;virtual-address=10.0.0.1/24":     "is the virtual address",
		"starter=kubernetes;virtual-address=10.0.0.2/29":     "no room for six nodes",
		"starter=kubernetes;virtual-address=192.168.4.52/22": "worker-01 has the address",
		"starter=kubernetes;gateway=10.9.9.1":                "not an address in 192.168.4.0/22",
		"starter=kubernetes;ipv6=10.0.0.1/24":                "write it like fd00::51/64",
	} {
		_, err := interview(t, cluster(), strings.Split(answers, ";")...).Unattended(nil)
		if !errors.Is(err, model.ErrUsage) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", answers, err, says)
		}
	}
}

func TestTheClusterIsReadOnlyWithCredentials(t *testing.T) {
	refuse := func(model.Connection) (*model.Survey, error) { return nil, model.ErrUnauthorized }
	i := interview(t, nil, "endpoint=pve")
	if _, err := i.Unattended(refuse); err != nil {
		t.Errorf("with no token: %v", err)
	}
	if commands := i.TokenCommands(); !strings.Contains(commands, "use VM.Monitor instead of VM.GuestAgent.Audit") {
		t.Errorf("for an unknown version:\n%s", commands)
	}
	i.Inherited.Token = "me@pve!x=secret"
	if _, err := i.Unattended(refuse); !errors.Is(err, model.ErrUnauthorized) {
		t.Errorf("with a wrong token: %v", err)
	}
	i, err := i.Unattended(func(model.Connection) (*model.Survey, error) { return cluster(), nil })
	if err != nil || i.Outcome().Blueprint.Token != "" || strings.Contains(i.TokenCommands(), "GuestAgent") {
		t.Errorf("got %v; a token from the environment is not written, and version 8 has no GuestAgent:\n%s", err, i.TokenCommands())
	}
}

func TestANetworkInsideKubernetesOwnRangesIsFlagged(t *testing.T) {
	for address, want := range map[string]bool{"10.100.0.50/24": true, "10.0.0.50/8": true, "10.0.0.50/24": false} {
		answers := map[string]string{StarterKey: Kubernetes, virtualAddressKey: address}
		outcome := Interview{Dir: "k8s", Home: t.TempDir(), Answers: answers}.Outcome()
		if got := slices.ContainsFunc(outcome.Findings, func(f model.Finding) bool { return f.Code == "network-overlaps" }); got != want {
			t.Errorf("%s: got %v", address, outcome.Findings)
		}
	}
}

func TestBuildingATemplateNeedsVersion84(t *testing.T) {
	old := cluster()
	old.Version = "8.3.5"
	says := func(survey *model.Survey, code string, answers ...string) bool {
		return slices.ContainsFunc(outcomeOf(t, survey, answers...).Findings, func(f model.Finding) bool {
			return f.Code == code && strings.Contains(f.Message, "8.4 or later")
		})
	}
	same(t, says(old, "pve-too-old"), true)
	same(t, says(old, "pve-too-old", "starter=kubernetes"), true)
	same(t, says(old, "pve-too-old", "template=9000"), false)
	same(t, says(cluster(), "pve-too-old"), false)
	same(t, says(nil, "pve-version-unchecked"), true)
}
