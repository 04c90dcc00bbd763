package watching

import (
	"context"
	"sync"
	"time"

	"pvefleet/model"
)

// ShareListing returns a reader that caches the guest list for one second.
func ShareListing(cluster GuestReader) GuestReader { return &sharedListing{GuestReader: cluster} }

type sharedListing struct {
	GuestReader
	mu       sync.Mutex
	readAt   time.Time
	snapshot model.Snapshot
}

func (s *sharedListing) Snapshot(ctx context.Context) (model.Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.readAt) < time.Second {
		return s.snapshot, nil
	}
	snapshot, err := s.GuestReader.Snapshot(ctx)
	if err == nil {
		s.snapshot, s.readAt = snapshot, time.Now()
	}
	return snapshot, err
}
