package form

import (
	"errors"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

// editTarget is what a form edits.
type editTarget struct {
	title string
	// guest is the address of the one guest that is edited, if any.
	guest string
	// fields returns the form with the draft's shape and settings applied.
	fields  func(editing.Editor, draft) (editing.Form, error)
	propose func(editing.Editor, draft) (*editing.Proposal, error)
	// wholeEdit is set for a single operation, such as adding a guest. It can be
	// saved with nothing typed, and its fields have no separate impact.
	wholeEdit bool
	// configs holds the VMIDs of the guests whose live configuration the fields need.
	configs []int
}

// effect is what one changed field does by itself.
type effect struct {
	// words is the summary. routine is set if there is no data loss and no downtime.
	words    string
	routine  bool
	findings map[model.Finding]bool
}

func effectOf(proposal *editing.Proposal) effect {
	e := effect{words: consequence(proposal.Changes), findings: map[model.Finding]bool{}}
	e.routine = !slices.ContainsFunc(proposal.Changes, func(c review.Change) bool { return c.LosesData() || c.HasDowntime() })
	if proposal.Empty() {
		e.words = kit.Dim.Of("the same value")
	}
	for _, finding := range allFindings(proposal) {
		e.findings[finding] = true
	}
	return e
}

// preview is what a draft would do.
type preview struct {
	draft draft
	// proposal leaves out the fields that have a problem.
	proposal *editing.Proposal
	err      error
	// findings are the proposal's, worst first. edited contains the addresses of the edited guests.
	findings []model.Finding
	edited   map[string]bool
	problems map[string]error
	effects  map[editing.Assignment]effect
	// shared contains the fields that cannot be overridden for one guest, and were changed for all.
	shared map[string]*editing.SharedError
}

// evaluate previews a draft. known caches the effects of an earlier draft with the same files and shape.
func (s editTarget) evaluate(editor editing.Editor, d draft, known map[editing.Assignment]effect) preview {
	p := preview{
		draft: d, problems: map[string]error{}, effects: map[editing.Assignment]effect{}, shared: map[string]*editing.SharedError{},
	}
	valid := d.clone()
	for s.wholeEdit || !valid.empty() {
		p.proposal, p.err = s.propose(editor, valid)
		if !p.dropFailedField(&valid) {
			break
		}
	}
	if p.proposal == nil {
		return p
	}
	p.findings, p.edited = allFindings(p.proposal), map[string]bool{}
	for _, address := range p.proposal.Guests {
		p.edited[address] = true
	}
	if s.wholeEdit {
		return p
	}
	for _, tried := range valid.values {
		typed, _ := d.find(tried.Field)
		if len(valid.values) == 1 && len(valid.shape) == 0 {
			p.effects[typed] = effectOf(p.proposal)
		} else if old, ok := known[typed]; ok {
			p.effects[typed] = old
		} else if alone, err := s.propose(editor, draft{shape: valid.shape, values: []editing.Assignment{tried}}); err == nil {
			p.effects[typed] = effectOf(alone)
		}
	}
	return p
}

// dropFailedField removes the field that caused the error from the draft, so that
// the other fields still show their impact. It reports whether to try again.
func (p *preview) dropFailedField(valid *draft) bool {
	failure, ok := errors.AsType[*editing.FieldError](p.err)
	if !ok {
		return false
	}
	assignment, typed := valid.find(failure.Field)
	if !typed {
		// A required field is still empty.
		p.problems[failure.Field] = failure.Err
		return false
	}
	p.err = nil
	if shared, ok := errors.AsType[*editing.SharedError](failure); ok && !assignment.Shared {
		assignment.Shared, p.shared[failure.Field] = true, shared
		valid.put(assignment)
		return true
	}
	p.problems[failure.Field] = failure.Err
	valid.revert(failure.Field)
	return !isSetting(failure.Field)
}

// concerns reports whether a finding is about a row. It is if the row sets that
// attribute of an edited guest, or if the row's change alone causes the finding.
func (p preview) concerns(r row, finding model.Finding) bool {
	typed, _ := p.draft.find(r.Path)
	caused := p.effects[typed].findings[finding]
	if len(p.edited) > 0 && finding.Address != "" && !p.edited[finding.Address] {
		return caused && typed.Shared
	}
	return caused || finding.Path != "" && slices.ContainsFunc(r.Attributes, func(path string) bool {
		return attrpath.Within(path, finding.Path) || attrpath.Within(finding.Path, path)
	})
}
