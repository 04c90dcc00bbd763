// Package wait pauses between two tries, unless the work is cancelled.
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
