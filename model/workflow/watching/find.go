package watching

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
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

func find(members []model.Member, name string) (model.Member, error) {
	name = strings.TrimSpace(name)
	found := model.MembersCalled(name, members)
	switch len(found) {
	case 0:
		return model.Member{}, fmt.Errorf("no guest is called %q in the files or the cluster: "+
			"`pvefleet status` lists the guests that the credentials may see", name)
	case 1:
		return found[0], nil
	}
	choices := strings.Join(lists.Map(found, model.Member.Identity), ", ")
	return model.Member{}, model.Errorf(model.ErrUsage, "%d guests are called %q: name one of %s", len(found), name, choices)
}

// Find returns the one guest that has this name, key, address or VMID.
func (d *Directory) Find(ctx context.Context, name string) (model.Member, error) {
	_, members, err := d.join(ctx)
	if err != nil {
		return model.Member{}, err
	}
	return find(members, name)
}
