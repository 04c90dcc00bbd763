package remedying

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/overview"
)

// AcceptLive proposes to write the drift and the extra disks of some guests into the files. It needs no plan:
// it compares the editor's state with its survey of the cluster.
func AcceptLive(editor editing.Editor, names []string) (*editing.Proposal, error) {
	if editor.State == nil || editor.Survey == nil {
		return nil, model.Errorf(model.ErrRefused, "accepting drift needs the state and the cluster, and one could not be read: "+
			"run pvefleet doctor")
	}
	views := overview.Paired(editor.Root, editor.State)
	views.Snapshot, views.Configs = &editor.Survey.Snapshot, editor.Survey.Configs
	members := model.Join(views)
	var drift, extraDisks []review.Restore
	for _, name := range names {
		guest, err := editor.Root.Find(name)
		if err != nil {
			return nil, err
		}
		member := members[slices.IndexFunc(members, func(m model.Member) bool { return m.Address() == guest.Address })]
		switch {
		case member.Recorded == nil || member.Live == nil:
			return nil, model.Errorf(model.ErrRefused, "%s has no drift to accept, since it is not in both the state and the cluster",
				member.Name())
		case views.Configs[member.VMID()] == nil:
			return nil, model.Errorf(model.ErrRefused, "the configuration of %s was not read: check that its node is up, and try again",
				member.Name())
		}
		for _, value := range member.LiveValues(views.Configs[member.VMID()]) {
			restore := review.Restore{Address: guest.Address, Path: value.Path, Value: value.Value}
			if slices.Contains(member.ExtraDisks, value.Difference) {
				extraDisks = append(extraDisks, restore)
			} else {
				drift = append(drift, restore)
			}
		}
	}
	if len(drift)+len(extraDisks) == 0 {
		return &editing.Proposal{Summary: "there is no drift to accept", After: editor.Root}, nil
	}
	proposal, err := accept(editor, slices.Concat(drift, extraDisks))
	if err != nil || len(extraDisks) == 0 {
		return proposal, err
	}
	// A refresh reads the drift into the state, but not the extra disks. The next plan adds those, as if by a second edit.
	if first, err := editor.AcceptDrift(drift); err == nil {
		editor.Root = first.After
	}
	if second, err := editor.AcceptDrift(extraDisks); err == nil {
		proposal.Changes = append(proposal.Changes, second.Changes...)
	}
	return proposal, nil
}
