package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

type helpScreen struct{ *kit.Pager }

func (f *frame) showHelp() tea.Cmd {
	if _, shown := f.top().(helpScreen); shown {
		return kit.Close(f.top())
	}
	here, everywhere := f.screenKeys(), f.frameKeys()
	return f.open(helpScreen{kit.NewPager("Keys", func(width int) []string {
		return slices.Concat(helpSection("Here", here, width), helpSection("Everywhere", everywhere, width))
	})})
}

func helpSection(title string, keys []kit.Binding, width int) []string {
	const labelWidth = 15
	lines := []string{"", " " + kit.Dim.Of(title)}
	for _, key := range keys {
		text := key.Help
		if key.Disabled != "" {
			text += " " + kit.Dim.Of("(off: "+key.Disabled+")")
		}
		label := kit.Accent.Of(key.Labels())
		for _, line := range kit.Wrap(text, width-labelWidth-4, 0) {
			lines = append(lines, "  "+kit.Fit(label, labelWidth)+" "+line)
			label = ""
		}
	}
	return lines
}
