package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

const helpColumnsFrom = 140

type helpScreen struct{ *kit.Pager }

func (f *frame) showHelp() tea.Cmd {
	if _, shown := f.top().(helpScreen); shown {
		return kit.Close(f.top())
	}
	var here, keyless []kit.Binding
	for _, key := range f.screenKeys() {
		if len(key.Keys) > 0 {
			here = append(here, key)
		} else {
			key.Keys, key.Help = []string{":"}, kit.Strong.Of(redact.Printable(key.Title))+"  "+key.Help
			keyless = append(keyless, key)
		}
	}
	everywhere := f.frameKeys()
	return f.open(helpScreen{kit.NewPager("Keys", func(width int) []string {
		if width < helpColumnsFrom {
			return slices.Concat(helpSection("Here", here, width), helpSection("By name", keyless, width),
				helpSection("Everywhere", everywhere, width))[1:]
		}
		half := width / 2
		left := helpSection("Here", here, half)
		right := slices.Concat(helpSection("By name", keyless, half), helpSection("Everywhere", everywhere, half))
		return kit.TwoColumns(left, right, half)
	})})
}

func helpSection(title string, keys []kit.Binding, width int) []string {
	const labelWidth = 15
	if len(keys) == 0 {
		return nil
	}
	lines := []string{"", kit.Title(title)}
	for _, key := range keys {
		text := key.Help
		if key.Disabled != "" {
			text += " " + kit.Dim.Of("(off: "+redact.Printable(key.Disabled)+")")
		}
		label := kit.Accent.Of(key.Labels())
		for _, line := range kit.Wrap(text, width-labelWidth-4, 0) {
			lines = append(lines, "  "+kit.Fit(label, labelWidth)+" "+line)
			label = ""
		}
	}
	return lines
}
