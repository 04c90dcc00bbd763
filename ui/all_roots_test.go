package ui

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

const rootOfVMs = `provider "proxmox" {
  endpoint  = "https://%s.example.invalid:8006/"
  api_token = "fleet@pve!t=%s"
}
variable "vms" {}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value
  node_name = "pve1"
}
`

const edgeSecret = "0e0e0e0e-1111-4222-8333-444444444444"

// rootsConsole is the console on all roots, fed by hand.
type rootsConsole struct {
	t testing.TB
	*allRoots
}

// openRoots shows prod and staging on one cluster, and edge on another that has the same names and VMIDs.
// The root broken does not parse, and shop lacks its variable file.
func openRoots(t *testing.T) *rootsConsole {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir, main := t.TempDir(), fmt.Sprintf(rootOfVMs, "hq", "0a0a0a0a-1111-4222-8333-444444444444")
	for name, content := range map[string]string{
		"edge/main.tf": fmt.Sprintf(rootOfVMs, "dc2", edgeSecret), "edge/terraform.tfvars": "vms = { web-01 = 101 }",
		"prod/main.tf": main, "prod/terraform.tfvars": "vms = { web-01 = 101, db-01 = 121 }",
		"staging/main.tf": main, "staging/terraform.tfvars": "vms = { web-01 = 201 }",
		"shop/main.tf": main, "shop/live.tfvars": "vms = { till-01 = 301 }", "shop/trial.tfvars": "vms = { till-01 = 302 }",
		"tools/main.tf": `provider "proxmox" {`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	a, err := newAllRoots(t.Context(), session.New(session.Options{Dir: dir, Offline: true, AllRoots: true}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := &rootsConsole{t, a}
	c.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	for _, f := range a.frames {
		f.now = func() time.Time { return testTime.Add(2 * time.Second) }
		c.send(routed{f, applied(f.session)})
	}
	return c
}

func applied(s *session.Session) event.Fleet {
	root, err := s.LoadRoot()
	if err != nil {
		return event.Fleet{RootErr: err}
	}
	guests, host := map[int]string{101: "web-01", 121: "db-01", 201: "web-01", 500: "legacy-01"}, "hq"
	if s.RootName() == "edge" {
		guests, host = map[int]string{101: "web-01", 500: "legacy-01"}, "dc2"
	}
	live := watching.View{Snapshot: model.Snapshot{At: testTime}, Addresses: map[int]model.Address{}}
	live.Endpoint = host + ".example.invalid:8006"
	for vmid, name := range guests {
		guest := model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: "pve1", Status: "running", Memory: 512 * model.MiB}
		live.Snapshot.Guests = append(live.Snapshot.Guests, guest)
		live.Addresses[vmid] = model.Address{IP: fmt.Sprintf("10.%d.0.%d", len(host), vmid%256), State: model.AddressOK}
	}
	state := &model.State{}
	for _, guest := range root.Guests() {
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
	}
	return join(event.Fleet{Root: root, State: state, Live: live})
}

func (c *rootsConsole) send(msg tea.Msg) *rootsConsole {
	_, cmd := c.Update(msg)
	c.View()
	kittest.Unfold(cmd, func(msg tea.Msg) { c.send(msg) })
	return c
}

func (c *rootsConsole) press(keys string) *rootsConsole {
	for key := range strings.FieldsSeq(keys) {
		c.send(kittest.Key(key))
	}
	return c
}

func (c *rootsConsole) filter(query string) *rootsConsole {
	return c.press("/ ctrl+u").send(tea.PasteMsg{Content: query}).press("enter")
}

func (c *rootsConsole) screen() string { return kittest.Plain(c.View().Content) }

func (c *rootsConsole) expect(texts ...string) *rootsConsole {
	c.t.Helper()
	if screen := c.screen(); slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) }) {
		c.t.Fatalf("the screen lacks one of %q:\n%s", texts, screen)
	}
	return c
}

func (c *rootsConsole) golden(name string) {
	for _, size := range []tea.WindowSizeMsg{{Width: 160, Height: 45}, {Width: 80, Height: 24}} {
		kittest.Compare(c.t, fmt.Sprintf("%s.%dx%d", name, size.Width, size.Height), c.send(size).screen())
	}
}

func TestAllRootsScreens(t *testing.T) {
	c := openRoots(t)
	stale := c.frames[0].fleet
	stale.Live.Stale, stale.Live.Err = true, errors.New("dc2.example.invalid:8006 does not answer")
	c.send(routed{c.frames[0], stale}).press("j").golden("all-roots")
	c.press("!").expect("Cluster of edge", "Files of shop", "Files of tools").press("esc")
	c.press("k space space d").golden("all-roots-marks")
}

func TestTheFilterFindsRootsAndClusters(t *testing.T) {
	c := openRoots(t)
	for query, want := range map[string]string{
		"root:prod": "2 of 6", "root:edge,staging": "2 of 6", "-root:prod web": "2 of 6", "is:unmanaged": "2 of 6",
		"cluster:dc2*": "2 of 6", "root:qa": `"root:" in this fleet: edge, prod, shop,`,
	} {
		c.filter(query).expect(want)
	}
}

func TestTheOtherTabsShowTheSelectedGuestsRoot(t *testing.T) {
	c := openRoots(t).filter("root:staging").press("4").expect("staging/default", "root staging", "] next root")
	c.press("[ [").expect("prod/default", "root prod", "No plan yet").press("5").expect("root prod")
	c.press("1").expect("▌db-01", "all 5 roots")
}

func TestARootHearsOnlyItsOwnNews(t *testing.T) {
	c := openRoots(t)
	prod := c.frames[1]
	c.send(routed{prod, event.Applying{Running: true}}).expect("applying in prod")
	c.send(routed{prod, kit.NoticeMsg{Text: "It said " + edgeSecret}}).expect("prod: It said (sensitive)")
	if c.frames[0].applying {
		t.Error("another root takes the apply for its own")
	}
	// A screen that a root opens waits until the user is back on the list.
	c.press("4").send(routed{prod, kit.OpenMsg{Screen: kit.TextPager("The lock", "")}}).expect("root edge")
	c.press("1").expect("The lock", "root prod").press("esc").expect("edge/default")
}

func TestAnActionOnMarksRunsInTheRootThatIsChosen(t *testing.T) {
	c := openRoots(t).filter("web").press("space space d").expect("In which root?", "edge", "1 marked guest", "web-01, under the cursor")
	c.press("j enter").expect("DESTROY", "root prod", "Save?").press("y")
	for name, want := range map[string]bool{"edge": true, "prod": false, "staging": true} {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(c.shown.session.Dir), name, "terraform.tfvars"))
		if err != nil || strings.Contains(string(text), "web-01") != want {
			t.Errorf("%s now has %s (%v)", name, text, err)
		}
	}
}

func TestAdoptingAsksForTheRootAndARootForItsVariableFile(t *testing.T) {
	c := openRoots(t).press("G A").expect("Into which root?", "prod", "staging")
	if screen := c.screen(); strings.Contains(screen, "edge") || strings.Contains(screen, "shop") {
		t.Errorf("a root on another cluster, or with no variable file, is offered:\n%s", screen)
	}
	c.press("j enter").expect("root staging").press("esc")
	// A marked guest is adopted by the root that is chosen, wherever the cursor is.
	c.press("G space k k k A").expect("Into which root?").press("enter").expect("root prod").press("esc esc")
	c.filter("root:shop").press("p").expect("needs one of its variable files")
}
