package setup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/starting"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

const (
	labelWidth = 25
	// helpLines is kept free below the questions, however many there are.
	helpLines = 4
)

// View implements kit.Screen.
func (f *form) View(width, height int) string {
	questions := f.questions()
	rows := make([]string, len(questions))
	for i, question := range questions {
		rows[i] = f.row(question, i == f.cursor, width)
	}
	room := max(height-1-helpLines, 2)
	f.scroller.Reveal(f.cursor, f.cursor, room)
	title := kit.Spread(kit.Title("New root in "+filepath.Base(f.interview.Dir)), kit.Dim.Of(f.status()+" "), width)
	lines := strings.Split(title+"\n"+f.scroller.View(rows, room)+"\n"+kit.Rule(width), "\n")
	lines = append(lines, f.below(width, height-len(lines))...)
	return strings.Join(lines[:min(len(lines), max(height, 0))], "\n")
}

func (f *form) status() string {
	switch survey := f.interview.Survey; {
	case f.step == starting.ConnectionStep:
		return "1 of 2: the cluster"
	case survey == nil:
		return "2 of 2: cluster not read"
	default:
		return fmt.Sprintf("2 of 2: Proxmox VE %s, %s", redact.Printable(survey.Version), model.Count(len(survey.Nodes), "node"))
	}
}

func (f *form) row(question starting.Question, focused bool, width int) string {
	answer := f.interview.Answers[question.Key]
	label, value := " "+kit.Fit(question.Label, labelWidth-1), redact.Printable(answer)
	if question.Key == starting.TokenKey {
		value = strings.Repeat("*", min(len(answer), 12))
	}
	if focused {
		label = kit.RowBar(question.Label, labelWidth)
		if !f.showsChoice {
			f.input.SetWidth(max(width-labelWidth-6, 1))
			value = f.input.View()
		}
	}
	if answer == "" {
		value = kit.Dim.Of(redact.Printable(f.placeholder(question)))
	}
	if at := f.chosen(question); at >= 0 {
		if focused && len(question.Choices) > 1 {
			value = fmt.Sprintf("‹ %s › %d of %d", strings.TrimRight(value, " "), at+1, len(question.Choices))
		}
		value += "  " + kit.Dim.Of(redact.Printable(question.Choices[at].Detail))
	}
	sign := " "
	if question.Problem != nil {
		sign = kit.Danger.Of("✗")
	}
	return kit.Fit(label+sign+" "+value, width)
}

func (f *form) placeholder(question starting.Question) string {
	if question.Key == starting.TokenKey && f.outcome.HasCredentials() {
		return "from the environment"
	}
	return cmp.Or(question.Default, "none")
}

// below draws the current error or else the help, and then the remaining findings.
func (f *form) below(width, height int) []string {
	question := f.current()
	switch {
	case f.reading:
		return []string{" Reading the cluster…"}
	case f.failure != nil:
		fix := "Correct the lines above, or press ctrl+o to continue without the cluster."
		if errors.Is(f.failure, model.ErrUntrusted) {
			fix = "To accept it unchecked, choose yes above."
		}
		return kit.Findings([]model.Finding{{Severity: model.Blocker, Message: f.failure.Error(), Fix: fix}}, width)
	case question.Problem != nil:
		return kit.Message(model.Blocker, question.Problem.Error(), width)
	}
	help := flagValue.ReplaceAllStringFunc(question.Help, asProse)
	lines := append(kit.Wrap(" "+report.Capitalize(help)+".", width, 0), "")
	if f.step == starting.SettingsStep {
		// Those that do not fit are printed once the root is written.
		for _, finding := range f.outcome.Findings {
			if more := kit.Findings([]model.Finding{finding}, width); len(lines)+len(more) <= height {
				lines = append(lines, more...)
			}
		}
		return lines
	}
	if !f.outcome.HasCredentials() {
		const advice = " No token yet? Press esc for the pveum commands that create one, and run init again. " +
			"Or continue without one, and without choices from the cluster."
		lines = append(lines, kit.Wrap(advice, width, 0)...)
	}
	return lines
}

// flagValue is the word of a help text that names its flag's value.
var flagValue = regexp.MustCompile("`[A-Z/]+`")

func asProse(word string) string {
	if word = strings.Trim(word, "`"); word == "URL" || word == "VMID" {
		return word
	}
	return strings.ToLower(word)
}
