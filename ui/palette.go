package ui

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/sahilm/fuzzy"

	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

const (
	paletteWidth = 76
	paletteRows  = 16
	// paletteHelpLines is the room for what the selected action does, or why it is off.
	paletteHelpLines = 2
)

// palette searches the actions of the top screen by name.
type palette struct {
	// actions is called each time, because the cluster's state turns actions on and off.
	actions func() []kit.Binding
	input   textinput.Model
	list    kit.Table[kit.Binding]
}

func newPalette(actions func() []kit.Binding) *palette {
	return &palette{actions: actions, input: kit.NewInput(), list: kit.Table[kit.Binding]{Identity: kit.Binding.Name}}
}

// actions lists the enabled actions before the disabled ones.
func (f *frame) actions() []kit.Binding {
	var on, off []kit.Binding
	for _, binding := range slices.Concat(f.activeKeys()) {
		switch {
		case binding.Unlisted:
		case binding.Disabled == "":
			on = append(on, binding)
		default:
			off = append(off, binding)
		}
	}
	return append(on, off...)
}

// search ranks matches in this order: name prefix, word prefix, fuzzy name, help text.
// Shorter names come first, so an exact name wins even if its action is off.
func search(actions []kit.Binding, query string) []kit.Binding {
	query = strings.ToLower(strings.Join(strings.Fields(query), " "))
	names := lists.Map(actions, func(action kit.Binding) string { return strings.ToLower(action.Name()) })
	var found []kit.Binding
	taken := make([]bool, len(actions))
	take := func(i int, matches bool) {
		if matches && !taken[i] {
			found, taken[i] = append(found, actions[i]), true
		}
	}
	for i, name := range names {
		take(i, strings.HasPrefix(name, query))
	}
	if query != "" {
		length := func(action kit.Binding) int { return len(strings.TrimSuffix(action.Name(), "…")) }
		slices.SortStableFunc(found, func(a, b kit.Binding) int { return cmp.Or(length(a)-length(b), len(a.Keys)-len(b.Keys)) })
	}
	for i, name := range names {
		take(i, strings.Contains(name, " "+query))
	}
	// Beside a real match, fuzzy ones are noise: "tour" would list "Stop (cut the power)".
	if len(found) == 0 {
		for _, match := range fuzzy.Find(query, names) {
			take(match.Index, true)
		}
	}
	for i, action := range actions {
		take(i, strings.Contains(" "+strings.ToLower(action.Help), " "+query))
	}
	return found
}

func (p *palette) refresh() { p.list.SetRows(search(p.actions(), p.input.Value())) }

func (p *palette) update(msg tea.Msg) {
	p.list.Mouse(msg, 0)
	if kit.Type(&p.input, msg) {
		p.list.SetRows(nil)
	}
}

func (f *frame) paletteKeys() []kit.Binding {
	p := f.palette
	p.refresh()
	selected, exists := p.list.Selected()
	run := func() tea.Cmd {
		f.palette = nil
		return selected.Invoke()
	}
	keys := []kit.Binding{
		kit.Key("enter", "run", "Run this action", run).Unless(!exists, "No action matches."),
		kit.Key("esc ctrl+c", "close", "Close the palette", kit.Do(func() { f.palette = nil })),
	}
	// j, k, g and G are search text here, so they do not move the cursor.
	others := map[string]string{"up": "ctrl+p shift+tab", "down": "ctrl+n tab", "pgup": "", "pgdown": ""}
	for _, key := range p.list.Keys() {
		if more, moves := others[key.Keys[0]]; moves {
			keys = append(keys, kit.Key(key.Keys[0]+" "+more, "", key.Help, key.Run))
		}
	}
	return keys
}

// withPalette dims a pane and draws the palette over it.
func (f *frame) withPalette(pane []string) []string {
	title := "Actions"
	if subject, names := f.top().(kit.Subject); names && subject.Subject() != "" {
		title = subject.Subject()
	}
	// The top edge stays in place while the palette shrinks to the matches.
	const ownLines = paletteHelpLines + 4
	f.palette.refresh()
	width, most := min(paletteWidth, f.width-4), min(paletteRows+ownLines, len(pane)-2)
	height := min(max(len(f.palette.list.Rows()), 1)+ownLines, most)
	box := kit.Pane(f.palette.view(title, width-2, height-1), width, height, f.place.accent())
	x, y := (f.width-width)/2, max((len(pane)-most)/3, 1)
	for i, line := range pane {
		// Redact first: a secret that is partly covered would no longer match.
		line = ansi.Strip(f.session.Redactor.Own(line))
		if pane[i] = kit.Dim.Of(line); i >= y && i < y+height {
			left, right := ansi.Truncate(line, x, ""), ansi.TruncateLeft(line, x+width, "")
			if x <= 2 { // Single letters beside it would only be noise.
				left, right = ansi.Truncate(line, 1, ""), " "+ansi.TruncateLeft(line, f.width-1, "")
			}
			pane[i] = kit.Fit(kit.Dim.Of(kit.Fit(left, x))+box[i-y]+kit.Dim.Of(right), f.width)
		}
	}
	return pane
}

func (p *palette) view(title string, width, height int) string {
	p.input.SetWidth(width - 5)
	p.list.Columns = paletteColumns(p.actions(), width)
	room := height - paletteHelpLines - 3
	_, rows, _ := strings.Cut(p.list.View(width, room+1), "\n")
	selected, exists := p.list.Selected()
	about, style := selected.Help, kit.Dim
	if !exists {
		rows = " No action matches."
	} else if selected.Disabled != "" {
		about, style = "Off: "+selected.Disabled, kit.Caution
	}
	lines := slices.Concat(
		[]string{kit.Title(title), " " + kit.Accent.Of(":") + " " + p.input.View()},
		kit.Box(rows, width, room),
		[]string{kit.Rule(width)},
	)
	for _, line := range kit.Wrap(redact.Printable(about), width-2, 0) {
		lines = append(lines, " "+style.Of(line))
	}
	return strings.Join(lines, "\n")
}

// paletteColumns do not depend on the query, so they do not move while the user types.
func paletteColumns(actions []kit.Binding, width int) []kit.Column[kit.Binding] {
	const gaps, shortestReason = 6, 20
	nameWidth, keyWidth := 1, 1
	for _, action := range actions {
		nameWidth, keyWidth = max(nameWidth, kit.Width(action.Name())), max(keyWidth, kit.Width(action.Label()))
	}
	nameWidth = min(nameWidth, width-keyWidth-gaps-12)
	noteWidth := width - nameWidth - keyWidth - gaps
	cell := func(action kit.Binding, text string, style kit.Style) kit.Cell {
		if action.Disabled != "" {
			style = kit.Dim
		}
		return kit.Cell{Text: text, Style: style}
	}
	return []kit.Column[kit.Binding]{
		{Width: nameWidth, Cell: func(action kit.Binding) kit.Cell { return cell(action, action.Name(), kit.Plain) }},
		{Width: noteWidth, Cell: func(action kit.Binding) kit.Cell {
			switch {
			case action.Disabled == "":
				return cell(action, action.Note, kit.Dim)
			case noteWidth < shortestReason: // The whole reason is shown under the list.
				return cell(action, "off", kit.Dim)
			}
			return cell(action, "off: "+action.Disabled, kit.Dim)
		}},
		{Width: keyWidth, Right: true, Cell: func(action kit.Binding) kit.Cell { return cell(action, action.Label(), kit.Accent) }},
	}
}
