package sim

import (
	"cmp"
	"strings"
	"time"

	"pvefleet/model"
)

// guestRecord is a guest's row in the resource list.
type guestRecord struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	VMID    int    `json:"vmid"`
	Node    string `json:"node"`
	Status  string `json:"status"`
	Tags    string `json:"tags,omitempty"`
	Lock    string `json:"lock,omitempty"`
	HAState string `json:"hastate,omitempty"`
	Pool    string `json:"pool,omitempty"`
	*statistics
}

// statistics is the part of a guest's row that a node gathers with some delay.
type statistics struct {
	Name       string     `json:"name"`
	Template   int        `json:"template"`
	Uptime     int64      `json:"uptime"`
	CPU        float64    `json:"cpu"`
	Cores      int        `json:"maxcpu"`
	MemoryUsed model.Size `json:"mem"`
	Memory     model.Size `json:"maxmem"`
	DiskUsed   model.Size `json:"disk"`
	Disk       model.Size `json:"maxdisk"`
}

func (g *Guest) record(at time.Time) guestRecord {
	apiType := dialects[g.Kind].apiType
	figures := &statistics{
		Name: g.Name(), Template: flag(g.Template()), Memory: memorySize(g.current("memory")), Disk: g.bootDiskSize(),
		Cores: min(max(number(g.current("cores")), 1)*max(number(g.current("sockets")), 1), nodeCores),
	}
	if g.Running {
		figures.Uptime = int64(at.Sub(g.bootedAt).Seconds())
		figures.CPU, figures.MemoryUsed = guestLoad(g.VMID, figures.Memory, at)
		if g.Kind == model.KindLXC {
			figures.DiskUsed = figures.Disk / 4
		}
	}
	return guestRecord{
		ID: apiType + "/" + g.id(), Type: apiType, VMID: g.VMID, Node: g.Node, Status: g.status(),
		Tags: g.Config["tags"], Lock: g.Config["lock"], HAState: g.HAState, Pool: g.Pool, statistics: figures,
	}
}

// bootDiskSize runs for every row of the list, so it does not parse the whole setting.
func (g *Guest) bootDiskSize() model.Size {
	_, rest, _ := strings.Cut(cmp.Or(g.Config["rootfs"], g.Config["scsi0"], g.Config["virtio0"], g.Config["sata0"]), ",size=")
	text, _, _ := strings.Cut(rest, ",")
	if gibibytes, whole := strings.CutSuffix(text, "G"); whole {
		return model.Size(number(gibibytes)) * model.GiB
	}
	size, _ := model.ParseSize(text, model.Byte)
	return size
}

func (c *Cluster) guestRecords() []any {
	list, now, seesPools := []any{}, time.Now(), c.hasPrivilege("Pool.Audit")
	for _, guest := range c.sortedGuests() {
		if !c.sees(guest) {
			continue
		}
		record := guest.record(now)
		if now.Sub(guest.createdAt) < c.faults.StatisticsLag {
			record.Status, record.statistics = "unknown", nil
		}
		if !seesPools {
			record.Pool = ""
		}
		list = append(list, record)
	}
	return list
}

func (c *Cluster) resources(r *request) (any, error) {
	wants := func(kind string) bool { return cmp.Or(r.params["type"], kind) == kind }
	list := []any{}
	if wants("vm") {
		list = c.guestRecords()
	}
	if r.params["type"] == "" {
		for _, name := range c.visiblePools() {
			list = append(list, object{"id": "/pool/" + name, "type": "pool", "pool": name})
		}
	}
	for _, node := range nodeNames {
		if wants("node") {
			list = append(list, c.nodeRecord(node))
		}
		for _, store := range c.visibleDatastores() {
			if wants("storage") {
				list = append(list, c.storageRecord(node, store))
			}
		}
		if wants("sdn") && c.hasPrivilege("SDN.Audit") {
			list = append(list, object{"id": "sdn/" + node + "/localnetwork", "type": "sdn", "sdn": "localnetwork", "node": node, "status": "ok"})
		}
	}
	for _, record := range c.faults.OddRecords {
		list = append(list, record)
	}
	return list, nil
}

func (c *Cluster) storageRecord(node string, store datastore) object {
	record := object{
		"id": "storage/" + node + "/" + store.name, "type": "storage", "storage": store.name, "node": node, "status": "unknown",
		"plugintype": store.kind, "content": strings.Join(store.content, ","), "shared": flag(store.shared),
	}
	if c.online(node) {
		record["status"], record["disk"], record["maxdisk"] = "available", store.used(node), store.total
	}
	return record
}

// statusRecord is a guest as its node reports it, with other keys than the resource list.
func (g *Guest) statusRecord() object {
	row := g.record(time.Now())
	record := object{
		"vmid": g.VMID, "name": row.Name, "status": row.Status, "uptime": row.Uptime,
		"cpu": row.CPU, "cpus": row.Cores, "mem": row.MemoryUsed, "maxmem": row.Memory, "maxdisk": row.Disk,
	}
	for name, value := range map[string]string{"tags": row.Tags, "lock": row.Lock} {
		if value != "" {
			record[name] = value
		}
	}
	if g.Template() {
		record["template"] = 1
	}
	if g.Kind == model.KindLXC {
		record["type"], record["disk"] = row.Type, row.DiskUsed
	}
	return record
}

func (c *Cluster) listGuests(kind model.Kind) handler {
	return func(r *request) (any, error) {
		list := []object{}
		for _, guest := range c.sortedGuests() {
			if guest.Kind == kind && guest.Node == r.node && c.sees(guest) {
				list = append(list, guest.statusRecord())
			}
		}
		return list, nil
	}
}

func (c *Cluster) guestStatus(_ *request, guest *Guest) (any, error) {
	record := guest.statusRecord()
	if guest.Kind == model.KindLXC && guest.Running {
		record["disk"], _ = c.rootUsage(guest)
	}
	if record["ha"] = (object{"managed": flag(guest.HAState != "")}); guest.Kind == model.KindVM {
		record["qmpstatus"] = guest.status()
	}
	if guest.Spec().Agent {
		record["agent"] = 1
	}
	return record, nil
}
