package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
)

const minVMID, maxVMID = 100, 999_999_999

// newGuest prepares a guest with the VMID in a parameter. It is not on the cluster yet.
func (c *Cluster) newGuest(r *request, kind model.Kind, parameter string) (*Guest, error) {
	guest := &Guest{
		VMID: number(r.params[parameter]), Kind: kind, Node: r.node, Pool: r.params["pool"],
		Config: model.GuestConfig{}, createdAt: time.Now(),
	}
	if guest.VMID < minVMID || guest.VMID > maxVMID {
		return nil, badParameter(parameter, "invalid format - value does not look like a valid VM ID")
	}
	if err := c.require("/vms/"+guest.id(), "VM.Allocate"); err != nil || guest.Pool == "" {
		return guest, err
	}
	return guest, c.poolExists(guest.Pool)
}

func (c *Cluster) createVM(r *request) (any, error) {
	if archive := r.params["archive"]; archive != "" {
		return c.restore(r, model.KindVM, archive)
	}
	return c.create(r, model.KindVM)
}

func (c *Cluster) createContainer(r *request) (any, error) {
	if r.params["restore"] == "1" {
		return c.restore(r, model.KindLXC, r.params["ostemplate"])
	}
	if template := r.params["ostemplate"]; !c.hasFile(r.node, template) {
		return nil, fmt.Errorf("volume '%s' does not exist", template)
	}
	r.params["rootfs"] = cmp.Or(r.params["rootfs"], cmp.Or(r.params["storage"], "local")+":4")
	r.params["arch"] = cmp.Or(r.params["arch"], "amd64")
	r.params["memory"] = cmp.Or(r.params["memory"], "512")
	r.params["swap"] = cmp.Or(r.params["swap"], "512")
	return c.create(r, model.KindLXC)
}

func (c *Cluster) create(r *request, kind model.Kind) (any, error) {
	guest, err := c.newGuest(r, kind, "vmid")
	if err != nil {
		return nil, err
	}
	if other, taken := c.guests[guest.VMID]; taken {
		return nil, fmt.Errorf("unable to create %s - %s already exists on node '%s'", guest.title(), other.title(), other.Node)
	}
	if err := cmp.Or(c.mayConfigure(guest, r.params), c.configure(guest, r.params)); err != nil {
		return nil, err
	}
	guest.Config["lock"] = "create"
	if kind == model.KindVM {
		// Proxmox sets a VM's creation time only here, so a clone keeps its template's.
		guest.Config["meta"] = fmt.Sprintf("creation-qemu=9.2.0,ctime=%d", guest.createdAt.Unix())
	}
	c.guests[guest.VMID] = guest
	return c.startGuestTask(r, guest, "create", func() error {
		delete(guest.Config, "lock")
		if r.params["start"] == "1" {
			return c.start(guest)
		}
		return nil
	}, "creating "+guest.title()), nil
}

func (c *Cluster) clone(r *request, source *Guest) (any, error) {
	guest, err := c.newGuest(r, source.Kind, "newid")
	if err != nil {
		return nil, err
	}
	if _, taken := c.guests[guest.VMID]; taken {
		return nil, fmt.Errorf("unable to create %s: config file already exists", guest.title())
	}
	guest.Node = cmp.Or(r.params["target"], r.node)
	if err := c.reachable(guest.Node); err != nil {
		return nil, err
	}
	log, err := c.copyDrives(r, source, guest)
	if err != nil {
		return nil, err
	}
	settings := maps.Clone(source.Config)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		return guest.Config[key] != "" || key == "template" || family(key) == "unused"
	})
	for key, value := range settings {
		if err := c.mayUse(key, value); err != nil {
			return nil, err
		}
		if family(key) == "net" {
			settings[key] = strings.Replace(value, macOf(model.Properties(value)), macAddress(guest.VMID, number(key[len("net"):])), 1)
		}
	}
	nameKey := dialects[source.Kind].nameKey
	settings[nameKey] = cmp.Or(r.params[nameKey], "Copy-of-VM-"+source.Name())
	settings["description"] = cmp.Or(r.params["description"], settings["description"])
	settings["lock"] = "clone"
	if err := c.configure(guest, settings); err != nil {
		return nil, err
	}
	c.guests[guest.VMID] = guest
	return c.startGuestTask(r, source, "clone", func() error {
		delete(guest.Config, "lock")
		return nil
	}, log...), nil
}

// copyDrives gives a clone its volumes, and returns the lines of the task's log.
func (c *Cluster) copyDrives(r *request, source, guest *Guest) ([]string, error) {
	linked := source.Template() && r.params["full"] != "1"
	if linked && r.params["storage"] != "" {
		return nil, badParameter("storage", "parameter 'storage' not allowed for linked clones")
	}
	var log []string
	for key, d := range source.drives {
		store, err := c.datastore(d.datastore)
		if err == nil && guest.Node != source.Node && !store.shared {
			err = fmt.Errorf("can't clone VM to node '%s' (VM uses local storage)", guest.Node)
		}
		parent, parentID, manner := d.volume, d.id(), "full"
		d.datastore, d.volume = cmp.Or(r.params["storage"], d.datastore), guest.freeVolumeName()
		err = cmp.Or(err, c.checkDiskDatastore(guest, d.datastore), c.require("/storage/"+d.datastore, "Datastore.AllocateSpace"))
		if err != nil {
			return nil, err
		}
		switch {
		case strings.HasSuffix(parent, "cloudinit"):
			d.volume = guest.cloudInitVolume()
		case linked && store.kind == "rbd":
			d.volume, manner = parent+"/"+d.volume, "linked"
		case linked:
			manner = "linked"
		}
		guest.Config[key] = d.String()
		log = append(log, fmt.Sprintf("create %s clone of drive %s (%s)", manner, key, parentID))
	}
	return log, nil
}

func (c *Cluster) reachable(node string) error {
	if !slices.Contains(nodeNames, node) {
		return fmt.Errorf("no such cluster node '%s'", node)
	}
	if !c.online(node) {
		return fmt.Errorf("target node '%s' is not online", node)
	}
	return nil
}

func (c *Cluster) makeTemplate(r *request, guest *Guest) (any, error) {
	if len(guest.Snapshots) > 0 {
		return nil, fmt.Errorf("unable to create template, because %s contains snapshots", dialects[guest.Kind].noun)
	}
	if guest.Running {
		return nil, fmt.Errorf("you can't convert a %s to template if the %[1]s is running", dialects[guest.Kind].noun)
	}
	upid := c.startGuestTask(r, guest, "template", func() error {
		guest.Config["template"] = "1"
		for key, d := range guest.drives {
			if !d.cloudInit() {
				d.volume = strings.Replace(d.volume, "vm-", "base-", 1)
				guest.Config[key] = d.String()
			}
		}
		return nil
	})
	// Proxmox does not return the task of a container.
	if guest.Kind == model.KindLXC {
		return nil, nil
	}
	return upid, nil
}

func (c *Cluster) destroy(r *request, guest *Guest) (any, error) {
	purge := r.params["purge"] == "1"
	switch {
	case guest.Config["protection"] == "1":
		return nil, fmt.Errorf("can't remove %s - protection mode enabled", guest.title())
	case !purge && c.stillInUse(guest) != nil:
		return nil, c.stillInUse(guest)
	case guest.Running:
		return nil, fmt.Errorf("%s is running - destroy failed", guest.title())
	case guest.unlocked() != nil:
		return nil, guest.unlocked()
	}
	c.recordPower(guest, "destroy")
	return c.startGuestTask(r, guest, "destroy", func() error {
		for _, d := range guest.drives {
			if guest.Template() && c.hasLinkedClones(d) {
				return fmt.Errorf("base volume '%s' is still in use by linked clones", d.id())
			}
		}
		if purge {
			c.purge(guest.VMID)
		}
		delete(c.guests, guest.VMID)
		return nil
	}), nil
}

func (c *Cluster) hasLinkedClones(base drive) bool {
	for _, guest := range c.guests {
		for _, value := range guest.Config {
			if strings.HasPrefix(value, base.id()+"/") {
				return true
			}
		}
	}
	return false
}
