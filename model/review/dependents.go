package review

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// dependent is an existing guest, managed or not, that the plan does not delete.
type dependent struct {
	Affected
	kind    model.Kind
	node    string
	running bool
}

// use is a guest that depends on something, with the disks that it has there.
type use struct {
	*dependent
	disks []model.Disk
}

// dependency is something that guests depend on.
type dependency struct {
	reach provider.Reach
	name  string
}

// dependents indexes the guests by what they use.
type dependents struct {
	byVMID map[int]*dependent
	uses   map[dependency][]use
	// builtOn contains the managed resources that are built on another, such as the bridges on a bond.
	builtOn map[dependency][]*resourceChange
	// unread contains the guests whose configuration is not known. seesAll is set when the cluster listed every guest.
	unread  []*dependent
	seesAll bool
	// anyNew is set when the plan creates a guest.
	anyNew bool
}

var guestID = regexp.MustCompile(`(?:^|[:/])(\d+)(?:-\d+)?$`)

// vmidIn reads "101", "vm:101", "101-0" and "pve1/lxc/101".
func vmidIn(id string) (vmid int) {
	if match := guestID.FindStringSubmatch(id); match != nil {
		vmid, _ = strconv.Atoi(match[1])
	}
	return vmid
}

func (r *reviewer) findDependents() *dependents {
	d := &dependents{byVMID: map[int]*dependent{}, uses: map[dependency][]use{}, builtOn: map[dependency][]*resourceChange{}}
	for _, resource := range r.plan.resources {
		d.anyNew = d.anyNew || resource.isGuest() && resource.creates()
		if facility := provider.FacilityFor(resource.resourceType); facility != nil && resource.before != nil {
			d.addFacility(facility, resource)
		}
		if was := resource.was; was.VMID > 0 && !resource.deletes() {
			guest := &dependent{Affected{nameOf(resource), was.VMID}, was.Kind, was.Node, was.Started}
			d.byVMID[was.VMID] = guest
			d.addSpec(guest, was)
			for path, value := range resource.after {
				d.addSetting(guest, attrpath.Last(path), value.Text)
			}
		}
	}
	if r.Survey != nil {
		d.seesAll = r.Survey.Permissions.SeesAll() && !r.severalClusters
		for _, live := range r.Survey.Guests {
			if !slices.ContainsFunc(r.withVMID[live.VMID], (*resourceChange).deletes) {
				d.addLive(live, r.Survey.Configs[live.VMID], slices.ContainsFunc(r.withVMID[live.VMID], (*resourceChange).writes))
			}
		}
	}
	return d
}

func (d *dependents) addFacility(facility *provider.Facility, resource *resourceChange) {
	for reach, attribute := range facility.On {
		for _, name := range namesAt(resource.before, attribute) {
			// A dataset is built on its pool, and "bond0.10" on bond0.
			base, _, _ := strings.Cut(name, "/")
			device, _, _ := strings.Cut(base, ".")
			for _, name := range slices.Compact([]string{base, device}) {
				d.builtOn[dependency{reach, name}] = append(d.builtOn[dependency{reach, name}], resource)
			}
		}
	}
}

// addLive adds a guest from the cluster. If the plan updates it, its mounted files and mappings come from the plan instead.
func (d *dependents) addLive(live model.LiveGuest, config model.GuestConfig, updated bool) {
	guest := d.byVMID[live.VMID]
	if guest == nil {
		guest = &dependent{Affected: Affected{liveName(live), live.VMID}, kind: live.Kind}
		d.byVMID[live.VMID] = guest
	}
	guest.node, guest.running = live.Node, live.Status != "stopped" && !live.Template
	if config == nil {
		d.unread = append(d.unread, guest)
		return
	}
	d.addSpec(guest, config.Spec(live))
	for option, value := range config {
		properties := model.Properties(value)
		volume := cmp.Or(properties[""], properties["file"])
		if !updated {
			d.addSetting(guest, "", volume)
			d.addSetting(guest, "mapping", cmp.Or(properties["mapping"], properties["dirid"]))
		}
		if datastore, _, isVolume := strings.Cut(volume, ":"); isVolume && otherDisk.MatchString(option) {
			d.add(dependency{provider.ByDatastore, datastore}, guest, model.Disk{Slot: option, Datastore: datastore})
		}
	}
}

// otherDisk matches the options that hold a volume, and that a spec leaves out.
var otherDisk = regexp.MustCompile(`^(unused|efidisk|tpmstate)\d+$`)

func (d *dependents) addSpec(guest *dependent, spec model.Spec) {
	for _, disk := range spec.Disks {
		d.add(dependency{provider.ByDatastore, disk.Datastore}, guest, disk)
	}
	for _, nic := range spec.NICs {
		d.add(dependency{provider.ByBridge, nic.Bridge}, guest)
	}
}

func (d *dependents) addSetting(guest *dependent, name, value string) {
	if strings.Contains(value, ":iso/") {
		d.add(dependency{provider.ByVolume, value}, guest)
	} else if value != "" && strings.HasPrefix(name, "mapping") {
		d.add(dependency{provider.ByMapping, value}, guest)
	}
}

func (d *dependents) add(what dependency, guest *dependent, disks ...model.Disk) {
	d.uses[what] = append(d.uses[what], use{guest, disks})
}

// namesAt returns the value of an attribute, or each of a list.
func namesAt(attributes model.Attributes, path string) []string {
	if name := attributes.Text(path); name != "" {
		return []string{name}
	}
	return attributes.Texts(path)
}

// usersOf returns the guests that depend on a resource, by name, and whether there can be no others.
func (r *reviewer) usersOf(facility *provider.Facility, attributes model.Attributes) (users []use, complete bool) {
	if r.dependents == nil {
		r.dependents = r.findDependents()
	}
	node := attributes.Text(facility.Node)
	isThere := func(guest *dependent) bool { return node == "" || guest.node == node || guest.node == "" }
	complete = !attributes.Unknown(facility.Name) &&
		(!needsConfigs(facility) || r.dependents.seesAll && !slices.ContainsFunc(r.dependents.unread, isThere))
	byVMID := map[int]use{}
	for _, name := range namesAt(attributes, facility.Name) {
		found, traced := r.follow(dependency{facility.Reach, name}, node, map[dependency]bool{})
		complete = complete && traced
		for _, user := range found {
			if isThere(user.dependent) {
				known := byVMID[user.VMID].disks
				fresh := slices.DeleteFunc(slices.Clone(user.disks), func(disk model.Disk) bool { return hasSlot(known, disk.Slot) })
				byVMID[user.VMID] = use{user.dependent, append(known, fresh...)}
			}
		}
	}
	users = slices.SortedFunc(maps.Values(byVMID), func(a, b use) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.VMID-b.VMID) })
	for _, user := range users {
		slices.SortFunc(user.disks, func(a, b model.Disk) int { return cmp.Compare(a.Slot, b.Slot) })
	}
	return users, complete
}

// follow finds the direct and indirect users of a resource. traced is false if there may be more.
func (r *reviewer) follow(what dependency, node string, seen map[dependency]bool) (found []use, traced bool) {
	if seen[what] {
		return nil, true
	}
	seen[what], traced = true, true
	next := r.datastoresOn(what)
	for _, resource := range r.dependents.builtOn[what] {
		if facility := provider.FacilityFor(resource.resourceType); node == "" || cmp.Or(resource.before.Text(facility.Node), node) == node {
			next = append(next, dependency{facility.Reach, resource.before.Text(facility.Name)})
		}
	}
	switch what.reach {
	case provider.ByID:
		return r.guestWithID(what.name), true
	case provider.ByPort, provider.ByGroup:
		// Something created by hand may depend on it too.
		traced = len(next) > 0
	}
	found = slices.Clone(r.dependents.uses[what])
	for _, built := range next {
		more, whole := r.follow(built, node, seen)
		found, traced = append(found, more...), traced && whole
	}
	return found, traced
}

// guestWithID assumes that an unknown guest is running. It skips one that the plan creates or deletes.
func (r *reviewer) guestWithID(id string) []use {
	vmid := vmidIn(id)
	if guest := r.dependents.byVMID[vmid]; guest != nil {
		return []use{{dependent: guest}}
	}
	if len(r.withVMID[vmid])+len(r.newWithVMID[vmid]) > 0 {
		return nil
	}
	guest := &dependent{Affected: Affected{fmt.Sprint("guest ", vmid), vmid}, running: true}
	if strings.HasPrefix(id, "vm:") {
		guest.kind = model.KindVM
	}
	return []use{{dependent: guest}}
}

// datastoresOn returns the datastores that keep their volumes in a pool. Without the cluster, it assumes one with the pool's name.
func (r *reviewer) datastoresOn(pool dependency) (datastores []dependency) {
	if pool.reach != provider.ByCephPool && pool.reach != provider.ByZFSPool {
		return nil
	}
	if r.Survey == nil || r.Survey.Backings == nil {
		return []dependency{{provider.ByDatastore, pool.name}}
	}
	for name, backing := range r.Survey.Backings {
		inPool := slices.ContainsFunc(backing.Pools, func(own string) bool { return strings.HasPrefix(own+"/", pool.name+"/") })
		onCeph := backing.Type == "rbd" && !backing.External && inPool
		onZFS := backing.Type == "zfspool" && inPool || strings.HasPrefix(backing.Path+"/", "/"+pool.name+"/")
		if pool.reach == provider.ByCephPool && onCeph || pool.reach == provider.ByZFSPool && onZFS {
			datastores = append(datastores, dependency{provider.ByDatastore, name})
		}
	}
	return datastores
}
