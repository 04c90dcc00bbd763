package session

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/diagnose"
)

// setup is what has been learnt of the user's set-up, by which a fix is made exact.
type setup struct {
	mu         sync.Mutex
	connection model.Connection
	tofu       bool
	pveVersion string
}

func (s *Session) noteRoot(root *config.Root) {
	s.setup.mu.Lock()
	defer s.setup.mu.Unlock()
	s.setup.connection, s.setup.tofu = root.Connection(), root.WantsTofu()
}

// NoteVersion tells Diagnose the cluster's version.
func (s *Session) NoteVersion(pveVersion string) {
	s.setup.mu.Lock()
	defer s.setup.mu.Unlock()
	s.setup.pveVersion = pveVersion
}

// Diagnose gives the cause and the fix of each known error in a text. It asks nothing of the cluster.
func (s *Session) Diagnose(text string) []model.Finding {
	s.setup.mu.Lock()
	context := diagnose.Context{Principal: diagnose.PrincipalOf(s.setup.connection), PVEVersion: s.setup.pveVersion}
	if s.setup.tofu || strings.Contains(filepath.Base(s.Terraform), "tofu") {
		context.CLI = "tofu"
	}
	s.setup.mu.Unlock()
	if name, number := s.plannedWith(); name != "" {
		context.CLI, context.CLIVersion = name, number
	}
	if context.Principal == "" {
		context.Principal = diagnose.PrincipalOf(config.ConnectionFrom(os.Environ()))
	}
	lockFile, _ := os.ReadFile(filepath.Join(s.Dir, ".terraform.lock.hcl"))
	context.ProviderVersion = diagnose.LockedProviderVersion(lockFile)
	return diagnose.Text(text, context)
}
