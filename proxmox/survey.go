package proxmox

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"pvefleet/model"
)

// Survey reads the snapshot and then, side by side, all that the request names.
// What cannot be read is left out. It fails only without a snapshot, when the
// credentials are rejected, or when ctx ends.
func (c *Client) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	s := &surveyor{client: c, survey: model.Survey{
		Snapshot: snapshot,
		Bridges:  map[string][]string{}, Configs: map[int]model.GuestConfig{}, Addresses: map[int]model.Address{},
		TakenVMIDs: map[int]bool{}, Volumes: map[model.Datastore][]string{},
	}}
	s.group, s.ctx = errgroup.WithContext(ctx)
	s.readCluster(request)
	s.readGuests(request)
	if err := cmp.Or(s.group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	for vmid, taken := range s.survey.TakenVMIDs {
		if _, listed := snapshot.Guest(vmid); taken && !listed {
			s.survey.Permissions.Hide(vmid)
		}
	}
	return &s.survey, nil
}

type surveyor struct {
	client *Client
	ctx    context.Context
	group  *errgroup.Group
	mutex  sync.Mutex
	survey model.Survey
}

// collect starts a reading, and stores its result if there is one.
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
	for _, node := range survey.Nodes {
		if !node.Online() {
			continue
		}
		collect(s, func(ctx context.Context) ([]string, error) { return c.Bridges(ctx, node.Name) }, func(bridges []string) {
			// Missing rights empty the list, so an empty one proves nothing.
			if len(bridges) > 0 {
				survey.Bridges[node.Name] = bridges
			}
		})
	}
	for vmid := range setOf(request.ProbeVMIDs) {
		collect(s, func(ctx context.Context) (bool, error) { return c.VMIDTaken(ctx, vmid) }, func(taken bool) { survey.TakenVMIDs[vmid] = taken })
	}
	for datastore := range setOf(request.Volumes) {
		if node, _ := survey.Node(datastore.Node); node.Online() {
			collect(s, func(ctx context.Context) ([]string, error) { return c.Volumes(ctx, datastore) }, func(ids []string) { survey.Volumes[datastore] = ids })
		}
	}
}

func (s *surveyor) readGuests(request model.SurveyRequest) {
	configs, addresses := setOf(request.Configs), setOf(request.Addresses)
	queues := map[string]chan *model.LiveGuest{}
	for i, guest := range s.survey.Guests {
		if queues[guest.Node] == nil {
			queues[guest.Node] = make(chan *model.LiveGuest, len(s.survey.Guests))
		}
		queues[guest.Node] <- &s.survey.Guests[i]
	}
	// A few workers a node keep its slots full without a goroutine for every guest.
	for _, queue := range queues {
		close(queue)
		for range readsPerNode + agentQueriesPerNode {
			s.group.Go(func() error {
				for guest := range queue {
					err := s.readGuest(*guest, request.AllConfigs || configs[guest.VMID], request.AllAddresses || addresses[guest.VMID])
					if err := cmp.Or(err, s.ctx.Err()); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
}

func (s *surveyor) readGuest(guest model.LiveGuest, wantConfig, wantAddress bool) error {
	var config model.GuestConfig
	_, evident := model.EvidentAddress(guest, nil)
	if !guest.NodeDown && (wantConfig || wantAddress && !evident) {
		var err error
		config, err = s.client.Config(s.ctx, guest)
		if err := s.keep(err, func() { s.survey.Configs[guest.VMID] = config }); err != nil {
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

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
