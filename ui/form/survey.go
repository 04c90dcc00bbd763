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

// pendingSurvey is the cluster data that a form needs beyond the live feed. It grows as the
// user types, so all guests' configurations are read only when an IP address must be checked.
type pendingSurvey struct {
	request model.SurveyRequest
	// running is set while a request is in flight, and grown if the form has needed more since.
	running, grown bool
}

type surveyed struct {
	owner  *formScreen
	survey *model.Survey
}

func (f *formScreen) startSurvey() tea.Cmd {
	f.pendingSurvey.request = check.Request(f.editor.Root.Guests(), f.editor.State)
	f.pendingSurvey.request.AllConfigs, f.pendingSurvey.grown = false, true
	return f.surveyMissing()
}

// surveyMissing requests the data that the preview still needs, one survey at a time.
func (f *formScreen) surveyMissing() tea.Cmd {
	q := &f.pendingSurvey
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
	return func() tea.Msg { return surveyed{f, extendSurvey(f.Context(), f.session, known, request)} }
}

func (f *formScreen) setSurvey(survey *model.Survey) tea.Cmd {
	f.pendingSurvey.running, f.editor.Survey = false, survey
	f.choices = f.choicesFor(f.current())
	return f.invalidatePreview()
}

// extendSurvey adds a request's response to the known data. It ignores a failure, which the header already shows.
func extendSurvey(ctx context.Context, s *session.Session, known *model.Survey, request model.SurveyRequest) *model.Survey {
	cluster, err := s.Cluster()
	if err != nil || known == nil {
		return known
	}
	lacksConfig := func(g model.LiveGuest) bool { return known.Configs[g.VMID] == nil && !g.NodeDown }
	if request.AllConfigs && !slices.ContainsFunc(known.Guests, lacksConfig) {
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
