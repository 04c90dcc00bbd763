package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"pvefleet/model"
)

// AddPool creates an empty pool. A pool that a guest names exists without this.
func (c *Cluster) AddPool(name string) {
	defer c.lock()()
	c.pools[name] = ""
}

// notePool records a guest's pool, so that it still exists after the guest leaves it.
func (c *Cluster) notePool(guest *Guest) {
	if _, known := c.pools[guest.Pool]; !known && guest.Pool != "" {
		c.pools[guest.Pool] = ""
	}
}

func (c *Cluster) poolExists(name string) error {
	if _, found := c.pools[name]; !found {
		return fmt.Errorf("pool '%s' does not exist", name)
	}
	return nil
}

// requestedPool is the pool in a request. Older clients put it in the path.
func (c *Cluster) requestedPool(r *request, privilege string) (string, error) {
	name := cmp.Or(r.PathValue("poolid"), r.params["poolid"])
	return name, cmp.Or(c.require("/pool/"+name, privilege), c.poolExists(name))
}

func (c *Cluster) poolMembers(name string) []guestRecord {
	members := []guestRecord{}
	for _, guest := range c.sortedGuests() {
		if guest.Pool == name {
			members = append(members, guest.record(time.Now()))
		}
	}
	return members
}

func (c *Cluster) poolRecord(name string) object {
	record := object{"poolid": name}
	if comment := c.pools[name]; comment != "" {
		record["comment"] = comment
	}
	return record
}

func (c *Cluster) visiblePools() []string {
	if !c.hasPrivilege("Pool.Audit") {
		return nil
	}
	return slices.Sorted(maps.Keys(c.pools))
}

func (c *Cluster) listPools(r *request) (any, error) {
	if r.params["poolid"] != "" {
		pool, err := c.pool(r)
		return []any{pool}, err
	}
	list := []object{}
	for _, name := range c.visiblePools() {
		list = append(list, c.poolRecord(name))
	}
	return list, nil
}

func (c *Cluster) pool(r *request) (any, error) {
	name, err := c.requestedPool(r, "Pool.Audit")
	record := c.poolRecord(name)
	record["members"] = c.poolMembers(name)
	if r.PathValue("poolid") != "" {
		delete(record, "poolid")
	}
	return record, err
}

func (c *Cluster) createPool(r *request) (any, error) {
	name := r.params["poolid"]
	if err := c.require("/pool/"+name, "Pool.Allocate"); err != nil {
		return nil, err
	}
	if c.poolExists(name) == nil {
		return nil, fmt.Errorf("create pool failed: pool '%s' already exists", name)
	}
	c.pools[name] = r.params["comment"]
	return nil, nil
}

func (c *Cluster) updatePool(r *request) (any, error) {
	name, err := c.requestedPool(r, "Pool.Allocate")
	if err != nil {
		return nil, err
	}
	leaving := r.params["delete"] == "1"
	var guests []*Guest
	for _, vmid := range model.SplitTags(r.params["vms"]) {
		guest := c.guests[number(vmid)]
		switch {
		case guest == nil:
			return nil, fmt.Errorf("update pools failed: no such VMID '%s'", vmid)
		case leaving && guest.Pool != name:
			return nil, fmt.Errorf("update pools failed: VM %s is not a pool member", vmid)
		case !leaving && guest.Pool == name:
			return nil, fmt.Errorf("update pools failed: VM %s is already a pool member", vmid)
		case !leaving && guest.Pool != "" && r.params["allow-move"] != "1":
			return nil, fmt.Errorf("update pools failed: VM %s belongs already to pool '%s' and 'allow-move' is not set", vmid, guest.Pool)
		}
		guests = append(guests, guest)
	}
	for _, guest := range guests {
		if guest.Pool = name; leaving {
			guest.Pool = ""
		}
	}
	if comment, given := r.params["comment"]; given {
		c.pools[name] = comment
	}
	return nil, nil
}

func (c *Cluster) deletePool(r *request) (any, error) {
	name, err := c.requestedPool(r, "Pool.Allocate")
	if err != nil {
		return nil, err
	}
	if members := c.poolMembers(name); len(members) > 0 {
		return nil, fmt.Errorf("delete pool failed: pool '%s' is not empty (contains VM %d)", name, members[0].VMID)
	}
	delete(c.pools, name)
	return nil, nil
}
