// Package restoring restores a guest from a backup and puts it back under Terraform. It plans the steps, and the supervisor runs them.
package restoring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/tfstate"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/supervising"
)

// readTimeout limits all the reads before the steps are shown.
const readTimeout = 2 * time.Minute

// Terraform runs the CLI in the root.
type Terraform interface {
	Plan(ctx context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error)
	PullState(ctx context.Context) ([]byte, error)
	PushState(ctx context.Context, path string) error
	Workspace() (string, error)
}

// Cluster has the Proxmox calls that a restore needs.
type Cluster interface {
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
	Ties(ctx context.Context) model.Ties
	BackupConfig(ctx context.Context, backup model.Backup) (model.GuestConfig, error)
	Identity() string
	IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	supervising.TaskReader
	Restore(ctx context.Context, request model.RestoreRequest) (model.Task, error)
	Power(ctx context.Context, guest model.LiveGuest, action model.PowerAction) (model.Task, error)
	DeleteGuest(ctx context.Context, guest model.LiveGuest) (model.Task, error)
}

// Restorer prepares and starts restores in one root.
type Restorer struct {
	Planner   applying.Planner
	Applier   applying.Applier
	Terraform func(*config.Root) Terraform
	Cluster   func() (Cluster, error)
	Editor    func(*config.Root, *model.State, *model.Survey) (editing.Editor, error)
}

// Request names what to restore.
type Request struct {
	// Guest is a name, a key, an address or a VMID.
	Guest string
	// From is a backup's volume id. The default is the newest backup or, if Apply is an apply's id, the newest from before it ended.
	From, Apply string
}

// Offer is a planned restore. Nothing has been changed yet.
type Offer struct {
	Name   string
	Backup model.Backup
	// Backups lists every backup that may be the guest's, newest first.
	Backups []model.Backup
	// Reverting undoes the edit that caused the loss, and is nil if none was found. Keeping leaves the files as they are.
	Reverting, Keeping *Way
	// Continues is the start time of the unfinished restore that this one resumes, or zero.
	Continues time.Time
}

// Suggested returns Reverting, unless Keeping is possible and Reverting is blocked or would make another guest lose data.
func (o *Offer) Suggested() *Way {
	if o.Reverting == nil || !o.Keeping.Blocked() && (o.Reverting.harmsOthers || o.Reverting.Blocked()) {
		return o.Keeping
	}
	return o.Reverting
}

// preparation has all the data that is read to plan a restore.
type preparation struct {
	Restorer
	root      *config.Root
	workspace string
	folder    journal.Folder
	file      *tfstate.File
	state     *model.State
	stateSize model.Size
	cluster   Cluster
	survey    *model.Survey
	ties      model.Ties
	// kept has the saved entries of this state only, oldest first.
	kept     []journal.Kept
	findings []model.Finding

	target
	backup model.Backup
	// saved is the configuration in the backup, and old the kept entry that goes with it, if any.
	saved   model.GuestConfig
	old     *keptGuest
	earlier *attempt
}

// Prepare works out how a guest can be restored. It only reads.
func (r Restorer) Prepare(ctx context.Context, request Request) (*Offer, error) {
	if err := r.checkAllowed(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	prep, err := r.read(ctx)
	if err == nil {
		err = prep.identify(request.Guest)
	}
	if err == nil {
		err = prep.chooseBackup(ctx, request)
	}
	if err == nil {
		err = prep.surveyDetails(ctx)
	}
	if err != nil {
		return nil, err
	}
	offer := &Offer{Name: prep.name, Backup: prep.backup, Backups: prep.candidates(), Keeping: prep.way(nil)}
	if prep.earlier != nil {
		offer.Continues = prep.earlier.Started
	}
	// Once the restore request has been sent, the files must stay as they are.
	if prep.earlier == nil || !prep.earlier.Asked {
		if undo := prep.undoEdit(); undo != nil {
			offer.Reverting = prep.way(undo)
		}
	}
	return offer, nil
}

func (r Restorer) checkAllowed(ctx context.Context) error {
	switch {
	case r.Applier.ReadOnly:
		return model.Errorf(model.ErrRefused, "--read-only allows no restore: leave the flag out")
	case r.Planner.Offline:
		return model.Errorf(model.ErrRefused, "a restore needs the cluster, which --offline forbids: leave the flag out")
	case (applying.Recovery{Sources: r.Planner.Sources}).HasUnsavedState():
		return applying.ErrUnsavedState
	}
	return r.Planner.Ready(ctx)
}

func (r Restorer) read(ctx context.Context) (_ *preparation, err error) {
	prep := &preparation{Restorer: r}
	if prep.root, err = r.Planner.Root(); err != nil {
		return nil, err
	}
	if prep.folder, err = journal.FolderFor(r.Planner.Dir); err != nil {
		return nil, err
	}
	if err := prep.readState(ctx); err != nil {
		return nil, err
	}
	if prep.cluster, err = r.Cluster(); err != nil {
		return nil, err
	}
	if prep.survey, err = prep.cluster.Survey(ctx, model.SurveyRequest{Backups: true}); err != nil {
		return nil, err
	}
	if prep.survey.Cover == nil {
		return nil, errors.New("the cluster's backups could not be read: run `pvefleet doctor`")
	}
	return prep, nil
}

func (r *preparation) readState(ctx context.Context) (err error) {
	terraform := r.Terraform(r.root)
	if r.workspace, err = terraform.Workspace(); err != nil {
		return err
	}
	content, err := terraform.PullState(ctx)
	if err == nil {
		r.state, err = tfstate.Parse(content, r.Planner.Redactor)
	}
	if err == nil {
		r.file, err = tfstate.Open(content)
	}
	if err != nil {
		return fmt.Errorf("a restore needs the state: %w", err)
	}
	r.stateSize = 2 * model.Size(len(content))
	all, unreadable := r.folder.AllKept()
	if unreadable != nil {
		r.findings = append(r.findings, warning("kept-entry-unreadable", "A saved state entry cannot be used: "+unreadable.Error(), ""))
	}
	// One directory can serve several states, whose guests may share their names.
	r.kept = slices.DeleteFunc(all, func(kept journal.Kept) bool {
		return kept.Workspace != r.workspace || kept.Lineage != r.file.Lineage()
	})
	return nil
}

// surveyDetails reads the guests that may be overwritten, and the snippets that the guest needs in order to start.
func (r *preparation) surveyDetails(ctx context.Context) (err error) {
	vmids := append(slices.Clone(r.vmids), r.backup.VMID)
	request := model.SurveyRequest{Configs: vmids, ProbeVMIDs: vmids, GuestSnapshots: vmids, Backings: true}
	for _, node := range r.survey.Nodes {
		for _, volume := range r.savedSnippets() {
			request.Volumes = append(request.Volumes, model.DatastoreOf(node.Name, volume))
		}
	}
	cover := r.survey.Cover
	if r.survey, err = r.cluster.Survey(ctx, request); err != nil {
		return err
	}
	r.survey.Cover, r.ties = cover, r.cluster.Ties(ctx)
	return r.earlier.refreshTask(ctx, r.cluster)
}

func warning(code, message, fix string) model.Finding {
	return model.Finding{Code: code, Severity: model.Warning, Message: message, Fix: fix}
}
