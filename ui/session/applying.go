package session

import (
	"context"

	"pvefleet/model/config"
	"pvefleet/model/workflow/applying"
	"pvefleet/tfrunner/host"
)

func (s *Session) applyingSources() applying.Sources {
	return applying.Sources{
		Dir: s.Dir, Root: s.LoadRoot, Redactor: s.Redactor, Diagnose: s.Diagnose,
		Terraform: func(root *config.Root) applying.Terraform { return s.Runner(root) },
		Cluster:   func() (applying.Cluster, error) { return s.Cluster() },
	}
}

// Planner returns the use case that plans and reviews.
func (s *Session) Planner() applying.Planner {
	return applying.Planner{Sources: s.applyingSources(), Offline: s.Offline, Endpoint: s.Endpoint, Annotate: s.Checkout().Annotate}
}

// Applier returns the use case that starts an apply.
func (s *Session) Applier() applying.Applier {
	author := func(ctx context.Context) (string, string) { return host.User(), host.Commit(ctx, s.Dir) }
	return applying.Applier{Force: s.Force, ReadOnly: s.ReadOnly, Detach: s.detach, Author: author, Busy: s.otherApply}
}

// Backer returns the use case for manual backups.
func (s *Session) Backer() applying.Backer {
	return applying.Backer{Sources: s.applyingSources(), Applier: s.Applier()}
}

// Follower returns the use case that follows an apply.
func (s *Session) Follower() applying.Follower {
	return applying.Follower{Sources: s.applyingSources(), AddressWait: applying.DefaultAddressWait}
}

// Recovery returns the use case that stops an apply and repairs the state afterwards.
func (s *Session) Recovery() applying.Recovery {
	return applying.Recovery{Sources: s.applyingSources(), ReadOnly: s.ReadOnly}
}

// History returns the root's applies.
func (s *Session) History() applying.History { return applying.History{Dir: s.Dir} }
