package session

import (
	"pvefleet/model/journal"
	"pvefleet/model/workflow/checkout"
	"pvefleet/tfrunner/host"
)

// Checkout returns the use case that reads and commits the root with the user's git.
func (s *Session) Checkout() checkout.Checkout {
	edits := func() ([]journal.Edit, error) {
		folder, err := journal.FolderFor(s.Dir)
		if err != nil {
			return nil, err
		}
		return folder.Edits()
	}
	return checkout.Checkout{Git: host.Git{Dir: s.Dir}, Edits: edits, Roots: s.Index, Redactor: s.Redactor, ReadOnly: s.ReadOnly}
}
