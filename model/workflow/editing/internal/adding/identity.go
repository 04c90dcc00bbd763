package adding

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
)

// Allocator returns an allocator that also avoids the VMIDs and addresses of entries that are switched off.
func Allocator(d *draft.Draft) *check.Allocator {
	allocator := check.NewAllocator(check.FleetOf(d.Root), d.Base.State, d.Base.Survey)
	allocator.TakeSiblings(d.Base.OtherRoots())
	allocator.TakeSiblings(d.Base.Roots.Doubtful(d.Base.Root))
	for _, guest := range d.Root.Guests() {
		for _, path := range provider.For(guest.Type).AddressPaths(guest.Attributes) {
			for _, address := range iptext.Static(solve.AddressSetting(d, guest, path)) {
				allocator.Take(model.Spec{NICs: []model.NIC{{IPv4: address}}})
			}
		}
	}
	for _, collection := range d.Root.Collections() {
		if len(collection.Guests) >= len(collection.Node.Children) {
			continue
		}
		written, err := d.Node(collection.Node)
		if err != nil {
			continue
		}
		written.Walk(func(node *edit.Node) {
			if node.Kind != edit.Literal {
				return
			}
			spec := model.Spec{NICs: []model.NIC{{IPv4: node.Value().Text}}}
			if input.FactNames[model.FactVMID].MatchString(node.Owner.Key) {
				spec.VMID, _ = strconv.Atoi(node.Value().Text)
			}
			allocator.Take(spec)
		})
	}
	return allocator
}

// withOwnIdentities gives each new guest a free VMID, addresses and MACs, wherever it has those of like or of an earlier new guest.
func withOwnIdentities(d *draft.Draft, like *model.Guest) (*draft.Draft, error) {
	first := d.Added()[0]
	paths := append([]string{first.FactPath(model.FactVMID)}, provider.For(first.Type).AddressPaths(first.Attributes)...)
	for _, claim := range lookup.ClaimsOf(first) {
		if claim.What == provider.OwnMAC && claim.ID != "" {
			paths = append(paths, claim.Path)
		}
	}
	for _, path := range paths {
		wanted, err := freeValues(d, path, like)
		if err == nil {
			d, err = solve.Reassign(d, wanted, func(model.Guest) string { return path })
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// freeValues returns a new value of the attribute for each new guest that needs one.
func freeValues(d *draft.Draft, path string, like *model.Guest) (map[string]string, error) {
	seen, wanted := map[string]bool{}, map[string]string{}
	first, before := d.Added()[0], d.Base.NewDraft()
	isAddress := slices.Contains(provider.For(first.Type).AddressPaths(first.Attributes), path)
	if like != nil {
		// A copy of a group starts where the group does, which need not be at like.
		entry, _ := d.Base.Root.Entry(like.Address)
		for _, member := range before.GuestsAt(entry.Guests) {
			seen[solve.AddressSetting(before, member, path)] = true
		}
	}
	var allocator *check.Allocator
	for _, guest := range d.Added() {
		value := solve.AddressSetting(d, guest, path)
		if !seen[value] || value == "" {
			seen[value] = true
			continue
		}
		if allocator == nil {
			allocator = Allocator(d)
		}
		var err error
		switch {
		case isAddress:
			wanted[guest.Address], err = nextAddresses(allocator, value)
		case path != guest.FactPath(model.FactVMID):
			wanted[guest.Address] = nextMAC(d, value, seen)
		case guest.VMID > 0:
			wanted[guest.Address] = strconv.Itoa(nextVMID(d, allocator, guest))
		}
		if err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

// nextVMID skips VMIDs that would cause an address in use, when one number sets both.
func nextVMID(d *draft.Draft, allocator *check.Allocator, guest model.Guest) int {
	const most = 250
	id := allocator.VMID(guest.VMID)
	address, static := iptext.Find(guest.IP())
	if !static || !sharesAField(d, guest, model.FactVMID, model.FactIP) {
		return id
	}
	for step, free := 0, guest.IP(); step < most; step++ {
		var err error
		if free, err = allocator.Address(free); err != nil {
			break
		}
		next, _ := iptext.Find(free)
		distance := int(next.As16()[15]) - int(address.As16()[15])
		for id-guest.VMID < distance {
			id = allocator.VMID(id)
		}
		if id-guest.VMID == distance {
			break
		}
	}
	return id
}

func sharesAField(d *draft.Draft, guest model.Guest, a, b model.Fact) bool {
	entry, _ := d.Root.Entry(guest.Address)
	for _, attributes := range lookup.Feeds(d, guest, entry) {
		if slices.Contains(attributes, guest.FactPath(a)) && slices.Contains(attributes, guest.FactPath(b)) {
			return true
		}
	}
	return false
}

// nextAddresses replaces each static address in a setting, which may also contain gateways.
func nextAddresses(allocator *check.Allocator, setting string) (string, error) {
	for _, address := range iptext.Static(setting) {
		free, err := allocator.Address(address)
		if err != nil {
			return "", err
		}
		setting = iptext.Replace(setting, address, free)
	}
	return setting, nil
}

// nextMAC counts up from a MAC to one that no declared guest has, and keeps its case.
func nextMAC(d *draft.Draft, text string, taken map[string]bool) string {
	mac, err := net.ParseMAC(text)
	if err != nil {
		return text
	}
	for _, guest := range d.Root.Guests() {
		for _, nic := range guest.NICs {
			taken[strings.ToLower(nic.MAC)] = true
		}
	}
	for taken[mac.String()] {
		for i := len(mac) - 1; i >= 0; i-- {
			if mac[i]++; mac[i] != 0 {
				break
			}
		}
	}
	if taken[mac.String()] = true; text != strings.ToLower(text) {
		return strings.ToUpper(mac.String())
	}
	return mac.String()
}
