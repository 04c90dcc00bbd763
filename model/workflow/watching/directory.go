package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/roots"
)

// parallelConfigReads limits goroutines only. The client limits the requests per node.
const parallelConfigReads = 32

// Surveyor is what a Directory reads.
type Surveyor interface {
	GuestReader
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
}

// Directory looks up guests by their names in the files, the state or the cluster.
type Directory struct {
	cluster Surveyor
	written func(context.Context) Written
}

// Written is the files and the state, as far as they can be read.
type Written struct {
	model.Views
	HasRoot bool
	// RootErr is nil also when there is no root at all.
	RootErr, StateErr error
	// Reserved is the root's reserved addresses by name.
	Reserved map[string]string
	// Siblings reads the repository's other roots. It may be nil.
	Siblings func() roots.Siblings
}

// NewDirectory returns a directory.
func NewDirectory(cluster Surveyor, written func(context.Context) Written) *Directory {
	return &Directory{cluster: cluster, written: written}
}

// Census is every guest with its address.
type Census struct {
	model.Survey
	// Members holds the live guests, in order of VMID.
	Members []model.Member
	// StateKnown is false if it is unknown which guests are managed.
	StateKnown bool
	Written    Written
}

// Census lists the live guests and queries each one's address.
func (d *Directory) Census(ctx context.Context) (*Census, error) {
	written := d.startReading(ctx)
	survey, err := d.cluster.Survey(ctx, model.SurveyRequest{AllAddresses: true})
	if err != nil {
		return nil, err
	}
	for i, guest := range survey.Guests {
		survey.Guests[i].Name = cmp.Or(guest.Name, survey.Configs[guest.VMID].Name())
	}
	views := <-written
	if survey.Configs, err = d.withStoppedConfigs(ctx, survey, views.State); err != nil {
		return nil, err
	}
	views.Snapshot, views.Permissions, views.Configs = &survey.Snapshot, survey.Permissions, survey.Configs
	members := liveByVMID(model.Join(views.Views))
	if views.Siblings != nil && slices.ContainsFunc(members, roots.MayBeASiblings) {
		members = liveByVMID(views.Siblings().Attribute(members))
	}
	return &Census{Survey: *survey, Members: members, StateKnown: views.State != nil, Written: views}, nil
}

func liveByVMID(members []model.Member) []model.Member {
	members = slices.DeleteFunc(members, func(m model.Member) bool { return m.Live == nil })
	slices.SortFunc(members, func(a, b model.Member) int { return a.VMID() - b.VMID() })
	return members
}

// withStoppedConfigs adds the configurations of the managed guests that are not running. They can drift like any other.
func (d *Directory) withStoppedConfigs(ctx context.Context, survey *model.Survey, state *model.State) (map[int]model.GuestConfig, error) {
	if state == nil {
		return survey.Configs, nil
	}
	managed := map[int]bool{}
	for _, guest := range state.Guests {
		managed[guest.VMID] = true
	}
	read := make([]model.GuestConfig, len(survey.Guests))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelConfigReads)
	for i, guest := range survey.Guests {
		if !managed[guest.VMID] || guest.NodeDown || guest.Running() || survey.Configs[guest.VMID] != nil {
			continue
		}
		group.Go(func() (err error) {
			if read[i], err = d.cluster.Config(groupCtx, guest); errors.Is(err, model.ErrUnauthorized) {
				return err
			}
			return nil
		})
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	// Several roots may share the survey's map.
	configs := map[int]model.GuestConfig{}
	maps.Copy(configs, survey.Configs)
	for i, config := range read {
		if config != nil {
			configs[survey.Guests[i].VMID] = config
		}
	}
	return configs, err
}

// Blind reports whether the list is empty and the credentials lack VM.Audit, so guests may be hidden.
func (c *Census) Blind() bool {
	return len(c.Members) == 0 && c.Permissions != nil && !c.Permissions.SeesAll()
}

// Reading the state runs Terraform, which takes about as long as querying the cluster.
func (d *Directory) startReading(ctx context.Context) <-chan Written {
	written := make(chan Written, 1)
	go func() { written <- d.written(ctx) }()
	return written
}

func (d *Directory) join(ctx context.Context) (Written, []model.Member, error) {
	written := d.startReading(ctx)
	snapshot, err := d.cluster.Snapshot(ctx)
	if err != nil {
		return Written{}, nil, err
	}
	for i, guest := range snapshot.Guests {
		if guest.Name == "" && !guest.NodeDown {
			// Without its configuration, a new guest can still be found by its VMID.
			config, _ := d.cluster.Config(ctx, guest)
			snapshot.Guests[i].Name = config.Name()
		}
	}
	views := <-written
	views.Snapshot = &snapshot
	return views, model.Join(views.Views), ctx.Err()
}

// Targets returns the named guests for a Waiter. With no names they are the
// guests that the root declares, or without a root all that are running.
func (d *Directory) Targets(ctx context.Context, names []string) ([]Target, error) {
	views, members, err := d.join(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 && views.RootErr != nil {
		return nil, fmt.Errorf("cannot tell which guests to wait for: %w", views.RootErr)
	}
	chosen, err := findAll(members, names)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		chosen = slices.DeleteFunc(members, func(m model.Member) bool {
			if views.HasRoot {
				return m.Declared == nil || m.Template()
			}
			return m.Live == nil || !m.Live.Running()
		})
	}
	targets := lists.Map(chosen, func(member model.Member) Target { return targetOf(member, *views.Snapshot) })
	return targets, nil
}

func targetOf(member model.Member, snapshot model.Snapshot) Target {
	target := Target{VMID: member.VMID(), Name: member.Name()}
	if member.Declared != nil {
		target.Declared = &member.Declared.Spec
	}
	if member.Live == nil {
		if _, taken := snapshot.Guest(target.VMID); taken {
			target.VMID = 0
		}
	}
	return target
}

// Login finds how to log in to one guest. user may be empty.
func (d *Directory) Login(ctx context.Context, name, user string) (Login, error) {
	member, err := d.Find(ctx, name)
	if err != nil {
		return Login{}, err
	}
	var o outcome
	if member.Live != nil {
		o = visit{guest: *member.Live, readConfig: !member.Live.NodeDown, readAddress: true}.run(ctx, d.cluster)
		if o.address.State == "" {
			return Login{}, o.err
		}
	}
	return LoginOf(member, o.config, o.address, user)
}
