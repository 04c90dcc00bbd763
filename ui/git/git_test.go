package git

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/checkout"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

const mainFile = `variable "vms" {}
variable "api_token" { default = "" }

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  node_name = "pve1"
  memory {
    dedicated = each.value.memory
  }
}
`

type repository struct {
	t   *testing.T
	dir string
}

// editedRepository has grown db-01, added api-01, and gained a token and a note.
func editedRepository(t *testing.T) repository {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	handOver = func(command tea.ExecCommand, done tea.ExecCallback) tea.Cmd {
		command.SetStdout(io.Discard)
		return func() tea.Msg { return done(command.Run()) }
	}
	r := repository{t, t.TempDir()}
	r.write("main.tf", mainFile)
	r.write("terraform.tfvars", "vms = {\n  db-01  = { memory = 4096 }\n}\n")
	r.git("init --initial-branch=main", "config user.name me", "config user.email me@example.invalid", "add .", "commit -m Start")
	r.write("terraform.tfvars", "vms = {\n  db-01  = { memory = 8192 }\n  api-01 = { memory = 2048 }\n}\n")
	r.write("secrets.auto.tfvars", `api_token = "ops@pve!tf=0f0e0d0c-1111-2222-3333-444455556666"`)
	r.write("notes.txt", "")
	return r
}

func (r repository) write(name, content string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r repository) git(commands ...string) (last string) {
	r.t.Helper()
	for _, command := range commands {
		output, err := exec.Command("git", append([]string{"-C", r.dir}, strings.Fields(command)...)...).CombinedOutput()
		if last = string(output); err != nil {
			r.t.Fatalf("git %s: %v\n%s", command, err, output)
		}
	}
	return last
}

func (r repository) openDiff() *kittest.Driver {
	r.t.Helper()
	s := session.New(session.Options{Dir: r.dir})
	root, err := s.LoadRoot()
	if err != nil {
		r.t.Fatal(err)
	}
	return kittest.Drive(r.t, kit.TextPager("Fleet", "")).Run(Keys(s.Checkout(), root, &checkout.Status{})[0].Invoke())
}

func TestDiffIsShownAndCommittedWithAnEditedMessage(t *testing.T) {
	r := editedRepository(t)
	driver := r.openDiff().Golden("diff").Press("c").Type(" for the sale").Press("esc", "c").Golden("message")
	driver.Press("ctrl+s").Expect("Fleet")
	got := r.git("show --name-only --format=%B")
	if !strings.HasPrefix(got, "Add api-01; change db-01 for the sale\n\n- Add api-01") ||
		!strings.HasSuffix(got, "\n\nterraform.tfvars\n") {
		t.Errorf("the commit is:\n%s", got)
	}
	r.openDiff().Expect("0 files to commit", "secrets.auto.tfvars will not be committed")
}

func TestAFileThatChangesUnderTheMessageIsShownAgain(t *testing.T) {
	r := editedRepository(t)
	driver := r.openDiff().Press("c").Type("!")
	r.write("terraform.tfvars", "vms = {}\n")
	driver.Press("ctrl+s").Expect("+vms = {}").Press("c").Expect("change db-01!")
	if commits := r.git("rev-list --count HEAD"); commits != "1\n" {
		t.Errorf("there are %s commits", commits)
	}
}

func TestHeaderAndKeysFollowTheStatus(t *testing.T) {
	for want, status := range map[string]*checkout.Status{
		"":                         nil,
		"main":                     {Branch: "main"},
		"main ↓1 ✎2":               {Branch: "main", Upstream: "origin/main", Behind: 1, Files: make([]checkout.File, 2)},
		"detached at 0123456":      {Head: "0123456789"},
		"feature/a-very-long-bra…": {Branch: "feature/a-very-long-branch-name"},
	} {
		if got := ansi.Strip(Header(status)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		keys := Keys(checkout.Checkout{}, &config.Root{}, status)
		if keys[0].Disabled == "" != (status != nil) || keys[1].Disabled == "" != (status != nil) {
			t.Errorf("%q: the diff is off for %q, and the fetch for %q", want, keys[0].Disabled, keys[1].Disabled)
		}
	}
}

func TestEditorGoesToTheMistakeOrTheGuest(t *testing.T) {
	guest := &model.Guest{Location: model.Location{File: "vms.tf", Line: 4}}
	broken := event.Fleet{RootErr: &config.FileError{Location: model.Location{File: "main.tf", Line: 9}}}
	a, b := EditorKey(".", event.Fleet{}, guest), EditorKey(".", broken, nil)
	if a.Note != "vms.tf:4" || b.Note != "main.tf:9" || !a.Writes {
		t.Errorf("got %+v and %+v", a, b)
	}
	if EditorKey(".", event.Fleet{}, nil).Disabled == "" {
		t.Error("it is on for an undeclared guest")
	}
}
