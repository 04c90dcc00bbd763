// Package wait pauses between tries, unless the work is cancelled.
package wait

import (
	"context"
	"time"
)

// For pauses for a duration. It returns false if ctx ended first.
func For(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Until calls done until it returns true or an error, or ctx ends. The pause between calls doubles from first up to longest.
func Until(ctx context.Context, first, longest time.Duration, done func() (bool, error)) error {
	for pause := first; ; pause = min(2*pause, longest) {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if !For(ctx, pause) {
			return ctx.Err()
		}
	}
}
