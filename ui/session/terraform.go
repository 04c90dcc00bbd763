package session

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/tfrunner"
)

// runnerCache reuses a runner until the root's settings change, so that init does not run again.
type runnerCache struct {
	mu       sync.Mutex
	backend  model.Backend
	tofu     bool
	required []string
	runner   *tfrunner.Runner
}

// Runner returns the Terraform runner for a root.
func (s *Session) Runner(root *config.Root) *tfrunner.Runner {
	cache := &s.runners
	cache.mu.Lock()
	defer cache.mu.Unlock()
	backend, tofu, required := root.Backend(), root.WantsTofu(), root.Requirements().CLI
	if cache.runner == nil || cache.tofu != tofu || !reflect.DeepEqual(cache.backend, backend) || !slices.Equal(cache.required, required) {
		cache.backend, cache.tofu, cache.required = backend, tofu, required
		cache.runner = tfrunner.New(tfrunner.Options{
			Dir: s.Dir, CLI: s.Terraform, WantsTofu: tofu, Required: required, Backend: backend,
			VarFiles: s.VarFiles, BackendConfig: s.BackendConfig, Parallelism: s.Parallelism, Redactor: s.Redactor,
			Environ: s.environ,
		})
	}
	return cache.runner
}

// plannedWith returns the name and the version of the CLI that made the last plan, or "".
func (s *Session) plannedWith() (name, number string) {
	s.runners.mu.Lock()
	defer s.runners.mu.Unlock()
	if s.runners.runner == nil {
		return "", ""
	}
	return s.runners.runner.PlannedWith()
}

// State reads the Terraform state, from the backend of the root as last loaded. It takes no lock and never runs init.
func (s *Session) State(ctx context.Context) (*model.State, error) {
	root, err := s.lastRoot()
	if err != nil {
		return nil, err
	}
	return s.Runner(root).State(ctx)
}
