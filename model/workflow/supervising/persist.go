package supervising

import (
	"context"
	"errors"
	"time"

	"pvefleet/model"
)

const (
	// outagePatience is how long a step waits for a cluster that does not answer, and errorPatience for one that answers with an error.
	outagePatience = 30 * time.Minute
	errorPatience  = 10 * time.Second
	// The pause between two readings doubles from the first to the second.
	firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
)

// Persist repeats a reading until it works, so that a dropped connection costs no step. waiting is told of the first outage.
// Never give it a write.
func Persist(ctx context.Context, read func() error, waiting func(error)) error {
	var since time.Time
	wasOutage := false
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := read()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		// Each refused login is logged on the node, and can get this machine banned.
		case errors.Is(err, model.ErrUnauthorized) || errors.Is(err, model.ErrForbidden):
			return err
		}
		patience, outage := errorPatience, isOutage(err)
		if outage {
			patience = outagePatience
		}
		if outage && !wasOutage {
			waiting(err)
		}
		if since.IsZero() || wasOutage && !outage {
			since = time.Now()
		}
		if wasOutage = outage; time.Since(since) >= patience {
			return err
		}
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func isOutage(err error) bool {
	return errors.Is(err, model.ErrUnreachable) || errors.Is(err, model.ErrNodeDown)
}

// sleep reports whether to go on.
func sleep(ctx context.Context, howLong time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(howLong):
		return true
	}
}
