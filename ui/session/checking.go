package session

import "pvefleet/model/workflow/checking"

// Checker returns the use case that runs the guardrails.
func (s *Session) Checker() checking.Checker {
	checker := checking.Checker{Root: s.LoadRoot, State: s.State}
	if !s.Offline {
		checker.Cluster = func() (checking.Cluster, error) { return s.Cluster() }
	}
	return checker
}
