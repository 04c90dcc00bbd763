package watching

import (
	"context"
	"slices"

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
