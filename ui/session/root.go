package session

import (
	"os"

	"pvefleet/model/config"
)

// LoadRoot evaluates the root afresh, and teaches the redactor its secrets.
func (s *Session) LoadRoot() (*config.Root, error) {
	root, err := config.Load(config.Options{Dir: s.Dir, VarFiles: s.VarFiles, Environ: os.Environ()})
	s.followRoot(root, err)
	if err != nil {
		return nil, err
	}
	s.Redactor.Add(root.Secrets()...)
	s.noteRoot(root)
	return root, nil
}
