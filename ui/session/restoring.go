package session

import (
	"pvefleet/model/config"
	"pvefleet/model/workflow/restoring"
)

// Restorer returns the use case that restores a guest from a backup.
func (s *Session) Restorer() restoring.Restorer {
	return restoring.Restorer{
		Planner: s.Planner(), Applier: s.Applier(), Editor: s.Editor,
		Terraform: func(root *config.Root) restoring.Terraform { return s.Runner(root) },
		Cluster:   func() (restoring.Cluster, error) { return s.Cluster() },
	}
}
