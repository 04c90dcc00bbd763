package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pvefleet/proxmox/sim"
)

const backendPassword = "b4ckend-s3cret"

// stateServer is the other end of Terraform's http backend.
type stateServer struct {
	url string

	mu          sync.Mutex
	state, lock []byte
	full        bool
}

func startStateServer(t *testing.T) *stateServer {
	s := &stateServer{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *stateServer) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *stateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch _, password, _ := r.BasicAuth(); {
	case password != backendPassword:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == "LOCK" && s.lock != nil:
		w.WriteHeader(http.StatusLocked)
		_, _ = w.Write(s.lock)
	case r.Method == "LOCK":
		s.lock = body
	case r.Method == "UNLOCK":
		s.lock = nil
	case r.Method == http.MethodGet:
		_, _ = w.Write(s.state)
	case s.full:
		w.WriteHeader(http.StatusForbidden)
	default:
		s.state = body
	}
}

const encryptionBlock = `
variable "words" {}

terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.words
      iterations = 200000
    }
    method "aes_gcm" "sealed" { keys = key_provider.pbkdf2.key }
    state {
      method   = method.aes_gcm.sealed
      enforced = true
    }
    plan { method = method.aes_gcm.sealed }
  }
}
`

const passphrase = "correct horse battery staple"

// With OpenTofu the state is encrypted, and the backend's address is a variable. Terraform has neither, and goes through the rest.
func TestRemoteStateWithVariablesThroughEveryCommand(t *testing.T) {
	t.Parallel()
	l, server := newVariablesLab(t), startStateServer(t)
	l.logCommandLines()
	isTofu, _ := l.cli()
	address := fmt.Sprintf("%q", server.url)
	l.write("encryption.tf", encryptionBlock)
	l.write("prod.tfvars", fmt.Sprintf("login = %q\nwords = %q\nstore = %s\n", sim.Token, passphrase, address))
	l.flags = []string{"--var-file", "prod.tfvars", "--backend-config", "password=" + backendPassword}
	if isTofu {
		address = "var.store"
	} else {
		l.run("plan").exits(1).says("requires OpenTofu")
		l.write("encryption.tf", `variable "words" {}`)
	}
	l.write("backend.tf", fmt.Sprintf(`variable "store" {}
terraform {
  backend "http" {
    address        = %s
    lock_address   = %[1]s
    unlock_address = %[1]s
    username       = "tests"
  }
}`, address))
	l.replace("main.tf", "{ a = 301, b = 302 }", "var.vms")
	l.write("vms.tf", `variable "vms" {}`)
	l.write("terraform.tfvars", "cores = 1\nvms = {\n  a = 301\n  b = 302\n}\n")

	server.with(func() { server.full = true })
	l.run("apply", "--yes", "--wait", "0").exits(1).says("errored.tfstate")
	server.with(func() { server.full, server.lock = false, []byte(`{"ID": "left-behind", "Who": "ci"}`) })
	l.run("unlock", "left-behind", "--confirm", "unlock").ok()
	l.run("recover").ok().says("The state is pushed")
	l.run("status").ok().says("in sync")
	if plain := l.storedWith(`"resources"`); isTofu && len(plain) > 0 {
		t.Errorf("the state is in plain text in %v", plain)
	}

	if warned := strings.Contains(l.run("plan", "--replace", "b").ok().output(), "unencrypted"); warned != isTofu {
		t.Errorf("the review warns of entries in plain text: %v", warned)
	}
	l.loseAndRestore("b", 302, loss{edit: "remove b", steps: "Restore, State, Start, Plan"})
	server.with(func() {
		if strings.Contains(string(server.state), "encrypted_data") != isTofu {
			t.Errorf("the backend holds %.200s", server.state)
		}
	})
	l.expectNotStored(tokenSecret(), passphrase, backendPassword)
}

func TestAnEncryptedRootGetsTofu(t *testing.T) {
	t.Parallel()
	l, _ := newBareLab(t)
	l.write("main.tf", encryptionBlock+`resource "terraform_data" "a" {}`)
	l.write("prod.tfvars", fmt.Sprintf("words = %q\n", passphrase))
	bin := filepath.Dir(l.script("terraform", "exit 1"))
	l.env = append(l.env, "PVEFLEET_TERRAFORM=", "PATH="+bin)
	l.run("plan", "--var-file", "prod.tfvars").exits(1).says("written for OpenTofu")
	if isTofu, _ := l.cli(); !isTofu {
		return
	}
	must(t, os.Symlink(terraformCLI, filepath.Join(bin, "tofu")))
	l.run("plan").exits(1).says("OpenTofu needs words")
	l.run("apply", "--yes", "--var-file", "prod.tfvars").ok()
	l.write("wrong.tfvars", `words = "not the words that sealed it"`)
	l.run("plan", "--var-file", "wrong.tfvars").exits(1).says("different passphrase")

	l.terraform("workspace", "new", "-var-file=prod.tfvars", "lab").ok()
	term := startTerminal(t, l.command("--offline", "--var-file", "prod.tfvars"), 80, 24).expect("/lab")
	term.send("w").expect("Workspace").send(keyEnter).expect("default").send(keyUp + keyEnter).expect("/default")
}
