package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/checkout"
	"pvefleet/tfrunner/host"
)

const mainFile = `variable "vms" { type = map(object({ id = number, cores = optional(number, 2) })) }
variable "pin" {
  default   = ""
  sensitive = true
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = "pve1"
  cpu {
    cores = each.value.cores
  }
}
`

const (
	web, db, api = "web-01 = { id = 101 }", "db-01 = { id = 121 }", "api-01 = { id = 131 }"
	bigWeb       = "web-01 = { id = 101, cores = 4 }"
)

func vms(entries ...string) string { return "vms = {\n  " + strings.Join(entries, "\n  ") + "\n}\n" }

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

// clone is a working tree whose root is in a folder with an awkward name.
type clone struct {
	t        *testing.T
	top, dir string
	varFiles []string
	edits    []journal.Edit
}

func newClone(t *testing.T, top string) *clone {
	return &clone{t: t, top: top, dir: filepath.Join(top, "envs", "pröd [1]")}
}

// plainFolder contains the root with web-01 and db-01, and is not a repository.
func plainFolder(t *testing.T) *clone {
	c := newClone(t, t.TempDir())
	return c.write("main.tf", mainFile).write("terraform.tfvars", vms(web, db))
}

func (c *clone) init() *clone {
	c.git("init", "--initial-branch=main", c.top)
	return c.as("me")
}

func (c *clone) as(name string) *clone {
	c.git("config", "user.name", name)
	c.git("config", "user.email", name+"@example.invalid")
	return c
}

// team returns a teammate's repository, and the user's clone of it.
func team(t *testing.T) (theirs, mine *clone) {
	theirs, mine = plainFolder(t).init().as("teammate").commit(), newClone(t, t.TempDir())
	theirs.git("clone", theirs.top, mine.top)
	return theirs, mine.as("me")
}

func (c *clone) git(args ...string) string {
	c.t.Helper()
	output, err := exec.Command("git", append([]string{"-C", c.dir, "-c", "core.quotePath=false"}, args...)...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimRight(string(output), "\n")
}

func (c *clone) write(name, content string) *clone {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(c.t, os.WriteFile(path, []byte(content), 0o700))
	return c
}

func (c *clone) declare(entries ...string) *clone {
	return c.write("terraform.tfvars", vms(entries...))
}

func (c *clone) commit() *clone {
	c.git("add", "--all", c.top)
	c.git("commit", "--message", "Change")
	return c
}

func (c *clone) root() *config.Root {
	c.t.Helper()
	root, err := config.Load(config.Options{Dir: c.dir, VarFiles: c.varFiles})
	check(c.t, err)
	return root
}

func (c *clone) checkout() checkout.Checkout {
	edits := func() ([]journal.Edit, error) { return slices.Clone(c.edits), nil }
	return checkout.Checkout{Git: host.Git{Dir: c.dir}, Redactor: redact.New(), Edits: edits}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
