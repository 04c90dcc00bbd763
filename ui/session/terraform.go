package session

import (
	"context"
	"reflect"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/tfrunner"
)

// runnerCache keeps a runner, and so its knowledge that init has run, while the root's settings stand.
type runnerCache struct {
	mu      sync.Mutex
	backend model.Backend
	tofu    bool
	runner  *tfrunner.Runner
}

// Runner returns what runs Terraform in a root.
func (s *Session) Runner(root *config.Root) *tfrunner.Runner {
	cache := &s.runners
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.runner == nil || cache.tofu != root.WantsTofu() || !reflect.DeepEqual(cache.backend, root.Backend()) {
		cache.backend, cache.tofu = root.Backend(), root.WantsTofu()
		cache.runner = tfrunner.New(tfrunner.Options{
			Dir: s.Dir, CLI: s.Terraform, WantsTofu: cache.tofu, Backend: cache.backend,
			VarFiles: s.VarFiles, BackendConfig: s.BackendConfig, Parallelism: s.Parallelism, Redactor: s.Redactor,
			Environ: s.environ,
		})
	}
	return cache.runner
}

// State returns what Terraform has recorded. It takes no lock and never runs init.
// It goes by the backend of the root as it was last loaded.
func (s *Session) State(ctx context.Context) (*model.State, error) {
	root, err := s.lastRoot()
	if err != nil {
		return nil, err
	}
	return s.Runner(root).State(ctx)
}
