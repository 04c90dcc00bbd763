package form

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

const (
	// wideScreen is the width from which the diff is shown beside the fields.
	wideScreen = 140
	// panelLines is the minimum height of the help and the impact below the fields.
	panelLines = 5
	wasWidth   = 12
)

// View implements kit.Screen.
func (f *formScreen) View(width, height int) string {
	if len(f.rows) == 0 {
		return kit.Spread(kit.Title(f.title), kit.Dim.Of("reading… "), width)
	}
	if width < wideScreen {
		return f.viewFields(width, height)
	}
	left := max(width*11/20, 84)
	right := width - left - 1
	diff := []string{kit.Dim.Of(" It appears here as you type.")}
	if proposal := f.preview.proposal; proposal != nil && !proposal.Empty() {
		diff = kit.Diff(proposal.Diff, right)
	}
	return kit.Beside(f.viewFields(left, height), kit.Title("Diff")+"\n"+strings.Join(diff, "\n"), left, right, height)
}

func (f *formScreen) viewFields(width, height int) string {
	aside := redact.Printable(f.form.Location.String())
	if f.saveWanted {
		aside = "checking…"
	}
	lines := []string{kit.Spread(kit.Title(f.title), kit.Dim.Of(aside+" "), width)}
	if f.banner != "" {
		lines = append(lines, kit.Caution.Lines(kit.Wrap(" ! "+redact.Printable(f.banner), width, 2))...)
		lines = lines[:min(len(lines), max(height/4, 2))]
	}
	if f.search != nil {
		f.search.input.SetWidth(max(width-9, 1))
		lines = append(lines, " "+kit.Accent.Of("Find")+"  "+f.search.input.View())
	}
	listed, free := f.listed(), height-len(lines)-1
	// The panel has a minimum height, so that the fields do not move, and grows when it needs to.
	panel := f.viewPanel(width, free-min(len(listed), max(free/3, 3)))
	room := min(len(listed), max(free-max(len(panel), min(panelLines, free/3)), 1))
	at := slices.Index(listed, f.cursor)
	f.top = max(min(f.top, at-f.headingsAbove(listed, at), len(listed)-room), at-room+1, 0)
	labelWidth, valueWidth := f.columns(width)
	f.shown = map[int]int{}
	var window []string
	for _, at := range listed[f.top : f.top+room] {
		f.shown[len(lines)+len(window)] = at
		window = append(window, f.viewRow(at, labelWidth, valueWidth, width))
	}
	if len(listed) == 0 {
		window, panel = []string{kit.Dim.Of(" No field matches.")}, nil
	}
	lines = slices.Concat(lines, strings.Split(kit.Scrolled(window, f.top, room, len(listed)), "\n"), []string{kit.Rule(width)}, panel)
	return strings.Join(lines[:min(len(lines), height)], "\n")
}

// headingsAbove counts the lines that scroll into view along with a row: its headings, or else the one before it.
func (f *formScreen) headingsAbove(listed []int, at int) (count int) {
	for at-count > 0 && !f.rows[listed[at-count-1]].selectable() {
		count++
	}
	return max(count, 1)
}

// columns fits the longest label and the typical values. A long value pushes its own notes to the right.
func (f *formScreen) columns(width int) (label, value int) {
	for _, r := range f.rows {
		label = max(label, 2*r.Depth+kit.Width(r.Label))
		if size := kit.Width(r.Text); size <= width/5 {
			value = max(value, size)
		}
	}
	return min(label, width/3) + 2, max(value, 8) + 2
}

func (f *formScreen) viewRow(at, labelWidth, valueWidth, width int) string {
	r := f.rows[at]
	if r.isSectionTitle {
		return " " + kit.Accent.Of(r.Label)
	}
	focused, label, value, notes := at == f.cursor, redact.Printable(r.Label), "", ""
	if r.isAddLine {
		label = kit.Dim.Of("+ add to " + label)
	}
	label = strings.Repeat("  ", r.Depth+1) + label
	if r.takesText() {
		label, notes = kit.Fit(label, labelWidth)+"  ", f.notes(r)
		room := width - 1 - kit.Width(label)
		room = max(room-min(kit.Width(notes), room*2/3), valueWidth)
		value = f.viewValue(r, focused, room-2)
		value = kit.Fit(value, min(max(kit.Width(value)+1, valueWidth-1), room-1)) + " "
	}
	switch _, changed := f.draft.find(r.Path); {
	case !focused:
		return kit.Fit(" "+label+value+notes, width)
	case r.takesText() && (changed || !f.untouched):
		// The bar covers only the label, or it would hide the text cursor and the colour of the impact.
		return kit.Fit(kit.RowBar(strings.TrimSuffix(label, " "), kit.Width(label))+" "+value+notes, width)
	}
	return kit.RowBar(label+value+notes, width)
}

func (f *formScreen) viewValue(r row, focused bool, room int) string {
	typed, changed := f.draft.find(r.Path)
	text := f.textOf(r)
	if focused && !f.untouched && (!isLong(text) || r.Sensitive) {
		f.input.SetWidth(max(room, 1))
		// The input scrolls only when its cursor is set.
		f.input.SetCursor(f.input.Position())
		input := f.input
		if dotted := maskSecrets(input.Value()); dotted != input.Value() {
			input.SetValue(dotted)
		}
		return strings.TrimRight(input.View(), " ") + kit.Dim.Of(r.impliedSize(text))
	}
	shown, style := oneLine(r, r.format(text)), kit.Plain
	switch {
	case changed && typed.Operation == editing.Unset:
		shown, style = "(default)", kit.Accent
	case changed:
		style = kit.Accent
	case r.Unknown == differs:
		shown, style = "(varies)", kit.Dim
	case r.Unknown != "":
		shown, style = "(unknown)", kit.Dim
	case !r.Written:
		shown, style = cmp.Or(shown, "–"), kit.Dim
	}
	return style.Of(shown)
}

// impliedSize shows the size that a plain number means, because 16 is not 16G in a field that is in MiB.
func (r row) impliedSize(text string) string {
	if _, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || r.format(text) == text || r.Kind == editing.BoolField {
		return ""
	}
	return "= " + r.format(text)
}

// maskSecrets hides the secrets inside a line that is being typed, and keeps its length for the cursor.
func maskSecrets(text string) string {
	for _, secret := range redact.Inside(text) {
		for _, opening := range []string{"=", ":", " ", `"`, "'", "/"} {
			text = strings.ReplaceAll(text, opening+secret, opening+strings.Repeat("•", len([]rune(secret))))
		}
	}
	return text
}

// oneLine fits a value on one line, and hides a secret.
func oneLine(r row, text string) string {
	first, _, long := strings.Cut(redact.New().Source(strings.TrimSpace(text)), "\n")
	switch {
	case r.Sensitive && (text != "" || r.Written):
		return redact.Mask
	case long:
		return redact.Printable(first) + " … " + model.Count(strings.Count(strings.TrimSpace(text), "\n")+1, "line")
	}
	return redact.Printable(first)
}

// notes draws what follows a value: where it comes from or what it was, then what it does.
func (f *formScreen) notes(r row) string {
	typed, changed := f.draft.find(r.Path)
	origin := ""
	switch {
	case isSetting(r.Path) || (changed && f.wholeEdit):
	case changed && r.Sensitive:
		origin = "changed"
	case changed && r.Unknown == differs:
		origin = "varied"
	case changed && r.Text == "" && (r.Kind == editing.ListField || r.Unknown != ""):
	case changed && r.Text == "":
		origin = "was unset"
	case changed:
		origin = kit.Fit("was "+oneLine(r, r.Text), wasWidth+6)
	case r.Expression != "":
		origin = "= " + redact.Printable(r.Expression)
	case r.OnlyShared:
		origin = "shared"
	case !r.Written && r.Text != "":
		origin = "default"
	case r.Required && r.Text == "" && !r.Written:
		origin = "required"
	}
	if changed && (typed.Shared || f.preview.shared[r.Path] != nil) {
		origin = strings.TrimSpace(origin) + ", for all"
	}
	origin = strings.TrimSpace(origin)
	verdict := f.verdict(r)
	if verdict == "" && r.Subject == editing.NodeSubject {
		verdict = kit.Dim.Of(f.roomOn(strings.TrimSpace(f.textOf(r))))
	}
	if verdict == "" || (origin == "" && f.wholeEdit) {
		return kit.Dim.Of(origin) + verdict
	}
	return kit.Dim.Of(kit.Fit(origin, max(kit.Width(origin)+1, wasWidth-1))) + " " + verdict
}

// verdict returns a row's error, worst finding or impact. It may lag by one key press.
func (f *formScreen) verdict(r row) string {
	if problem := f.preview.problems[r.Path]; problem != nil {
		return kit.Danger.Of("✗ " + redact.Printable(problem.Error()))
	}
	typed, _ := f.preview.draft.find(r.Path)
	alone, changed := f.preview.effects[typed]
	if at := slices.IndexFunc(f.preview.findings, func(finding model.Finding) bool { return f.preview.concerns(r, finding) }); at >= 0 {
		if worst := f.preview.findings[at]; worst.Severity == model.Blocker || alone.routine || !changed {
			sign, style := kit.SeverityMark(worst.Severity)
			return style.Of(sign + " " + redact.Printable(cmp.Or(worst.Gist, worst.WithoutName().Message)))
		}
	}
	return alone.words
}

func (f *formScreen) roomOn(node string) string {
	if at := slices.IndexFunc(f.nodes, func(c choice) bool { return c.value == node && c.detail != "" }); at >= 0 {
		return redact.Printable(node + ": " + f.nodes[at].detail)
	}
	return ""
}
