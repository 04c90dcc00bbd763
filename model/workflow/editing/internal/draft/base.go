package draft

import (
	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/overview"
)

// Base is what an edit starts from. editing.Editor describes its fields.
type Base struct {
	Root, Seen *config.Root
	State      *model.State
	Survey     *model.Survey
	Redactor   *redact.Redactor
	Roots      *roots.Index
	Force      bool
}

// TrustedState returns nil for an empty state when the cluster was not read.
// The real state may be elsewhere, and an existing guest must not be treated as having no data to lose.
func (base Base) TrustedState() *model.State {
	if base.State != nil && len(base.State.Guests) == 0 && base.Survey == nil {
		return nil
	}
	return base.State
}

// NewDraft returns a draft with no changes.
func (base Base) NewDraft() *Draft {
	return &Draft{
		Base: base, Root: base.Root, Files: map[string]edit.FileChange{},
		documents: map[string]*edit.Document{}, originals: map[string]*edit.Document{},
	}
}

// parsed caches the documents of the root's own files, because a form creates a draft on every key press.
func (base Base) parsed(file string, syntax edit.Syntax, source []byte) (*edit.Document, error) {
	if base.Root.Source(file) == nil {
		return edit.Parse(file, syntax, source)
	}
	type key struct {
		file   string
		syntax edit.Syntax
	}
	type result struct {
		document *edit.Document
		err      error
	}
	kept := config.Remember(base.Root, key{file, syntax}, func() (r result) {
		r.document, r.err = edit.Parse(file, syntax, source)
		return r
	})
	return kept.document, kept.err
}

// OtherRoots returns the repository's other roots.
func (base Base) OtherRoots() roots.Siblings { return base.Roots.SiblingsOf(base.Root, nil) }

// Members pairs the guests in the files with those in the state and on the cluster.
func (base Base) Members() []model.Member {
	views := overview.Paired(base.Root, base.TrustedState())
	if base.Survey != nil {
		views.Snapshot, views.Permissions = &base.Survey.Snapshot, base.Survey.Permissions
	}
	return model.Join(views)
}

// Capacity returns the nodes with their guests as the files place them.
func (base Base) Capacity() *capacity.Cluster { return capacity.Of(base.Survey, base.Members()) }
