package session

import (
	"context"

	"pvefleet/model"
	"pvefleet/model/workflow/console"
)

// Consoles returns the use case that opens a guest's console.
func (s *Session) Consoles() (console.Opener, error) {
	cluster, err := s.Cluster()
	connect := func(ctx context.Context, guest model.LiveGuest) (console.Stream, error) {
		return cluster.OpenConsole(ctx, guest)
	}
	return console.Opener{Cluster: cluster, Connect: connect, ReadOnly: s.ReadOnly}, err
}
