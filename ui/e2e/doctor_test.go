package e2e

import (
	"crypto/ed25519"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh/agent"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func doctorCodes(l *lab, status int) []string {
	l.t.Helper()
	result := l.run("doctor", "--json").exits(status)
	if strings.Contains(result.output(), sim.TokenSecret) {
		l.t.Errorf("the token is in the output:\n%s", result.output())
	}
	var codes []string
	for _, finding := range decode[struct{ Findings []model.Finding }](result).Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

// serveKeyring starts an empty ssh-agent for the lab's programs.
func serveKeyring(l *lab) agent.Agent {
	keyring, socket := agent.NewKeyring(), filepath.Join(l.home, "agent")
	listener, err := net.Listen("unix", socket)
	must(l.t, err)
	l.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	l.env = append(l.env, "SSH_AUTH_SOCK="+socket)
	return keyring
}

func TestDoctorReadsAnHTTPBackend(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	state := l.read("terraform.tfstate")
	var refuse atomic.Bool
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if refuse.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, state)
	}))
	defer backend.Close()
	must(t, os.Remove(l.path("terraform.tfstate")))
	l.write("backend.tf", "terraform {\n  backend \"http\" {}\n}\n")
	l.terraform("init", "-backend-config", "address="+backend.URL).ok()
	l.run("doctor").ok().says("http backend, 5 guests recorded", "the state has no lock")
	refuse.Store(true)
	if diff := cmp.Diff([]string{"tls-insecure", "state-unreadable", "state-unlocked"}, doctorCodes(l, 3)); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func TestDoctorFindsFaultsAndThenNoMore(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	git := func(args ...string) { l.finish(l.program("git", args...)).ok() }
	git("init", "--quiet")
	git("add", "--force", "terraform.tfstate", "secrets.auto.tfvars")
	l.write("terraform.tfvars", regexp.MustCompile(`private_key_file.*`).ReplaceAllString(l.read("terraform.tfvars"), "agent = true"))
	keyring := serveKeyring(l)
	l.cluster.SetFaults(sim.Faults{
		MissingPrivileges: []string{"SDN.Use"}, StorageContent: map[string][]string{"nfs": {"import", "vztmpl"}},
		Agents: map[int]sim.Agent{121: sim.AgentSilent},
	})
	want := []string{"tls-insecure", "sdn-use", "datastore-content", "ssh-agent", "agent-silent", "state-in-git", "secret-in-git"}
	if diff := cmp.Diff(want, doctorCodes(l, 3)); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
	l.run("doctor").exits(3).
		says("failed Privileges missing SDN.Use", "--tokens 'terraform@pve!fleet'", "pvesm set nfs --content import,vztmpl,snippets")

	l.cluster.SetFaults(sim.Faults{})
	git("rm", "--quiet", "--cached", "terraform.tfstate", "secrets.auto.tfvars")
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	must(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	if diff := cmp.Diff([]string{"tls-insecure"}, doctorCodes(l, 0)); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}

	l.replace("terraform.tfvars", "proxmox_insecure = true", "")
	l.write("ca.pem", string(l.cluster.Certificate()))
	l.run("doctor").exits(3).says("failed Certificate not trusted", "--ca-file")
	l.run("doctor", "--ca-file", l.path("ca.pem")).exits(3).says("the provider will reject this certificate", "ok Privileges")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("the doctor wrote to the cluster: %v", writes)
	}
}
