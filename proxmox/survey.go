package proxmox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/wait"
)

// Survey reads the snapshot and then, in parallel, everything in the request. It omits what cannot be read.
// It fails only if the snapshot fails, the credentials are rejected, or ctx ends.
func (c *Client) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	s := &surveyor{client: c, failed: map[int]bool{}, survey: model.Survey{
		Snapshot: snapshot,
		Bridges:  map[string][]string{}, Configs: map[int]model.GuestConfig{}, Addresses: map[int]model.Address{},
		TakenVMIDs: map[int]bool{}, Volumes: map[model.Datastore][]string{},
		Pending: map[int][]model.PendingChange{}, GuestSnapshots: map[int][]string{},
	}}
	s.group, s.ctx = errgroup.WithContext(ctx)
	s.readCluster(request)
	s.readGuests(request)
	if err := cmp.Or(s.group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := s.retryGuests(ctx, request); err != nil {
		return nil, err
	}
	for vmid, taken := range s.survey.TakenVMIDs {
		if _, listed := snapshot.Guest(vmid); taken && !listed {
			s.survey.Permissions.Hide(vmid)
		}
	}
	return &s.survey, nil
}

// retryPauses come before the second and the third try.
var retryPauses = []time.Duration{200 * time.Millisecond, 800 * time.Millisecond}

// retryGuests retries the failed reads of configurations and pending changes, since a verdict may depend on them.
func (s *surveyor) retryGuests(ctx context.Context, request model.SurveyRequest) error {
	for _, pause := range retryPauses {
		again := model.SurveyRequest{
			Configs: stillWanted(request.Configs, s.failed, s.survey.Configs),
			Pending: stillWanted(request.Pending, s.failed, s.survey.Pending),
		}
		// A retry that hit the deadline would lose everything read so far.
		if deadline, limited := ctx.Deadline(); again.Empty() || limited && time.Until(deadline) < pause+answerTimeout {
			return nil
		}
		wait.For(ctx, pause)
		s.group, s.ctx = errgroup.WithContext(ctx)
		s.readGuests(again)
		if err := cmp.Or(s.group.Wait(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func stillWanted[T any](vmids []int, failed map[int]bool, read map[int]T) []int {
	return slices.DeleteFunc(slices.Clone(vmids), func(vmid int) bool {
		_, done := read[vmid]
		return done || !failed[vmid]
	})
}

type surveyor struct {
	client *Client
	ctx    context.Context
	group  *errgroup.Group
	mutex  sync.Mutex
	survey model.Survey
	// failed marks the guests with a read that failed for a possibly temporary reason.
	failed map[int]bool
}

// collect starts a read, and stores its result if it succeeds.
func collect[T any](s *surveyor, read func(context.Context) (T, error), store func(T)) {
	s.group.Go(func() error {
		value, err := read(s.ctx)
		return s.keep(err, func() { store(value) })
	})
}

func (s *surveyor) keep(err error, store func()) error {
	if errors.Is(err, model.ErrUnauthorized) {
		return err
	}
	if err == nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		store()
	}
	return nil
}

func (s *surveyor) readCluster(request model.SurveyRequest) {
	c, survey := s.client, &s.survey
	collect(s, c.Version, func(version string) { survey.Version = version })
	collect(s, c.Permissions, func(permissions model.Permissions) { survey.Permissions = permissions })
	if request.Jobs {
		collect(s, c.backupJobs, func(jobs map[int][]string) { survey.BackupJobs = jobs })
		collect(s, c.replications, func(jobs map[int][]string) { survey.Replications = jobs })
	}
	if request.Backups {
		read := func(ctx context.Context) (*model.Cover, error) {
			// A slow storage must not use up the whole survey's deadline.
			if deadline, limited := ctx.Deadline(); limited {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
				defer cancel()
			}
			return c.Cover(ctx, survey.Snapshot)
		}
		collect(s, read, func(cover *model.Cover) { survey.Cover = cover })
	}
	if request.Backings {
		collect(s, c.backings, func(backings map[string]model.Backing) { survey.Backings = backings })
	}
	for _, node := range survey.Nodes {
		if !node.Online() {
			continue
		}
		collect(s, func(ctx context.Context) ([]string, error) { return c.Bridges(ctx, node.Name) }, func(bridges []string) {
			// Missing privileges also empty the list, so an empty one proves nothing.
			if len(bridges) > 0 {
				survey.Bridges[node.Name] = bridges
			}
		})
	}
	for vmid := range lists.Set(request.ProbeVMIDs) {
		probe := func(ctx context.Context) (bool, error) { return c.VMIDTaken(ctx, vmid) }
		collect(s, probe, func(taken bool) { survey.TakenVMIDs[vmid] = taken })
	}
	for datastore := range lists.Set(request.Volumes) {
		if node, _ := survey.Node(datastore.Node); node.Online() {
			list := func(ctx context.Context) ([]string, error) { return c.Volumes(ctx, datastore) }
			collect(s, list, func(ids []string) { survey.Volumes[datastore] = ids })
		}
	}
}

func (s *surveyor) readGuests(request model.SurveyRequest) {
	configs, addresses := lists.Set(request.Configs), lists.Set(request.Addresses)
	pending, snapshots := lists.Set(request.Pending), lists.Set(request.GuestSnapshots)
	s.eachGuest(func(guest model.LiveGuest) error {
		err := s.readGuest(guest, request.AllConfigs || configs[guest.VMID], request.AllAddresses || addresses[guest.VMID])
		if err == nil && pending[guest.VMID] {
			_, err = readInto(s, guest, s.client.Pending, s.survey.Pending)
		}
		if err == nil && snapshots[guest.VMID] {
			_, err = readInto(s, guest, s.client.snapshotNames, s.survey.GuestSnapshots)
		}
		return err
	})
}

func (s *surveyor) eachGuest(visit func(model.LiveGuest) error) {
	queues := map[string]chan *model.LiveGuest{}
	for i, guest := range s.survey.Guests {
		if queues[guest.Node] == nil {
			queues[guest.Node] = make(chan *model.LiveGuest, len(s.survey.Guests))
		}
		queues[guest.Node] <- &s.survey.Guests[i]
	}
	// A few workers per node keep its slots full without a goroutine for every guest.
	for _, queue := range queues {
		close(queue)
		for range readsPerNode + agentQueriesPerNode {
			s.group.Go(func() error {
				for guest := range queue {
					if err := cmp.Or(visit(*guest), s.ctx.Err()); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
}

// readInto stores one read of a guest whose node is up, and records a failure that is worth a retry.
func readInto[T any](
	s *surveyor, guest model.LiveGuest, read func(context.Context, model.LiveGuest) (T, error), into map[int]T,
) (T, error) {
	var value T
	if guest.NodeDown {
		return value, nil
	}
	value, err := read(s.ctx, guest)
	if err != nil && !errors.Is(err, model.ErrForbidden) {
		s.mutex.Lock()
		s.failed[guest.VMID] = true
		s.mutex.Unlock()
	}
	return value, s.keep(err, func() { into[guest.VMID] = value })
}

func (s *surveyor) readGuest(guest model.LiveGuest, wantConfig, wantAddress bool) (err error) {
	var config model.GuestConfig
	if _, evident := model.EvidentAddress(guest, nil); wantConfig || wantAddress && !evident {
		if config, err = readInto(s, guest, s.client.Config, s.survey.Configs); err != nil {
			return err
		}
	}
	if !wantAddress {
		return nil
	}
	address, err := s.client.Address(s.ctx, guest, config)
	if err != nil && !errors.Is(err, model.ErrUnauthorized) {
		address, err = model.AskingFailed(err), nil
	}
	return s.keep(err, func() { s.survey.Addresses[guest.VMID] = address })
}
