package editing

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/draining"
)

// Drain proposes one edit that moves the guests, and never one that recreates a guest.
// The proposal's Moves list where each guest goes, or why it cannot move. A guest that stays only for lack of room causes a blocker.
func (e Editor) Drain(request DrainRequest) (*Proposal, error) {
	drains, err := e.Folder.Drains()
	if err != nil {
		return nil, err
	}
	plan, err := draining.Plan(e.base(), drains, request)
	if err != nil {
		return nil, err
	}
	before, err := json.Marshal(plan.Before)
	if err != nil {
		return nil, err
	}
	proposal := propose(plan.Draft, editIntent{
		Kind: kindDrain, Summary: plan.Summary, Guests: plan.Guests, Findings: plan.Findings,
		Drain: &plan.After, Details: map[string]string{drainBefore: string(before)},
	})
	proposal.Moves = plan.Moves
	return proposal, nil
}

// Capacity returns the nodes with their guests as the files place them.
func (e Editor) Capacity() *capacity.Cluster { return e.base().Capacity() }

// Drained counts the guests that are away from each drained node.
func (e Editor) Drained() (map[string]int, error) {
	drains, err := e.Folder.Drains()
	return draining.Drained(e.base(), drains), err
}

// drainBefore is the key in an edit's details for the node's previous drain record, which an undo restores.
const drainBefore = "drain_before"

func undoDrain(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error) {
	reverted, intent, err := undoByText(d, last)
	if err != nil {
		return nil, intent, err
	}
	intent.Drain = &journal.Drain{}
	if err := json.Unmarshal([]byte(last.Details[drainBefore]), intent.Drain); err != nil {
		return nil, intent, fmt.Errorf("cannot undo %q, because its record is damaged: %w", last.Summary, err)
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

// askAboutMoves requests the data that shows whether guests can migrate, and reports whether the request grew.
func (p *Proposal) askAboutMoves(request *model.SurveyRequest) (more bool) {
	for _, move := range p.Moves {
		if move.VMID > 0 && move.Address != "" && !slices.Contains(request.GuestSnapshots, move.VMID) {
			request.Configs, request.GuestSnapshots = append(request.Configs, move.VMID), append(request.GuestSnapshots, move.VMID)
			more = true
		}
	}
	return more
}
