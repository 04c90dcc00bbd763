package ui

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
	"pvefleet/ui/kit"
)

func TestAFixNamesTheKeyOfItsCommand(t *testing.T) {
	keys := openFleet(t, 3).frame.tabs[0].screen.Keys()
	for command, title := range map[model.Command]string{
		model.CommandStart: "Start", model.CommandStop: "Stop (cut the power)", model.CommandConsole: "Console",
		model.CommandWebLink: "Copy the web interface link", model.CommandDiagnose: "Why is it not up?", model.CommandAdopt: "Adopt…",
		model.CommandRestore: "Restore from a backup…", model.CommandBackups: "Restore a guest that is gone…",
	} {
		key := keys[slices.IndexFunc(keys, func(key kit.Binding) bool { return key.Title == title })]
		want := "press " + key.Label()
		if key.Label() == "" {
			want = "press : and choose " + strings.TrimSuffix(title, " (cut the power)")
		}
		finding := model.Finding{}.Advising(model.Advice{Before: "To fix it, ", Command: command, Guest: "web-01", After: "."})
		shown := ansi.Strip(strings.Join(kit.Findings([]model.Finding{finding}, 200), "\n"))
		if !strings.HasSuffix(shown, "To fix it, go to web-01 in Fleet, then "+want+".") {
			t.Errorf("%s is shown as %q, and its key is %q", command, shown, want)
		}
		if !strings.HasPrefix(finding.Fix, "To fix it, run `pvefleet ") || !strings.HasSuffix(finding.Fix, " web-01`.") {
			t.Errorf("the command line says %q", finding.Fix)
		}
	}
}
