package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
)

// Guest is a VM, container or template of the cluster.
type Guest struct {
	VMID    int
	Kind    model.Kind
	Node    string
	Running bool
	// Config includes pending changes, and has the cloud-init password in plain text.
	Config model.GuestConfig
	// HAState is "started", "stopped", "disabled" or "ignored", and empty for a guest that HA does not manage.
	HAState, Pool string
	Snapshots     []Snapshot
	// ACLs and HARules go with the guest when it is destroyed, and are in no backup.
	ACLs    []ACL
	HARules []HARule

	haSettings          map[string]string
	createdAt, bootedAt time.Time
	// superseded has the values that a running guest keeps until its next start, with "" for unset.
	superseded map[string]string
	// contents holds the marker that was written to each volume, by its id.
	contents map[string]string
	// parent is the snapshot that the current state derives from.
	parent string
}

// dialect has the names that differ between VMs and containers.
type dialect struct{ apiType, noun, taskPrefix, configFolder, nameKey string }

var dialects = map[model.Kind]dialect{
	model.KindVM:  {apiType: "qemu", noun: "VM", taskPrefix: "qm", configFolder: "qemu-server", nameKey: "name"},
	model.KindLXC: {apiType: "lxc", noun: "CT", taskPrefix: "vz", configFolder: "lxc", nameKey: "hostname"},
}

// Name is a VM's name or a container's host name.
func (g Guest) Name() string {
	return cmp.Or(g.Config[dialects[g.Kind].nameKey], g.title())
}

// Template reports whether the guest is a template.
func (g Guest) Template() bool { return g.Config["template"] == "1" }

// Spec describes the guest in the terms of the model.
func (g Guest) Spec() model.Spec {
	return g.Config.Spec(model.LiveGuest{VMID: g.VMID, Kind: g.Kind, Node: g.Node, Status: g.status()})
}

func (g Guest) id() string { return strconv.Itoa(g.VMID) }

func (g Guest) title() string { return dialects[g.Kind].noun + " " + g.id() }

func (g Guest) status() string {
	if g.Running {
		return "running"
	}
	return "stopped"
}

// current is the value of a setting that is in effect.
func (g Guest) current(key string) string {
	if value, pending := g.superseded[key]; pending && g.Running {
		return value
	}
	return g.Config[key]
}

func (g Guest) copy() Guest {
	g.Config, g.superseded = maps.Clone(g.Config), maps.Clone(g.superseded)
	g.Snapshots, g.contents = slices.Clone(g.Snapshots), maps.Clone(g.contents)
	g.ACLs, g.HARules = slices.Clone(g.ACLs), slices.Clone(g.HARules)
	return g
}

func (g *Guest) boot() {
	g.applyPending()
	g.Running, g.bootedAt = true, time.Now()
}

func (g *Guest) halt() {
	g.applyPending()
	g.Running = false
}

func (g Guest) unlocked() error {
	if lock := g.Config["lock"]; lock != "" {
		return fmt.Errorf("%s is locked (%s)", dialects[g.Kind].noun, lock)
	}
	return nil
}

// Guest returns a copy of one guest.
func (c *Cluster) Guest(vmid int) (Guest, bool) {
	defer c.lock()()
	guest, found := c.guests[vmid]
	if !found {
		return Guest{}, false
	}
	return guest.copy(), true
}

// Guests returns a copy of every guest, by VMID.
func (c *Cluster) Guests() []Guest {
	defer c.lock()()
	guests := make([]Guest, 0, len(c.guests))
	for _, guest := range c.sortedGuests() {
		guests = append(guests, guest.copy())
	}
	return guests
}

// Add creates guests outside Terraform, replacing any with the same VMID.
// Running guests get an uptime of days.
func (c *Cluster) Add(guests ...Guest) {
	defer c.lock()()
	for _, guest := range guests {
		guest = guest.copy()
		guest.createdAt, guest.bootedAt = time.Time{}, longAgo(guest.VMID)
		c.guests[guest.VMID] = &guest
		c.notePool(&guest)
	}
}

// Edit changes a guest directly, with immediate effect: its node, power or configuration.
// It reports whether the guest exists. The function must not call the cluster.
func (c *Cluster) Edit(vmid int, change func(*Guest)) bool {
	defer c.lock()()
	guest, found := c.guests[vmid]
	if found {
		wasRunning := guest.Running
		if change(guest); guest.Running && !wasRunning {
			guest.boot()
		}
		c.notePool(guest)
	}
	return found
}

// Configure changes settings as the web interface would: "scsi1": "local-lvm:10" adds a disk,
// and a change that cannot be hot-plugged stays pending.
func (c *Cluster) Configure(vmid int, settings map[string]string) error {
	defer c.lock()()
	guest, found := c.guests[vmid]
	if !found {
		return fmt.Errorf("there is no guest %d", vmid)
	}
	return c.configure(guest, settings)
}

// Remove deletes a guest and purges it from its jobs, without the API.
func (c *Cluster) Remove(vmid int) {
	defer c.lock()()
	c.purge(vmid)
	delete(c.guests, vmid)
}

func (c *Cluster) sortedGuests() []*Guest {
	return slices.SortedFunc(maps.Values(c.guests), func(a, b *Guest) int { return cmp.Compare(a.VMID, b.VMID) })
}

// onGuest looks up the guest of a request. An empty privilege leaves the check to the handler.
func (c *Cluster) onGuest(kind model.Kind, privilege string, h guestHandler) handler {
	return func(r *request) (any, error) {
		vmid := r.PathValue("vmid")
		if privilege != "" {
			if err := c.require("/vms/"+vmid, privilege); err != nil {
				return nil, err
			}
		}
		guest := c.guests[number(vmid)]
		if guest == nil || guest.Kind != kind || guest.Node != r.node {
			return nil, failed(fmt.Sprintf("Configuration file 'nodes/%s/%s/%s.conf' does not exist", r.node, dialects[kind].configFolder, vmid))
		}
		return h(r, guest)
	}
}

func (c *Cluster) startGuestTask(r *request, guest *Guest, verb string, work func() error, log ...string) string {
	return c.startTask(r.actor, dialects[guest.Kind].taskPrefix+verb, guest.id(), work, log...)
}
