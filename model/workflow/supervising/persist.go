package supervising

import (
	"context"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
)

const (
	// outageTimeout is how long a step waits for an unreachable cluster, and errorTimeout for one that returns errors.
	outageTimeout = 30 * time.Minute
	errorTimeout  = 10 * time.Second
	// The pause between reads doubles from firstPause up to longestPause.
	firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
)

// Persist retries a read until it succeeds, so that a dropped connection does not fail a
// step. It calls waiting when an outage begins. Never use it for a write.
func Persist(ctx context.Context, read func() error, waiting func(error)) error {
	var since time.Time
	wasOutage := false
	return wait.Until(ctx, firstPause, longestPause, func() (bool, error) {
		err := read()
		switch {
		case err == nil:
			return true, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		// Each refused login is logged on the node, and can get this machine banned.
		case model.IsDenied(err):
			return false, err
		}
		timeout, outage := errorTimeout, model.IsOutage(err)
		if outage {
			timeout = outageTimeout
		}
		if outage && !wasOutage {
			waiting(err)
		}
		if since.IsZero() || wasOutage && !outage {
			since = time.Now()
		}
		if wasOutage = outage; time.Since(since) >= timeout {
			return false, err
		}
		return false, nil
	})
}
