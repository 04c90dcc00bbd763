package editing

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/journal"
)

// drainBefore is the detail of an edit that holds the node's record as it was, for an undo to put back.
const drainBefore = "drain_before"

// awayGuest is a guest that a drain moved, and that the files do not have back on its node.
type awayGuest struct {
	member model.Member
	was    journal.DrainedGuest
}

// Drained counts the guests that are away from each drained node.
func (e Editor) Drained() (map[string]int, error) {
	away, err := e.awayGuests(nil)
	counts := map[string]int{}
	for node, guests := range away {
		counts[node] = len(guests)
	}
	return counts, err
}

func (e Editor) awayGuests(fleet []model.Member) (map[string][]awayGuest, error) {
	drains, err := e.Folder.Drains()
	if len(drains) > 0 && fleet == nil {
		fleet = e.members()
	}
	away := map[string][]awayGuest{}
	for _, drain := range drains {
		for _, was := range drain.Guests {
			if member, found := e.findAgain(fleet, was); found && member.Declared.Node != drain.Node {
				away[drain.Node] = append(away[drain.Node], awayGuest{member, was})
			}
		}
	}
	return away, err
}

// findAgain follows a guest through renames and shifted lists. Its VMID or its address alone may since have gone to another.
func (e Editor) findAgain(fleet []model.Member, was journal.DrainedGuest) (found model.Member, _ bool) {
	address, best := e.Root.MovedTo(was.Address), 1
	for _, member := range fleet {
		if member.Declared == nil {
			continue
		}
		score := 0
		if member.Name() == was.Name {
			score += 2
		}
		if was.VMID != 0 && member.VMID() == was.VMID {
			score++
		}
		if member.Address() == address {
			score++
		}
		if score > best {
			found, best = member, score
		}
	}
	return found, best > 1
}

func (r *drainer) readReturn() error {
	nodes := slices.Sorted(maps.Keys(r.away))
	at := slices.IndexFunc(nodes, func(node string) bool { return strings.EqualFold(node, r.Node) || r.Node == "" })
	switch {
	case len(nodes) == 0:
		return errors.New("no guest is away from a drained node, so there is nothing to move back")
	case at < 0 || r.Node == "" && len(nodes) > 1:
		return usage("name a drained node: %s", strings.Join(nodes, ", "))
	}
	r.Node = nodes[at]
	return nil
}

// moveGoal wants a guest on its target. On the way back, it first tries to write the node as it was written before.
func (d *draft) moveGoal(guest model.Guest, c *candidate) (goal, error) {
	want, err := d.factGoal(guest, model.FactNode, Assignment{Text: c.To})
	if err != nil || want.met == nil || !c.was.Inherited && c.was.Expression == "" {
		return want, err
	}
	field := d.nodeField(guest)
	if field == nil {
		return want, nil
	}
	var splices []edit.Splice
	if c.was.Inherited {
		splices, err = field.Owner.Remove()
	} else {
		splices, err = field.Replace(edit.Code(c.was.Expression))
	}
	if err == nil {
		want.attempts = slices.Insert(want.attempts, 0, attempt{splices: splices})
	}
	return want, nil
}

// nodeField returns the value in a guest's own entry that gives it its node, or nil.
func (d *draft) nodeField(guest model.Guest) *edit.Node {
	entry, err := d.entry(guest)
	if err != nil || entry.Shape == config.Counted {
		return nil
	}
	fields := fieldFeeding(entry, d.feeds(guest, entry), guest.FactPath(model.FactNode))
	if fields == nil {
		return nil
	}
	if node, err := d.Node(fields.last().Node); err == nil && node.Owner != nil {
		return node
	}
	return nil
}

// remember gives the edit the node's next record, and the present one for its undo.
func (r *drainer) remember(d *draft, intent *editIntent) error {
	moved := setOf(intent.Guests)
	before, after := journal.Drain{Node: r.Node}, journal.Drain{Node: r.Node}
	// A guest that is here only since another node was drained belongs to that node.
	visitors := map[string]bool{}
	for node, guests := range r.away {
		for _, guest := range guests {
			if visitors[guest.member.Address()] = true; node != r.Node {
				continue
			}
			if before.Guests = append(before.Guests, guest.was); !moved[guest.member.Address()] {
				after.Guests = append(after.Guests, guest.was)
			}
		}
	}
	original := r.newDraft()
	for _, c := range r.candidates {
		if !moved[c.Address] || visitors[c.Address] {
			continue
		}
		was := journal.DrainedGuest{Address: c.Address, Name: c.Name, VMID: c.VMID}
		edited, _ := d.guest(c.Address)
		if field := original.nodeField(*c.member.Declared); field == nil {
			was.Inherited = d.nodeField(edited) != nil
		} else if field.Kind == edit.Expression && field.Document().Syntax == edit.HCL {
			was.Expression = field.Text()
		}
		after.Guests = append(after.Guests, was)
	}
	encoded, err := json.Marshal(before)
	intent.Drain, intent.Details = &after, map[string]string{drainBefore: string(encoded)}
	return err
}

func undoDrain(d *draft, last journal.Edit) (*draft, editIntent, error) {
	reverted, intent, err := undoByText(d, last)
	if err != nil {
		return nil, intent, err
	}
	intent.Drain = &journal.Drain{}
	if err := json.Unmarshal([]byte(last.Details[drainBefore]), intent.Drain); err != nil {
		return nil, intent, fmt.Errorf("cannot undo %q, as its record is damaged: %w", last.Summary, err)
	}
	return reverted, intent, nil
}

// writeWithDrain changes the record of a drained node together with the files.
func (e Editor) writeWithDrain(proposal *Proposal) error {
	if proposal.intent.Drain == nil {
		return e.write(proposal)
	}
	previous, err := e.Folder.WriteDrain(*proposal.intent.Drain)
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	if err = e.write(proposal); err != nil {
		_, undone := e.Folder.WriteDrain(previous)
		return errors.Join(err, undone)
	}
	return nil
}

// askAboutMoves has the cluster asked what would keep a guest from migrating, and reports whether the request grew.
func (p *Proposal) askAboutMoves(request *model.SurveyRequest) (more bool) {
	for _, move := range p.Moves {
		if move.VMID > 0 && move.Address != "" && !slices.Contains(request.GuestSnapshots, move.VMID) {
			request.Configs, request.GuestSnapshots = append(request.Configs, move.VMID), append(request.GuestSnapshots, move.VMID)
			more = true
		}
	}
	return more
}
