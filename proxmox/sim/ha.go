package sim

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
)

// systemUser owns the tasks that Proxmox starts itself, such as those of the HA manager.
const systemUser = "root@pam"

const (
	haStarted = "started"
	haStopped = "stopped"
	haIgnored = "ignored"
)

var haStates = []string{haStarted, haStopped, "disabled", haIgnored}

func (g Guest) haType() string { return strings.ToLower(dialects[g.Kind].noun) }

func (g Guest) haID() string { return g.haType() + ":" + g.id() }

// haManaged reports whether power calls go to the HA manager.
func (g Guest) haManaged() bool { return g.HAState != "" && g.HAState != haIgnored }

func (g Guest) haRecord() object {
	record := object{"sid": g.haID(), "type": g.haType(), "state": g.HAState}
	for name, value := range g.haSettings {
		if record[name] = value; name != "comment" && name != "group" {
			record[name] = json.Number(value)
		}
	}
	record["digest"] = fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, record)))
	return record
}

// guestOfService finds the guest of an ID such as "vm:100", or plain "100".
func (c *Cluster) guestOfService(sid string) *Guest {
	guest := c.guests[number(sid[strings.Index(sid, ":")+1:])]
	if guest == nil || (sid != guest.haID() && sid != guest.id()) {
		return nil
	}
	return guest
}

func (c *Cluster) onHAResource(privilege string, h guestHandler) handler {
	return func(r *request) (any, error) {
		if err := c.require("/", privilege); err != nil {
			return nil, err
		}
		guest := c.guestOfService(r.PathValue("sid"))
		if guest == nil || guest.HAState == "" {
			return nil, fmt.Errorf("no such resource '%s'", r.PathValue("sid"))
		}
		return h(r, guest)
	}
}

func (c *Cluster) listHAResources(r *request) (any, error) {
	list := []object{}
	for _, guest := range c.sortedGuests() {
		if guest.HAState != "" && cmp.Or(r.params["type"], guest.haType()) == guest.haType() {
			list = append(list, guest.haRecord())
		}
	}
	return list, c.require("/", "Sys.Audit")
}

// HARule is a node affinity rule of the guests that name it. It is listed, and not enforced.
type HARule struct{ ID, Nodes string }

func (c *Cluster) listHARules(r *request) (any, error) {
	if c.faults.PVE8 {
		return notImplemented(r)
	}
	members := map[HARule][]string{}
	for _, guest := range c.sortedGuests() {
		for _, rule := range guest.HARules {
			members[rule] = append(members[rule], guest.haID())
		}
	}
	list := []object{}
	for _, rule := range slices.SortedFunc(maps.Keys(members), func(a, b HARule) int { return cmp.Compare(a.ID, b.ID) }) {
		list = append(list, object{"rule": rule.ID, "type": "node-affinity", "nodes": rule.Nodes, "resources": strings.Join(members[rule], ",")})
	}
	return list, c.require("/", "Sys.Audit")
}

func (c *Cluster) haStatus(*request) (any, error) {
	list := []object{{"id": "quorum", "type": "quorum", "node": nodeNames[0], "status": "OK", "quorate": flag(c.quorate())}}
	for _, guest := range c.sortedGuests() {
		if state := guest.HAState; state != "" {
			list = append(list, object{
				"id": "service:" + guest.haID(), "type": "service", "sid": guest.haID(), "node": guest.Node,
				"max_relocate": json.Number(cmp.Or(guest.haSettings["max_relocate"], "1")),
				"max_restart":  json.Number(cmp.Or(guest.haSettings["max_restart"], "1")),
				"state":        state, "crm_state": state, "request_state": state,
				"status": fmt.Sprintf("%s (%s, %s)", guest.haID(), guest.Node, state),
			})
		}
	}
	return list, c.require("/", "Sys.Audit")
}

func haResource(_ *request, guest *Guest) (any, error) { return guest.haRecord(), nil }

func (c *Cluster) addHAResource(r *request) (any, error) {
	if err := c.require("/", "Sys.Console"); err != nil {
		return nil, err
	}
	guest := c.guestOfService(r.params["sid"])
	switch {
	case guest == nil:
		return nil, fmt.Errorf("unable to add resource '%s' - no such guest", r.params["sid"])
	case guest.HAState != "":
		return nil, fmt.Errorf("create resource failed: resource ID '%s' already defined", guest.haID())
	}
	return c.updateHAResource(r, guest)
}

func (c *Cluster) updateHAResource(r *request, guest *Guest) (any, error) {
	state := strings.Replace(cmp.Or(r.params["state"], guest.HAState, haStarted), "enabled", haStarted, 1)
	if !slices.Contains(haStates, state) {
		return nil, badParameter("state", "value '"+state+"' does not have a value in the enumeration")
	}
	settings := map[string]string{}
	for _, name := range []string{"comment", "group", "failback", "max_relocate", "max_restart"} {
		if value := cmp.Or(r.params[name], guest.haSettings[name]); value != "" && !slices.Contains(model.SplitTags(r.params["delete"]), name) {
			settings[name] = value
		}
	}
	guest.haSettings = settings
	c.requestHAState(guest, state, "shutdown")
	return nil, nil
}

func removeHAResource(_ *request, guest *Guest) (any, error) {
	guest.HAState, guest.haSettings, guest.HARules = "", nil, nil
	return nil, nil
}

// requestHAState starts a separate task in which the HA manager brings a guest to a state. It powers off with the given action.
func (c *Cluster) requestHAState(guest *Guest, state, powerOff string) {
	guest.HAState = state
	manager := actor{node: guest.Node, user: systemUser}
	switch {
	case state == haStarted && !guest.Running:
		c.powerTask(manager, guest, "start")
	case state != haStarted && state != haIgnored && guest.Running:
		c.powerTask(manager, guest, powerOff)
	}
}

// haPower only changes the requested state, so its task ends before the guest follows.
func (c *Cluster) haPower(by actor, guest *Guest, action string) string {
	kind, state := "hastop", haStopped
	if action == "start" {
		kind, state = "hastart", haStarted
	}
	return c.startTask(by, kind, guest.id(), func() error {
		c.requestHAState(guest, state, action)
		return nil
	}, fmt.Sprintf("Requesting HA %s for %s", strings.TrimPrefix(kind, "ha"), guest.title()))
}

// moveHAResource migrates a guest, or relocates it, which restarts it on the other node.
func (c *Cluster) moveHAResource(r *request, guest *Guest) (any, error) {
	target := r.params["node"]
	if err := c.reachable(target); err != nil {
		return nil, err
	}
	c.recordPower(guest, "migrate")
	manager := actor{node: guest.Node, user: systemUser}
	restarts := guest.Running && guest.Kind == model.KindVM && strings.HasSuffix(r.URL.Path, "/relocate")
	if restarts {
		c.powerTask(manager, guest, "shutdown")
	}
	c.migrationTask(manager, guest, target, "")
	if restarts {
		c.powerTask(actor{node: target, user: systemUser}, guest, "start")
	}
	if c.faults.PVE8 {
		return nil, nil
	}
	return object{"sid": guest.haID(), "requested-node": target}, nil
}
