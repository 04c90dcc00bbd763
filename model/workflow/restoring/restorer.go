// Package restoring brings a guest back from a backup, and back under Terraform: it works out the steps, and has the supervisor run them.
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
)

// readTimeout bounds all the readings that come before the steps are shown.
const readTimeout = 2 * time.Minute

// Terraform runs the CLI in the root.
type Terraform interface {
	Plan(ctx context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error)
	PullState(ctx context.Context) ([]byte, error)
	PushState(ctx context.Context, path string) error
	Workspace() (string, error)
}

// Cluster is what a restore asks of Proxmox.
type Cluster interface {
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
	Ties(ctx context.Context) model.Ties
	BackupConfig(ctx context.Context, backup model.Backup) (model.GuestConfig, error)
	Identity() string
	IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	TaskStatus(ctx context.Context, task model.Task) (model.Task, error)
	TaskLogFrom(ctx context.Context, task model.Task, start int) ([]string, error)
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
	// From is a backup's volume id. Without it the newest is taken, or the newest from before the end of the apply with the id Apply.
	From, Apply string
}

// Offer is a restore that has been worked out. Nothing has been changed yet.
type Offer struct {
	Name   string
	Backup model.Backup
	// Backups holds all that may be the guest's, newest first.
	Backups []model.Backup
	// Reverting takes back the edit that caused the loss, and is nil if none was found. Keeping leaves the files as they are.
	Reverting, Keeping *Way
	// Continues is when the unfinished restore began that this one completes, or zero.
	Continues time.Time
}

// Suggested takes the edit back, unless that would cost another guest its data, or not help, and the edit can stay.
func (o *Offer) Suggested() *Way {
	if o.Reverting == nil || !o.Keeping.Blocked() && (o.Reverting.harmsOthers || o.Reverting.Blocked()) {
		return o.Keeping
	}
	return o.Reverting
}

// reading is all that is known while a restore is worked out.
type reading struct {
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
	// kept is from this state alone, oldest first.
	kept     []journal.Kept
	findings []model.Finding

	subject
	backup model.Backup
	// saved is the configuration in the backup, and old the kept entry that goes with it, if any.
	saved   model.GuestConfig
	old     *keptGuest
	earlier *attempt
}

// Prepare works out how a guest can be restored. It only reads.
func (r Restorer) Prepare(ctx context.Context, request Request) (*Offer, error) {
	if err := r.admit(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	read, err := r.read(ctx)
	if err == nil {
		err = read.identify(request.Guest)
	}
	if err == nil {
		err = read.chooseBackup(ctx, request)
	}
	if err == nil {
		err = read.lookCloser(ctx)
	}
	if err != nil {
		return nil, err
	}
	offer := &Offer{Name: read.name, Backup: read.backup, Backups: read.candidates(), Keeping: read.way(nil)}
	if read.earlier != nil {
		offer.Continues = read.earlier.started
	}
	// Once Proxmox has been asked, the choice stands.
	if read.earlier == nil || !read.earlier.Asked {
		if undo := read.takeBack(); undo != nil {
			offer.Reverting = read.way(undo)
		}
	}
	return offer, nil
}

func (r Restorer) admit(ctx context.Context) error {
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

func (r Restorer) read(ctx context.Context) (_ *reading, err error) {
	read := &reading{Restorer: r}
	if read.root, err = r.Planner.Root(); err != nil {
		return nil, err
	}
	if read.folder, err = journal.FolderFor(r.Planner.Dir); err != nil {
		return nil, err
	}
	if err := read.readState(ctx); err != nil {
		return nil, err
	}
	if read.cluster, err = r.Cluster(); err != nil {
		return nil, err
	}
	if read.survey, err = read.cluster.Survey(ctx, model.SurveyRequest{Backups: true}); err != nil {
		return nil, err
	}
	if read.survey.Cover == nil {
		return nil, errors.New("the cluster's backups could not be read: run `pvefleet doctor`")
	}
	return read, nil
}

func (r *reading) readState(ctx context.Context) (err error) {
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
		r.findings = append(r.findings, warning("kept-entry-unreadable", "A kept state entry cannot be used: "+unreadable.Error(), ""))
	}
	// One directory can serve several states, whose guests may share their names.
	r.kept = slices.DeleteFunc(all, func(kept journal.Kept) bool { return kept.Workspace != r.workspace || kept.Lineage != r.file.Lineage() })
	return nil
}

// lookCloser reads the guests that may be in the way, and the snippets that the guest needs in order to start.
func (r *reading) lookCloser(ctx context.Context) (err error) {
	vmids := append(slices.Clone(r.vmids), r.backup.VMID)
	request := model.SurveyRequest{Configs: vmids, ProbeVMIDs: vmids, GuestSnapshots: vmids, Backings: true}
	for _, node := range r.survey.Nodes {
		for _, volume := range r.savedSnippets() {
			request.Volumes = append(request.Volumes, datastoreOf(node.Name, volume))
		}
	}
	cover := r.survey.Cover
	if r.survey, err = r.cluster.Survey(ctx, request); err != nil {
		return err
	}
	r.survey.Cover, r.ties = cover, r.cluster.Ties(ctx)
	return r.earlier.catchUp(ctx, r.cluster)
}

func warning(code, message, fix string) model.Finding {
	return model.Finding{Code: code, Severity: model.Warning, Message: message, Fix: fix}
}
