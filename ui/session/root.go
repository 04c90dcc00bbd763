package session

import "pvefleet/model/config"

// LoadRoot evaluates the root again, and adds its secrets to the redactor.
func (s *Session) LoadRoot() (*config.Root, error) {
	s.link.loading.RLock()
	root, grant, err := s.load()
	s.followRoot(root, grant, err)
	s.link.loading.RUnlock()
	if err != nil {
		return nil, err
	}
	s.Redactor.Add(root.Secrets()...)
	s.noteRoot(root)
	return root, nil
}
