package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/journal"
)

const shellToken = "shell@pve!t=11111111-1111-1111-1111-111111111111"

// threeRoots has a and b on one cluster and c on another, with no login in their files. None is ever dialled.
func threeRoots(t *testing.T) (dir string) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir = t.TempDir()
	for name, port := range map[string]int{"a": 1, "b": 1, "c": 2} {
		text := fmt.Sprintf("provider \"proxmox\" {\n endpoint = \"https://127.0.0.1:%d\"\n}\n", port)
		root := filepath.Join(dir, name)
		if err := errors.Join(os.Mkdir(root, 0o700), os.WriteFile(filepath.Join(root, "main.tf"), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func openAll(t *testing.T, dir string) (a, b, c *Session) {
	t.Helper()
	opened, err := New(Options{Dir: dir, AllRoots: true}).OpenRoots()
	if err != nil {
		t.Fatal(err)
	}
	sessions := opened.Sessions()
	for _, s := range sessions {
		s.Connection()
	}
	return sessions[0], sessions[1], sessions[2]
}

func TestATypedLoginStaysWithItsCluster(t *testing.T) {
	a, b, c := openAll(t, threeRoots(t))
	a.LogIn("", shellToken)
	first, _ := a.Cluster()
	second, _ := b.Cluster()
	if first == nil || first != second {
		t.Error("the roots of one cluster do not share the login and the client")
	}
	if _, err := c.Cluster(); !errors.Is(err, model.ErrNoCredentials) {
		t.Errorf("the root on the other cluster got a login: %v", err)
	}
}

func TestTerraformGetsNoTokenOfAnotherCluster(t *testing.T) {
	t.Setenv("PROXMOX_VE_ENDPOINT", "https://127.0.0.1:1/")
	t.Setenv("PROXMOX_VE_API_TOKEN", shellToken)
	a, _, c := openAll(t, threeRoots(t))
	const variable = "PROXMOX_VE_API_TOKEN=" + shellToken
	if !slices.Contains(a.environ(), variable) || slices.Contains(c.environ(), variable) {
		t.Error("the token does not go to its own cluster's root alone")
	}
	if c.Redactor.Own("11111111-1111-1111-1111-111111111111") != "(sensitive)" {
		t.Error("the token is not masked in the other root")
	}
}

func TestTheEndpointFlagDoesNotFollowToAnotherCluster(t *testing.T) {
	dir := threeRoots(t)
	s := New(Options{Dir: filepath.Join(dir, "a"), Endpoint: "https://127.0.0.1:3"})
	for name, want := range map[string]string{"b": s.Endpoint, "c": ""} {
		if got := s.FlagsFor(Options{Dir: filepath.Join(dir, name), Endpoint: s.Endpoint}).Endpoint; got != want {
			t.Errorf("%s gets the endpoint %q, want %q", name, got, want)
		}
	}
}

func TestOneRootIsAppliedAtATime(t *testing.T) {
	a, b, _ := openAll(t, threeRoots(t))
	folder, err := journal.FolderFor(a.Dir)
	if err != nil {
		t.Fatal(err)
	}
	claim, err := folder.Begin(journal.Record{}, journal.Reviewed{})
	if err != nil {
		t.Fatal(err)
	}
	defer claim.Close()
	if err := b.Applier().Busy(); !errors.Is(err, model.ErrRefused) {
		t.Errorf("a second apply is not refused: %v", err)
	}
}

func TestSiblingsAreNotEvaluatedAgain(t *testing.T) {
	a, b, _ := openAll(t, threeRoots(t))
	own, errOwn := a.LoadRoot()
	other, errOther := b.LoadRoot()
	if err := errors.Join(errOwn, errOther); err != nil {
		t.Fatal(err)
	}
	if got := a.Index().SiblingsOf(own, nil); len(got) != 1 || got[0].Root != other {
		t.Errorf("the siblings are %+v, want b as its own session loaded it", got)
	}
}

func TestARefreshEvaluatesARootOnceWhenItsTokenIsWithheld(t *testing.T) {
	t.Setenv("PROXMOX_VE_ENDPOINT", "https://127.0.0.1:1/")
	t.Setenv("PROXMOX_VE_API_TOKEN", shellToken)
	a, _, c := openAll(t, threeRoots(t))
	cost := func(s *Session) float64 { return testing.AllocsPerRun(5, func() { _, _ = s.LoadRoot() }) }
	if granted, withheld := cost(a), cost(c); withheld > 1.3*granted {
		t.Errorf("a refresh makes %v allocations, and %v with the token withheld", granted, withheld)
	}
	for _, step := range []struct{ port, token string }{{"1", shellToken}, {"2", ""}} {
		text := "provider \"proxmox\" {\n endpoint = \"https://127.0.0.1:" + step.port + "\"\n}\n"
		if err := os.WriteFile(filepath.Join(c.Dir, "main.tf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := c.LoadRoot(); err != nil || c.Connection().Token != step.token {
			t.Errorf("on port %s, the root has the token %q (%v)", step.port, c.Connection().Token, err)
		}
	}
}
