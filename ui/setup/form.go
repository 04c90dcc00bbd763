// Package setup is the form of init: first the connection, then the settings, with choices from the cluster.
package setup

import (
	"maps"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/starting"
	"pvefleet/ui/kit"
)

type form struct {
	interview starting.Interview
	read      starting.ReadCluster

	step    starting.Step
	outcome starting.Outcome
	cursor  int
	input   textinput.Model
	// showsChoice is set while the input holds a choice, which typing replaces.
	showsChoice bool
	reading     bool
	failure     error
	scroller    kit.Scroller
	accepted    bool
}

type clusterRead struct {
	survey *model.Survey
	err    error
}

func newForm(interview starting.Interview, read starting.ReadCluster) *form {
	f := &form{interview: interview, read: read, input: kit.NewInput()}
	f.interview.Answers = map[string]string{}
	maps.Copy(f.interview.Answers, interview.Answers)
	f.enter(starting.ConnectionStep)
	return f
}

func (f *form) enter(step starting.Step) {
	f.step, f.failure, f.outcome = step, nil, f.interview.Outcome()
	f.focus(0)
}

// questions returns this step's questions. A flag-only question is included if it has an answer, so that it can be fixed.
func (f *form) questions() []starting.Question {
	return slices.DeleteFunc(slices.Clone(f.outcome.Questions), func(q starting.Question) bool {
		_, answered := f.interview.Answers[q.Key]
		if q.Step == starting.FlagOnly && answered {
			return f.step != starting.SettingsStep
		}
		return q.Step != f.step
	})
}

func (f *form) current() starting.Question { return f.questions()[f.cursor] }

func (f *form) focus(cursor int) {
	f.cursor = max(min(cursor, len(f.questions())-1), 0)
	question := f.current()
	f.input.SetValue(f.interview.Answers[question.Key])
	f.input.CursorEnd()
	f.input.EchoMode = textinput.EchoNormal
	if question.Key == starting.TokenKey {
		f.input.EchoMode = textinput.EchoPassword
	}
	f.showsChoice = f.chosen(question) >= 0
}

// chosen returns the index of the selected choice, or -1 if something else was typed.
func (f *form) chosen(question starting.Question) int {
	answer := strings.TrimSpace(f.interview.Answers[question.Key])
	return slices.IndexFunc(question.Choices, func(c starting.Choice) bool { return answer == "" || strings.EqualFold(c.Value, answer) })
}

func (f *form) answer(text string) {
	f.interview.Answers[f.current().Key] = text
	f.outcome, f.failure = f.interview.Outcome(), nil
}

func (f *form) cycle(by int) {
	question := f.current()
	count := len(question.Choices)
	f.answer(question.Choices[(max(f.chosen(question), 0)+by+count)%count].Value)
	f.focus(f.cursor)
}

// Typing implements kit.Typist.
func (f *form) Typing() bool { return true }

// Update implements kit.Screen.
func (f *form) Update(msg tea.Msg) tea.Cmd {
	if read, ok := msg.(clusterRead); ok && f.reading {
		if f.reading, f.failure = false, read.err; read.err == nil {
			f.interview.Survey = read.survey
			f.enter(starting.SettingsStep)
		}
	}
	if f.reading {
		return nil
	}
	input := f.input
	if f.showsChoice {
		input.Reset()
	}
	key, _ := msg.(tea.KeyPressMsg)
	if kit.Type(&input, msg) || f.showsChoice && key.Code == tea.KeyBackspace {
		f.input, f.showsChoice = input, false
		f.answer(input.Value())
	} else if !f.showsChoice {
		f.input = input
	}
	return nil
}

// Keys implements kit.Screen.
func (f *form) Keys() []kit.Binding {
	if f.reading {
		return []kit.Binding{kit.Key("esc", "stop waiting", "Stop waiting for the cluster", kit.Do(func() { f.reading = false }))}
	}
	keys := []kit.Binding{
		kit.Key("down tab", "next", "Go to the next line", kit.Do(func() { f.focus(f.cursor + 1) })),
		kit.Key("up shift+tab", "", "Go to the line above", kit.Do(func() { f.focus(f.cursor - 1) })),
	}
	if len(f.current().Choices) > 1 && (f.showsChoice || f.input.Value() == "") {
		keys = append(keys,
			kit.Key("right", "choose", "Select the next choice", kit.Do(func() { f.cycle(1) })),
			kit.Key("left", "", "Select the previous choice", kit.Do(func() { f.cycle(-1) })))
	}
	if f.step == starting.ConnectionStep {
		return append(keys,
			kit.Key("enter", f.enterHint("connect"), "Go to the next line. On the last line, read the cluster.", f.onLastLine(f.connect)),
			kit.Key("ctrl+o", "continue offline", "Continue without reading the cluster", f.skipCluster),
			kit.Key("esc", "quit", "Quit without writing anything", func() tea.Cmd { return tea.Quit }))
	}
	return append(keys,
		kit.Key("ctrl+s", "write the root", "Write the root", f.accept),
		kit.Key("enter", "", "Go to the next line. On the last line, write the root.", f.onLastLine(f.accept)),
		kit.Key("esc", "back", "Go back to the connection", kit.Do(func() { f.enter(starting.ConnectionStep) })))
}

func (f *form) atLastLine() bool { return f.cursor == len(f.questions())-1 }

func (f *form) enterHint(hint string) string {
	if f.atLastLine() {
		return hint
	}
	return "continue"
}

func (f *form) onLastLine(run func() tea.Cmd) func() tea.Cmd {
	if f.atLastLine() {
		return run
	}
	return kit.Do(func() { f.focus(f.cursor + 1) })
}

// validate reports whether this step's answers are valid, and moves to the first invalid one.
func (f *form) validate() bool {
	at := slices.IndexFunc(f.questions(), func(q starting.Question) bool { return q.Problem != nil })
	if at >= 0 {
		f.focus(at)
	}
	return at < 0
}

func (f *form) connect() tea.Cmd {
	if f.read == nil || !f.outcome.CanConnect() {
		return f.skipCluster()
	}
	if !f.validate() {
		return nil
	}
	f.reading, f.failure = true, nil
	connection := f.outcome.Connection
	return func() tea.Msg {
		survey, err := f.read(connection)
		return clusterRead{survey, err}
	}
}

func (f *form) skipCluster() tea.Cmd {
	if f.validate() {
		f.interview.Survey = nil
		f.enter(starting.SettingsStep)
	}
	return nil
}

func (f *form) accept() tea.Cmd {
	if f.accepted = f.validate(); f.accepted {
		return tea.Quit
	}
	return nil
}
