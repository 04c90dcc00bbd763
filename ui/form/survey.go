package form

import (
	"context"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/ui/session"
)

const surveyDeadline = 15 * time.Second

// inquiry is what a form asks of the cluster beyond the live feed. It grows with
// what is typed, so every guest's configuration is read only once an address is at stake.
type inquiry struct {
	request model.SurveyRequest
	// running is set while an answer is awaited, and grown when the request has grown since.
	running, grown bool
}

type surveyed struct {
	owner  *sheet
	survey *model.Survey
}

func (f *sheet) startInquiry() tea.Cmd {
	f.inquiry.request = check.Request(f.editor.Root.Guests(), f.editor.State)
	f.inquiry.request.AllConfigs, f.inquiry.grown = false, true
	return f.inquire()
}

// inquire asks for what the preview has shown to be missing, one survey at a time.
func (f *sheet) inquire() tea.Cmd {
	q := &f.inquiry
	if proposal := f.preview.proposal; proposal != nil && !proposal.Empty() && proposal.Widen(&q.request, f.editor.State) {
		q.grown = true
	}
	if q.running || !q.grown || f.editor.Survey == nil || f.session.Offline {
		return nil
	}
	q.running, q.grown = true, false
	request, known := q.request, f.editor.Survey
	request.ProbeVMIDs, request.Configs = slices.Clone(request.ProbeVMIDs), slices.Clone(request.Configs)
	request.Pending = slices.Clone(request.Pending)
	return func() tea.Msg { return surveyed{f, deepen(f.Context(), f.session, known, request)} }
}

func (f *sheet) learn(survey *model.Survey) tea.Cmd {
	f.inquiry.running, f.editor.Survey = false, survey
	f.choices = f.choicesFor(f.current())
	return f.rebased()
}

// deepen adds the answer to a request to what is known. A failure adds nothing, and the header already shows it.
func deepen(ctx context.Context, s *session.Session, known *model.Survey, request model.SurveyRequest) *model.Survey {
	cluster, err := s.Cluster()
	if err != nil || known == nil {
		return known
	}
	if request.AllConfigs && !slices.ContainsFunc(known.Guests, func(g model.LiveGuest) bool { return known.Configs[g.VMID] == nil && !g.NodeDown }) {
		request.AllConfigs = false
	}
	ctx, cancel := context.WithTimeout(ctx, surveyDeadline)
	defer cancel()
	survey, err := cluster.Survey(ctx, request)
	if err != nil {
		return known
	}
	configs := map[int]model.GuestConfig{}
	maps.Copy(configs, known.Configs)
	maps.Copy(configs, survey.Configs)
	survey.Configs, survey.Addresses = configs, known.Addresses
	return survey
}
