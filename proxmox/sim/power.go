package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
)

var powerActions = []string{"start", "stop", "shutdown", "reboot", "reset"}

// PowerAs starts, stops, shuts down, reboots or resets a guest as somebody else, such as "admin@pve" or "ci@pve!deploy".
// It creates the same tasks as the API request, but is not counted in PowerCalls.
func (c *Cluster) PowerAs(user string, vmid int, action string) error {
	defer c.lock()()
	guest, found := c.guests[vmid]
	if !found || !slices.Contains(powerActions, action) {
		return fmt.Errorf("cannot %s guest %d", action, vmid)
	}
	c.requestPower(actor{node: guest.Node, user: user}, guest, action)
	return nil
}

func (c *Cluster) power(action string) guestHandler {
	return func(r *request, guest *Guest) (any, error) {
		overrules := r.params["overrule-shutdown"] == "1"
		if overrules && guest.haManaged() {
			return nil, badParameter("overrule-shutdown", "Not applicable for HA resources.")
		}
		c.recordPower(guest, action)
		if overrules {
			c.abortShutdowns(guest)
		}
		// The HA manager cuts the power of a guest that does not shut down.
		asksGuest := action == "reboot" || action == "shutdown" && !guest.haManaged() && r.params["forceStop"] != "1"
		if asksGuest && guest.Running && slices.Contains(c.faults.IgnoreShutdown, guest.VMID) {
			return c.ignoredShutdown(r, guest, action), nil
		}
		return c.requestPower(r.actor, guest, action), nil
	}
}

// ignoredShutdown runs until its timeout, and leaves the guest on.
func (c *Cluster) ignoredShutdown(r *request, guest *Guest, action string) string {
	const usualTimeout = 60
	t := c.newTask(r.actor, dialects[guest.Kind].taskPrefix+action, guest.id(), func() error {
		return errors.New("VM quit/powerdown failed - got timeout")
	})
	t.due = t.started.Add(time.Duration(cmp.Or(number(r.params["timeout"]), usualTimeout)) * time.Second)
	return t.upid
}

func (c *Cluster) abortShutdowns(guest *Guest) {
	for _, t := range c.tasks {
		if t.running() && t.targetID == guest.id() && t.kind == dialects[guest.Kind].taskPrefix+"shutdown" {
			t.work = func() error { return errors.New("received interrupt") }
			_ = t.finish()
		}
	}
}

func (c *Cluster) requestPower(by actor, guest *Guest, action string) string {
	if guest.haManaged() && action != "reboot" && action != "reset" {
		return c.haPower(by, guest, action)
	}
	return c.powerTask(by, guest, action)
}

func (c *Cluster) powerTask(by actor, guest *Guest, action string) string {
	return c.startTask(by, dialects[guest.Kind].taskPrefix+action, guest.id(), func() error {
		switch {
		case guest.unlocked() != nil:
			return guest.unlocked()
		case action == "start" && guest.Running:
			return fmt.Errorf("%s already running", guest.title())
		case action == "start":
			return c.start(guest)
		case action == "stop", action == "shutdown":
			guest.halt()
			return nil
		case !guest.Running:
			return fmt.Errorf("%s not running", guest.title())
		case action == "reset":
			guest.bootedAt = time.Now()
			return nil
		}
		if guest.halt(); guest.Kind == model.KindLXC {
			return c.start(guest)
		}
		// A VM that reboots powers off, and the node starts it again.
		return c.newTask(actor{node: guest.Node, user: systemUser}, "qmstart", guest.id(), func() error { return c.start(guest) }).finish()
	})
}

// start powers a guest on, unless the node could not run it.
func (c *Cluster) start(guest *Guest) error {
	spec := guest.Spec()
	switch {
	case spec.Template:
		return errors.New("you can't start a vm if it's a template")
	case slices.Contains(c.faults.FailStart, guest.VMID):
		return errors.New("start failed: QEMU exited with code 1")
	case guest.Kind == model.KindVM && spec.Cores*max(spec.Sockets, 1) > nodeCores:
		return fmt.Errorf("MAX %d vcpus allowed per VM on this node", nodeCores)
	}
	for _, snippet := range spec.Snippets {
		if !c.hasFile(guest.Node, snippet) {
			return fmt.Errorf("volume '%s' does not exist", snippet)
		}
	}
	for _, nic := range spec.NICs {
		if nic.Bridge != "" && !slices.Contains(bridges, nic.Bridge) {
			return fmt.Errorf("bridge '%s' does not exist", nic.Bridge)
		}
	}
	guest.boot()
	return nil
}

func (c *Cluster) migrate(r *request, guest *Guest) (any, error) {
	target := r.params["target"]
	if err := cmp.Or(c.reachable(target), guest.unlocked()); err != nil {
		return nil, err
	}
	if target == guest.Node {
		return nil, badParameter("target", "target is local node.")
	}
	if guest.Running && r.params["online"] != "1" && r.params["restart"] != "1" {
		return nil, errors.New("can't migrate running VM without --online")
	}
	c.recordPower(guest, "migrate")
	if !guest.haManaged() {
		return c.migrationTask(r.actor, guest, target, r.params["targetstorage"]), nil
	}
	return c.startTask(r.actor, "hamigrate", guest.id(), func() error {
		c.migrationTask(actor{node: guest.Node, user: systemUser}, guest, target, "")
		return nil
	}, fmt.Sprintf("Requesting HA migration for %s to node %s", guest.title(), target)), nil
}

func (c *Cluster) migrationTask(by actor, guest *Guest, target, targetStorage string) string {
	kind := map[model.Kind]string{model.KindVM: "qmigrate", model.KindLXC: "vzmigrate"}[guest.Kind]
	log := []string{fmt.Sprintf("starting migration of %s to node '%s'", guest.title(), target)}
	if memory := memorySize(guest.current("memory")).In(model.MiB); guest.Kind == model.KindVM && guest.Running {
		log = append(log, fmt.Sprintf("migration active, transferred %.1f MiB of %.1f MiB VM-state, 110.0 MiB/s", memory/2, memory))
	}
	return c.startTask(by, kind, guest.id(), func() error {
		if err := c.snapshotsBlockMigration(guest, target); err != nil {
			return err
		}
		guest.Node = target
		for key, d := range guest.drives {
			if store, _ := c.datastore(d.datastore); !store.shared {
				guest.changeDrive(key, func(d *drive) { d.datastore = cmp.Or(targetStorage, d.datastore) })
			}
		}
		// A container cannot move while it runs.
		if guest.Kind == model.KindLXC && guest.Running {
			guest.boot()
		}
		return nil
	}, log...)
}
