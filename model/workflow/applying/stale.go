package applying

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
)

// planInputs identifies the workspace and the files that a plan was made from.
type planInputs struct {
	workspace, fingerprint string
	files                  map[string]string
}

// check loads the root again, and returns ErrStale if the inputs have changed.
func (in planInputs) check(selected func() (string, error), load func() (*config.Root, error)) (*config.Root, error) {
	workspace, err := selected()
	if err != nil {
		return nil, err
	}
	if workspace != in.workspace {
		return nil, stale("the workspace has changed from " + in.workspace + " to " + workspace)
	}
	root, err := load()
	if err != nil {
		return nil, stale("the files no longer load (" + err.Error() + ")")
	}
	if root.Fingerprint() != in.fingerprint {
		return nil, stale(changedFiles(in.files, fileDigests(root)) + " changed")
	}
	return root, nil
}

func changedFiles(before, after map[string]string) string {
	files := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), func(file string) bool { return before[file] == after[file] })
	if len(files) == 0 {
		return "the root's files or variables"
	}
	return strings.Join(files, ", ")
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func fileDigests(root *config.Root) map[string]string {
	digests := map[string]string{}
	for _, file := range root.Files() {
		digests[file] = digest(root.Source(file))
	}
	return digests
}

// ErrStale matches the error for a plan that is out of date. The fix is to plan again.
var ErrStale = errors.New("stale plan")

func stale(why string) error {
	class := errors.Join(ErrStale, model.ErrRefused, staleReason(why))
	return model.Errorf(class, "%s since the plan was made, so nothing was applied: plan again", why)
}

// staleReason is only the reason, for a roll that has already applied something.
type staleReason string

func (s staleReason) Error() string { return string(s) }
