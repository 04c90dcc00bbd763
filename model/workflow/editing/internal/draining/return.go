package draining

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// awayGuest is a guest that a drain moved, and that the files have not moved back yet.
type awayGuest struct {
	member model.Member
	was    journal.DrainedGuest
}

// awayGuests returns the guests that are away from each drained node. If fleet is nil, it is computed when needed.
func awayGuests(base draft.Base, drains []journal.Drain, fleet []model.Member) map[string][]awayGuest {
	if len(drains) > 0 && fleet == nil {
		fleet = base.Members()
	}
	away := map[string][]awayGuest{}
	for _, drain := range drains {
		for _, was := range drain.Guests {
			if member, found := findAgain(base, fleet, was); found && member.Declared.Node != drain.Node {
				away[drain.Node] = append(away[drain.Node], awayGuest{member, was})
			}
		}
	}
	return away
}

// findAgain follows a guest through renames and shifted lists.
// Its VMID or address alone is not enough, because another guest may have it now.
func findAgain(base draft.Base, fleet []model.Member, was journal.DrainedGuest) (found model.Member, _ bool) {
	address, best := base.Root.MovedTo(was.Address), 1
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
		return wording.Usagef("name a drained node: %s", strings.Join(nodes, ", "))
	}
	r.Node = nodes[at]
	return nil
}

// moveEdit returns the edit that moves a guest to its target. For a return, it first tries to restore how the node was written before.
func moveEdit(d *draft.Draft, guest model.Guest, c *candidate) (solve.Edit, error) {
	move, err := solve.FactEdit(d, guest, model.FactNode, input.Assignment{Text: c.To})
	if err != nil || move.Verify == nil || !c.was.Inherited && c.was.Expression == "" {
		return move, err
	}
	field := nodeField(d, guest)
	if field == nil {
		return move, nil
	}
	var splices []edit.Splice
	if c.was.Inherited {
		splices, err = field.Owner.Remove()
	} else {
		splices, err = field.Replace(edit.Code(c.was.Expression))
	}
	if err == nil {
		move.Attempts = slices.Insert(move.Attempts, 0, solve.Attempt{Splices: splices})
	}
	return move, nil
}

// nodeField returns the value in a guest's own entry that sets its node, or nil.
func nodeField(d *draft.Draft, guest model.Guest) *edit.Node {
	entry, err := d.Entry(guest)
	if err != nil || entry.Shape == config.Counted {
		return nil
	}
	fields := lookup.FieldFeeding(entry, lookup.Feeds(d, guest, entry), guest.FactPath(model.FactNode))
	if fields == nil {
		return nil
	}
	if node, err := d.Node(fields.Last().Node); err == nil && node.Owner != nil {
		return node
	}
	return nil
}

// records returns the node's current drain record, for an undo, and the record after the edit.
func (r *drainer) records(d *draft.Draft, moved map[string]bool) (before, after journal.Drain) {
	before, after = journal.Drain{Node: r.Node}, journal.Drain{Node: r.Node}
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
	original := r.NewDraft()
	for _, c := range r.candidates {
		if !moved[c.Address] || visitors[c.Address] {
			continue
		}
		was := journal.DrainedGuest{Address: c.Address, Name: c.Name, VMID: c.VMID}
		edited, _ := d.Guest(c.Address)
		if field := nodeField(original, *c.member.Declared); field == nil {
			was.Inherited = nodeField(d, edited) != nil
		} else if field.Kind == edit.Expression && field.Document().Syntax == edit.HCL {
			was.Expression = field.Text()
		}
		after.Guests = append(after.Guests, was)
	}
	return before, after
}

// Drained counts the guests that are away from each drained node.
func Drained(base draft.Base, drains []journal.Drain) map[string]int {
	counts := map[string]int{}
	for node, guests := range awayGuests(base, drains, nil) {
		counts[node] = len(guests)
	}
	return counts
}
