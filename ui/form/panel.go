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
func (f *sheet) viewPanel(width, height int) []string {
	r := f.current()
	var outcome []string
	if problem := cmp.Or(f.preview.problems[r.Path], f.preview.err); problem != nil {
		outcome = kit.Findings([]model.Finding{{Severity: model.Blocker, Message: problem.Error()}}, width)
	}
	// What is wrong with this field comes first, but a mere note must not hide a restart.
	var own, others []model.Finding
	for _, finding := range f.preview.findings {
		if finding.Severity != model.Note && f.preview.concerns(r, finding) {
			own = append(own, finding)
		} else {
			others = append(others, finding)
		}
	}
	outcome = append(outcome, findingLines(own, width, height)...)
	if f.preview.proposal != nil {
		outcome = append(outcome, changeLines(f.preview.proposal.Changes[:min(len(f.preview.proposal.Changes), max(height, 0)+1)], width)...)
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

func (f *sheet) helpLines(r row, width int) []string {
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
		facts = append(facts, fmt.Sprintf("Type a size such as 8G or 512M. A bare number counts %s", unitNames[r.Unit]))
	}
	facts = append(facts, prefixed("From ", r.Source)+prefixed(", shared with ", someOf(r.SharedWith, 6)))
	var shadowed []string
	for _, place := range f.form.Shadowed {
		shadowed = append(shadowed, place.String())
	}
	facts = append(facts, prefixed(f.form.Location.File+" wins over ", strings.Join(shadowed, ", ")))
	for _, fact := range facts {
		if fact = strings.TrimPrefix(fact, ", "); fact != "" {
			for _, line := range kit.Wrap(" "+redact.Printable(strings.Join(strings.Fields(fact), " ")), width, 0) {
				lines = append(lines, kit.Dim.Of(line))
			}
		}
	}
	return lines
}

var unitNames = map[model.Size]string{model.Byte: "bytes", model.KiB: "KiB", model.MiB: "MiB", model.GiB: "GiB", model.TiB: "TiB"}

func (f *sheet) choiceLine() string {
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
