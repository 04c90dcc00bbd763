package ui

import (
	"errors"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// openActions shows a screen with these actions, and returns the titles of those that have run.
func openActions(t *testing.T, actions ...kit.Binding) (*console, *[]string) {
	pager, ran := kit.TextPager("Guest", ""), new([]string)
	for _, action := range actions {
		action.Run = kit.Do(func() { *ran = append(*ran, action.Title) })
		pager.Extra = append(pager.Extra, action)
	}
	return openFleet(t, 0).send(kit.OpenMsg{Screen: pager}), ran
}

func (c *console) act(title string) *console {
	return c.press(":").send(tea.PasteMsg{Content: title}).press("enter")
}

func TestPaletteScreens(t *testing.T) {
	c := openFleet(t, 3).press("j :")
	c.golden("palette")
	c.press("a d o").golden("palette-off")
	c.send(tea.WindowSizeMsg{Width: 60, Height: 16}).expect("▌Adopt…", "Off: Only a live guest", "esc close")
}

func TestPaletteRunsAnActionThatHasNoKey(t *testing.T) {
	c, ran := openActions(t, kit.Action("Start", "Power it on", nil), kit.Action("Reboot", "Restart it", nil).Noted("up 41d"))
	c.press("?").expect("By name", "Reboot  Restart it").press("esc")
	c.press(": r b t").expect("▌Reboot", "up 41d").press("enter")
	c.press(": down enter").act("power").press(": s esc").act("zzz").expect("No action matches.")
	if want := []string{"Reboot", "Reboot", "Start"}; !slices.Equal(*ran, want) {
		t.Errorf("ran %q, want %q", *ran, want)
	}
}

func TestPaletteNeverRunsAnotherActionInPlaceOfOneThatIsOff(t *testing.T) {
	c, ran := openActions(t, kit.Action("Stop managing", "", nil), kit.Action("Stop…", "", nil).Writing())
	c.frame.session.ReadOnly = true
	if c.act(" STOP ").expect("opened with --read-only"); len(*ran) > 0 {
		t.Errorf("ran %q", *ran)
	}
}

func TestPaletteClosesWhenAScreenOpensUnderIt(t *testing.T) {
	c := openFleet(t, 0).press(":").send(kit.OpenMsg{Screen: kit.TextPager("Failure", "")})
	if strings.Contains(c.screen(), "enter run") {
		t.Errorf("the palette is still open:\n%s", c.screen())
	}
}

func TestPaletteUncoversNoPartOfASecret(t *testing.T) {
	const secret = "00000000-0000-0000-0000-000000000000"
	c := openFleet(t, 0).send(tea.WindowSizeMsg{Width: 100, Height: 24},
		kit.OpenMsg{Screen: kit.TextPager("Log", strings.Repeat(secret+"\n", 9))})
	if screen := c.press(":").screen(); strings.Contains(screen, "0000") {
		t.Errorf("the token is on the screen:\n%s", screen)
	}
}

func TestDetailsOfferEveryActionOfTheFleetOnThatGuestAlone(t *testing.T) {
	c := openFleet(t, 3).press("j")
	names := func() (names []string) {
		for _, action := range c.frame.top().Keys() {
			names = append(names, action.Name()+action.Disabled)
		}
		return names
	}
	inFleet := names()
	c.press("g space enter").expect("ledger-01")
	for _, name := range inFleet {
		ofTheList := slices.Contains([]string{"Filter", "Details", "Mark", "Mark all", "Sort…", "Reverse the order"}, name)
		if slices.Contains(names(), name) == ofTheList {
			t.Errorf("%q: the details have %q", name, names())
		}
	}
	c.press("r").expect("Rename ledger-01").press("esc").golden("details-actions")
	if c.send(kit.TabMsg{Tab: kit.NodesTab}); len(c.frame.stack) > 0 {
		t.Error("the details cover the tab that an action went to")
	}
}

func TestTheFrameScreensThatReportAFailure(t *testing.T) {
	c := openFleet(t, 0)
	fleet := c.frame.fleet
	fleet.Live.Stale, fleet.Live.Err = true, errors.New("x509: certificate signed by unknown authority")
	c.send(fleet).press("!").golden("problems")
	c.press("esc").send(kit.FailureMsg{Err: fleet.Live.Err}).golden("failure")
	c.press("esc o").golden("sort")
}

func TestChangesOutOfViewAreCountedAtTheEdge(t *testing.T) {
	c := openFleet(t, 40).press("G").expect("↑ 1 edited · ↑ 1 to create", "/45")
	c.golden("scrolled")
	c.press("O g").expect("↓ 1 edited · ↓ 1 to create").filter("oven").expect("1 edit filtered out")
}

func TestNamesLikeProduction(t *testing.T) {
	for name, want := range map[string]bool{
		"shop/prod": true, "prod01/default": true, "shopProd/default": true, "PRODUCTION/default": true, "shop/default eu-prd.tfvars": true,
		"pre/prod": true, "shop/preprod": false, "shop/pre-prod": false, "non_prod/default": false, "NonProd/default": false,
		"products/default": false, "shop/pre-production": false, "reproduce/default": false,
	} {
		if got := namedLikeProduction(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestProductionShowsOnAConfirmationWithoutColour(t *testing.T) {
	c := openFleet(t, 0)
	c.frame.session.VarFiles = []string{"envs/prod/terraform.tfvars"}
	c.frame.place = placeOf(c.frame.session, c.frame.fleet.Root)
	c.send(kit.OpenMsg{Screen: kit.Confirm(kit.Question{Title: "Apply", Ask: "Sure?"}, "apply", nil)})
	c.expect("prod/terraform.tfvars", "╰─ production").golden("production")
	if !strings.Contains(c.frame.View().Content, kit.Production.Of("╭")) {
		t.Error("the border lacks the accent")
	}
}

func TestANarrowPaletteShowsNoStubOfAReason(t *testing.T) {
	action := kit.Action("Plan only the selected guests…", "", nil).Unless(true, "The console was opened with --read-only.")
	for width, want := range map[int]string{54: "off", 74: "off: " + action.Disabled} {
		if got := paletteColumns([]kit.Binding{action}, width)[1].Cell(action).Text; got != want {
			t.Errorf("%d columns: got %q", width, got)
		}
	}
}

func TestPaletteIsFuzzyOnlyWhenNoWordMatches(t *testing.T) {
	actions := []kit.Binding{kit.Action("Stop (cut the power)", "", nil), kit.Action("Show the tour", "", nil)}
	for query, want := range map[string]string{"tour": "Show the tour", "stpw": "Stop (cut the power)"} {
		if found := search(actions, query); len(found) != 1 || found[0].Name() != want {
			t.Errorf("%q finds %v, want only %q", query, found, want)
		}
	}
}
