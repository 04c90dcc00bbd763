package applying

import (
	"context"
	"time"

	"pvefleet/model"
)

const (
	surveyTimeout = 30 * time.Second
	// surveyLife is how long a survey made beside the plan may stand in for one made after it.
	surveyLife = 15 * time.Second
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

// surveyAhead reads the cluster while Terraform plans. That logs in, finds out about an
// outage at no cost in time, and is all that a plan which touches no guest needs.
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
		isFresh := time.Since(started) < surveyLife
		<-done
		if isFresh && (err != nil || request.Empty()) {
			return early, err
		}
		return s.survey(ctx, request)
	}
}
