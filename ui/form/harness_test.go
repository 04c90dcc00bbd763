package form

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

const fleets = "../../testdata/fleets"

// desk is a copy of a root with every guest applied, and a driver whose bottom screen stands for the Fleet tab.
type desk struct {
	*kittest.Driver
	t       testing.TB
	session *session.Session
	fleet   event.Fleet
}

func newDesk(t testing.TB, source string) *desk {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	options := session.Options{Dir: t.TempDir(), Offline: true}
	must(t, os.CopyFS(options.Dir, os.DirFS(source)))
	if files, _ := filepath.Glob(filepath.Join(options.Dir, "envs/*.tfvars")); len(files) > 0 {
		options.VarFiles = []string{"envs/" + filepath.Base(files[0])}
	}
	d := &desk{Driver: kittest.Drive(t, kit.TextPager("Fleet", "")), t: t, session: session.New(options)}
	d.reload()
	d.fleet.State = &model.State{}
	for _, guest := range d.fleet.Root.Guests() {
		d.fleet.State.Guests = append(d.fleet.State.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
	}
	return d
}

// withCluster gives the shop of testdata a live cluster.
func (d *desk) withCluster() *desk {
	snapshot := model.Snapshot{At: time.Now(), Guests: []model.LiveGuest{
		{VMID: 103, Kind: model.KindVM, Name: "legacy", Node: "pve1", Tags: []string{"backup-nightly"}},
		{VMID: 9000, Kind: model.KindVM, Name: "noble", Node: "pve1", Template: true},
	}}
	for _, name := range []string{"pve1", "pve2", "pve3"} {
		node := model.Node{Name: name, Status: "online", Cores: 16, Memory: 64 * model.GiB, MemoryUsed: 23 * model.GiB}
		snapshot.Nodes = append(snapshot.Nodes, node)
		snapshot.Storages = append(snapshot.Storages, model.Storage{Name: "local-lvm", Node: name}, model.Storage{Name: "ceph", Node: name})
	}
	for _, guest := range d.fleet.Root.Guests() {
		live := model.LiveGuest{VMID: guest.VMID, Kind: guest.Kind, Name: guest.Name, Node: guest.Node, Status: "running"}
		snapshot.Guests = append(snapshot.Guests, live)
	}
	d.fleet.Live.Snapshot = snapshot
	return d
}

func newShop(t testing.TB) *desk { return newDesk(t, "testdata/shop").withCluster() }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *desk) reload() {
	d.t.Helper()
	var err error
	d.fleet.Root, err = d.session.LoadRoot()
	must(d.t, err)
}

func (d *desk) guest(name string) model.Guest {
	d.t.Helper()
	d.reload()
	guest, err := d.fleet.Root.Find(name)
	must(d.t, err)
	return guest
}

func (d *desk) edit(name string) *desk {
	d.t.Helper()
	guest := d.guest(name)
	d.Run(Edit(d.session, d.fleet, guest))
	return d
}

func (d *desk) formScreen() *formScreen {
	d.t.Helper()
	form, open := d.Top().(*formScreen)
	if !open {
		d.t.Fatalf("no form is open after %v:\n%s", d.Sent[len(d.Sent)-1], d.Screen(80, 24))
	}
	return form
}

// at walks the cursor to a field, or with a leading +, to the line that adds to it.
func (d *desk) at(path string) *desk {
	d.t.Helper()
	path, isAddLine := strings.CutPrefix(path, "+")
	for range d.formScreen().rows {
		if r := d.formScreen().current(); r.Path == path && r.isAddLine == isAddLine {
			return d
		}
		d.Press("down")
	}
	d.t.Fatalf("the form has no field %s:\n%s", path, d.Screen(160, 45))
	return d
}

// put pastes a value into a field, which takes one preview where typing would take many.
func (d *desk) put(path, text string) *desk {
	d.t.Helper()
	d.Run(d.at(path).Top().Update(tea.PasteMsg{Content: text}))
	return d
}

func (d *desk) save() *desk {
	d.t.Helper()
	d.Press("ctrl+s").Expect("Save?").Press("y").Expect("Fleet")
	return d
}

func (d *desk) read(name string) string {
	d.t.Helper()
	content, err := os.ReadFile(filepath.Join(d.session.Dir, name))
	must(d.t, err)
	return string(content)
}

func (d *desk) write(name, content string) {
	d.t.Helper()
	must(d.t, os.WriteFile(filepath.Join(d.session.Dir, name), []byte(content), 0o600))
}

func (d *desk) holds(name string, texts ...string) {
	d.t.Helper()
	content := strings.Join(strings.Fields(d.read(name)), " ")
	for _, text := range texts {
		if !strings.Contains(content, text) {
			d.t.Errorf("%s lacks %q:\n%s", name, text, d.read(name))
		}
	}
}
