package restoring

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/supervising"
)

// BackupFirst returns the backups that can be made of the guests that would be lost.
func (w *Way) BackupFirst(storage string) backingup.Plan {
	return backingup.Choose(w.survey, w.atRisk(), backingup.Options{Storage: storage, Force: w.Applier.Force})
}

// BackupChoices returns BackupFirst with no storage named, and then a plan for each other storage that would do.
func (w *Way) BackupChoices() []backingup.Plan {
	return backingup.Choices(w.survey, w.atRisk(), w.Applier.Force)
}

func (w *Way) atRisk() (guests []backingup.Guest) {
	for _, live := range w.Losses {
		// An earlier attempt has backed it up, or was told not to, and it has been off since.
		if !w.continued.Asked || live.Running() {
			guests = append(guests, backingup.Guest{Name: w.name, VMID: live.VMID})
		}
	}
	return guests
}

// Allowed reports whether the words of --allow-loss cover what the way loses.
func (w *Way) Allowed(allowLoss []string) bool {
	return len(w.Losses) == 0 || applying.AllowsLoss(allowLoss, func(name string) bool {
		return name == w.name || name == w.declared.Address || name == w.declared.Key
	})
}

// Steps describes all that Start would do, in order. first is the zero value when no backup is to be made.
func (w *Way) Steps(first backingup.Plan) (steps []journal.RestoreStep) {
	if w.impossible {
		return nil
	}
	for _, edit := range w.edits {
		steps = append(steps, journal.RestoreStep{Title: "Edit", Text: edit.proposal.Summary + ", in " + strings.Join(edit.proposal.Files, ", ")})
	}
	described, _ := w.script(first)
	return append(steps, described...)
}

// script returns the supervisor's steps, and a description of each.
func (w *Way) script(first backingup.Plan) (described []journal.RestoreStep, steps []supervising.Step) {
	add := func(kind, title, text string, work action) {
		described, steps = append(described, journal.RestoreStep{Title: title, Text: text}), append(steps, step{Word: kind, Action: work})
	}
	label := func(o *occupant) string {
		return fmt.Sprintf("the present %s (%d on %s)", w.name, o.Guest.VMID, o.Guest.Node)
	}
	if len(first.Backups) > 0 {
		described = append(described, journal.RestoreStep{Title: "Back up", Text: "the present " + first.Summary()})
		steps = append(steps, supervising.Backup{Guests: first.Backups, Reason: "before a restore"})
	}
	if len(w.values) > 0 {
		add("entry", "State", "put back "+model.Count(len(w.values), "generated value")+" that it used", putEntries{Entries: w.values, Lineage: w.file.Lineage()})
	}
	if len(w.needs) > 0 {
		add("target", "Apply", "only "+provider.ShortAddress(w.needs[0])+more(len(w.needs)-1)+", if changed", applyOnly{Targets: w.needs})
	}
	if w.replacement != nil {
		add("shutdown", "Shut down", label(w.replacement), shutDown{*w.replacement})
	}
	data := restoreData{Request: w.request}
	if w.over != nil && !w.hasData() {
		add("shutdown", "Shut down", label(w.over), shutDown{*w.over})
		if data.Over = w.over; !w.overwrites() {
			data.Over = nil
			add("delete", "Delete", label(w.over)+" with its disks", deleteGuest{*w.over})
		}
	}
	add(journal.RestoreKind, "Restore", w.restoreText(), data)
	// The replacement goes only once the old data is back.
	if w.replacement != nil {
		add("delete", "Delete", label(w.replacement)+" with its disks", deleteGuest{*w.replacement})
	}
	switch {
	case w.put != nil:
		add("entry", "State", w.entryText(), w.entryStep())
	case w.adopts:
		add("import", "Import", "as "+provider.ShortAddress(w.declared.Address), applyOnly{Targets: []string{w.declared.Address}, Import: true})
	}
	if w.declared.Started {
		add("start", "Start", w.name, startGuest{model.LiveGuest{VMID: w.VMID, Kind: w.backup.Kind, Name: w.name, Node: w.Node}})
	}
	add("plan", "Plan", "and check that Terraform keeps "+w.name, lastPlan{Address: w.declared.Address})
	return described, steps
}

func more(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", count)
}

func (w *Way) restoreText() string {
	text := fmt.Sprintf("%s as %d on %s", w.name, w.VMID, w.Node)
	switch {
	case w.continued.Restored:
		return text + ": the data is back already, and stays"
	case w.continued.underway:
		return text + ": wait for the task that is running"
	case w.overwrites():
		text += ", over its present disks"
	}
	if w.request.Pool != "" {
		text += ", into the pool " + w.request.Pool
	}
	return text
}

func (w *Way) entryText() string {
	if w.oldEntry {
		return "put back its entry from before apply " + w.old.from.ID
	}
	return "update its entry"
}

func (w *Way) entryStep() putEntries {
	put := putEntries{Lineage: w.file.Lineage()}
	put.Entries = append(put.Entries, *w.put)
	if w.current != nil {
		put.Replaces = w.current.resource.Attributes.Text("id")
	}
	return put
}

// Start saves the way's edits, hands its steps to a process that outlives this one, and returns at once.
// The caller has had the guest's name typed if there are Losses.
func (w *Way) Start(ctx context.Context, first backingup.Plan) (journal.Apply, error) {
	if err := w.admitStart(ctx, first); err != nil {
		return journal.Apply{}, err
	}
	described, steps := w.script(first)
	record := journal.Record{
		Started: time.Now(), Workspace: w.workspace, Summary: "restore " + w.name, Steps: supervising.Kinds(steps), Forced: model.HasBlocker(w.Findings),
	}
	record.User, record.Commit = w.Applier.Author(ctx)
	claim, err := w.folder.Begin(record, journal.Reviewed{Review: []byte(`{"changes":[],"findings":[]}`), Backups: first.Backups})
	if err != nil {
		return journal.Apply{}, err
	}
	if err := w.hand(claim, described, steps); err != nil {
		claim.Abandon()
		return journal.Apply{}, err
	}
	claim.Close()
	return claim.Apply, nil
}

// admitStart checks what may have changed while the user read the steps. The steps themselves check the guests again.
func (w *Way) admitStart(ctx context.Context, first backingup.Plan) error {
	for _, err := range []error{w.Err(), first.Err(), w.admit(ctx), ctx.Err()} {
		if err != nil {
			return err
		}
	}
	now, err := w.Planner.Root()
	if err == nil && now.Fingerprint() != w.root.Fingerprint() {
		return model.Errorf(model.ErrRefused, "the files or the workspace have changed, so nothing was restored: run the restore again")
	}
	return err
}

func (w *Way) hand(claim *journal.Claim, described []journal.RestoreStep, steps []supervising.Step) error {
	err := claim.WriteRestore(journal.Restore{
		Name: w.name, Address: w.declared.Address, VMID: w.VMID, Node: w.Node, VolID: w.backup.VolID, Steps: described, OldEntry: w.oldEntry,
		Asked: w.continued.Asked, Restored: w.continued.Restored, Task: w.runningTask(), Findings: w.afterwards,
	})
	// The guest that makes way can be restored in its turn.
	if err == nil && w.current != nil && len(w.Losses) > 0 {
		guests := map[string]string{w.current.Address: w.declared.Address}
		err = claim.Keep(applying.Keeping(w.file, guests, nil, w.survey, w.ties))
	}
	for _, edit := range w.edits {
		if err == nil {
			err = edit.editor.Save(edit.proposal)
		}
	}
	if err != nil {
		return err
	}
	claim.Reserve(w.stateSize + 64*model.KiB)
	return w.Applier.Detach(w.files, claim, steps)
}

func (w *Way) runningTask() string {
	if w.continued.underway {
		return w.continued.Task
	}
	return ""
}
