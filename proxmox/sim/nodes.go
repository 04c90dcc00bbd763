package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
)

const (
	clusterName = "lab"
	// undialable is neither an address nor a host name. A provider that has no SSH address
	// for a node dials the first one that the node lists, and must not leave this machine.
	undialable = "simulated node"
)

func (c *Cluster) release() (release, version string) {
	if c.faults.PVE8 {
		return "8.4", "8.4.1"
	}
	return "9.0", "9.0.3"
}

func (c *Cluster) version(*request) (any, error) {
	release, version := c.release()
	return object{"release": release, "version": version, "repoid": "51a1ed00"}, nil
}

func (c *Cluster) clusterStatus(*request) (any, error) {
	list := []object{
		{"type": "cluster", "id": "cluster", "name": clusterName, "nodes": len(nodeNames), "quorate": flag(c.quorate()), "version": 3},
	}
	for i, node := range nodeNames {
		list = append(list, object{
			"type": "node", "id": "node/" + node, "name": node, "nodeid": i + 1,
			"online": flag(c.online(node)), "local": flag(i == 0), "ip": "127.0.0.1", "level": "",
		})
	}
	return list, c.require("/", "Sys.Audit")
}

func (c *Cluster) nextID(r *request) (any, error) {
	if asked := r.params["vmid"]; asked != "" {
		if c.guests[number(asked)] != nil {
			return nil, badParameter("vmid", "VM "+asked+" already exists")
		}
		return asked, nil
	}
	vmid := minVMID
	for c.guests[vmid] != nil {
		vmid++
	}
	return strconv.Itoa(vmid), nil
}

// nodeLoad is what a node's running guests use of it.
func (c *Cluster) nodeLoad(node string, at time.Time) (cpu float64, memory model.Size) {
	memory = 4 * model.GiB
	for _, guest := range c.guests {
		if guest.Node == node && guest.Running {
			memory += memorySize(guest.current("memory")) * 6 / 10
		}
	}
	return nodeCPU(node, at), min(memory, c.nodeMemory)
}

func (c *Cluster) nodeUptime() int64 {
	return int64((61*24*time.Hour + time.Since(c.startedAt)).Seconds())
}

func (c *Cluster) nodeRecord(node string) object {
	record := object{"id": "node/" + node, "type": "node", "node": node, "status": "offline", "level": ""}
	if !c.online(node) {
		return record
	}
	record["status"], record["cgroup-mode"] = "online", 2
	if c.hasPrivilege("Sys.Audit") {
		record["cpu"], record["mem"] = c.nodeLoad(node, time.Now())
		record["maxcpu"], record["maxmem"], record["uptime"] = nodeCores, c.nodeMemory, c.nodeUptime()
		record["disk"], record["maxdisk"] = datastores[0].used(node), datastores[0].total
	}
	return record
}

func (c *Cluster) listNodes(*request) (any, error) {
	var list []object
	for _, node := range nodeNames {
		record := c.nodeRecord(node)
		delete(record, "cgroup-mode")
		list = append(list, record)
	}
	return list, nil
}

func (c *Cluster) nodeStatus(r *request) (any, error) {
	cpu, memory := c.nodeLoad(r.node, time.Now())
	_, version := c.release()
	root := datastores[0]
	rootFree := root.total - root.used(r.node)
	load := strconv.FormatFloat(cpu*nodeCores, 'f', 2, 64)
	return object{
		"cpu": cpu, "uptime": c.nodeUptime(), "loadavg": []string{load, load, load},
		"pveversion": "pve-manager/" + version + "/51a1ed00", "kversion": "Linux 6.14.8-2-pve",
		"cpuinfo":        object{"cpus": nodeCores, "cores": nodeCores / 2, "sockets": 1, "model": "Simulated CPU"},
		"memory":         object{"total": c.nodeMemory, "used": memory, "free": c.nodeMemory - memory, "available": c.nodeMemory - memory},
		"rootfs":         object{"total": root.total, "used": root.used(r.node), "free": rootFree, "avail": rootFree},
		"boot-info":      object{"mode": "efi"},
		"current-kernel": object{"sysname": "Linux", "release": "6.14.8-2-pve", "version": "#1 SMP", "machine": "x86_64"},
	}, c.require("/nodes/"+r.node, "Sys.Audit")
}

func (c *Cluster) nodeNetwork(r *request) (any, error) {
	list := []object{}
	if r.params["type"] == "" {
		list = append(list, object{"iface": "eno1", "type": "eth", "active": 1, "method": "manual", "address": undialable})
	}
	if !c.hasPrivilege("SDN.Use") && !c.hasPrivilege("SDN.Audit") {
		return list, nil
	}
	for i, name := range bridges {
		bridge := object{"iface": name, "type": "bridge", "active": 1, "autostart": 1, "method": "manual", "bridge_vlan_aware": 1}
		bridge["bridge_ports"], bridge["bridge_vids"] = "eno"+strconv.Itoa(i+1), cmp.Or(c.faults.BridgeVLANs, "2-4094")
		if i == 0 {
			bridge["method"], bridge["gateway"] = "static", "10.0.0.1"
			bridge["cidr"] = fmt.Sprintf("10.0.0.%d/24", 251+slices.Index(nodeNames, r.node))
		}
		list = append(list, bridge)
	}
	return list, nil
}
