package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

func TestReferencePageIsUpToDate(t *testing.T) {
	f := openFleet(t, 3).frame
	var page strings.Builder
	page.WriteString("# Keys\n\n`make docs` generates this page from the bindings. " +
		"On any screen `?` lists the active keys, and `f1` does so while you type.\n" +
		"`:` searches the actions by name, and shows why one is disabled. Some actions have no key, and are found only there.\n" +
		"The Fleet actions also work in the details of a guest.\n" +
		"The mouse wheel scrolls, and a click selects a row or a tab. Hold shift to select text.\n")
	movement := new(kit.Scroller).Keys()
	describe(&page, "Everywhere", slices.Concat(f.frameKeys(), []kit.Binding{kit.Key("esc", "", "Go back", nil)}, movement))
	for _, tab := range f.tabs {
		describe(&page, string(tab.name), slices.DeleteFunc(tab.screen.Keys(), func(key kit.Binding) bool {
			return slices.ContainsFunc(movement, func(common kit.Binding) bool { return common.Help == key.Help })
		}))
	}
	describe(&page, "With all roots", (&frame{allRoots: &allRoots{}}).rootKeys())
	kittest.CompareFile(t, "../docs/keys.md", page.String())
}

func describe(page io.Writer, title string, keys []kit.Binding) {
	fmt.Fprintf(page, "\n## %s\n\n| Key | Does |\n|---|---|\n", title)
	for _, key := range keys {
		label := "`" + strings.ReplaceAll(key.Labels(), " ", "` `") + "`"
		if len(key.Keys) == 0 {
			label = "`:` " + key.Title
		}
		fmt.Fprintf(page, "| %s | %s |\n", label, key.Help)
	}
}
