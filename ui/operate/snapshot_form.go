package operate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// The lines of the form.
const (
	nameLine = iota
	descriptionLine
	memoryLine
)

// snapshotForm asks for a new snapshot's name and description, and whether to include the RAM.
type snapshotForm struct {
	session *session.Session
	guests  []model.Member
	// defaultName is used if no name is typed.
	defaultName string
	inputs      [memoryLine]textinput.Model
	memory      bool
	line        int
	problem     string
	submitted   bool
}

func newSnapshotForm(s *session.Session, guests []model.Member) *snapshotForm {
	f := &snapshotForm{session: s, guests: guests, defaultName: operating.SnapshotNameAt(time.Now())}
	f.inputs[nameLine], f.inputs[descriptionLine] = kit.NewInput(), kit.NewInput()
	return f
}

func (f *snapshotForm) Typing() bool { return true }

func (f *snapshotForm) Update(msg tea.Msg) tea.Cmd {
	if f.line != memoryLine && kit.Type(&f.inputs[f.line], msg) {
		f.problem = ""
	}
	return nil
}

// lines leaves out the RAM unless a VM is running.
func (f *snapshotForm) lines() int {
	if slices.ContainsFunc(f.guests, func(m model.Member) bool { return m.Kind() == model.KindVM && m.Live != nil && m.Live.Running() }) {
		return memoryLine + 1
	}
	return memoryLine
}

func (f *snapshotForm) Keys() []kit.Binding {
	move := func(by int) func() tea.Cmd { return kit.Do(func() { f.line = (f.line + by + f.lines()) % f.lines() }) }
	keys := []kit.Binding{
		kit.Key("enter", "continue", "Check the guests, and continue to the confirmation", f.submit),
		kit.Key("tab down", "next field", "Go to the next field", move(1)),
		kit.Key("shift+tab up", "", "Go to the previous field", move(-1)),
		kit.Key("esc", "cancel", "Cancel", func() tea.Cmd { return kit.Close(f) }),
	}
	if f.line == memoryLine {
		keys = append(keys, kit.Key("space", "on/off", "Include the RAM, or leave it out", kit.Do(func() { f.memory = !f.memory })))
	}
	return keys
}

func (f *snapshotForm) submit() tea.Cmd {
	request := operating.NewRequest(journal.Snapshot, f.guests...)
	request.Snapshot = model.GuestSnapshot{
		Name:        strings.TrimSpace(f.inputs[nameLine].Value()),
		Description: strings.TrimSpace(f.inputs[descriptionLine].Value()), Memory: f.memory,
	}
	request.Snapshot.Name = cmp.Or(request.Snapshot.Name, f.defaultName)
	if err := model.CheckSnapshotName(request.Snapshot.Name); err != nil {
		f.line, f.problem = nameLine, err.Error()
		return nil
	}
	if f.submitted {
		return nil
	}
	f.submitted = true
	return tea.Sequence(kit.Close(f), offer(f.session, request))
}

func (f *snapshotForm) View(width, _ int) string {
	const labelWidth = 13
	names := lists.Map(f.guests, model.Member.Name)
	values := []string{memoryLine: map[bool]string{true: "[x]", false: "[ ]"}[f.memory] + " a rollback then resumes the VM"}
	f.inputs[descriptionLine].SetWidth(max(width-labelWidth-5, 1))
	for i := range f.inputs {
		if values[i] = f.inputs[i].Value(); i == f.line {
			values[i] = f.inputs[i].View()
		}
	}
	if f.inputs[nameLine].Value() == "" {
		values[nameLine] += kit.Dim.Of(f.defaultName)
	}
	lines := []string{kit.Title("Take a snapshot of " + model.FirstNames(names, 4)), ""}
	for i, label := range []string{"Name", "Description", "Include RAM"}[:f.lines()] {
		pointer := " "
		if i == f.line {
			pointer, label = kit.Accent.Of("▌"), kit.Accent.Of(label)
		}
		lines = append(lines, kit.Fit(pointer+kit.Fit(label, labelWidth)+values[i], width))
	}
	lines = append(lines, kit.Danger.Lines(kit.Paragraphs("\n"+f.problem)(width))...)
	return strings.Join(lines, "\n")
}
