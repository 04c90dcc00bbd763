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

// subject is what a form edits.
type subject struct {
	title string
	// guest is the address of the one guest that is edited, if any.
	guest string
	// fields returns the lines of the form once the draft's shape and settings hold.
	fields  func(editing.Editor, draft) (editing.Form, error)
	propose func(editing.Editor, draft) (*editing.Proposal, error)
	// whole marks an edit that is one act, such as adding a guest: it can be saved
	// with nothing typed, and its fields have no consequence of their own.
	whole bool
	// configs holds the VMIDs of the guests whose live configuration the fields need.
	configs []int
}

// effect is what one changed field does by itself.
type effect struct {
	// words sums it up, and routine is set when it costs no guest any data or uptime.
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
	// findings are the proposal's, worst first, and edited holds the addresses that it is aimed at.
	findings []model.Finding
	edited   map[string]bool
	problems map[string]error
	effects  map[editing.Assignment]effect
	// shared holds the fields that turned out to have no place of their own, and were changed for all.
	shared map[string]*editing.SharedError
}

// evaluate works out a draft. known holds the effects of an earlier draft on the same files and shape.
func (s subject) evaluate(editor editing.Editor, d draft, known map[editing.Assignment]effect) preview {
	p := preview{draft: d, problems: map[string]error{}, effects: map[editing.Assignment]effect{}, shared: map[string]*editing.SharedError{}}
	sound := d.clone()
	for s.whole || !sound.empty() {
		p.proposal, p.err = s.propose(editor, sound)
		if !p.absorb(&sound) {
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
	if s.whole {
		return p
	}
	for _, tried := range sound.values {
		typed, _ := d.find(tried.Field)
		if len(sound.values) == 1 && len(sound.shape) == 0 {
			p.effects[typed] = effectOf(p.proposal)
		} else if old, ok := known[typed]; ok {
			p.effects[typed] = old
		} else if alone, err := s.propose(editor, draft{shape: sound.shape, values: []editing.Assignment{tried}}); err == nil {
			p.effects[typed] = effectOf(alone)
		}
	}
	return p
}

// absorb takes an error that lies with one field out of the draft, so that the
// other fields still show their consequences. It reports whether to try again.
func (p *preview) absorb(sound *draft) bool {
	failure, ok := errors.AsType[*editing.FieldError](p.err)
	if !ok {
		return false
	}
	assignment, typed := sound.find(failure.Field)
	if !typed {
		// A required field is still empty.
		p.problems[failure.Field] = failure.Err
		return false
	}
	p.err = nil
	if shared, ok := errors.AsType[*editing.SharedError](failure); ok && !assignment.Shared {
		assignment.Shared, p.shared[failure.Field] = true, shared
		sound.put(assignment)
		return true
	}
	p.problems[failure.Field] = failure.Err
	sound.revert(failure.Field)
	return !isSetting(failure.Field)
}

// concerns reports whether a finding is about a row: because it feeds that attribute
// of a guest that is being edited, or because its change causes the finding by itself.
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
