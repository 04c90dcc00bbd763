// Package operating starts and stops guests, and takes, rolls back and deletes their snapshots.
// An action is checked, confirmed, and then run by the detached supervisor, in parallel with any apply.
package operating

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/internal/identity"
	"pvefleet/model/workflow/supervising"
	"pvefleet/model/workflow/watching"
)

// shutdownTimeout is how long a guest gets to shut down. Proxmox's own 60 seconds are short for a database.
const shutdownTimeout = 3 * time.Minute

// Cluster has the Proxmox calls that an action needs.
type Cluster interface {
	watching.Surveyor
	Identity() string
	IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	supervising.TaskReader
	RequestPower(ctx context.Context, request model.PowerRequest) (model.Task, error)

	Snapshots(ctx context.Context, guest model.LiveGuest) ([]model.GuestSnapshot, error)
	SnapshotConfig(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.GuestConfig, error)
	CanSnapshot(ctx context.Context, guest model.LiveGuest) (bool, error)
	CreateSnapshot(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error)
	RollBack(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error)
	DeleteSnapshot(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error)
}

// Operator checks and starts actions. It needs no root.
type Operator struct {
	Dir      string
	Cluster  func() (Cluster, error)
	Redactor *redact.Redactor
	// Applier provides the flags, the author and the function that starts the supervisor.
	Applier applying.Applier
	// Editor is used only to find out whether the files can be edited to match a new power state.
	Editor func(state *model.State) (editing.Editor, error)
}

// Request is one action on some guests.
type Request struct {
	Operation journal.Verb
	Guests    []model.Member
	// Snapshot is the one to create. For a rollback or a delete, only its name counts.
	Snapshot model.GuestSnapshot
	// Start sets whether a guest runs after a rollback. If it is nil, the guest keeps its current power state.
	Start *bool
	// Timeout is how long a guest gets to shut down, and Wait how long to wait for its address.
	Timeout, Wait time.Duration
}

// NewRequest returns a request with the default timeouts.
func NewRequest(verb journal.Verb, guests ...model.Member) Request {
	return Request{Operation: verb, Guests: guests, Timeout: shutdownTimeout, Wait: applying.DefaultAddressWait}
}

// SnapshotNameAt returns the default name of a new snapshot.
func SnapshotNameAt(now time.Time) string { return now.Format("snap-20060102-150405") }

// Offer is a request that has been checked against the cluster.
type Offer struct {
	Request
	// Subjects has one entry for each of the request's guests.
	Subjects []Subject
}

// Subject is one guest of an offer.
type Subject struct {
	Name string
	// Live is the guest as its node reports it now.
	Live model.LiveGuest
	// Identity is compared again just before the action, since a confirmation can wait for hours.
	Identity identity.Guest
	// Skip is the reason to skip the guest. Needless is set when it is already in the requested state.
	Skip     string
	Needless bool
	// Runs is whether the guest runs after the action.
	Runs     bool
	Findings []model.Finding
	// Undone is the guest's Terraform address, if the next apply would start or stop it again.
	Undone string
	// Editable is set if an edit of the files can prevent that.
	Editable bool
	// Snapshot is the one to roll back to or to delete, and Drift what a rollback adds to the guest's drift.
	Snapshot model.GuestSnapshot
	Drift    []model.Difference
}

func nameOf(member model.Member) string { return cmp.Or(member.Name(), strconv.Itoa(member.VMID())) }

// Snapshots reads a guest's snapshots, oldest first.
func (o Operator) Snapshots(ctx context.Context, member model.Member) ([]model.GuestSnapshot, error) {
	if member.Live == nil {
		return nil, fmt.Errorf("%s is not on the cluster, so it has no snapshots", nameOf(member))
	}
	cluster, err := o.Cluster()
	if err != nil {
		return nil, err
	}
	snapshots, err := cluster.Snapshots(ctx, *member.Live)
	for i := range snapshots {
		snapshots[i].Description = o.Redactor.Text(snapshots[i].Description)
	}
	return snapshots, err
}

// Prepare reads the cluster and returns what the action would do and what blocks it. It changes nothing.
func (o Operator) Prepare(ctx context.Context, request Request) (*Offer, error) {
	if o.Applier.ReadOnly {
		return nil, model.ErrReadOnly
	}
	if request.Operation == journal.Snapshot {
		if err := model.CheckSnapshotName(request.Snapshot.Name); err != nil {
			return nil, err
		}
	}
	checker, err := o.newChecker(ctx, request)
	if err != nil {
		return nil, err
	}
	subjects, err := checker.checkAll(ctx)
	return &Offer{Request: request, Subjects: subjects}, err
}

// Acted returns the guests that are not skipped.
func (o *Offer) Acted() []Subject {
	return lists.Keep(o.Subjects, func(s Subject) bool { return s.Skip == "" })
}

// Findings returns all guests' findings with the guest's name added, blockers first.
func (o *Offer) Findings() (findings []model.Finding) {
	for _, severity := range []model.Severity{model.Blocker, model.Warning, model.Note} {
		for _, subject := range o.Subjects {
			for _, finding := range subject.Findings {
				if finding.Severity == severity {
					findings = append(findings, finding.Naming(subject.Name))
				}
			}
		}
	}
	return findings
}

// Err returns an error if there is a blocker, or if every guest is skipped and one is not already in the requested state.
func (o *Offer) Err() error {
	impossible := len(o.Acted()) == 0 && slices.ContainsFunc(o.Subjects, func(s Subject) bool { return !s.Needless })
	if impossible || model.HasBlocker(o.Findings()) {
		return model.Errorf(model.ErrRefused, "cannot %s, so nothing was done", summary(o.Request, o.Subjects))
	}
	return nil
}

// Undone returns the addresses of the guests that the next apply would start or stop again, and whether they will run.
func (o *Offer) Undone() (addresses []string, running bool) {
	for _, subject := range o.Subjects {
		if subject.Undone != "" {
			addresses, running = append(addresses, subject.Undone), subject.Runs
		}
	}
	return addresses, running
}

// Editable returns those of the Undone addresses whose power state pvefleet can write to the files.
func (o *Offer) Editable() (addresses []string) {
	for _, subject := range o.Subjects {
		if subject.Editable {
			addresses = append(addresses, subject.Undone)
		}
	}
	return addresses
}

// KeepPower proposes the edit that keeps guests in the power state that an action gave them.
// The editor compares with the state, which is behind, so the starts and stops that it reports for them are dropped.
func KeepPower(editor editing.Editor, addresses []string, running bool) (*editing.Proposal, error) {
	proposal, err := editor.SetPower(addresses, running)
	if err == nil {
		proposal.Changes = slices.DeleteFunc(proposal.Changes, func(change review.Change) bool {
			return slices.Contains(addresses, change.Address) && len(change.Differences) == 1
		})
	}
	return proposal, err
}

// Summary says what is done, and to which guests: "shut down web-01, web-02".
func (o *Offer) Summary() string {
	if acted := o.Acted(); len(acted) > 0 && !model.HasBlocker(o.Findings()) {
		return summary(o.Request, acted)
	}
	return summary(o.Request, o.Subjects)
}

func summary(request Request, subjects []Subject) string {
	var names []string
	for _, subject := range subjects {
		names = append(names, subject.Name)
	}
	guests, snapshot := model.FirstNames(names, 6), strconv.Quote(request.Snapshot.Name)
	switch request.Operation {
	case journal.Shutdown:
		return "shut down " + guests
	case journal.Snapshot:
		return "take snapshot " + snapshot + " of " + guests
	case journal.Rollback:
		return "roll " + guests + " back to snapshot " + snapshot
	case journal.DeleteSnapshot:
		return "delete snapshot " + snapshot + " of " + guests
	}
	return string(request.Operation) + " " + guests
}

// Action returns the record of the action before it has begun.
func (o *Offer) Action() journal.Action {
	action := journal.Action{Operation: o.Operation, Snapshot: o.Snapshot.Name}
	for _, subject := range o.Subjects {
		target := journal.Target{Name: subject.Name, VMID: subject.Live.VMID, Node: subject.Live.Node, State: journal.TargetQueued}
		if subject.Skip != "" {
			target.State, target.Detail = journal.TargetSkipped, subject.Skip
		}
		action.Targets = append(action.Targets, target)
	}
	return action
}

// Start passes the action to a detached process and returns immediately.
func (o Operator) Start(ctx context.Context, offer *Offer) (journal.Apply, error) {
	if o.Applier.ReadOnly {
		return journal.Apply{}, model.ErrReadOnly
	}
	folder, err := journal.FolderFor(o.Dir)
	if err = cmp.Or(offer.Err(), err, ctx.Err()); err != nil {
		return journal.Apply{}, err
	}
	record := journal.Record{Summary: offer.Summary()}
	record.User, record.Commit = o.Applier.Author(ctx)
	record.Started = time.Now()
	claim, err := folder.BeginAction(record, offer.Action())
	if err != nil {
		return journal.Apply{}, err
	}
	// An action and an apply each write their record before checking for the other, so at least one sees the conflict.
	if err = refuseChanging(folder, offer.Acted()); err == nil {
		err = o.Applier.Detach(nil, claim, []supervising.Step{newStep(offer)})
	}
	return claim.Release(err)
}

func refuseChanging(folder journal.Folder, subjects []Subject) error {
	changing, err := applying.Changing(folder)
	for _, subject := range subjects {
		if changing(subject.Live) {
			err = errors.Join(err, model.Errorf(model.ErrRefused, "an apply has begun to change %s, so nothing was done", subject.Name))
		}
	}
	return err
}
