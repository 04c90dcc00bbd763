package kit

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
)

// Question is the content of a prompt. Body scrolls, and Ask stays in view.
type Question struct {
	Title string
	// Body draws the lines to read first. It may be nil.
	Body func(width int) []string
	// Pinned draws lines that stay in view above Ask. It may be nil.
	Pinned func(width int) []string
	Ask    string
	// Owner is set by a screen that wraps the prompt. An answer then closes that screen.
	Owner Screen
}

// Paragraphs returns a body of plain text from any source.
func Paragraphs(text string) func(width int) []string {
	return func(width int) []string { return Wrap(Indent(text), width, 0) }
}

type dialog struct {
	Question
	scroller Scroller
	answered bool
}

// view always shows ask and the lines below it. On a short screen it drops blank lines first, then pinned ones.
func (d *dialog) view(ask string, below []string, width, height int) string {
	const minBody = 2
	var body, pinned []string
	if d.Body != nil {
		body = d.Body(width)
	}
	if d.Pinned != nil {
		pinned = d.Pinned(width)
	}
	below = append(strings.Split(ask, "\n"), below...)
	room := height - 1 - len(below)
	pinned = pinned[:max(min(len(pinned), room-min(len(body), minBody)), 0)]
	if room-len(pinned) >= min(len(body), 2*minBody)+2 {
		if below = slices.Insert(below, 0, ""); len(pinned) > 0 {
			pinned = slices.Insert(pinned, 0, "")
		}
	}
	lines := []string{Title(d.Title)}
	if d.Body != nil {
		lines = append(lines, d.scroller.View(body, height-1-len(pinned)-len(below)))
	}
	return strings.Join(slices.Concat(lines, pinned, below), "\n")
}

func (d *dialog) ask(width int) string { return strings.Join(Wrap(Title(d.Ask), width, 0), "\n") }

type confirmation struct {
	dialog
	verb string
	yes  func() tea.Cmd
}

// Confirm returns a screen that runs yes on the key y. The verb is that key's hint.
func Confirm(question Question, verb string, yes func() tea.Cmd) Screen {
	return &confirmation{dialog: dialog{Question: question}, verb: verb, yes: yes}
}

func (c *confirmation) Update(msg tea.Msg) tea.Cmd {
	c.scroller.Mouse(msg)
	return nil
}

func (c *confirmation) View(width, height int) string {
	return c.view(c.ask(width), nil, width, height)
}

func (c *confirmation) Keys() []Binding {
	return append(c.scroller.Keys(),
		Key("y", c.verb, "Confirm", func() tea.Cmd { return c.answer(c, c.yes) }),
		Key("esc n", "cancel", "Cancel", func() tea.Cmd { return c.close(c) }),
	)
}

func (d *dialog) close(screen Screen) tea.Cmd { return Close(cmp.Or(d.Owner, screen)) }

// answer closes the prompt and acts. A second key that arrives before the close does nothing.
func (d *dialog) answer(screen Screen, act func() tea.Cmd) tea.Cmd {
	if d.answered {
		return nil
	}
	d.answered = true
	return tea.Sequence(d.close(screen), act())
}

// Prompt is a screen that asks for one line of text.
type Prompt struct {
	dialog
	// Check, if set, returns what is wrong with an answer, or "".
	Check  func(answer string) string
	accept func(answer string) tea.Cmd

	input   textinput.Model
	problem string
}

// NewPrompt returns a screen that passes the trimmed answer to accept.
func NewPrompt(question Question, initial string, accept func(answer string) tea.Cmd) *Prompt {
	prompt := &Prompt{dialog: dialog{Question: question}, accept: accept, input: NewInput()}
	prompt.input.SetValue(initial)
	return prompt
}

// TypedConfirm returns a screen that runs yes only once the user has typed the expected text.
func TypedConfirm(question Question, expected string, yes func() tea.Cmd) *Prompt {
	prompt := NewPrompt(question, "", func(string) tea.Cmd { return yes() })
	prompt.Check = func(answer string) string {
		if answer != expected {
			return "That is not " + expected + ". Nothing was done."
		}
		return ""
	}
	return prompt
}

// Masked hides what is typed, and passes it on untrimmed.
func (p *Prompt) Masked() *Prompt {
	p.input.EchoMode = textinput.EchoPassword
	return p
}

// Typing implements Typist.
func (p *Prompt) Typing() bool { return true }

// Update implements Screen.
func (p *Prompt) Update(msg tea.Msg) tea.Cmd {
	p.scroller.Mouse(msg)
	if Type(&p.input, msg) {
		p.problem = ""
	}
	return nil
}

// View implements Screen.
func (p *Prompt) View(width, height int) string {
	const minAnswer = 12
	ask := p.ask(width)
	lastLine := ask[strings.LastIndexByte(ask, '\n')+1:]
	if room := width - Width(lastLine) - 3; room >= max(Width(p.input.Value()), minAnswer) {
		p.input.SetWidth(room)
		ask += " "
	} else {
		p.input.SetWidth(max(width-5, 1))
		ask += "\n " + Accent.Of(">") + " "
	}
	// The input scrolls only when its cursor is set.
	p.input.SetCursor(p.input.Position())
	var problem []string
	if p.problem != "" {
		problem = Danger.Lines(Wrap(" "+redact.Printable(p.problem), width, 0))
	}
	return p.view(ask+p.input.View(), problem, width, height)
}

// Keys implements Screen.
func (p *Prompt) Keys() []Binding {
	return []Binding{
		Key("enter", "confirm", "Confirm", p.submit),
		Key("esc", "cancel", "Cancel", func() tea.Cmd { return p.close(p) }),
		Key("up", "", "Scroll up", Do(func() { p.scroller.scroll(-1) })),
		Key("down", "", "Scroll down", Do(func() { p.scroller.scroll(1) })),
		Key("pgup", "", "Scroll up a page", Do(func() { p.scroller.scroll(-p.scroller.page) })),
		Key("pgdown", "", "Scroll down a page", Do(func() { p.scroller.scroll(p.scroller.page) })),
	}
}

func (p *Prompt) submit() tea.Cmd {
	answer := p.input.Value()
	if p.input.EchoMode == textinput.EchoNormal {
		answer = strings.TrimSpace(answer)
	}
	if p.Check != nil {
		if p.problem = p.Check(answer); p.problem != "" {
			return nil
		}
	}
	return p.answer(p, func() tea.Cmd { return p.accept(answer) })
}

// Choice is one line of a menu.
type Choice struct {
	Label, Detail string
	Run           func() tea.Cmd
}

type menu struct {
	dialog
	table Table[Choice]
}

// Menu returns a screen that runs the chosen line.
func Menu(question Question, choices []Choice) Screen {
	m := &menu{dialog: dialog{Question: question}, table: Table[Choice]{
		Identity: func(choice Choice) string { return choice.Label },
		Columns: []Column[Choice]{
			{Min: 40, Cell: func(choice Choice) Cell { return Cell{Text: choice.Label} }},
			{Min: 10, Cell: func(choice Choice) Cell { return Cell{choice.Detail, Dim} }},
		},
	}}
	m.table.SetRows(choices)
	return m
}

func (m *menu) Update(msg tea.Msg) tea.Cmd {
	m.table.move(WheelDistance(msg))
	return nil
}

func (m *menu) View(width, height int) string {
	room := height - 3
	if m.Body != nil {
		room = height / 2
	}
	_, rows, _ := strings.Cut(m.table.View(width, room+1), "\n")
	return m.view(m.ask(width), strings.Split(rows, "\n"), width, height)
}

func (m *menu) Keys() []Binding {
	choice, exists := m.table.Selected()
	return append(m.table.Keys(),
		Key("enter", "choose", "Choose this line", func() tea.Cmd { return m.answer(m, choice.Run) }).
			Unless(!exists, "There is nothing to choose."),
		Key("esc", "cancel", "Cancel", func() tea.Cmd { return m.close(m) }),
	)
}
