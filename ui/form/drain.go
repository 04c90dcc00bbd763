package form

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/check"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// drainScreen shows where each guest of a node would go, and lets the user change that.
type drainScreen struct {
	kit.Lifetime
	session *session.Session
	fleet   event.Fleet
	drainPlan
	working bool
	table   kit.Table[editing.Move]
	confirm *confirmation
}

// drainPlan is the result of one drain request.
type drainPlan struct {
	request  editing.DrainRequest
	editor   editing.Editor
	proposal *editing.Proposal
	// after is the cluster once the guests have moved.
	after *capacity.Cluster
}

type drainPlanned struct {
	owner *drainScreen
	plan  drainPlan
	err   error
}

// Drain opens the proposal that moves a node's guests off it, or back to it.
func Drain(s *session.Session, fleet event.Fleet, request editing.DrainRequest) tea.Cmd {
	d := &drainScreen{session: s, fleet: fleet, drainPlan: drainPlan{request: request}}
	d.table = kit.Table[editing.Move]{
		Identity: func(move editing.Move) string { return fmt.Sprint(move.Address, move.VMID) },
		Columns: []kit.Column[editing.Move]{
			{Title: "GUEST", Min: 14, Cell: func(move editing.Move) kit.Cell { return kit.Cell{Text: move.Name} }},
			{Title: "FROM", Cell: func(move editing.Move) kit.Cell { return kit.Cell{Text: move.From, Style: kit.Dim} }},
			{Title: "TO", Min: 20, Cell: targetCell},
		},
	}
	return tea.Sequence(kit.Open(d), d.plan(request))
}

func targetCell(move editing.Move) kit.Cell {
	switch move.Obstacle {
	case "":
		return kit.Cell{Text: "→ " + move.To, Style: kit.Good}
	case editing.NoRoom:
		return kit.Cell{Text: "✗ " + move.Reason, Style: kit.Danger}
	}
	return kit.Cell{Text: "stays: " + move.Reason, Style: kit.Caution}
}

func (d *drainScreen) plan(request editing.DrainRequest) tea.Cmd {
	d.working = true
	ctx, s, fleet := d.Context(), d.session, d.fleet
	return func() tea.Msg {
		plan, err := planDrain(ctx, s, fleet, request)
		return drainPlanned{d, plan, err}
	}
}

// planDrain queries the cluster again until the proposal needs no more data.
func planDrain(ctx context.Context, s *session.Session, fleet event.Fleet, request editing.DrainRequest) (plan drainPlan, err error) {
	plan.request = request
	if plan.editor, err = editorFor(s, fleet); err != nil {
		return plan, err
	}
	editor := &plan.editor
	asked := check.Request(editor.Root.Guests(), editor.State)
	for more := true; more; more = plan.proposal.Widen(&asked, editor.State) && editor.Survey != nil && !s.Offline {
		editor.Survey = extendSurvey(ctx, s, editor.Survey, asked)
		if plan.proposal, err = editor.Drain(request); err != nil {
			return plan, err
		}
	}
	edited := *editor
	edited.Root = plan.proposal.After
	plan.after = edited.Capacity()
	return plan, nil
}

func (d *drainScreen) Update(msg tea.Msg) tea.Cmd {
	d.table.Mouse(msg, 1)
	switch msg := msg.(type) {
	case event.Fleet:
		d.fleet = msg
	case saved:
		if msg.owner == d.confirm && msg.err == nil {
			return kit.Close(d)
		} else if msg.owner == d.confirm {
			return d.plan(d.request)
		}
	case drainPlanned:
		if msg.owner == d {
			return d.take(msg)
		}
	}
	return nil
}

func (d *drainScreen) take(msg drainPlanned) tea.Cmd {
	d.working = false
	switch {
	case msg.err != nil && d.proposal == nil:
		return tea.Sequence(kit.Close(d), kit.Fail(msg.err))
	case msg.err != nil:
		return kit.Fail(msg.err)
	case len(msg.plan.proposal.Moves) == 0:
		return tea.Sequence(kit.Close(d), kit.Notify("The files leave no guest on %s.", d.request.Node))
	}
	d.drainPlan = msg.plan
	d.table.SetRows(d.proposal.Moves)
	return nil
}

func (d *drainScreen) title() string {
	if d.request.Return {
		return "Move guests back to " + d.request.Node
	}
	return "Drain " + d.request.Node
}

func (d *drainScreen) View(width, height int) string {
	if d.proposal == nil {
		return kit.Title(d.title() + "…")
	}
	status := fmt.Sprintf("%d of %s can move ", len(d.proposal.Guests), model.Count(len(d.proposal.Moves), "guest"))
	if d.working {
		status = "working… "
	}
	var free []string
	for _, node := range d.after.Nodes() {
		if size, known := d.after.Free(node.Name); known {
			free = append(free, node.Name+" "+size.String())
		}
	}
	selected, _ := d.table.Selected()
	below := []string{kit.Rule(width)}
	for _, text := range []string{prefixed(selected.Name+": ", selected.Reason), prefixed("Free afterwards: ", strings.Join(free, " · "))} {
		if text != "" {
			below = append(below, kit.Wrap(" "+redact.Printable(text), width, 0)...)
		}
	}
	below = append(below, kit.Findings(d.proposal.Findings, width)...)
	below = below[:min(len(below), max(height/2, height-len(d.proposal.Moves)-2))]
	room := min(height-len(below)-1, len(d.proposal.Moves)+1)
	head := []string{kit.Spread(kit.Title(d.title()), kit.Dim.Of(status), width)}
	return strings.Join(slices.Concat(head, kit.Box(d.table.View(width, room), width, room), below), "\n")
}

func (d *drainScreen) Keys() []kit.Binding {
	if d.proposal == nil {
		return nil
	}
	const busy = "The moves are still being calculated."
	selected, _ := d.table.Selected()
	open := slices.Contains([]editing.Obstacle{"", editing.NoRoom, editing.Unsuited, editing.LeftOut}, selected.Obstacle)
	lacksFlag := slices.ContainsFunc(d.proposal.Moves, func(move editing.Move) bool { return move.Obstacle == editing.NeedsMigrate })
	return append([]kit.Binding{
		kit.Key("enter", "change target", "Choose where this guest goes", func() tea.Cmd { return kit.Open(d.targets(selected)) }).
			Unless(d.working, busy).Unless(!open, "This guest cannot move."),
		kit.Key("m", "add migrate = true", "Add migrate = true to the VMs that need it", func() tea.Cmd {
			request := d.request
			request.AddMigrate = true
			return d.plan(request)
		}).Unless(d.working, busy).Unless(!lacksFlag, "No VM needs it."),
		kit.Key("ctrl+s s", "save", "Show the diff, and save it", func() tea.Cmd {
			d.confirm = &confirmation{editor: d.editor, proposal: d.proposal}
			return kit.Open(d.confirm)
		}).Writing().Unless(d.working, busy).Unless(d.proposal.Empty(), "No guest can move."),
	}, d.table.Keys()...)
}

func (d *drainScreen) targets(move editing.Move) kit.Screen {
	guest, _ := d.after.Guest(move.Address)
	var choices []kit.Choice
	for _, node := range d.after.Nodes() {
		if (node.Name == d.request.Node) == d.request.Return {
			choices = append(choices, kit.Choice{
				Label: node.Name, Detail: roomOn(d.after, node.Name, &guest), Run: func() tea.Cmd { return d.retarget(move, node.Name) },
			})
		}
	}
	choices = append(choices, kit.Choice{Label: "Stay on " + move.From, Run: func() tea.Cmd { return d.retarget(move, editing.Stay) }})
	return kit.Menu(kit.Question{Title: d.title(), Ask: fmt.Sprintf("Where should %s (%s) go?", move.Name, guest.Memory())}, choices)
}

// retarget changes one guest's target, and keeps the others as they are shown.
func (d *drainScreen) retarget(changed editing.Move, target string) tea.Cmd {
	request := d.request
	request.Targets = map[string]string{}
	maps.Copy(request.Targets, d.request.Targets)
	for _, move := range d.proposal.Moves {
		if move.To != "" {
			request.Targets[move.Address] = move.To
		}
	}
	request.Targets[changed.Address] = target
	return d.plan(request)
}

// roomOn returns a node's free memory, or why a guest does not fit there. The guest may be nil.
func roomOn(cluster *capacity.Cluster, name string, guest *capacity.Guest) string {
	node, _ := cluster.Node(name)
	if guest != nil && node.Online() && guest.Node != name {
		if fit := cluster.Fit(*guest, name); fit.Count == 0 {
			return "✗ " + fit.Reason
		}
	}
	if free, known := cluster.Free(name); known {
		return max(free, 0).String() + " free"
	}
	return cmp.Or(node.Status, "unknown")
}
