package session

import (
	"context"

	"pvefleet/model"
	"pvefleet/model/workflow/fitting"
)

// Fitter returns the use case that finds room for more guests.
func (s *Session) Fitter() fitting.Fitter {
	return fitting.Fitter{Root: s.LoadRoot, State: s.EditScript().State, Survey: s.survey}
}

func (s *Session) survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Survey(ctx, request)
}
