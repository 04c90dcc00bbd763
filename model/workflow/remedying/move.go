package remedying

import (
	"fmt"
	"maps"
	"slices"

	"pvefleet/model/edit"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

const movedFile = "moved.tf"

// kindMove is undone by its text: without the moved blocks, the next plan shows the pair again.
const kindMove editing.Kind = "move"

// move adds a moved block for each resource of a rename that was made by hand.
func move(editor editing.Editor, remedies []review.Remedy) (*editing.Proposal, error) {
	moves := map[string]string{}
	for _, remedy := range remedies {
		maps.Copy(moves, remedy.Moves)
	}
	draft := editor.NewDraft()
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		document, err := draft.Document(movedFile)
		if err != nil {
			return nil, err
		}
		block := document.AppendBlock("moved", nil, edit.Member{Key: "from", Value: edit.Code(from)}, edit.Member{Key: "to", Value: edit.Code(moves[from])})
		if draft, err = draft.With(block); err != nil {
			return nil, err
		}
		if draft.Root().MovedTo(from) != moves[from] {
			return nil, fmt.Errorf("another moved block has the last word on %s: mend that one by hand", from)
		}
	}
	return draft.Propose(editing.Intent{Kind: kindMove, Summary: "record a rename"}), nil
}
