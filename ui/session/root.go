package session

import "pvefleet/model/config"

// LoadRoot evaluates the root afresh, and teaches the redactor its secrets.
func (s *Session) LoadRoot() (*config.Root, error) {
	root, grant, err := s.load()
	s.followRoot(root, grant, err)
	if err != nil {
		return nil, err
	}
	s.Redactor.Add(root.Secrets()...)
	s.noteRoot(root)
	return root, nil
}
