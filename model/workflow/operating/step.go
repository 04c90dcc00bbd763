package operating

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/internal/identity"
	"pvefleet/model/workflow/supervising"
	"pvefleet/model/workflow/watching"
)

func init() { gob.Register(step{}) }

// step is the whole action, as the supervisor gets it.
type step struct {
	Action        journal.Action
	Subjects      []Subject
	Timeout, Wait time.Duration
}

func newStep(offer *Offer) step {
	return step{Action: offer.Action(), Subjects: offer.Subjects, Timeout: offer.Timeout, Wait: offer.Wait}
}

// run is the state of a running step.
type run struct {
	step
	*supervising.Supervisor
	cluster Cluster
	listing watching.GuestReader
	slots   chan struct{}
	// mutex guards the action's record.
	mutex sync.Mutex
}

func (step) Kind() string { return journal.ActionStep }

// Run works on the guests in parallel. One that fails does not stop the others.
func (s step) Run(ctx context.Context, supervisor *supervising.Supervisor) journal.Outcome {
	opened, err := supervisor.Cluster()
	if err != nil {
		return supervisor.Fail(err)
	}
	cluster, writes := opened.(Cluster)
	if !writes {
		return supervisor.Fail(errors.New("this supervisor was not set up for power and snapshots"))
	}
	r := &run{step: s, Supervisor: supervisor, cluster: cluster, listing: watching.ShareListing(cluster)}
	r.slots = make(chan struct{}, maxParallel)
	var group sync.WaitGroup
	for i, subject := range s.Subjects {
		if subject.Skip == "" {
			group.Go(func() { (&job{run: r, Subject: subject, index: i}).do(ctx) })
		}
	}
	group.Wait()
	switch {
	case ctx.Err() != nil:
		return journal.Outcome{Result: journal.Cancelled}
	case len(Progress{Action: r.Action}.named(journal.TargetFailed)) > 0:
		return journal.Outcome{Result: journal.Failed}
	}
	return journal.Outcome{Result: journal.Applied}
}

// job is the work on one guest.
type job struct {
	*run
	Subject
	index int
	// earlier holds the guest's tasks from before the last request.
	earlier []model.Task
}

// record changes the guest's entry and writes the journal.
func (j *job) record(change func(*journal.Target)) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	change(&j.Action.Targets[j.index])
	return j.Claim.WriteAction(j.Action)
}

func (j *job) log(text string) {
	j.Log(j.Name + ": " + text)
}

// setState records the guest's current stage. It ignores a failed write, because a full disk must not stop the action halfway.
func (j *job) setState(state journal.TargetState, detail string) {
	_ = j.record(func(t *journal.Target) { t.State, t.Detail = state, j.Redactor.Own(detail) })
	if detail != "" {
		j.log(detail)
	}
}

func (j *job) addToTrail(what string) {
	_ = j.record(func(t *journal.Target) { t.Trail, t.Detail, t.Node = append(t.Trail, what), "", j.Live.Node })
	j.log(what)
}

func (j *job) do(ctx context.Context) {
	j.slots <- struct{}{}
	j.setState(journal.TargetWorking, "")
	err := j.confirmGuest(ctx)
	if err == nil {
		err = j.act(ctx)
	}
	<-j.slots
	switch verb := j.Action.Operation; {
	case err != nil:
		j.setState(journal.TargetFailed, err.Error())
	case j.Runs && j.Wait > 0 && (isPower(verb) || verb == journal.Rollback):
		j.awaitAddress(ctx)
	default:
		j.setState(journal.TargetDone, "")
	}
}

// confirmGuest checks that the guest is still the one that the user confirmed, and is not locked.
func (j *job) confirmGuest(ctx context.Context) error {
	var config model.GuestConfig
	err := j.poll().Read(ctx, func() (err error) {
		if err = j.relocate(ctx); err == nil {
			config, err = j.cluster.Config(ctx, j.Live)
		}
		return err
	})
	switch difference := j.Identity.Difference(identity.Of(j.Live, config)); {
	case err != nil:
		return err
	case difference != "":
		return fmt.Errorf("VMID %d may no longer be %s, and was left alone: %s", j.Live.VMID, j.Name, difference)
	case lockBlocks(config["lock"], j.Action.Operation):
		return fmt.Errorf("it has been locked (%s), and was left alone", config["lock"])
	}
	return nil
}

// relocate follows a guest that has moved, which HA may do when it starts one.
func (j *job) relocate(ctx context.Context) error {
	snapshot, err := j.listing.Snapshot(ctx)
	if err != nil {
		return err
	}
	live, listed := snapshot.Guest(j.Live.VMID)
	if !listed || live.Kind != j.Live.Kind {
		return errors.New("the cluster no longer lists it")
	}
	j.Live.Node, j.Live.HAState = live.Node, live.HAState
	return nil
}

func (j *job) act(ctx context.Context) error {
	switch verb := j.Action.Operation; verb {
	case journal.Snapshot:
		return j.snapshotTask(ctx, j.cluster.CreateSnapshot)
	case journal.DeleteSnapshot, journal.Rollback:
		if err := j.confirmSnapshot(ctx); err != nil {
			return err
		}
		if verb == journal.Rollback {
			return j.rollBack(ctx)
		}
		return j.snapshotTask(ctx, j.cluster.DeleteSnapshot)
	default:
		return j.power(ctx, verb)
	}
}

func (j *job) confirmSnapshot(ctx context.Context) error {
	var snapshots []model.GuestSnapshot
	err := j.poll().Read(ctx, func() (err error) {
		snapshots, err = j.cluster.Snapshots(ctx, j.Live)
		return err
	})
	for _, snapshot := range snapshots {
		if snapshot.Name == j.Snapshot.Name && snapshot.Taken.Equal(j.Snapshot.Taken) {
			return nil
		}
	}
	if err == nil {
		err = fmt.Errorf("snapshot %s has been deleted or taken again, so nothing was done", j.Snapshot.Name)
	}
	return err
}

// verbLabels has each verb's label while its task runs and after it succeeds.
var verbLabels = map[journal.Verb]struct{ doing, done string }{
	journal.Start:          {"starting", "started"},
	journal.Shutdown:       {"shutting down", "shut down"},
	journal.Reboot:         {"rebooting", "rebooted"},
	journal.Stop:           {"stopping", "stopped"},
	journal.Snapshot:       {"taking the snapshot", "snapshot taken"},
	journal.Rollback:       {"rolling back", "rolled back"},
	journal.DeleteSnapshot: {"deleting the snapshot", "snapshot deleted"},
}

type snapshotCall func(context.Context, model.LiveGuest, model.GuestSnapshot) (model.Task, error)

func (j *job) snapshotTask(ctx context.Context, send snapshotCall) error {
	verb := j.Action.Operation
	err := j.task(ctx, verb, func(ctx context.Context) (model.Task, error) { return send(ctx, j.Live, j.Snapshot) })
	if err == nil {
		j.addToTrail(verbLabels[verb].done)
	}
	return err
}

func (j *job) rollBack(ctx context.Context) error {
	// HA would mistake the rollback's stop for a crash, and try to start the guest while it is locked.
	if j.Live.HAState == "started" {
		if err := j.power(ctx, journal.Stop); err != nil {
			return err
		}
	}
	if err := j.snapshotTask(ctx, j.cluster.RollBack); err != nil || !j.Runs {
		return err
	}
	if j.Snapshot.Memory && !j.Live.UnderHA() {
		j.addToTrail("resumed")
		return nil
	}
	return j.power(ctx, journal.Start)
}

func (j *job) awaitAddress(ctx context.Context) {
	j.setState(journal.TargetBooting, "waiting for its address")
	waiting, cancel := context.WithTimeout(ctx, j.Wait)
	defer cancel()
	targets := []watching.Target{{VMID: j.Live.VMID, Name: j.Name}}
	seen, err := watching.NewWaiter(j.listing).Wait(waiting, targets, func(p watching.Progress) {
		if p.Address.State == model.AddressStopped {
			if running, err := j.cluster.IsRunning(waiting, j.Live); err == nil && !running {
				cancel()
			}
		}
	})
	switch last := seen[0]; {
	case last.Ready():
		_ = j.record(func(t *journal.Target) { t.IP = last.Address.IP })
		j.addToTrail(last.Address.IP)
		j.setState(journal.TargetDone, "")
	case last.Done:
		j.setState(journal.TargetDone, "no address: "+last.Why())
	case errors.Is(err, model.ErrTimedOut) || errors.Is(err, context.Canceled):
		j.setState(journal.TargetNoAddress, strings.TrimSuffix("no address: "+last.Why(), ": "))
	default:
		j.setState(journal.TargetNoAddress, fmt.Sprintf("no address: %v", err))
	}
}
