package picker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/tfrunner"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestMain(m *testing.M) {
	tfrunner.ServeChild()
	os.Exit(m.Run())
}

// repository has a plain root, and one with a variable file and a workspace for each of two environments.
func repository(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("CHECKPOINT_DISABLE", "1")
	dir := filepath.Join(t.TempDir(), "infra")
	for name, content := range map[string]string{
		"lab/main.tf":                          "# proxmox\n",
		"shop/main.tf":                         "# proxmox\nvariable \"stage\" {}\n",
		"shop/envs/live.tfvars":                `stage = "live"`,
		"shop/envs/trial.tfvars":               `stage = "trial"`,
		"shop/terraform.tfstate.d/live/.keep":  "",
		"shop/terraform.tfstate.d/trial/.keep": "",
	} {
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

func sessionIn(dir string) *session.Session {
	return session.New(session.Options{Dir: dir, Offline: true, Terraform: os.Getenv("PVEFLEET_TERRAFORM")})
}

func wantReopened(t *testing.T, driver *kittest.Driver, root, workspace string, varFiles ...string) *session.Session {
	t.Helper()
	for _, msg := range driver.Sent {
		if reopen, ok := msg.(event.Reopen); ok {
			next := reopen.Session
			loaded, err := next.LoadRoot()
			if err != nil || filepath.Base(next.Dir) != root || loaded.Workspace() != workspace ||
				!slices.Equal(next.VarFiles, varFiles) || !next.Offline {
				t.Fatalf("reopened on %+v (%v), want %s, %s and %v", next.Options, err, root, workspace, varFiles)
			}
			return next
		}
	}
	t.Fatalf("the console was not reopened:\n%s", driver.Screen(80, 24))
	return nil
}

func switchIn(t *testing.T, s *session.Session) *kittest.Driver {
	t.Helper()
	root, err := s.LoadRoot()
	if err != nil {
		t.Fatal(err)
	}
	return kittest.Drive(t, kit.TextPager("Fleet", "")).Run(Switch(s, root))
}

func atStart(s *session.Session) kit.Screen {
	root, err := s.LoadRoot()
	return AtStart(s, root, err)
}

func TestFromAboveTheRootsToAnEnvironment(t *testing.T) {
	driver := kittest.Drive(t, kit.TextPager("Fleet", "")).Run(kit.Open(atStart(sessionIn(repository(t)))))
	driver.Expect("Choose a root", "All roots", "lab", "shop", "envs/live.tfvars, envs/trial.tfvars")
	driver.Golden("root").Press("down", "down", "enter")
	driver.Expect("Choose a variable file", "have no value").Golden("variable-file").Press("enter")
	driver.Expect("Switch the workspace too?", "Stay in default").Golden("workspace-too").Press("enter")
	s := wantReopened(t, driver, "shop", "live", "envs/live.tfvars")

	driver = switchIn(t, s).Expect("Workspace", "live", "Root").Golden("switch").Press("enter")
	driver.Expect("default", "in use", "trial").Golden("workspace").Press("down", "down", "enter")
	s = wantReopened(t, driver, "shop", "trial", "envs/trial.tfvars")

	wantReopened(t, switchIn(t, s).Press("down", "down", "enter").Expect("in use").Press("down", "enter"), "lab", "default")
}

func TestOnlyANeededChoiceComesFirst(t *testing.T) {
	dir := repository(t)
	if atStart(sessionIn(filepath.Join(dir, "lab"))) != nil || atStart(sessionIn(t.TempDir())) != nil {
		t.Error("a menu opens where there is nothing to choose")
	}
	kittest.Drive(t, atStart(sessionIn(filepath.Join(dir, "shop")))).Expect("Choose a variable file", "envs/trial.tfvars")
}

func TestAWorkspaceVariableStopsTheSwitch(t *testing.T) {
	s := sessionIn(filepath.Join(repository(t), "shop"))
	t.Setenv("TF_WORKSPACE", "live")
	if !slices.ContainsFunc(switchIn(t, s).Press("enter").Sent, func(msg tea.Msg) bool {
		failure, ok := msg.(kit.FailureMsg)
		return ok && strings.Contains(failure.Err.Error(), "unset TF_WORKSPACE")
	}) {
		t.Error("no failure names TF_WORKSPACE")
	}
}

func TestAllRootsComesFirst(t *testing.T) {
	dir := repository(t)
	driver := kittest.Drive(t, kit.TextPager("Fleet", "")).Run(kit.Open(atStart(sessionIn(dir)))).Press("enter")
	if !slices.ContainsFunc(driver.Sent, func(msg tea.Msg) bool {
		reopen, ok := msg.(event.Reopen)
		return ok && reopen.Session.AllRoots && reopen.Session.Dir == dir
	}) {
		t.Errorf("the console was not reopened on all roots: %v", driver.Sent)
	}
}
