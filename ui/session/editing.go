package session

import (
	"context"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/editing"
)

// Editor returns the use case that edits a loaded root. The state and the survey may be nil.
func (s *Session) Editor(root *config.Root, state *model.State, survey *model.Survey) (editing.Editor, error) {
	folder, err := journal.FolderFor(root.Dir())
	return editing.Editor{
		Root: root, State: state, Survey: survey, Redactor: s.Redactor, Folder: folder, Force: s.Force, ReadOnly: s.ReadOnly,
		Roots: s.readIndex(nil),
	}, err
}

// EditScript returns the use case behind the edit commands.
func (s *Session) EditScript() editing.Script {
	script := editing.Script{Editor: s.Editor, Root: s.LoadRoot}
	script.State = func(ctx context.Context, root *config.Root) (*model.State, error) { return s.Runner(root).State(ctx) }
	if !s.Offline {
		script.Survey = s.survey
	}
	return script
}
