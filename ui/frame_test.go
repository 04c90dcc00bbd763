package ui

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/overview"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

var testTime = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// console is a frame that is fed by hand.
type console struct {
	t     testing.TB
	frame *frame
	quit  bool
}

// openFleet shows an example root, applied and running, beside some unmanaged guests.
func openFleet(t testing.TB, unmanaged int) *console {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s := session.New(session.Options{Dir: "../testdata/fleets/tfvars-map", Offline: true})
	root, err := s.LoadRoot()
	if err != nil {
		t.Fatal(err)
	}
	c := &console{t: t, frame: newFrame(t.Context(), s, Options{})}
	c.frame.now = func() time.Time { return testTime.Add(2 * time.Second) }
	c.send(tea.WindowSizeMsg{Width: 80, Height: 24}, exampleFleet(root, unmanaged))
	return c
}

// exampleFleet has till-01 in sync, till-02 moved by hand, ledger-01 edited, and oven-sim still to create.
func exampleFleet(root *config.Root, unmanaged int) event.Fleet {
	state := &model.State{}
	live := watching.View{Snapshot: model.Snapshot{At: testTime}, Endpoint: "pve.example.com:8006", Addresses: map[int]model.Address{}}
	run := func(guest model.LiveGuest, address model.Address) {
		guest.Status, guest.CPU, guest.MemoryUsed, guest.Uptime = "running", 0.12, guest.Memory/3, 41*24*time.Hour
		live.Snapshot.Guests, live.Addresses[guest.VMID] = append(live.Snapshot.Guests, guest), address
	}
	for i, guest := range root.Guests() {
		if guest.Name == "oven-sim" {
			continue
		}
		recorded := model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec}
		recorded.VMID = 101 + i
		node, address := guest.Node, model.Address{IP: strings.TrimSuffix(guest.IP(), "/24"), State: model.AddressOK}
		switch guest.Name {
		case "ledger-01":
			recorded.Attributes = maps.Clone(guest.Attributes)
			recorded.Attributes["cpu.0.cores"] = model.Value{Text: "2"}
		case "till-02":
			node, address = "birch", model.Address{State: model.AddressAgentOff}
		}
		state.Guests = append(state.Guests, recorded)
		run(model.LiveGuest{VMID: recorded.VMID, Kind: guest.Kind, Name: guest.Name, Node: node, Tags: guest.Tags,
			Memory: model.Size(guest.MemoryMB) * model.MiB}, address)
	}
	for i := range unmanaged {
		run(model.LiveGuest{VMID: 500 + i, Kind: model.KindVM, Name: fmt.Sprintf("legacy-%d", i+9), Node: "cedar", Cores: 2,
			Memory: 2 * model.GiB},
			model.Address{IP: fmt.Sprintf("198.51.100.%d", i%250+1), State: model.AddressOK})
	}
	return join(event.Fleet{Root: root, State: state, Live: live})
}

func join(fleet event.Fleet) event.Fleet {
	views := overview.Written(fleet.Root, fleet.State)
	views.Snapshot = &fleet.Live.Snapshot
	fleet.Members = model.Join(views)
	return fleet
}

func (c *console) send(msgs ...tea.Msg) *console {
	for _, msg := range msgs {
		if _, quits := msg.(tea.QuitMsg); quits {
			c.quit = true
		}
		kittest.Unfold(c.frame.update(msg), func(msg tea.Msg) { c.send(msg) })
	}
	return c
}

// press takes key names with spaces between them.
func (c *console) press(keys string) *console {
	for _, key := range strings.Fields(keys) {
		c.frame.View()
		c.send(kittest.Key(key))
	}
	return c
}

func (c *console) filter(query string) *console {
	return c.press("/ ctrl+u").send(tea.PasteMsg{Content: query}).press("enter")
}

func (c *console) screen() string { return kittest.Plain(c.frame.View().Content) }

func (c *console) expect(texts ...string) *console {
	c.t.Helper()
	for _, text := range texts {
		if !strings.Contains(c.screen(), text) {
			c.t.Fatalf("the screen lacks %q:\n%s", text, c.screen())
		}
	}
	return c
}

func (c *console) golden(name string) {
	c.t.Helper()
	for _, size := range []tea.WindowSizeMsg{{Width: 160, Height: 45}, {Width: 80, Height: 24}} {
		kittest.Compare(c.t, fmt.Sprintf("%s.%dx%d", name, size.Width, size.Height), c.send(size).screen())
	}
}

func TestFleetAndHelpScreens(t *testing.T) {
	c := openFleet(t, 3)
	c.press("j j j j").golden("fleet")
	c.press("?").golden("help")
}

func TestStaleDataIsNeverShownAsLive(t *testing.T) {
	c := openFleet(t, 1)
	fleet := c.frame.fleet
	fleet.Live.Stale, fleet.Live.Err = true, errors.New("pve.example.com:8006 does not answer\ncheck the network")
	c.send(fleet).golden("stale")
	c.press("!").expect("check the network")
}

func TestSelectionStaysOnItsGuest(t *testing.T) {
	c := openFleet(t, 40).press("G k").expect("▌legacy-47")
	fleet := c.frame.fleet
	fleet.Live.Snapshot.Guests = fleet.Live.Snapshot.Guests[10:]
	c.send(join(fleet)).expect("▌legacy-47").press("O").expect("▌legacy-47")
}

func TestFilter(t *testing.T) {
	c := openFleet(t, 3)
	for query, want := range map[string]string{
		"TILL":                       "2 of 8",
		"tag:role-web -node:birch":   "1 of 8",
		"tag: role-db":               "1 of 8",
		"tag:role-* !is:lxc":         "4 of 8",
		"node:birch,cedar":           "5 of 8",
		"status:running is:managed":  "4 of 8",
		"is:to-create":               "1 of 8",
		"is:drifted":                 "1 of 8",
		"is:unmanaged 198.51.100.2 ": "1 of 8",
		"status:up":                  `Values for "status:" in this fleet: running.`,
	} {
		c.filter(query).expect(want)
	}
	c.press("esc").expect(" 8 guests")
}

func TestSortByAColumn(t *testing.T) {
	openFleet(t, 3).press("o j j j j j j j enter O g").expect("MEMORY↓", "▌ledger-01")
}

func TestMouseSelectsRowsAndTabs(t *testing.T) {
	c := openFleet(t, 3).expect("▌door-01")
	c.send(tea.MouseClickMsg{X: 10, Y: 5}).expect("▌ledger-01")
	if c.send(tea.MouseClickMsg{X: 12, Y: 1}); c.frame.tabs[c.frame.current].name != kit.NodesTab {
		t.Errorf("the click selected %s", c.frame.tabs[c.frame.current].name)
	}
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	c := openFleet(t, 30)
	fleet := c.frame.fleet
	fleet.Live.Snapshot.Guests[5].Name = "数据库\x1b]0;title\a-with-a-name-that-goes-on-and-on-and-on-and-on-and-on-and-on"
	c.send(join(fleet))
	for tab := range c.frame.tabs {
		c.frame.current = tab
		for _, size := range []tea.WindowSizeMsg{{Width: 20, Height: 9}, {Width: 60, Height: 16}, {Width: 80, Height: 24},
			{Width: 200, Height: 60}} {
			content := c.send(size).frame.View().Content
			lines := strings.Split(content, "\n")
			tooWide := slices.ContainsFunc(lines, func(line string) bool { return kit.Width(line) > size.Width })
			if len(lines) > size.Height || tooWide || strings.Contains(content, "\x1b]") {
				t.Errorf("tab %d at %v:\n%s", tab+1, size, kittest.Plain(content))
			}
		}
	}
}

func TestNothingIsConfirmedOnATerminalTooSmallToRead(t *testing.T) {
	confirmed := false
	c := openFleet(t, 0).send(kit.OpenMsg{Screen: kit.Confirm(kit.Question{Ask: "Sure?"}, "yes", kit.Do(func() { confirmed = true }))})
	c.send(tea.WindowSizeMsg{Width: 40, Height: 10}).press("y").expect("40x10")
	if confirmed {
		t.Error("the key reached the prompt")
	}
}

type draftScreen struct{ *kit.Pager }

func (draftScreen) Unsaved() bool { return true }

func TestUnsavedChangesAreNotLostToAStrayKey(t *testing.T) {
	c := openFleet(t, 0).send(kit.OpenMsg{Screen: draftScreen{kit.TextPager("Draft", "typed")}})
	if c.press("2").expect("typed", "Save or discard").press("q").expect("Quit and lose them?"); c.quit {
		t.Fatal("it quit without an answer")
	}
	if !c.press("y").quit {
		t.Error("it did not quit")
	}
}

func TestReadOnlyTurnsOffKeysThatWrite(t *testing.T) {
	c, pager := openFleet(t, 0), kit.TextPager("Title", "")
	c.frame.session.ReadOnly = true
	pager.Extra = []kit.Binding{kit.Key("w", "write", "", kit.Do(func() { t.Error("the key ran") })).Writing()}
	c.send(kit.OpenMsg{Screen: pager}).press("w").expect("opened with --read-only")
}

func TestFailuresAreExplainedWithoutSecrets(t *testing.T) {
	const secret = "00000000-0000-0000-0000-000000000000"
	c := openFleet(t, 0).send(kit.FailureMsg{Err: errors.New(strings.Repeat("x", 60) + " " + secret +
		": x509: certificate signed by unknown authority")})
	if screen := c.expect("Fix:").screen(); strings.Contains(screen, "0000") {
		t.Errorf("the token is on the screen:\n%s", screen)
	}
}

func BenchmarkKeyPress(b *testing.B) {
	for _, guests := range []int{500, 5000, 50000} {
		b.Run(fmt.Sprint(guests), func(b *testing.B) {
			c, down := openFleet(b, guests).send(tea.WindowSizeMsg{Width: 160, Height: 45}), kittest.Key("j")
			for b.Loop() {
				c.send(down).frame.View()
			}
		})
	}
}

func BenchmarkFleetUpdate(b *testing.B) {
	for _, guests := range []int{500, 5000} {
		b.Run(fmt.Sprint(guests), func(b *testing.B) {
			c := openFleet(b, guests)
			for b.Loop() {
				c.send(c.frame.fleet).frame.View()
			}
		})
	}
}

func TestAnEditDuringAnApplyWarnsThatItStopsARoll(t *testing.T) {
	c := openFleet(t, 0)
	folder, err := journal.FolderFor("../testdata/fleets/tfvars-map")
	if err != nil {
		t.Fatal(err)
	}
	claim, err := folder.Begin(journal.Record{Steps: journal.RollStep}, journal.WithoutPlan(nil))
	if err != nil {
		t.Fatal(err)
	}
	c.send(event.Applying{Running: true}).press("d").expect("Save?", "rolling apply is running")
	if claim.Close(); strings.Contains(c.send(event.Applying{}).screen(), "apply is running") {
		t.Errorf("the warning outlasts the apply:\n%s", c.screen())
	}
}
