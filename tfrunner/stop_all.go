package tfrunner

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"pvefleet/model/journal"
)

// StopAll kills every apply recorded under an XDG state directory, and waits until no
// child works there any more. It is for a sandbox that is about to be deleted.
func StopAll(ctx context.Context, stateHome string) error {
	for _, folder := range journal.FoldersIn(stateHome) {
		for tick := time.Tick(pollInterval); !stopped(folder); {
			select {
			case <-tick:
			case <-ctx.Done():
				return fmt.Errorf("waiting for Terraform to end in %s: %w", folder, ctx.Err())
			}
		}
	}
	return nil
}

func stopped(folder journal.Folder) bool {
	for _, history := range []journal.Folder{folder, folder.Actions()} {
		if apply, running := history.RunningApply(); running {
			_ = apply.Ask(journal.ForceStop)
			return false
		}
	}
	lock := flock.New(folder.Path(commandLockFile))
	defer lock.Close()
	free, err := lock.TryLock()
	return free || err != nil
}
