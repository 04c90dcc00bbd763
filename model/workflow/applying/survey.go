package applying

import (
	"context"
	"time"

	"pvefleet/model"
)

const (
	surveyTimeout = 30 * time.Second
	// surveyMaxAge is how long a survey made during the plan can be used instead of a new one.
	surveyMaxAge = 15 * time.Second
)

func (s Sources) survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	return cluster.Survey(ctx, request)
}

// surveyAhead reads the cluster while Terraform plans. This logs in early, detects an outage
// without extra delay, and is enough for a plan that changes no guest.
func (s Sources) surveyAhead(ctx context.Context) func(model.SurveyRequest) (*model.Survey, error) {
	var (
		early *model.Survey
		err   error
	)
	started, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		early, err = s.survey(ctx, model.SurveyRequest{})
	}()
	return func(request model.SurveyRequest) (*model.Survey, error) {
		isFresh := time.Since(started) < surveyMaxAge
		<-done
		if isFresh && (err != nil || request.Empty()) {
			return early, err
		}
		return s.survey(ctx, request)
	}
}
