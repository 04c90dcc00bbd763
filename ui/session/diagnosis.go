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

// setup is what is known about the user's setup. It makes fixes more specific.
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

// NoteVersion records the cluster's version for Diagnose.
func (s *Session) NoteVersion(pveVersion string) {
	s.setup.mu.Lock()
	defer s.setup.mu.Unlock()
	s.setup.pveVersion = pveVersion
}

// Diagnose returns the cause and the fix of each known error in a text. It sends no request.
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
	lockFile, _ := os.ReadFile(filepath.Join(s.Dir, model.LockFile))
	context.ProviderVersion = diagnose.LockedProviderVersion(lockFile)
	return diagnose.Text(text, context)
}
