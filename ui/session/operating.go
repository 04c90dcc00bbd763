package session

import (
	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/operating"
)

// Operator returns the use case for power and snapshots.
func (s *Session) Operator() operating.Operator {
	return operating.Operator{
		Dir: s.Dir, Redactor: s.Redactor, Applier: s.Applier(), Cluster: func() (operating.Cluster, error) { return s.Cluster() },
		Editor: func(state *model.State) (editing.Editor, error) {
			root, err := s.LoadRoot()
			if err != nil {
				return editing.Editor{}, err
			}
			return s.Editor(root, state, nil)
		},
	}
}
