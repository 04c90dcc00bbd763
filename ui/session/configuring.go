package session

import (
	"pvefleet/model"
	"pvefleet/model/workflow/configuring"
	"pvefleet/tfrunner/host"
)

// Configurer returns the use case that runs the root's playbooks.
func (s *Session) Configurer() (configuring.Configurer, error) {
	configurer := configuring.Configurer{Root: s.Dir, Knock: host.Knock}
	if s.ReadOnly {
		return configurer, model.Errorf(model.ErrRefused, "a playbook changes the guests, which --read-only forbids")
	}
	var err error
	if configurer.Ansible, err = host.FindAnsible(); err != nil {
		return configurer, err
	}
	if configurer.Directory, err = s.Directory(); err != nil {
		return configurer, err
	}
	configurer.Waiter, err = s.Waiter()
	return configurer, err
}
