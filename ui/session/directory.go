package session

import (
	"context"
	"errors"
	"net/netip"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/overview"
	"pvefleet/model/workflow/watching"
)

// Directory returns the use case that finds guests and their addresses. It works without a root or a state.
func (s *Session) Directory() (*watching.Directory, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	return watching.NewDirectory(cluster, s.writtenViews), nil
}

func (s *Session) writtenViews(ctx context.Context) watching.Written {
	root, err := s.lastRoot()
	if errors.Is(err, config.ErrNoRoot) {
		return watching.Written{}
	} else if err != nil {
		return watching.Written{RootErr: err}
	}
	if s.among != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, roots.StateDeadline)
		defer cancel()
	}
	state, err := s.Runner(root).State(ctx)
	return watching.Written{
		Views: overview.Written(root, state), HasRoot: true, StateErr: err, Reserved: namedAddresses(root),
		Siblings: func() roots.Siblings { return s.Index().SiblingsOf(root, nil) },
	}
}

// namedAddresses reads the variable reserved_addresses, where it maps names to addresses.
func namedAddresses(root *config.Root) map[string]string {
	named := map[string]string{}
	for _, variable := range root.Variables() {
		value := variable.Value
		if variable.Name != "reserved_addresses" || value == cty.NilVal || value.IsNull() || !value.IsWhollyKnown() {
			continue
		}
		if !value.Type().IsMapType() && !value.Type().IsObjectType() {
			continue
		}
		for name, element := range value.AsValueMap() {
			if element.Type() == cty.String && !element.IsNull() {
				named[name] = element.AsString()
			}
		}
	}
	return named
}

// floatingAddresses skips reserved ranges, which are usually DHCP pools for guests.
func floatingAddresses(root *config.Root) (floating []netip.Addr) {
	for _, reservation := range check.ReservedIn(root) {
		if reservation.First == reservation.Last {
			floating = append(floating, reservation.First)
		}
	}
	return floating
}
