package kit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestPaneJoinsRulesDividersAndScrollBars(t *testing.T) {
	left := Spread(Title("Left"), "ok ", 20) + "\n" + Scrolled([]string{" c", " d"}, 2, 2, 4) + "\n" + Heading("Part", 20) + "\n text"
	view := Beside(left, Title("Right")+"\n one", 20, 12, 5) + Edge("note")
	want := `╭─ Left ──────── ok ─┬─ Right ────╮
│ c                  │ one        │
│ d                  ┃            │
├─ Part ─────────────┤            │
│ text               │            │
╰─ note ───── 3–4/4 ─┴────────────╯`
	if got := ansi.Strip(strings.Join(Pane(view, 35, 6, Border), "\n")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAPaneHasItsSizeWhateverItHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var line string
		for range random.IntN(12) {
			line += []string{"word", " ", "      ", "数据库", Danger.Of("red "), Dim.Of(" ")}[random.IntN(6)]
		}
		return line
	}
	for range 500 {
		width, height := 58+random.IntN(40), 8+random.IntN(10)
		view := Spread(text(), text(), width-2) + "\n" + Scrolled([]string{text(), text()}, 9990, 2, 10000) + "\n" +
			Heading(text(), width-2)
		if random.IntN(2) == 0 {
			view = Beside(view, text(), width-23, 20, height-1)
		}
		lines := Pane(view+Edge(text()), width, height, Border)
		for _, line := range lines {
			if Width(line) != width || len(lines) != height || strings.Contains(line, "\x1b_") {
				t.Fatalf("at %dx%d:\n%q\n%s", width, height, line, ansi.Strip(strings.Join(lines, "\n")))
			}
		}
	}
}

func TestWidthAgreesWithTheLibrary(t *testing.T) {
	lines := []string{"", "a·–…", Danger.Of("● up") + " 数据库", "e\u0301", "▶\ufe0f", "\x1b[2Jx", Scrolled([]string{"row"}, 0, 1, 2)}
	for r := '─'; r <= '◯'; r++ {
		lines = append(lines, Dim.Of(string(r)))
	}
	for _, line := range lines {
		if got, want := Width(line), ansi.StringWidth(line); got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}

func TestFooterGivesSpareHintsOnlyTheRoomThatIsLeft(t *testing.T) {
	keys := []Binding{Key("d", "", "", nil).IfRoom("remove"), Key("e", "edit", "", nil), {Title: "Reboot", Hint: "reboot"}}
	for width, want := range map[int]string{20: " e edit      ? help ", 30: " d remove  e edit      ? help "} {
		if got := ansi.Strip(Footer(keys, []Binding{Key("?", "help", "", nil)}, width)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheBarOfADangerousRowIsRed(t *testing.T) {
	table := Table[int]{Identity: func(n int) string { return fmt.Sprint(n) }, Columns: []Column[int]{
		{Cell: func(n int) Cell { return Cell{"row", []Style{Plain, Danger}[n]} }},
	}}
	table.SetRows([]int{0, 1})
	for _, style := range []Style{Accent, Danger} {
		if view := table.View(10, 3); !strings.Contains(view, style.Inverted().Of("▌row      ")) {
			t.Errorf("got %q", view)
		}
		table.Next()
	}
}

func TestAListIsCutBetweenWords(t *testing.T) {
	for width, want := range map[int]string{15: "role-db env-dev", 14: "role-db …", 9: "role-db …", 8: "role-db env-dev"} {
		if got := firstWords("role-db env-dev", width); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}
