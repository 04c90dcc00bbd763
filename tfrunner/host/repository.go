package host

import (
	"cmp"
	"context"

	"pvefleet/model"
)

// Repository lists the files of the repository that contains dir.
func Repository(ctx context.Context, dir string) (model.Repository, error) {
	tracked, trackedErr := Git{dir}.read(ctx, "ls-files", "-z", "--cached", ":/")
	unignored, err := Git{dir}.read(ctx, "ls-files", "-z", "--others", "--exclude-standard", ":/")
	return model.Repository{Tracked: records(tracked), Unignored: records(unignored)}, cmp.Or(trackedErr, err)
}
