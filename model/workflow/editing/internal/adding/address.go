package adding

import (
	"regexp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
)

// hasSameSources reports whether a copied block gets an attribute from the same source text as its original.
func hasSameSources(d *draft.Draft, copied model.Guest, from original, path string) bool {
	entry, _ := d.Root.Entry(copied.Address)
	return entry.Node.Kind == config.Block && len(entry.Guests) == 1 &&
		slices.EqualFunc(d.Root.Origins(copied.Address, path), from.files.Root.Origins(from.Address, path), func(a, b config.Origin) bool {
			return a.Syntax != config.YAML && b.Syntax != config.YAML && (a.Kind == config.Block || a.Text() == b.Text())
		})
}

var ownAddressField = regexp.MustCompile(`(?i)^((vm|host|static)_)?(ip(v[46])?(_?addr(ess)?)?|address)$|^ansible_host$`)

// renumberNotedAddresses gives copies free addresses in fields that no attribute reads.
// Such a field records a DHCP reservation for an inventory or a DNS record, and two guests cannot share that either.
func renumberNotedAddresses(d *draft.Draft, from original) (_ *draft.Draft, err error) {
	entry, _ := from.files.Root.Entry(from.Address)
	feeds := lookup.Feeds(from.files, from.Guest, entry)
	for _, fields := range fieldtree.Leaves(nil, entry.Fields) {
		field := fields.Last()
		address := fieldtree.ValueOf(field).Text
		if _, isAddress := iptext.Find(address); !isAddress || field.Node == nil || entry.Group || from.adopting ||
			!ownAddressField.MatchString(field.Name) || len(feeds[fields.String()]) > 0 ||
			iptext.WithoutPrefix(address) == iptext.WithoutPrefix(from.IP()) {
			continue
		}
		allocator, holders := allocatorBeside(d, fields)
		if holders[address] != len(d.Added())+1 {
			continue
		}
		d, err = solve.All(d, draft.Addresses(d.Added()), false, func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
			free, err := nextAddresses(allocator, address)
			if err != nil {
				return solve.Edit{}, err
			}
			return solve.AssignmentEdit(d, guest, input.Assignment{Field: fields.String(), Text: free})
		})
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// allocatorBeside returns an allocator that also avoids the addresses in one field of all entries, and
// counts the guests that have each address.
func allocatorBeside(d *draft.Draft, fields fieldtree.Path) (_ *check.Allocator, holders map[string]int) {
	allocator, holders := Allocator(d), map[string]int{}
	for _, guest := range d.Root.Guests() {
		entry, _ := d.Root.Entry(guest.Address)
		if same := fieldtree.Follow(nil, entry.Fields, fields.Keys()); same != nil {
			address := fieldtree.ValueOf(same.Last()).Text
			allocator.Take(model.Spec{NICs: []model.NIC{{IPv4: address}}})
			holders[address]++
		}
	}
	return allocator, holders
}
