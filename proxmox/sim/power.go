package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
)

func (c *Cluster) power(r *request, guest *Guest) (any, error) {
	action := r.PathValue("action")
	if !slices.Contains([]string{"start", "stop", "shutdown", "reboot"}, action) {
		return notImplemented(r)
	}
	c.recordPower(guest, action)
	return c.startGuestTask(r, guest, action, func() error {
		switch {
		case guest.unlocked() != nil:
			return guest.unlocked()
		case action == "start" && guest.Running:
			return fmt.Errorf("%s already running", guest.title())
		case action == "reboot" && !guest.Running:
			return fmt.Errorf("%s not running", guest.title())
		}
		guest.Running = false
		if action == "start" || action == "reboot" {
			return c.start(guest)
		}
		return nil
	}), nil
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
	kind := map[model.Kind]string{model.KindVM: "qmigrate", model.KindLXC: "vzmigrate"}[guest.Kind]
	return c.startTask(r, kind, guest.id(), func() error {
		guest.Node = target
		for key, d := range guest.drives {
			if store, _ := c.datastore(d.datastore); !store.shared {
				d.datastore = cmp.Or(r.params["targetstorage"], d.datastore)
				guest.Config[key] = d.String()
			}
		}
		return nil
	}, fmt.Sprintf("starting migration of %s to node '%s'", guest.title(), target)), nil
}
