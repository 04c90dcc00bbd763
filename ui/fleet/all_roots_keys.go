package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/details"
	"pvefleet/ui/kit"
)

const needsVarFile = "This root needs one of its variable files. Press w to choose it."

// InRoot asks for a command to be run in the frame of the root at a position.
type InRoot struct {
	At  int
	Cmd tea.Cmd
}

// keysWithoutVarFile are the keys that work before a root's variable file is chosen.
var keysWithoutVarFile = strings.Fields("w E V")

func keyOf(binding kit.Binding) string {
	if len(binding.Keys) == 0 {
		return ""
	}
	return binding.Keys[0]
}

// idOf finds a binding again among those of another root. Its title may depend on what is marked.
func idOf(binding kit.Binding) string { return cmp.Or(keyOf(binding), binding.Help) }

func (p *rootTab) Keys() []kit.Binding {
	a := p.all
	if a.list.Typing() {
		return a.list.filter.Keys()
	}
	a.dropPlaceholderMarks()
	actions := p.actions(true)
	if marked := a.markedRoots(); slices.ContainsFunc(marked, func(other *rootTab) bool { return other != p }) {
		for i, action := range actions {
			if !action.IgnoresMarks {
				actions[i].Disabled, actions[i].Run = "", func() tea.Cmd { return p.askWhichRoot(action, marked) }
			}
		}
	}
	chosen := p.own.selection()
	list := a.list.listKeys(chosen)
	for i, key := range list {
		switch keyOf(key) {
		case "enter":
			list[i].Run = func() tea.Cmd { return kit.Open(details.WithActions(p.own.session, chosen.member, p.actionsOn)) }
		case "*":
			list[i].Disabled = ""
		}
	}
	return append(actions, list...)
}

// actions returns the root's keys for the row under the cursor, and for the marks that are in the root.
func (p *rootTab) actions(withMarks bool) []kit.Binding {
	own, list := p.own, p.all.list
	own.table.SetRows(nil)
	selected, exists := list.table.Selected()
	if exists && selected.from == p && selected.placeholder == "" {
		own.table.SetRows([]row{selected})
	}
	own.marked = map[string]bool{}
	for _, r := range list.markedRows() {
		if withMarks && r.from == p {
			own.marked[r.Identity()] = true
		}
	}
	targetRows := own.markedRows()
	if len(targetRows) == 0 {
		targetRows = own.table.Rows()
	}
	actions := p.guard(own.Keys(), targetRows)
	if withMarks && len(list.marked) > 0 && len(own.marked) == 0 {
		disableForLostMarks(actions)
	}
	return actions
}

func (p *rootTab) actionsOn(member model.Member) []kit.Binding {
	return p.guard(p.own.actionsOn(member), []row{{Member: &member, from: p}})
}

// guard disables the actions of a root with no variable file, and makes Adopt ask for the target root.
func (p *rootTab) guard(actions []kit.Binding, targetRows []row) []kit.Binding {
	lacks := len(p.own.session.VarFileChoices()) > 0
	unmanaged := slices.IndexFunc(targetRows, func(r row) bool { return r.Address() == "" && r.OtherRoot == "" })
	for i, action := range actions {
		if keyOf(action) == "A" && unmanaged >= 0 && len(p.rootsOnSameCluster()) > 1 {
			actions[i].Run = func() tea.Cmd { return p.askWhoAdopts(targetRows[unmanaged]) }
		}
		actions[i] = actions[i].Unless(lacks && !slices.Contains(keysWithoutVarFile, keyOf(action)), needsVarFile)
	}
	return actions
}

func (a *All) markedRoots() (marked []*rootTab) {
	for _, r := range a.list.markedRows() {
		if !slices.Contains(marked, r.from) {
			marked = append(marked, r.from)
		}
	}
	return marked
}

// run finds an action among the root's own, and runs it there.
func (p *rootTab) run(id string, actions []kit.Binding) tea.Cmd {
	at := slices.IndexFunc(actions, func(action kit.Binding) bool { return idOf(action) == id })
	if at < 0 {
		return kit.Notify("The cursor is now in %s. Choose the action again.", p.name)
	}
	return kit.Send(InRoot{p.at, actions[at].Invoke()})
}

func (p *rootTab) askWhichRoot(action kit.Binding, marked []*rootTab) tea.Cmd {
	list := p.all.list
	var choices []kit.Choice
	for _, other := range marked {
		isMarked := func(r row) bool { return r.from == other && list.marked[r.Identity()] }
		count := len(slices.DeleteFunc(list.markedRows(), func(r row) bool { return !isMarked(r) }))
		choices = append(choices, kit.Choice{Label: other.name, Detail: model.Count(count, "marked guest"), Run: func() tea.Cmd {
			p.all.reveal(isMarked)
			return other.run(idOf(action), other.actions(true))
		}})
	}
	if selected, exists := list.table.Selected(); exists && selected.placeholder == "" && !slices.Contains(marked, p) {
		choices = append(choices, kit.Choice{Label: p.name, Detail: selected.Name() + ", under the cursor", Run: func() tea.Cmd {
			return p.run(idOf(action), p.actions(false))
		}})
	}
	body := "An action runs in one root at a time. The marks in other roots stay, so you can do those next."
	return kit.Open(kit.Menu(kit.Question{Title: action.Name(), Body: kit.Paragraphs(body), Ask: "In which root?"}, choices))
}

// rootsOnSameCluster returns the roots that see the same cluster and can be edited, this one included.
func (p *rootTab) rootsOnSameCluster() []*rootTab {
	return slices.DeleteFunc(slices.Clone(p.all.tabs), func(other *rootTab) bool {
		fleet := other.own.fleet
		ready := fleet.Root != nil && !fleet.Live.Snapshot.At.IsZero() && len(other.own.session.VarFileChoices()) == 0
		return other.clusterAt != p.clusterAt || !ready
	})
}

func (p *rootTab) askWhoAdopts(guest row) tea.Cmd {
	a, withMarks := p.all, p.all.list.marked[guest.Identity()]
	var choices []kit.Choice
	for _, other := range p.rootsOnSameCluster() {
		detail := model.Count(len(other.own.fleet.Root.Guests()), "guest")
		choices = append(choices, kit.Choice{Label: other.name, Detail: detail, Run: func() tea.Cmd {
			a.adopter = other.at
			a.Rebuild()
			if a.reveal(guest.isSameGuest); !slices.ContainsFunc(other.own.all, guest.isSameGuest) {
				return kit.Fail(fmt.Errorf("the login of %s cannot see this guest: grant it VM.Audit on the guest", other.name))
			}
			other.actions(withMarks)
			return other.run("A", other.own.Keys())
		}})
	}
	return kit.Open(kit.Menu(kit.Question{Title: "Adopt", Ask: "Into which root?"}, choices))
}
