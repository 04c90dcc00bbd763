package draining

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Stay is the target that leaves a guest where it is.
const Stay = "stay"

// DrainRequest moves a node's guests off it, or back to it.
type DrainRequest struct {
	// Node may be empty for a return, while only one node is drained.
	Node string
	// Return moves back the guests that a drain moved.
	Return bool
	// To limits the nodes that take guests. By default any does that is not drained itself.
	To []string
	// Targets gives guests, by name or address, a node of the user's choice, or Stay.
	Targets map[string]string
	// AddMigrate turns migration on for each VM that another node would otherwise recreate.
	AddMigrate bool
}

// Move is what a drain does with one guest.
type Move struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	VMID    int    `json:"vmid,omitempty"`
	From    string `json:"from"`
	// To is empty for a guest that stays. Obstacle and Reason then explain why.
	To       string   `json:"to,omitempty"`
	Obstacle Obstacle `json:"obstacle,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// Stuck reports whether a guest stays although an edit could be expected to move it.
func (m Move) Stuck() bool {
	return !slices.Contains([]Obstacle{"", IsTemplate, IsUnmanaged, LeftOut}, m.Obstacle)
}

// drainer plans one drain or return.
type drainer struct {
	draft.Base
	DrainRequest
	fleet   []model.Member
	cluster *capacity.Cluster
	// away holds the guests of every drained node that are not back yet.
	away map[string][]awayGuest
	// candidates are the guests to move, and chosen the user's targets for them by address.
	candidates []*candidate
	chosen     map[string]string
	findings   []model.Finding
}

// candidate is a guest that is to move, unless it has an Obstacle.
type candidate struct {
	Move
	member model.Member
	// was is how its node was written before the drain. It is set for a return.
	was journal.DrainedGuest
}

func (c *candidate) stay(obstacle Obstacle, reason string) {
	c.To, c.Obstacle, c.Reason = "", obstacle, reason
}

// Result is a drain or a return that is ready to be proposed.
type Result struct {
	Draft   *draft.Draft
	Summary string
	// Guests holds the addresses of the guests that move.
	Guests   []string
	Moves    []Move
	Findings []model.Finding
	// Before and After are the node's drain record without and with the edit.
	Before, After journal.Drain
}

// Plan picks a node for each guest and edits the files. drains holds the records of the drained nodes.
func Plan(base draft.Base, drains []journal.Drain, request DrainRequest) (*Result, error) {
	r := &drainer{Base: base, DrainRequest: request, fleet: base.Members(), chosen: map[string]string{}}
	r.cluster = capacity.Of(base.Survey, r.fleet)
	r.away = awayGuests(base, drains, r.fleet)
	if err := r.readNodes(); err != nil {
		return nil, err
	}
	r.findCandidates()
	// Those that can never move are listed last.
	slices.SortStableFunc(r.candidates, func(a, b *candidate) int { return min(len(a.Obstacle), 1) - min(len(b.Obstacle), 1) })
	if err := r.readTargets(); err != nil {
		return nil, err
	}
	// The room of a guest that turns out to be stuck goes to the others.
	for {
		r.place()
		if d, settled := r.write(); settled {
			return r.result(d), nil
		}
	}
}

// readNodes checks the nodes that the request names, and fills in those that it leaves out.
func (r *drainer) readNodes() (err error) {
	if r.Node = strings.TrimSpace(r.Node); r.Return {
		if err := r.readReturn(); err != nil {
			return err
		}
		r.To = []string{r.Node}
	}
	r.To = strings.FieldsFunc(strings.Join(r.To, ","), func(c rune) bool { return c == ',' || c == ' ' })
	if r.Survey == nil {
		r.cluster.Assume(r.To...)
	}
	if r.Node, err = r.onlineNode(r.Node); err != nil {
		return err
	}
	for i := range r.To {
		if r.To[i], err = r.targetNode(r.To[i]); err != nil {
			return err
		}
	}
	if len(r.To) > 0 {
		return nil
	}
	for _, node := range r.cluster.Nodes() {
		if node.Online() && node.Name != r.Node && len(r.away[node.Name]) == 0 {
			r.To = append(r.To, node.Name)
		}
	}
	if len(r.To) == 0 {
		return model.Errorf(model.ErrRefused,
			"there is nowhere to move the guests of %s: no other node is known to be online and not drained. Name one with --to", r.Node)
	}
	return nil
}

func (r *drainer) onlineNode(typed string) (string, error) {
	var names []string
	for _, node := range r.cluster.Nodes() {
		switch names = append(names, node.Name); {
		case !strings.EqualFold(node.Name, typed):
		case !node.Online():
			return "", model.Errorf(model.ErrRefused, "%s is %s, and a migration needs both nodes online", node.Name, node.Status)
		default:
			return node.Name, nil
		}
	}
	if r.Survey == nil {
		return "", wording.Usagef("the files name no node %q, and the cluster was not read. They name: %s", typed, strings.Join(names, ", "))
	}
	return "", wording.Usagef("the cluster has no node %q. It has: %s", typed, strings.Join(names, ", "))
}

func (r *drainer) targetNode(typed string) (string, error) {
	node, err := r.onlineNode(typed)
	if err == nil && node == r.Node && !r.Return {
		err = wording.Usagef("%s is the node that is being drained, so it cannot take guests", node)
	}
	return node, err
}

// findCandidates finds the guests to move, and the obstacles that show without trying the edit.
func (r *drainer) findCandidates() {
	add := func(member model.Member, from string, was journal.DrainedGuest) {
		c := &candidate{member: member, was: was, Move: Move{
			Name: cmp.Or(member.Name(), fmt.Sprint(member.VMID())), Address: member.Address(), VMID: member.VMID(), From: from,
		}}
		c.stay(r.obstacle(member))
		r.candidates = append(r.candidates, c)
	}
	if r.Return {
		for _, guest := range r.away[r.Node] {
			add(guest.member, guest.member.Declared.Node, guest.was)
		}
		return
	}
	for _, member := range r.fleet {
		if nodeAfterApply(member) == r.Node {
			add(member, r.Node, journal.DrainedGuest{})
		} else if member.Node() == r.Node {
			r.findings = append(r.findings, model.Finding{
				Code: "already-leaving", Severity: model.Note, Address: member.Address(),
				Message: fmt.Sprintf("%s is still on %s, and the files already put it on %s", member.Name(), r.Node, nodeAfterApply(member)),
			})
		}
	}
}

// nodeAfterApply returns the node that a guest is on after the next apply.
func nodeAfterApply(member model.Member) string {
	if guest := member.Declared; guest != nil && guest.Node != "" && !guest.Ignores(guest.FactPath(model.FactNode)) {
		return guest.Node
	}
	return member.Node()
}

func (r *drainer) readTargets() error {
	for _, name := range slices.Sorted(maps.Keys(r.Targets)) {
		guest, err := r.Root.Find(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		at := slices.IndexFunc(r.candidates, func(c *candidate) bool { return c.Address == guest.Address })
		target := strings.TrimSpace(r.Targets[name])
		switch {
		case at < 0:
			return wording.Usagef("%s is not one of the guests of %s", guest.Label(), r.Node)
		case target == Stay && r.candidates[at].Obstacle == "":
			r.candidates[at].stay(LeftOut, "you chose to leave it")
		case target != Stay:
			if r.Survey == nil {
				r.cluster.Assume(target)
			}
			if r.chosen[guest.Address], err = r.targetNode(target); err != nil {
				return err
			}
		}
	}
	return nil
}

// place picks a node for each guest that can move. The user's choices come first.
func (r *drainer) place() {
	r.cluster = r.withNodesOf(capacity.Of(r.Survey, r.fleet))
	var open []*candidate
	var addresses []string
	for _, c := range r.candidates {
		if c.Obstacle != "" && c.Obstacle != NoRoom {
			continue
		}
		c.stay("", "")
		target := r.chosen[c.Address]
		if live := c.member.Live; target == "" && live != nil && slices.Contains(r.To, live.Node) {
			// It is there already, so nothing has to migrate.
			target = live.Node
			r.cluster.Move(c.Address, target)
		}
		if target == "" {
			open, addresses = append(open, c), append(addresses, c.Address)
		} else if r.checkFit(c, target); c.Obstacle == "" {
			c.To = target
			r.cluster.Move(c.Address, target)
		}
	}
	for i, node := range r.cluster.Spread(addresses, r.To) {
		if open[i].To = node; node == "" {
			r.checkFit(open[i], r.To...)
		}
	}
}

// withNodesOf carries over the nodes that were only assumed.
func (r *drainer) withNodesOf(cluster *capacity.Cluster) *capacity.Cluster {
	for _, node := range r.cluster.Nodes() {
		cluster.Assume(node.Name)
	}
	return cluster
}

// checkFit makes a guest stay unless it fits on one of the nodes.
func (r *drainer) checkFit(c *candidate, nodes ...string) {
	guest, _ := r.cluster.Guest(c.Address)
	obstacle, reasons := Unsuited, make([]string, len(nodes))
	for i, node := range nodes {
		fit := r.cluster.Fit(guest, node)
		if fit.Count > 0 {
			return
		}
		if reasons[i] = node + ": " + fit.Reason; !fit.Unsuited {
			obstacle = NoRoom
		}
	}
	c.stay(obstacle, "it does not fit. "+strings.Join(reasons, "; "))
}

func (r *drainer) result(d *draft.Draft) *Result {
	plan := &Result{Draft: d, Summary: "drain " + r.Node, Findings: r.findings}
	if r.Return {
		plan.Summary = "move guests back to " + r.Node
	}
	moves, crowded := []Move{}, []string{}
	for _, c := range r.candidates {
		if moves = append(moves, c.Move); c.To != "" {
			plan.Guests = append(plan.Guests, c.Address)
		} else if c.Obstacle == NoRoom {
			crowded = append(crowded, c.Name)
		}
	}
	if len(crowded) > 0 {
		plan.Findings = append(plan.Findings, model.Finding{
			Code: "no-room", Severity: model.Blocker, Message: "there is no room for " + wording.List(crowded),
			Fix: "Stop or shrink other guests, choose other nodes, or leave these guests where they are.",
		})
	}
	if len(plan.Guests) > 0 {
		plan.Findings = append(plan.Findings, r.warnings()...)
	}
	plan.Moves = moves
	plan.Before, plan.After = r.records(d, lists.Set(plan.Guests))
	return plan
}

// warnings report what was not checked, and which groups the moves put on one node.
func (r *drainer) warnings() []model.Finding {
	findings := capacity.Risks(r.withNodesOf(capacity.Of(r.Survey, r.fleet)), r.cluster)
	var unmeasured []string
	for _, c := range r.candidates {
		if _, known := r.cluster.Free(c.To); c.To != "" && !known && !slices.Contains(unmeasured, c.To) {
			unmeasured = append(unmeasured, c.To)
		}
	}
	if len(unmeasured) > 0 {
		findings = append(findings, model.Finding{
			Code: "room-unknown", Severity: model.Warning, Message: "the free memory of " + wording.List(unmeasured) + " is not known",
			Fix: "This needs a reachable cluster, and Sys.Audit on /nodes.",
		})
	}
	return findings
}
