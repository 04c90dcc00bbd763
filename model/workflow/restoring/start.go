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

// BackupFirst plans backups of the guests that the restore would overwrite or delete.
func (w *Way) BackupFirst(storage string) backingup.Plan {
	return backingup.Choose(w.survey, w.atRisk(), backingup.Options{Storage: storage, Force: w.Applier.Force})
}

// BackupChoices returns BackupFirst with no storage named, and then a plan for each other usable storage.
func (w *Way) BackupChoices() []backingup.Plan {
	return backingup.Choices(w.survey, w.atRisk(), w.Applier.Force)
}

func (w *Way) atRisk() (guests []backingup.Guest) {
	for _, live := range w.Losses {
		guests = append(guests, backingup.Guest{Name: w.name, VMID: live.VMID})
	}
	return guests
}

// Allowed reports whether --allow-loss covers the guests that would be lost.
func (w *Way) Allowed(allowLoss []string) bool {
	return len(w.Losses) == 0 || applying.AllowsLoss(allowLoss, func(name string) bool {
		return name == w.name || name == w.declared.Address || name == w.declared.Key
	})
}

// Steps describes what Start would do, in order. first is the zero value for no backup.
func (w *Way) Steps(first backingup.Plan) (steps []journal.RestoreStep) {
	if w.impossible {
		return nil
	}
	for _, edit := range w.edits {
		text := edit.proposal.Summary + ", in " + strings.Join(edit.proposal.Files, ", ")
		steps = append(steps, journal.RestoreStep{Title: "Edit", Text: text})
	}
	described, _ := w.buildSteps(first)
	return append(steps, described...)
}

// buildSteps returns the supervisor's steps, and a description of each.
func (w *Way) buildSteps(first backingup.Plan) (described []journal.RestoreStep, steps []supervising.Step) {
	add := func(kind, title, text string, work action) {
		described, steps = append(described, journal.RestoreStep{Title: title, Text: text}), append(steps, step{Word: kind, Action: work})
	}
	label := func(o *occupant) string {
		return fmt.Sprintf("the current %s (%d on %s)", w.name, o.Guest.VMID, o.Guest.Node)
	}
	if len(first.Backups) > 0 {
		described = append(described, journal.RestoreStep{Title: "Back up", Text: "the current " + first.Summary()})
		steps = append(steps, supervising.Backup{Guests: first.Backups, Reason: "before a restore"})
	}
	if len(w.values) > 0 {
		text := "put back " + model.Count(len(w.values), "generated value") + " that it used"
		add("entry", "State", text, putEntries{Entries: w.values, Lineage: w.file.Lineage()})
	}
	if len(w.dependencies) > 0 {
		text := "only " + provider.ShortAddress(w.dependencies[0]) + more(len(w.dependencies)-1) + ", if changed"
		add("target", "Apply", text, applyOnly{Targets: w.dependencies})
	}
	if w.replacement != nil {
		add("shutdown", "Shut down", label(w.replacement), shutDown{*w.replacement})
	}
	data := restoreData{Request: w.request}
	if w.over != nil && !w.dataRestored() {
		add("shutdown", "Shut down", label(w.over), shutDown{*w.over})
		if data.Over = w.over; !w.overwrites() {
			data.Over = nil
			add("delete", "Delete", label(w.over)+" with its disks", deleteGuest{*w.over})
		}
	}
	add(journal.RestoreKind, "Restore", w.restoreText(), data)
	// The replacement is deleted only after the old data is restored.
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
	add("plan", "Plan", "check that the next apply keeps "+w.name, lastPlan{Address: w.declared.Address})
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
		return text + ": the data is already restored"
	case w.continued.underway:
		return text + ": wait for the task that is running"
	case w.overwrites():
		text += ", over its current disks"
	}
	if w.request.Pool != "" {
		text += ", into the pool " + w.request.Pool
	}
	return text
}

func (w *Way) entryText() string {
	if w.oldEntry {
		return "restore its state entry, saved " + model.LocalTime(w.old.from.Started)
	}
	return "update its state entry"
}

func (w *Way) entryStep() putEntries {
	put := putEntries{Lineage: w.file.Lineage()}
	put.Entries = append(put.Entries, *w.put)
	if w.current != nil {
		put.Replaces = w.current.resource.Attributes.Text("id")
	}
	return put
}

// Start saves the edits, passes the steps to a detached process, and returns immediately. If
// there are Losses, the caller must have made the user type the guest's name.
func (w *Way) Start(ctx context.Context, first backingup.Plan) (journal.Apply, error) {
	if err := w.checkStart(ctx, first); err != nil {
		return journal.Apply{}, err
	}
	described, steps := w.buildSteps(first)
	record := journal.Record{
		Started: time.Now(), Workspace: w.workspace, Summary: "restore " + w.name,
		Steps: supervising.Kinds(steps), Forced: model.HasBlocker(w.Findings),
	}
	record.User, record.Commit = w.Applier.Author(ctx)
	claim, err := w.folder.Begin(record, journal.WithoutPlan(first.Backups))
	if err != nil {
		return journal.Apply{}, err
	}
	return claim.Release(w.detach(claim, described, steps))
}

// checkStart checks what may have changed while the user read the steps. The steps themselves check the guests again.
func (w *Way) checkStart(ctx context.Context, first backingup.Plan) error {
	for _, err := range []error{w.Err(), first.Err(), w.checkAllowed(ctx), ctx.Err()} {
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

func (w *Way) detach(claim *journal.Claim, described []journal.RestoreStep, steps []supervising.Step) error {
	restore := journal.Restore{
		Name: w.name, Address: w.declared.Address, VMID: w.VMID, Node: w.Node, VolID: w.backup.VolID, Steps: described, OldEntry: w.oldEntry,
		Asked: w.continued.Asked, Restored: w.continued.Restored, Task: w.runningTask(), Findings: w.afterwards,
	}
	if w.replacement != nil {
		restore.Replacement = w.replacement.Guest.VMID
	}
	err := claim.WriteRestore(restore)
	if err == nil {
		err = applying.CheckNoAction(claim.Apply)
	}
	// Save the overwritten guest's entry, so that it can be restored too.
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
