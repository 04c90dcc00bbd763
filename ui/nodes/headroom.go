package nodes

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/form"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// headroom is the nodes' free capacity. It is calculated only while the tab is in view.
type headroom struct {
	*capacity.Cluster
	losses []capacity.Loss
}

func headroomOf(fleet event.Fleet, infos map[string]nodeInfo) headroom {
	survey := &model.Survey{Snapshot: fleet.Live.Snapshot, Configs: fleet.Live.Configs, Bridges: map[string][]string{}}
	for node, read := range infos {
		if len(read.bridges) > 0 {
			survey.Bridges[node] = read.bridges
		}
	}
	left := headroom{Cluster: capacity.Of(survey, fleet.Members)}
	left.losses, _ = left.Losses()
	return left
}

func (r headroom) allocated() (sum model.Allocation) {
	for _, node := range r.Nodes() {
		if given := r.Given(node.Name); node.Online() {
			sum.Cores, sum.Memory = sum.Cores+given.Cores, sum.Memory+given.Memory
		}
	}
	return sum
}

func (r headroom) reserveLines(stale bool, width int) []string {
	if len(r.Nodes()) < 2 {
		return nil
	}
	text, roomy := report.Reserve(r.losses)
	style := kit.Caution
	if stale || r.losses == nil {
		style = kit.Dim
	} else if roomy {
		style = kit.Good
	}
	return kit.Wrap(" "+style.Of(redact.Printable(text)), width, 0)
}

func (r headroom) nodeLines(selected row, width int) (lines []string) {
	if selected.away > 0 {
		lines = kit.Wrap(" "+kit.Caution.Of(selected.drainNote()), width, 0)
	}
	for _, loss := range r.losses {
		if loss.Node == selected.Name && selected.allocated.Running > 0 {
			lines = append(lines, kit.Wrap(" "+redact.Printable(report.NodeLoss(loss)), width, 0)...)
		}
	}
	return lines
}

// drainNote keeps a drain that is not applied, or that left guests behind, from looking like an empty node.
func (r row) drainNote() string {
	note := fmt.Sprintf("A drain moves %s off this node. Press b to move them back.", model.Count(r.away, "guest"))
	if r.running > 0 {
		note = fmt.Sprintf("Still running here: %s. %s", model.Count(r.running, "guest"), note)
	}
	return note
}

// drainsRead counts the guests that are away from each drained node, for one reading of the root.
type drainsRead struct {
	root *config.Root
	away map[string]int
	err  error
}

func (s *screen) readDrains() tea.Cmd {
	fleet, in := s.fleet, s.session
	if in == nil || fleet.Root == nil || fleet.Root == s.drains.root {
		return nil
	}
	return func() tea.Msg {
		read := drainsRead{root: fleet.Root}
		editor, err := in.Editor(fleet.Root, fleet.State, fleet.Live.Survey())
		if read.err = err; err == nil {
			read.away, read.err = editor.Drained()
		}
		return read
	}
}

func (s *screen) drainKeys(selected row, exists bool) []kit.Binding {
	key := func(name, hint, help string, back bool) kit.Binding {
		return kit.Key(name, hint, help, func() tea.Cmd {
			return form.Drain(s.session, s.fleet, editing.DrainRequest{Node: selected.Name, Return: back})
		}).Writing().Unless(!exists, "There is no node in the list.").Unless(s.fleet.Root == nil, "There is no Terraform root to edit.")
	}
	return []kit.Binding{
		key("d", "drain", "Propose an edit that moves this node's guests to the others", false).Titled("Drain…"),
		key("b", "move back", "Propose an edit that moves a drained node's guests back", true).Titled("Move its guests back…").
			Unless(selected.away == 0 && s.drains.err == nil, "No guest was drained from this node."),
	}
}
