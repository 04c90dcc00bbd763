package form

import (
	"errors"
	"slices"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

// subject is what a form edits.
type subject struct {
	title string
	// fields returns the lines of the form once the draft's shape and settings hold.
	fields  func(editing.Editor, draft) (editing.Form, error)
	propose func(editing.Editor, draft) (*editing.Proposal, error)
	// whole marks an edit that is one act, such as adding a guest: it can be saved
	// with nothing typed, and its fields have no consequence of their own.
	whole bool
}

// effect is what one changed field does by itself.
type effect struct {
	changes  []review.Change
	findings []model.Finding
	// none is set when the file already holds the value, as 8192 for 8G.
	none bool
}

func effectOf(proposal *editing.Proposal) effect {
	return effect{proposal.Changes, proposal.Findings, proposal.Empty()}
}

// preview is what a draft would do.
type preview struct {
	draft draft
	// proposal leaves out the fields that have a problem.
	proposal *editing.Proposal
	err      error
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
	if p.proposal == nil || s.whole {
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

// findings returns those of the whole draft, each once.
func (p preview) findings() []model.Finding {
	if p.proposal == nil {
		return nil
	}
	return allFindings(p.proposal.Findings, p.proposal.Changes)
}

// findingsOn returns the findings that are about one row: by the attribute that it feeds, or because it causes them alone.
func (p preview) findingsOn(r row) []model.Finding {
	typed, _ := p.draft.find(r.Path)
	alone := allFindings(p.effects[typed].findings, p.effects[typed].changes)
	return slices.DeleteFunc(p.findings(), func(f model.Finding) bool {
		if len(p.proposal.Guests) > 0 && f.Address != "" && !slices.Contains(p.proposal.Guests, f.Address) {
			return !typed.Shared || !slices.Contains(alone, f)
		}
		feeds := slices.ContainsFunc(r.Attributes, func(path string) bool { return f.Path != "" && (within(path, f.Path) || within(f.Path, path)) })
		return !feeds && !slices.Contains(alone, f)
	})
}
