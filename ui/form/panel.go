package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

// viewPanel draws what is below the fields: the help of the current one, then what the whole edit does.
// It has at most height lines, and shortens the help first.
func (f *formScreen) viewPanel(width, height int) []string {
	r := f.current()
	var outcome []string
	if problem := cmp.Or(f.preview.problems[r.Path], f.preview.err); problem != nil {
		outcome = kit.Message(model.Blocker, problem.Error(), width)
	}
	// This field's problems come first, but a note must not hide a restart.
	var own, others []model.Finding
	for _, finding := range f.preview.findings {
		if finding.Severity != model.Note && f.preview.concerns(r, finding) {
			own = append(own, finding)
		} else {
			others = append(others, finding)
		}
	}
	outcome = append(outcome, findingLines(own, width, height)...)
	if proposal := f.preview.proposal; proposal != nil {
		shown := min(len(proposal.Changes), max(height, 0)+1)
		outcome = append(outcome, changeLines(proposal.Changes[:shown], width)...)
	}
	outcome = append(outcome, findingLines(others, width, height)...)

	help := f.helpLines(r, width)
	help = help[:max(min(len(help), max(height-len(outcome), height/3)), 0)]
	if len(help) > 0 && len(help)+len(outcome) < height {
		help = append(help, "")
	}
	lines := slices.Concat(help, outcome)
	if len(lines) > height && height > 0 {
		lines = append(lines[:height-1], kit.Dim.Of(" … the rest is shown before you save"))
	}
	return lines
}

func (f *formScreen) helpLines(r row, width int) []string {
	var lines []string
	if choices := f.choiceLine(); choices != "" {
		lines = append(lines, kit.Fit(choices, width))
	}
	facts := []string{r.Help}
	if r.Help == "" && len(r.Attributes) > 0 && !isSetting(r.Path) {
		if attribute := strings.ReplaceAll(r.Attributes[0], ".0.", "."); attribute != r.Path {
			facts[0] = "Sets " + attribute
		}
	}
	if r.Unit > 0 && strings.EqualFold(r.Help, unitNames[r.Unit]) {
		facts = nil
	}
	if r.Unknown != differs {
		facts = append(facts, prefixed("Unknown: ", r.Unknown))
	}
	if r.Unit > 0 && r.takesText() {
		facts = append(facts, fmt.Sprintf("Type a size such as 8G or 512M. A plain number is in %s", unitNames[r.Unit]))
	}
	facts = append(facts, prefixed("From ", r.Source)+prefixed(", shared with ", namesOrCount(r.SharedWith, 6)))
	var shadowed []string
	for _, place := range f.form.Shadowed {
		shadowed = append(shadowed, place.String())
	}
	facts = append(facts, prefixed(f.form.Location.File+" overrides ", strings.Join(shadowed, ", ")))
	for _, fact := range facts {
		if fact = strings.TrimPrefix(fact, ", "); fact != "" {
			text := " " + redact.Printable(strings.Join(strings.Fields(fact), " "))
			lines = append(lines, kit.Dim.Lines(kit.Wrap(text, width, 0))...)
		}
	}
	return lines
}

var unitNames = map[model.Size]string{model.Byte: "bytes", model.KiB: "KiB", model.MiB: "MiB", model.GiB: "GiB", model.TiB: "TiB"}

func (f *formScreen) choiceLine() string {
	const most = 20
	matches := f.matches()
	_, word := f.word()
	var line strings.Builder
	for i, c := range matches[:min(len(matches), most)] {
		style := kit.Plain
		if c.value == word || (i == 0 && f.completion() != "") {
			style = kit.Accent
		}
		line.WriteString(" " + style.Of(redact.Printable(c.value)) + kit.Dim.Of(redact.Printable(prefixed(" ", c.detail))) + "  ")
	}
	return line.String()
}
