package editing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/adopting"
)

const (
	// readTimeout limits the wait for the cluster and the backend. An edit works without them.
	readTimeout = 15 * time.Second
	// maxSurveys limits the search for a free VMID when the cluster reports more VMIDs in use.
	maxSurveys = 8
	// maxRounds limits the retries when other processes save at the same time.
	maxRounds = 100
)

// Script makes one edit from start to end, without prompts.
type Script struct {
	Editor func(*config.Root, *model.State, *model.Survey) (Editor, error)
	Root   func() (*config.Root, error)
	State  func(context.Context, *config.Root) (*model.State, error)
	// Survey is nil when the cluster must not be queried.
	Survey func(context.Context, model.SurveyRequest) (*model.Survey, error)
}

// ScriptOptions controls how a Script runs.
type ScriptOptions struct {
	DryRun bool
	// NeedsConfigs reads the configuration of every live guest before the edit is proposed.
	NeedsConfigs bool
	// Inspect is the VMID of a live guest whose configuration and address are read before the edit is proposed.
	Inspect int
}

// Run proposes an edit and saves it. If a blocker stops it, both the proposal and the error are returned.
// When ctx ends, it returns immediately with nothing saved, unless the files are already being written.
func (s Script) Run(ctx context.Context, options ScriptOptions, propose func(Editor) (*Proposal, error)) (proposal *Proposal, err error) {
	gate := &interruption{ctx: ctx}
	proposal, err = gate.await(func() (*Proposal, error) { return s.run(gate, options, propose) })
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, gate.err()
	}
	return proposal, err
}

func (s Script) run(gate *interruption, options ScriptOptions, propose func(Editor) (*Proposal, error)) (proposal *Proposal, err error) {
	ctx := gate.ctx
	for range maxRounds {
		var editor Editor
		switch editor, proposal, err = s.propose(ctx, options, propose); {
		case err != nil:
			proposal = nil
		case options.DryRun:
			return proposal, editor.refusal(proposal)
		default:
			err = editor.save(proposal, gate.unlessInterrupted)
		}
		// Another process can also make the edit itself fail, by adding a file while the edit is computed.
		if err == nil || ctx.Err() != nil || editor.Root == nil || !errors.Is(err, edit.ErrChanged) && editor.checkCurrent() == nil {
			break
		}
	}
	return proposal, err
}

func (s Script) propose(ctx context.Context, options ScriptOptions, propose func(Editor) (*Proposal, error)) (Editor, *Proposal, error) {
	root, err := s.Root()
	if err != nil {
		return Editor{}, nil, err
	}
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	state, stateErr := s.State(reading, root)
	cancel()
	editor, err := s.Editor(root, state, nil)
	if err != nil {
		return editor, nil, err
	}
	request := check.Request(root.Guests(), state)
	request.AllConfigs = options.NeedsConfigs
	if options.Inspect != 0 {
		request.Configs, request.Addresses = append(request.Configs, options.Inspect), append(request.Addresses, options.Inspect)
	}
	var proposal *Proposal
	var surveyErr error
	for round, more := 0, true; more && round < maxSurveys; round++ {
		if s.Survey != nil {
			reading, cancel := context.WithTimeout(ctx, readTimeout)
			editor.Survey, surveyErr = s.Survey(reading, request)
			cancel()
		}
		if proposal, err = propose(editor); err != nil {
			if surveyErr != nil && errors.Is(err, adopting.ErrNoSurvey) {
				err = fmt.Errorf("%w\nReading the cluster failed: %s", err, surveyErr.Error())
			}
			return editor, nil, err
		}
		more = editor.Survey != nil && proposal.Widen(&request, state)
	}
	if s.Survey != nil && options.Inspect == 0 {
		s.askAgents(ctx, proposal)
	}
	if !proposal.Empty() {
		proposal.Findings = append(proposal.Findings, editor.Disturbs()...)
		check.Sort(proposal.Findings)
	}
	proposal.noteUnread("the state", stateErr)
	proposal.noteUnread("the cluster", surveyErr)
	return editor, proposal, ctx.Err()
}

// askAgents warns about adopted guests whose agent does not respond. Each query takes seconds, so the edit's own survey skips them.
func (s Script) askAgents(ctx context.Context, proposal *Proposal) {
	var request model.SurveyRequest
	for _, a := range proposal.intent.adopted {
		request.Addresses = append(request.Addresses, a.Live.VMID)
	}
	if len(request.Addresses) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	survey, err := s.Survey(ctx, request)
	proposal.Findings = append(proposal.Findings, adopting.SilentAgents(proposal.intent.adopted, survey)...)
	proposal.noteUnread("the guests' agents", err)
	check.Sort(proposal.Findings)
}

// Widen adds to a request the data that the guardrails need about the edited guests, and reports whether it added anything.
func (p *Proposal) Widen(request *model.SurveyRequest, state *model.State) (more bool) {
	more = p.askAboutMoves(request)
	wanted := check.Request(p.After.Guests(), state)
	for _, id := range wanted.ProbeVMIDs {
		if !slices.Contains(request.ProbeVMIDs, id) {
			request.ProbeVMIDs, more = append(request.ProbeVMIDs, id), true
		}
	}
	for _, store := range wanted.Volumes {
		if !slices.Contains(request.Volumes, store) {
			request.Volumes, more = append(request.Volumes, store), true
		}
	}
	for _, change := range p.Changes {
		more = p.askWhatIsPending(request, change, state) || more
		if change.Guest && change.LosesData() && !request.Backups {
			request.Backups, more = true, true
		}
		// A disk that was grown by hand shows only in the live configuration.
		disksChange := !slices.Equal(change.Before.Disks, change.After.Disks)
		if !request.AllConfigs && change.VMID > 0 && !slices.Contains(request.Configs, change.VMID) && disksChange {
			request.Configs, more = append(request.Configs, change.VMID), true
		}
		if !request.AllConfigs && len(change.After.NICs) > 0 && !slices.Equal(change.Before.NICs, change.After.NICs) {
			request.AllConfigs, more = true, true
		}
	}
	return more
}

// askWhatIsPending requests the pending changes of a guest whose restart depends on them, and reports whether the request grew.
func (p *Proposal) askWhatIsPending(request *model.SurveyRequest, change review.Change, state *model.State) bool {
	if !provider.For(change.Type).HeedsPending() {
		return false
	}
	vmid, recorded := 0, cmp.Or(state, &model.State{}).Guests
	if at := slices.IndexFunc(p.intent.adopted, func(a adopting.Adoptee) bool { return a.Address == change.Address }); at >= 0 {
		vmid = p.intent.adopted[at].Live.VMID
	} else if at := slices.IndexFunc(recorded, func(guest model.RecordedGuest) bool { return guest.Address == change.Address }); at >= 0 {
		vmid = recorded[at].VMID
	}
	if vmid == 0 || slices.Contains(request.Pending, vmid) {
		return false
	}
	request.Configs, request.Pending = append(request.Configs, vmid), append(request.Pending, vmid)
	return true
}

func (p *Proposal) noteUnread(view string, err error) {
	if err != nil && !p.Empty() {
		p.Findings = append(p.Findings, model.Finding{
			Code: "not-checked", Severity: model.Note, Message: fmt.Sprintf("the edit was not checked against %s: %v", view, err),
		})
	}
}
