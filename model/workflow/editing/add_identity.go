package editing

import (
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
)

// allocator also keeps clear of what the entries that are switched off would use.
func (d *draft) allocator() *check.Allocator {
	allocator := check.NewAllocator(check.FleetOf(d.root), d.editor.State, d.editor.Survey)
	allocator.TakeSiblings(d.editor.otherRoots())
	for _, guest := range d.root.Guests() {
		for _, path := range provider.For(guest.Type).AddressPaths(guest.Attributes) {
			for _, address := range staticAddresses(d.addressSetting(guest, path)) {
				allocator.Take(model.Spec{NICs: []model.NIC{{IPv4: address}}})
			}
		}
	}
	for _, collection := range d.root.Collections() {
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
			if factNames[model.FactVMID].MatchString(node.Owner.Key) {
				spec.VMID, _ = strconv.Atoi(node.Value().Text)
			}
			allocator.Take(spec)
		})
	}
	return allocator
}

// distinguish gives each new guest a free VMID, addresses and MACs, wherever it has those of like or of an earlier new guest.
func (d *draft) distinguish(like *model.Guest) (*draft, error) {
	first := d.added()[0]
	paths := append([]string{first.FactPath(model.FactVMID)}, provider.For(first.Type).AddressPaths(first.Attributes)...)
	for _, claim := range claimsOf(first) {
		if claim.What == provider.OwnMAC && claim.ID != "" {
			paths = append(paths, claim.Path)
		}
	}
	for _, path := range paths {
		wanted, err := d.freeValues(path, like)
		if err == nil {
			d, err = d.reassign(wanted, func(model.Guest) string { return path })
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// freeValues returns a new value of the attribute for each new guest that needs one.
func (d *draft) freeValues(path string, like *model.Guest) (map[string]string, error) {
	seen, wanted := map[string]bool{}, map[string]string{}
	first, before := d.added()[0], d.editor.newDraft()
	isAddress := slices.Contains(provider.For(first.Type).AddressPaths(first.Attributes), path)
	if like != nil {
		// A copy of a group starts where the group does, which need not be at like.
		entry, _ := d.editor.Root.Entry(like.Address)
		for _, member := range before.guestsAt(entry.Guests) {
			seen[before.addressSetting(member, path)] = true
		}
	}
	var allocator *check.Allocator
	for _, guest := range d.added() {
		value := d.addressSetting(guest, path)
		if !seen[value] || value == "" {
			seen[value] = true
			continue
		}
		if allocator == nil {
			allocator = d.allocator()
		}
		var err error
		switch {
		case isAddress:
			wanted[guest.Address], err = nextAddresses(allocator, value)
		case path != guest.FactPath(model.FactVMID):
			wanted[guest.Address] = d.nextMAC(value, seen)
		case guest.VMID > 0:
			wanted[guest.Address] = strconv.Itoa(d.nextVMID(allocator, guest))
		}
		if err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

// nextVMID skips the VMIDs that would bring a taken address with them, where one number gives both.
func (d *draft) nextVMID(allocator *check.Allocator, guest model.Guest) int {
	const most = 250
	id := allocator.VMID(guest.VMID)
	address, static := addressIn(guest.IP())
	if !static || !d.sharesAField(guest, model.FactVMID, model.FactIP) {
		return id
	}
	for step, free := 0, guest.IP(); step < most; step++ {
		var err error
		if free, err = allocator.Address(free); err != nil {
			break
		}
		next, _ := addressIn(free)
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

func (d *draft) sharesAField(guest model.Guest, a, b model.Fact) bool {
	entry, _ := d.root.Entry(guest.Address)
	for _, attributes := range d.feeds(guest, entry) {
		if slices.Contains(attributes, guest.FactPath(a)) && slices.Contains(attributes, guest.FactPath(b)) {
			return true
		}
	}
	return false
}

// nextAddresses replaces each static address in a setting, which may also hold gateways.
func nextAddresses(allocator *check.Allocator, setting string) (string, error) {
	for _, address := range staticAddresses(setting) {
		free, err := allocator.Address(address)
		if err != nil {
			return "", err
		}
		setting = replaceAddress(setting, address, free)
	}
	return setting, nil
}

// nextMAC counts up from a MAC to one that no declared guest has, and keeps its case.
func (d *draft) nextMAC(text string, taken map[string]bool) string {
	mac, err := net.ParseMAC(text)
	if err != nil {
		return text
	}
	for _, guest := range d.root.Guests() {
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

// reassign gives an attribute of each guest its wanted value. Where a guest has no field
// for it, the value stays, and the guardrails say what it repeats.
func (d *draft) reassign(wanted map[string]string, pathOf func(model.Guest) string) (*draft, error) {
	return d.solveCopies(slices.Sorted(maps.Keys(wanted)), pathOf, func(d *draft, guest model.Guest) (goal, error) {
		if want, can := d.respellGoal(guest, pathOf(guest), func(string) string { return wanted[guest.Address] }); can {
			return want, nil
		}
		if guest.Attributes.Unknown(pathOf(guest)) {
			return goal{}, nil
		}
		return d.attributeGoal(guest, scalarAim(guest, pathOf(guest), guess(wanted[guest.Address])), false)
	})
}

// solveCopies leaves the draft as it is where the goal cannot be met. Before that, it tries writing out the lists and
// objects that the attribute is read from, since a copy that only refers to its original's has no place for a change.
func (d *draft) solveCopies(targets []string, pathOf func(model.Guest) string, plan planner) (*draft, error) {
	next, err := d.solve(targets, false, plan)
	if errors.Is(err, model.ErrRefused) {
		var splices []edit.Splice
		for _, guest := range d.guestsAt(targets) {
			splices = append(splices, d.writtenOut(guest, pathOf(guest))...)
		}
		if spelled, spellErr := d.With(splices); spellErr == nil && spelled != d && !spelled.differs(d) {
			next, err = spelled.solve(targets, false, plan)
		}
	}
	if errors.Is(err, model.ErrRefused) {
		return d, nil
	}
	return next, err
}

func (d *draft) writtenOut(guest model.Guest, path string) (splices []edit.Splice) {
	entry, _ := d.root.Entry(guest.Address)
	for _, origin := range d.root.Origins(guest.Address, path) {
		fields := follow(nil, entry.Fields, origin.Field)
		if len(fields) == 0 || origin.Kind != config.Expression || isScalar(fields.last()) || fields.last().Sensitive {
			continue
		}
		node, nodeErr := d.Node(origin.Node)
		if value, err := minimal(fields.last()); err == nil && nodeErr == nil {
			replacement, _ := node.Replace(value)
			splices = append(splices, replacement...)
		}
	}
	return splices
}
