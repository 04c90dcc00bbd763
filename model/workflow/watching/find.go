package watching

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// Members returns the named guests, each once, with every view that has them.
func (d *Directory) Members(ctx context.Context, names []string) (chosen []model.Member, err error) {
	_, members, err := d.join(ctx)
	if err != nil {
		return nil, err
	}
	return findAll(members, names)
}

func findAll(members []model.Member, names []string) (chosen []model.Member, err error) {
	for _, name := range names {
		member, err := find(members, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, func(m model.Member) bool { return m.Identity() == member.Identity() }) {
			chosen = append(chosen, member)
		}
	}
	return chosen, nil
}

// find accepts a name, key, address or VMID. The root's own guests take precedence over others with the same name.
func find(members []model.Member, name string) (model.Member, error) {
	name = strings.TrimSpace(name)
	named := func(m model.Member) bool {
		return strings.EqualFold(m.Name(), name) || m.Live != nil && strings.EqualFold(m.Live.Name, name)
	}
	for _, matches := range []func(model.Member) bool{
		func(m model.Member) bool { return m.Address() == name },
		func(m model.Member) bool { return m.Live != nil && strconv.Itoa(m.VMID()) == name },
		func(m model.Member) bool { return m.Address() != "" && named(m) },
		func(m model.Member) bool { return m.Declared != nil && m.Declared.Key == name },
		named,
		func(m model.Member) bool { return m.VMID() != 0 && strconv.Itoa(m.VMID()) == name },
	} {
		found := slices.DeleteFunc(slices.Clone(members), func(m model.Member) bool { return name == "" || !matches(m) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			identities := make([]string, len(found))
			for i, member := range found {
				identities[i] = member.Identity()
			}
			choices := strings.Join(identities, ", ")
			return model.Member{}, model.Errorf(model.ErrUsage, "%d guests are called %q: name one of %s", len(found), name, choices)
		}
	}
	return model.Member{}, fmt.Errorf("no guest is called %q in the files or the cluster: "+
		"`pvefleet status` lists the guests that the credentials may see", name)
}

// Find returns the one guest that has this name, key, address or VMID.
func (d *Directory) Find(ctx context.Context, name string) (model.Member, error) {
	_, members, err := d.join(ctx)
	if err != nil {
		return model.Member{}, err
	}
	return find(members, name)
}
